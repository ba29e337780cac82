"""Reading a move: SAN, long algebraic, figurines or coordinates."""

from typing import NamedTuple

from fastgen.compiler import Bitboard, inline, local_array, signed
from fastgen.kernels.chess.attacks import bit, checkers
from fastgen.kernels.chess.move import CASTLING, PROMOTION, decode
from fastgen.kernels.chess.movegen import castled_squares, legal_moves
from fastgen.kernels.chess.position import ChessRecord
from fastgen.kernels.chess.squares import EVERYWHERE, FILE_A, FILE_B, FILE_E, FILES, KINDS, PAWN, RANK_1
from fastgen.kernels.common.fen_reading import DASH, LOWER_CASE, ZERO, Text, piece_codes
from fastgen.kernels.common.placement import KIND_MASK, NO_PIECE, piece_at
from fastgen.kernels.common.record import Moves
from fastgen.kernels.common.symbols import (
    MAX_SYMBOLS,
    NOT_A_MOVE,
    NULL_MOVE,
    PIECE_SIGN,
    Symbols,
    is_null_move,
    piece_symbols,
    read_symbols,
    symbol_table,
)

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
    """From the right, where every form has its target."""
    nothing = _Pattern(NO_PIECE, Bitboard(0), Bitboard(0), NO_PIECE, False)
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
    size -= file != _NONE
    kind = _kind(_last(symbols, size))
    if size > (kind != NO_PIECE):
        return nothing

    origins = (EVERYWHERE if file == _NONE else FILE_A << file) & (
        EVERYWHERE if rank == _NONE else RANK_1 << FILES * rank
    )
    if kind == NO_PIECE and _NONE in (file, rank):
        kind = PAWN
    if kind == PAWN and file == _NONE:  # d5 is never a capture, and xd5 never a push
        origins &= ~(FILE_A << target_file) if captures else FILE_A << target_file
    return _Pattern(kind, origins, bit(FILES * target_rank + target_file), promotion, or_b_pawn)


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
def _castles(move: int, wing: int) -> bool:
    origin, target, flag = decode(move)
    return flag == CASTLING and wing == (_SHORT if target > origin else _LONG)


@inline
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
        if _fits(position, move, pattern) if wing == _NONE else _castles(move, wing):
            moves[found] = move
            found += 1
    return found
