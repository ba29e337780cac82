"""FEN in and out. X-FEN and Shredder-FEN castling are read; X-FEN is written."""

import numpy as np

from fastgen.compiler import Bitboard, count, inline, lowest, lowest_bit, signed, unsigned
from fastgen.kernels.chess.attacks import bit, checkers_of_opponent
from fastgen.kernels.chess.keys import legal_passant
from fastgen.kernels.chess.play import offer_passant
from fastgen.kernels.chess.position import (
    FILE_A,
    FILE_B,
    FILE_C,
    FILE_D,
    FILE_E,
    FILE_F,
    FILE_G,
    FILE_H,
    RANK_1,
    RANK_2,
    RANK_3,
    RANK_6,
    RANK_7,
    RANK_8,
    Pieces,
    back_rank,
    pawn_step,
    pieces_for,
    pieces_of,
)
from fastgen.kernels.chess.rights import castling_pieces, grant_rights
from fastgen.kernels.common.fen import (
    DASH,
    LOWER_CASE,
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
from fastgen.spec import faults
from fastgen.spec.arrays import Text
from fastgen.spec.chess import A1, E1, FILES, H1, KINDS, NO_PASSANT, RANKS, SQUARES, ChessRecord
from fastgen.spec.records import FIRST, SECOND


@inline
def position_faults(position: ChessRecord) -> tuple[int, int]:
    """The faults, and the square of a misplaced piece if that is one of them.

    Unreachable placements are fine: any number of pieces, any number of checkers.
    """
    pieces, layers = pieces_of(position), position.layers
    black, misplaced = Bitboard(layers[3]), pieces.pawns & (RANK_1 | RANK_8)
    found = king_faults(count(pieces.kings & ~black), count(pieces.kings & black))
    if found == faults.NO_FAULT:
        checkers = checkers_of_opponent(position)
        found = faults.KINGS_MEET * bool(checkers & pieces.kings) | faults.OPPONENT_IN_CHECK * bool(
            checkers & ~pieces.kings
        )
    return (found | faults.MISPLACED_PIECE, lowest(misplaced)) if misplaced else (found, 0)


_STEPS, _LETTERS = placement_steps(KINDS, FILES), piece_letters(KINDS)
_CORNERS = np.zeros(256, np.uint64)
_CORNERS[list(b"QKqk")] = np.array([1 << A1, 1 << H1, 1 << SQUARES - FILES + A1, 1 << SQUARES - FILES + H1], np.uint64)
_WHITE_LETTERS = tuple(b"w")
_SHORT, _LONG, _FIRST_FILE, _LAST_FILE, _FIRST_RANK, _THIRD_RANK, _SIXTH_RANK = b"kqah136"


@inline
def rooks_on_wing(position: ChessRecord, side: int, is_short: bool) -> Bitboard:
    """The side's rooks on one side of its king, if they and the king are on their back rank."""
    pieces = pieces_of(position)
    at_home = back_rank(side) & (pieces.us if side == position.turn else pieces.them)
    king, rooks = pieces.kings & at_home, pieces.straight & ~pieces.diagonal & at_home
    if not king or not (position.chess960 or king & FILE_E):
        return Bitboard(0)
    return rooks & (~(king - 1) if is_short else king - 1)


@inline
def _rooks_at_home(position: ChessRecord) -> Bitboard:
    """The rooks in their own corners, if their king is on its usual square."""
    pieces, black = pieces_of(position), Bitboard(position.layers[3])
    own_rank = black & back_rank(SECOND) | ~black & back_rank(FIRST)
    kings = pieces.kings & own_rank & FILE_E
    return pieces.straight & ~pieces.diagonal & own_rank & (kings << H1 - E1 | kings >> E1 - A1)


@inline
def _outermost(rooks: Bitboard, is_short: bool) -> Bitboard:
    while is_short and rooks & rooks - 1:
        rooks &= rooks - 1
    return lowest_bit(rooks)


@inline
def _named_rooks(position: ChessRecord, text: Text, field: Field) -> tuple[Bitboard, bool]:
    """The rooks that the castling field of a Chess960 position names, and whether each of its letters names one."""
    found, all_fit = Bitboard(0), True
    for at in range(field.start, field.stop):
        letter, side = byte_at(text, at) | LOWER_CASE, SECOND if byte_at(text, at) & LOWER_CASE else FIRST
        named = Bitboard(0)
        for is_short in (True, False):
            rooks = rooks_on_wing(position, side, is_short)
            if letter <= _LAST_FILE:
                named |= rooks & FILE_A << letter - _FIRST_FILE
            elif is_short == (letter == _SHORT):
                named |= _outermost(rooks, is_short)
        found, all_fit = found | named, all_fit and bool(named)
    return found, all_fit


@inline
def _read_castling(position: ChessRecord, text: Text, field: Field) -> int:
    """Keep the rights whose king and rook are in place, and return any fault.

    KQkq is Chess960 if all its rights fit only that. If some fit nothing, it is an ordinary FEN with stale rights.
    """
    corners, may_be_usual = Bitboard(0), not position.chess960
    for at in range(field.start, field.stop):
        corner = _CORNERS[text[unsigned(at)]]
        corners, may_be_usual = corners | corner, may_be_usual & bool(corner)
    rights = corners & _rooks_at_home(position)
    if not may_be_usual or rights != corners:
        for at in range(field.start, field.stop):
            letter = byte_at(text, at) | LOWER_CASE
            if not (_FIRST_FILE <= letter <= _LAST_FILE or letter in (_SHORT, _LONG)):
                return faults.BAD_CASTLING
        position.chess960 = True
        named, all_fit = _named_rooks(position, text, field)
        position.chess960 = all_fit or not may_be_usual
        rights = named if position.chess960 else rights
        for side in (FIRST, SECOND):
            for is_short in (True, False):
                if count(rights & rooks_on_wing(position, side, is_short)) > 1:
                    return faults.DOUBLE_CASTLING
    grant_rights(position, rights)
    return faults.NO_FAULT


@inline
def may_be_skipped(position: ChessRecord, square: int) -> bool:
    """Whether a pawn can just have skipped the square."""
    pieces, step = pieces_of(position), pawn_step(signed(position.turn))
    return (
        bool(bit(square) & (RANK_3 if position.turn == SECOND else RANK_6))
        and bool(bit(square - step) & pieces.pawns & pieces.them)
        and not (bit(square) | bit(square + step)) & (pieces.us | pieces.them)
    )


@inline
def _read_passant(position: ChessRecord, text: Text, field: Field) -> int:
    file, rank = byte_at(text, field.start) | LOWER_CASE, byte_at(text, field.start + 1)
    if field.stop - field.start != 2 or not _FIRST_FILE <= file <= _LAST_FILE or rank not in (_THIRD_RANK, _SIXTH_RANK):
        return faults.BAD_EN_PASSANT
    square = FILES * (rank - _FIRST_RANK) + file - _FIRST_FILE
    if may_be_skipped(position, square):
        offer_passant(position, square)
    return faults.NO_FAULT


@inline
def read_fen_unkeyed(position: ChessRecord, text: Text, chess960: bool) -> tuple[int, int]:
    """Fill the record, less its key, from UTF-8 text of any length. Use it only if there is no fault.

    Returns the faults, and where they lie: an offset if the text is malformed, else a square.
    """
    position.castling, position.passant, position.chess960 = 0, NO_PASSANT, chess960
    fault, at = read_placement(position.layers, text, next_field(text, 0), _STEPS, FILES, RANKS)
    if not fault:
        fault, at = read_turn(position, text, at, _WHITE_LETTERS)
    for is_castling in (True, False):
        field = next_field(text, at)
        if fault or is_left_out(text, field):
            break
        if not is_dash(text, field):
            fault = _read_castling(position, text, field) if is_castling else _read_passant(position, text, field)
        at = field.start if fault else field.stop
    if not fault:
        fault, at = read_clocks(position, text, at)
    if fault:
        return fault, at
    return position_faults(position)


@inline
def _is_opening_rank(pieces: Pieces, rank: Bitboard) -> bool:
    """Whether it is full, as in one of the 960 arrays."""
    rooks, bishops = pieces.straight & ~pieces.diagonal & rank, pieces.diagonal & ~pieces.straight & rank
    return (
        count(rooks) == count(bishops) == count(pieces.knights & rank) == 2
        and count(pieces.diagonal & pieces.straight & rank) == count(pieces.kings & rank) == 1
        and count(rooks & (pieces.kings & rank) - 1) == count(bishops & (FILE_A | FILE_C | FILE_E | FILE_G)) == 1
    )


@inline
def starts_chess960(position: ChessRecord) -> bool:
    pieces = pieces_for(position, FIRST)
    is_usual = (
        pieces.knights & (FILE_B | FILE_G) == pieces.knights
        and pieces.straight & (FILE_A | FILE_D | FILE_H) == pieces.straight
        and pieces.diagonal & (FILE_C | FILE_D | FILE_F) == pieces.diagonal
        and pieces.kings & FILE_E == pieces.kings
    )
    return (
        bool(position.castling)
        and not is_usual
        and pieces.us == RANK_1 | RANK_2
        and pieces.them == RANK_7 | RANK_8
        and pieces.pawns == RANK_2 | RANK_7
        and _is_opening_rank(pieces, RANK_1)
        and _is_opening_rank(pieces, RANK_8)
    )


@inline
def _write_castling(position: ChessRecord, text: Text, at: int) -> int:
    if not position.castling:
        return write_byte(text, at, DASH)
    for side in (FIRST, SECOND):
        for is_short in (True, False):
            rooks = rooks_on_wing(position, side, is_short)
            rook = rooks & castling_pieces(Bitboard(position.castling), side)
            if rook:
                wing = _SHORT if is_short else _LONG
                letter = wing if rook == _outermost(rooks, is_short) else _FIRST_FILE + lowest(rook) % FILES
                at = write_byte(text, at, letter if side == SECOND else letter - LOWER_CASE)
    return at


@inline
def write_fen(position: ChessRecord, text: Text) -> int:
    """Fill `text`, which has room for MAX_FEN_BYTES, and return the length."""
    at = write_byte(text, write_placement_and_turn(position, text, _LETTERS, FILES, RANKS), SPACE)
    at = write_byte(text, _write_castling(position, text, at), SPACE)
    square = legal_passant(position)
    if square == NO_PASSANT:
        at = write_byte(text, at, DASH)
    else:
        at = write_byte(text, write_byte(text, at, _FIRST_FILE + square % FILES), _FIRST_RANK + square // FILES)
    return write_clocks(position, text, at)
