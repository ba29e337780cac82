"""Reading a move: SAN, long algebraic, figurines or coordinates."""

from typing import NamedTuple

from fastgen.compiler import Bitboard, count, if_any, inline, kernel, local_array, lowest, rotate, signed, unsigned
from fastgen.kernels.chess.attacks import bit, checkers, compact_attacks
from fastgen.kernels.chess.movegen import castled_squares, is_legal, legal_moves
from fastgen.kernels.chess.position import (
    EVERYWHERE,
    FILE_A,
    FILE_B,
    FILE_E,
    RANK_1,
    RANK_2,
    RANK_7,
    Pieces,
    back_rank,
    decode,
    encode,
    pawn_step,
    pieces_of,
)
from fastgen.kernels.chess.tables import AS_BISHOP, AS_ROOK, KING_ATTACKS, KNIGHT_ATTACKS, PAWN_ATTACKS
from fastgen.kernels.common.fen import DASH, LOWER_CASE, ZERO, piece_codes
from fastgen.kernels.common.placement import piece_at, squares_with
from fastgen.kernels.common.symbols import (
    MAX_SYMBOLS,
    PIECE_SIGN,
    Symbols,
    is_null_move,
    piece_symbols,
    read_symbols,
    symbol_table,
)
from fastgen.spec.arrays import Moves, Text
from fastgen.spec.chess import CASTLING, DOUBLE_PUSH, E1, FILES, H1, KINDS, NORMAL, PAWN, PROMOTION, ChessRecord
from fastgen.spec.records import KIND_MASK, NO_PIECE, NOT_A_MOVE, NULL_MOVE, SECOND

_TABLE = symbol_table(piece_symbols({"♔♚": "K", "♕♛": "Q", "♖♜": "R", "♗♝": "B", "♘♞": "N", "♙♟": "P"}) | {"†‡": "+"})
_CODES = piece_codes(KINDS)
_A, _B, _C, _E, _O, _P, _X, _UPPER_B, _ONE, _DOT, _COLON, _CLOSE = b"abceopxB1.:)"
_MARKS, _BEFORE_PROMOTION = tuple(b"+#!?:"), tuple(b"=/(")
_NONE = -1
_SHORT, _LONG = 2, 3  # the number of letters in O-O and O-O-O


class _Pattern(NamedTuple):
    """What a text says about a move that is not written as castling. No targets: it is malformed."""

    kind: int  # NO_PIECE: any
    origins: Bitboard
    targets: Bitboard
    promotion: int
    or_b_pawn: bool  # BXC3 may be either
    has_capital: bool  # in E2e4 it is a file, but in D1c4 it may be the piece letter of another language


@inline
def _last(symbols: Symbols, size: int) -> int:
    return symbols[size - 1] if size > 0 else 0


@inline
def _file(symbol: int) -> int:
    return (symbol | LOWER_CASE) - _A if 0 <= (symbol | LOWER_CASE) - _A < FILES else _NONE


@inline
def _rank(symbol: int) -> int:
    return symbol - _ONE if 0 <= symbol - _ONE < FILES else _NONE


@inline
def _kind(symbol: int) -> int:
    return signed(_CODES[symbol & ~PIECE_SIGN]) & KIND_MASK


@inline
def _without_marks(symbols: Symbols, size: int) -> int:
    """Marks for check, mate and en passant say nothing that the position does not."""
    while True:
        letter = size - (_last(symbols, size) == _DOT)
        before = letter - 1 - (_last(symbols, letter - 1) == _DOT)
        if _last(symbols, size) in _MARKS:
            size -= 1
        elif _last(symbols, letter) | LOWER_CASE == _P and _last(symbols, before) | LOWER_CASE == _E:
            size = before - 1
        else:
            return size


@inline
def _castling_wing(symbols: Symbols, size: int) -> int:
    letters = 0
    for index in range(size):
        if symbols[index] == ZERO or symbols[index] | LOWER_CASE == _O:
            letters += 1
        elif symbols[index] != DASH or index in (0, size - 1):
            return _NONE
    return letters if letters in (_SHORT, _LONG) else _NONE


@inline
def _read_promotion(symbols: Symbols, size: int) -> tuple[int, int]:
    """The new piece's kind, and the size of what comes before it."""
    end = size - (_last(symbols, size) == _CLOSE)
    kind = _kind(_last(symbols, end))
    if kind == NO_PIECE:
        return NO_PIECE, size
    return kind, end - 1 - (_last(symbols, end - 1) in _BEFORE_PROMOTION)


@inline
def _read_pattern(symbols: Symbols, size: int) -> _Pattern:
    """Read a move from the right, where every form has its target."""
    nothing = _Pattern(NO_PIECE, Bitboard(0), Bitboard(0), NO_PIECE, False, False)
    promotion, size = _read_promotion(symbols, size)
    target_letter = _last(symbols, size - 1)
    target_file, target_rank = _file(target_letter), _rank(_last(symbols, size))
    if _NONE in (target_file, target_rank):
        return nothing
    size -= 2
    captures = _last(symbols, size) | LOWER_CASE == _X or _last(symbols, size) == _COLON
    size -= captures or size > 1 and _last(symbols, size) == DASH
    rank = _rank(_last(symbols, size))
    size -= rank != _NONE
    letter = _last(symbols, size)
    file = _file(letter)
    or_b_pawn = False
    if size == 1 and letter | LOWER_CASE == _B:  # the b-file, or a bishop?
        in_capitals, suits_pawn = not target_letter & LOWER_CASE, target_letter | LOWER_CASE in (_A, _C)
        if letter == _UPPER_B and (rank == _NONE or not in_capitals) or rank == _NONE and not suits_pawn:
            file, or_b_pawn = _NONE, in_capitals and suits_pawn
    has_capital = size == 1 and file != _NONE and not letter & LOWER_CASE and bool(target_letter & LOWER_CASE)
    size -= file != _NONE
    kind = _kind(_last(symbols, size))
    if size > (kind != NO_PIECE) or has_capital and rank == _NONE:  # Dxc4 is a German queen, and no pawn
        return nothing

    origins = (EVERYWHERE if file == _NONE else FILE_A << file) & (
        EVERYWHERE if rank == _NONE else RANK_1 << FILES * rank
    )
    if kind == NO_PIECE and _NONE in (file, rank):
        kind = PAWN
    if kind == PAWN and file == _NONE:  # d5 is never a capture, and xd5 never a push
        origins &= ~(FILE_A << target_file) if captures else FILE_A << target_file
    return _Pattern(kind, origins, bit(FILES * target_rank + target_file), promotion, or_b_pawn, has_capital)


@inline
def _fits(position: ChessRecord, move: int, pattern: _Pattern) -> bool:
    origin, target, flag = decode(move)
    kind, targets = piece_at(position.layers, origin) & KIND_MASK, bit(target)
    if flag == CASTLING:
        if pattern.origins != bit(origin):
            return False
        # From any other square, the king's target might be meant as a plain step.
        targets |= bit(castled_squares(origin, target)[0]) if bit(origin) & FILE_E else Bitboard(0)
    return (
        bool(targets & pattern.targets)
        and bool(bit(origin) & pattern.origins)
        and (pattern.kind in (NO_PIECE, kind) or pattern.or_b_pawn and kind == PAWN and bool(bit(origin) & FILE_B))
        and pattern.promotion in (NO_PIECE, flag - PROMOTION)
    )


@inline
def _may_be_meant_instead(position: ChessRecord, move: int, pattern: _Pattern) -> bool:
    """Whether the move is by another officer on the named rank, which needs that rank to tell it from its twin."""
    origin, target, _ = decode(move)
    piece = piece_at(position.layers, origin)
    return (
        bool(bit(target) & pattern.targets)
        and origin != lowest(pattern.origins)
        and origin // FILES == lowest(pattern.origins) // FILES
        and piece & KIND_MASK != PAWN
        and count(Bitboard(squares_with(position.layers, piece)) & FILE_A << origin % FILES) > 1
    )


@inline
def _castles(move: int, wing: int) -> bool:
    origin, target, flag = decode(move)
    return flag == CASTLING and wing == (_SHORT if target > origin else _LONG)


@kernel
def read_move(position: ChessRecord, text: Text, moves: Moves) -> int:
    """Fill `moves` with the legal moves that UTF-8 text of any length fits; return their number, or NOT_A_MOVE."""
    symbols = local_array(0, MAX_SYMBOLS)
    size = _without_marks(symbols, read_symbols(text, _TABLE, symbols))
    if is_null_move(symbols, size):
        moves[0] = NULL_MOVE
        return 0 if checkers(position) else 1
    wing, pattern = _castling_wing(symbols, size), _read_pattern(symbols, size)
    if wing == _NONE and not pattern.targets:
        return NOT_A_MOVE
    found = 0
    for index in range(legal_moves(position, moves)):
        move = signed(moves[index])
        if pattern.has_capital and _may_be_meant_instead(position, move, pattern):
            return NOT_A_MOVE
        if _fits(position, move, pattern) if wing == _NONE else _castles(move, wing):
            moves[found] = move
            found += 1
    return found


# Everyday SAN is read without listing the moves. `read_move` defines the meaning, and reads all else.
_PLUS, _HASH, _KNIGHT, _BISHOP, _ROOK, _QUEEN, _KING = b"+#NBRQK"


@inline
def _byte(text: Text, at: int) -> int:
    return signed(text[unsigned(at)])


@inline
def _line(letter: int) -> Bitboard:
    """The file or rank that it names, if any."""
    file = FILE_A << letter - _A if 0 <= letter - _A < FILES else Bitboard(0)
    return RANK_1 << FILES * (letter - _ONE) if 0 <= letter - _ONE < FILES else file


@inline
def _officers(pieces: Pieces, letter: int, target: int) -> Bitboard:
    """The pieces of that letter which attack the target. Masks choose, since a branch would be hard to predict."""
    occupied, queens = pieces.us | pieces.them, pieces.diagonal & pieces.straight
    diagonal, straight = compact_attacks(AS_BISHOP, target, occupied), compact_attacks(AS_ROOK, target, occupied)
    return (
        Bitboard(-signed(letter == _KNIGHT)) & pieces.knights & KNIGHT_ATTACKS[target]
        | Bitboard(-signed(letter == _KING)) & pieces.kings & KING_ATTACKS[target]
        | Bitboard(-signed(letter == _BISHOP)) & pieces.diagonal & ~queens & diagonal
        | Bitboard(-signed(letter == _ROOK)) & pieces.straight & ~queens & straight
        | Bitboard(-signed(letter == _QUEEN)) & queens & (diagonal | straight)
    )


@inline
def _checkers(pieces: Pieces, side: int, king: int, occupied: Bitboard) -> Bitboard:
    """A stream of games keeps the large tables out of the cache, so this file does without them."""
    near = (
        pieces.pawns & PAWN_ATTACKS[side, king]
        | pieces.knights & KNIGHT_ATTACKS[king]
        | pieces.kings & KING_ATTACKS[king]
    )
    diagonal, straight = compact_attacks(AS_BISHOP, king, occupied), compact_attacks(AS_ROOK, king, occupied)
    return (near | pieces.diagonal & diagonal | pieces.straight & straight) & pieces.them


@inline
def _pushers(pieces: Pieces, side: int, target: int) -> Bitboard:
    empty = ~(pieces.us | pieces.them)
    behind = rotate(bit(target) & empty, -pawn_step(side))
    return behind | rotate(behind & empty, -pawn_step(side)) & (RANK_7 if side == SECOND else RANK_2)


@inline
def _short_castling(position: ChessRecord) -> int:
    corner = lowest(back_rank(signed(position.turn)))
    move = encode(corner + E1, corner + H1, CASTLING)
    return move if is_legal(position, move) else NULL_MOVE


@inline
def quick_move(position: ChessRecord, text: Text, start: int, stop: int) -> int:
    """The one legal move that e4, exd5, Nf3, Nbxd2+ or O-O names. NULL_MOVE leaves the text to `read_move`."""
    if stop - start < 2:
        return NULL_MOVE
    stop -= _byte(text, stop - 1) in (_PLUS, _HASH) and stop - start > 2
    file, rank, letter = _byte(text, stop - 2) - _A, _byte(text, stop - 1) - _ONE, _byte(text, start)
    if not (0 <= file < FILES and 0 <= rank < FILES):
        is_short = stop - start == 3 and letter == _byte(text, start + 2) == _O and _byte(text, start + 1) == DASH
        return _short_castling(position) if is_short else NULL_MOVE
    pieces, side, target = pieces_of(position), signed(position.turn), FILES * rank + file
    before = stop - start - 2  # the characters before the target
    captures = _byte(text, start + max(before - 1, 0)) == _X
    if letter >= _A:
        takers = PAWN_ATTACKS[side ^ 1, target] & _line(letter) & if_any(bit(target) & pieces.them)
        origins = _pushers(pieces, side, target) if before == 0 else takers if before == 2 and captures else Bitboard(0)
        origins &= pieces.pawns & ~if_any(bit(target) & back_rank(side ^ 1))
    else:
        hints = before - captures - 1
        named = EVERYWHERE if hints == 0 else _line(_byte(text, start + 1)) if hints == 1 else Bitboard(0)
        origins = _officers(pieces, letter, target) & named & ~if_any(bit(target) & pieces.us)

    king, move = lowest(pieces.kings & pieces.us), NULL_MOVE
    for origin in origins & pieces.us:
        occupied = (pieces.us | pieces.them) ^ bit(origin) | bit(target)
        if not _checkers(pieces, side, target if origin == king else king, occupied) & ~bit(target):
            if move != NULL_MOVE:
                return NULL_MOVE
            move = encode(origin, target, DOUBLE_PUSH if letter >= _A and abs(origin - target) == 2 * FILES else NORMAL)
    return move
