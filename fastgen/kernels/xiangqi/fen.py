"""FEN in and out. The WXF letters h and e, and r for Red, are read but never written."""

from fastgen.compiler import WideBitboard, count, inline, local_array, signed
from fastgen.kernels.common.fen import (
    DASH,
    SPACE,
    Field,
    byte_at,
    is_dash,
    is_left_out,
    king_faults,
    next_field,
    piece_letters,
    placement_steps,
    read_clocks,
    read_placement,
    read_turn,
    write_byte,
    write_clocks,
    write_placement_and_turn,
)
from fastgen.kernels.common.placement import piece_at
from fastgen.kernels.xiangqi.attacks import bit, checkers_of, mask_at
from fastgen.kernels.xiangqi.position import Pieces, pieces_for
from fastgen.kernels.xiangqi.tables import for_side, mask_table
from fastgen.spec import faults
from fastgen.spec.arrays import Text
from fastgen.spec.records import BLACK_PIECE, FIRST, KIND_MASK, PIECE_CODES, SECOND, Record
from fastgen.spec.xiangqi import (
    ADVISOR,
    ADVISOR_POINTS,
    BANK_RANKS,
    ELEPHANT,
    ELEPHANT_POINTS,
    FILES,
    GENERAL,
    KINDS,
    PALACE_POINTS,
    POINTS,
    RANKS,
    SOLDIER,
    WXF_KINDS,
)

_RED_POINTS = {
    GENERAL: PALACE_POINTS,
    ADVISOR: ADVISOR_POINTS,
    ELEPHANT: ELEPHANT_POINTS,
    SOLDIER: [(file, rank) for file, rank in POINTS if rank >= BANK_RANKS or (rank >= 3 and file % 2 == 0)],
}
_REACHABLE = mask_table(
    for_side(_RED_POINTS.get(piece & KIND_MASK, POINTS), SECOND if piece & BLACK_PIECE else FIRST)
    for piece in range(PIECE_CODES)
)
MOST_SOLDIERS, MOST_OTHERS = 5, 2


@inline
def _is_a_set(pieces: Pieces[WideBitboard], side: int) -> bool:
    """Whether that side's pieces are few enough, and in their places. It takes no loop, and so little time."""
    us, black = pieces.us, side * BLACK_PIECE
    strays = pieces.soldiers & ~mask_at(_REACHABLE, SOLDIER | black)
    strays |= pieces.generals & ~mask_at(_REACHABLE, GENERAL | black)
    strays |= pieces.advisors & ~mask_at(_REACHABLE, ADVISOR | black)
    strays |= pieces.elephants & ~mask_at(_REACHABLE, ELEPHANT | black)
    most = max(count(pieces.chariots & us), count(pieces.cannons & us), count(pieces.horses & us))
    most = max(most, count(pieces.generals & us), count(pieces.advisors & us), count(pieces.elephants & us))
    return (most <= MOST_OTHERS) & (count(pieces.soldiers & us) <= MOST_SOLDIERS) & (not strays & us)


@inline
def _first_stray(position: Record, occupied: WideBitboard) -> tuple[int, int]:
    seen = local_array(0, PIECE_CODES)
    for piece in range(PIECE_CODES):
        seen[piece] = 0
    for square in occupied:
        piece = piece_at(position.layers, square)
        seen[piece] += 1
        if not bit(square) & mask_at(_REACHABLE, piece):
            return faults.MISPLACED_PIECE, square
        if seen[piece] > (MOST_SOLDIERS if piece & KIND_MASK == SOLDIER else MOST_OTHERS):
            return faults.TOO_MANY_PIECES, square
    return faults.NO_FAULT, 0


@inline
def position_faults(position: Record) -> tuple[int, int]:
    """The faults, and the square of a misplaced or surplus piece if that is one of them.

    Pieces may be missing, and the position need not be reachable. But there may be no more pieces than a full set has,
    each on a point that it can reach: the kernels and `max_moves` rely on that.
    """
    red = pieces_for(position, FIRST)
    found = king_faults(count(red.generals & red.us), count(red.generals & red.them))
    if not (_is_a_set(red, FIRST) and _is_a_set(pieces_for(position, SECOND), SECOND)):
        fault, square = _first_stray(position, red.us | red.them)
        return found | fault, square
    if found == faults.NO_FAULT:
        checkers = checkers_of(position, signed(position.turn ^ 1))
        found = faults.KINGS_MEET * bool(checkers & red.generals) | faults.OPPONENT_IN_CHECK * bool(
            checkers & ~red.generals
        )
    return found, 0


_STEPS, _LETTERS = placement_steps(KINDS | WXF_KINDS, FILES), piece_letters(KINDS)
_RED_LETTERS = tuple(b"wr")
_OPEN, _CLOSE = b"[]"


@inline
def read_fen_unkeyed(position: Record, text: Text, chess960: bool) -> tuple[int, int]:
    """Fill the record, less its key, from UTF-8 text of any length. Use it only if there is no fault.

    Returns the faults, and where they lie: an offset if the text is malformed, else a square.
    """
    start, stop = next_field(text, 0)
    # Old versions of Fairy-Stockfish write an empty hand after the board.
    has_hand = stop - start > 2 and byte_at(text, stop - 2) == _OPEN and byte_at(text, stop - 1) == _CLOSE
    fault, at = read_placement(position.layers, text, Field(start, stop - 2 * has_hand), _STEPS, FILES, RANKS)
    if not fault:
        fault, at = read_turn(position, text, stop, _RED_LETTERS)
    for complaint in (faults.BAD_CASTLING, faults.BAD_EN_PASSANT):
        field = next_field(text, at)
        if fault or is_left_out(text, field):
            break
        fault, at = (faults.NO_FAULT, field.stop) if is_dash(text, field) else (complaint, field.start)
    if not fault:
        fault, at = read_clocks(position, text, at)
    if fault:
        return fault, at
    return position_faults(position)


@inline
def starts_chess960(position: Record) -> bool:
    return False


@inline
def write_fen(position: Record, text: Text) -> int:
    """Fill `text`, which has room for MAX_FEN_BYTES, and return the length."""
    at = write_placement_and_turn(position, text, _LETTERS, FILES, RANKS)
    for byte in (SPACE, DASH, SPACE, DASH):
        at = write_byte(text, at, byte)
    return write_clocks(position, text, at)
