"""Reading a move: ICCS, WXF or Chinese.

The last two have four parts: piece, file, direction and number. Each side counts the files from its
own right. Where like pieces share a file, their place in that stack may stand for one of the first two.
"""

from typing import NamedTuple

from fastgen.compiler import count, inline, kernel, local_array, signed
from fastgen.kernels.common.fen import DASH, LOWER_CASE, ZERO, piece_codes
from fastgen.kernels.common.placement import piece_at, piece_of, squares_with
from fastgen.kernels.common.symbols import (
    MAX_SYMBOLS,
    PIECE_SIGN,
    Symbols,
    is_null_move,
    piece_symbols,
    read_symbols,
    symbol_table,
)
from fastgen.kernels.xiangqi.attacks import bit, checkers, file_line
from fastgen.kernels.xiangqi.movegen import is_legal
from fastgen.kernels.xiangqi.position import encode
from fastgen.spec.arrays import Moves, Text
from fastgen.spec.records import KIND_MASK, NO_PIECE, NOT_A_MOVE, NULL_MOVE, SECOND, Record
from fastgen.spec.xiangqi import ADVISOR, ELEPHANT, FILES, HORSE, KINDS, RANKS, SOLDIER, WXF_KINDS

_PIECES = {"帅帥将將": "k", "仕士": "a", "相象": "b", "马馬傌㐷": "n", "车車俥伡": "r", "炮砲包": "c", "兵卒": "p"}
_TABLE = symbol_table(
    piece_symbols(_PIECES)
    | {"进進前": "+", "退后後": "-", "平中": "="}
    | dict(zip("一二三四五六七八九", "123456789", strict=True))
)
_CODES = piece_codes(KINDS | WXF_KINDS)
_A, _X, _PLUS, _EQUALS, _DOT = b"ax+=."
_NONE = -2
_FRONT, _MIDDLE, _REAR = 1, 0, -1  # also forward, sideways and back
_MOST_STACKED = 5
_HORSE_SPAN = 3  # files and ranks together


class _Pattern(NamedTuple):
    """What a text says about the piece; _NONE where it is silent. No kind: it is malformed."""

    kind: int
    file: int
    end: int  # _FRONT, _MIDDLE or _REAR
    place: int  # from the front of its stack, from 1
    ordinal: int  # the same, counted on through the stacks from right to left


@inline
def _digit(symbol: int) -> int:
    return symbol - ZERO if 1 <= symbol - ZERO <= FILES else _NONE


@inline
def _sign(symbol: int) -> int:
    return _FRONT if symbol == _PLUS else _REAR if symbol == DASH else _MIDDLE if symbol in (_EQUALS, _DOT) else _NONE


@inline
def _kind(symbol: int) -> int:
    return signed(_CODES[symbol & ~PIECE_SIGN]) & KIND_MASK


@inline
def _square(letter: int, digit: int) -> int:
    file, rank = (letter | LOWER_CASE) - _A, digit - ZERO
    return FILES * rank + file if 0 <= file < FILES and 0 <= rank < RANKS else _NONE


@inline
def _read_iccs(symbols: Symbols, size: int) -> int:
    if size != 4 and not (size == 5 and (symbols[2] == DASH or symbols[2] | LOWER_CASE == _X)):
        return _NONE
    origin, target = _square(symbols[0], symbols[1]), _square(symbols[size - 2], symbols[size - 1])
    return _NONE if _NONE in (origin, target) else encode(origin, target)


@inline
def _read_piece(first: int, second: int) -> _Pattern:
    kind, ordinal = _kind(first), (second | LOWER_CASE) - _A + 1
    if kind != NO_PIECE:
        if _digit(second) != _NONE or _sign(second) != _NONE:  # C2, C+
            return _Pattern(kind, _digit(second), _sign(second), _NONE, _NONE)
        if kind == SOLDIER and 1 <= ordinal <= _MOST_STACKED:  # Pb
            return _Pattern(kind, _NONE, _NONE, _NONE, ordinal)
    elif _sign(first) != _NONE or 1 <= _digit(first) <= _MOST_STACKED:
        if _digit(second) != _NONE:  # 25, 前七
            return _Pattern(SOLDIER, _digit(second), _sign(first), _digit(first), _NONE)
        if _sign(first) != _NONE or _kind(second) == SOLDIER:  # 前炮, 二兵
            return _Pattern(_kind(second), _NONE, _sign(first), _NONE, _digit(first))
    return _Pattern(NO_PIECE, _NONE, _NONE, _NONE, _NONE)


@inline
def file_number(side: int, square: int) -> int:
    return square % FILES + 1 if side == SECOND else FILES - square % FILES


@inline
def _is_meant(position: Record, origin: int, pattern: _Pattern) -> bool:
    side, piece = signed(position.turn), piece_at(position.layers, origin)
    file = file_number(side, origin)
    if piece & KIND_MASK != pattern.kind or pattern.file not in (_NONE, file):
        return False
    if pattern.end == pattern.place == pattern.ordinal == _NONE:
        return True
    alike = squares_with(position.layers, piece)
    height, below = count(alike & file_line(origin)), count(alike & file_line(origin) & bit(origin) - 1)
    place = ordinal = below + 1 if side == SECOND else height - below
    for other in alike:
        ordinal += file_number(side, other) < file and count(alike & file_line(other)) > 1
    end = _FRONT if place == 1 else _REAR if place == height else _MIDDLE if 2 * place == height + 1 else _NONE
    return (
        height > 1
        and pattern.end in (_NONE, end)
        and pattern.place in (_NONE, place)
        and pattern.ordinal in (_NONE, ordinal)
    )


@inline
def _target(side: int, origin: int, kind: int, direction: int, number: int) -> int:
    """Where the last two parts lead from the origin, or _NONE."""
    file, ranks = origin % FILES, number
    if direction == _MIDDLE or kind in (HORSE, ADVISOR, ELEPHANT):  # the number names a file
        file = number - 1 if side == SECOND else FILES - number
        across = abs(file - origin % FILES)
        ranks = _HORSE_SPAN - across if kind == HORSE else across
    rank = origin // FILES + ranks * (-direction if side == SECOND else direction)
    return FILES * rank + file if ranks > 0 and 0 <= rank < RANKS else _NONE


@inline
def quick_move(position: Record, text: Text, start: int, stop: int) -> int:
    """The legal move that plain ICCS names. NULL_MOVE leaves the text to `read_move`."""
    symbols = local_array(0, MAX_SYMBOLS)
    size = min(stop - start, MAX_SYMBOLS)
    for index in range(size):
        symbols[index] = signed(text[start + index])
    code = _read_iccs(symbols, size)
    return code if is_legal(position, code) else NULL_MOVE


@kernel
def read_move(position: Record, text: Text, moves: Moves) -> int:
    """Fill `moves` with the legal moves that UTF-8 text of any length fits; return their number, or NOT_A_MOVE."""
    symbols = local_array(0, MAX_SYMBOLS)
    size = read_symbols(text, _TABLE, symbols)
    if is_null_move(symbols, size):
        moves[0] = NULL_MOVE
        return 0 if checkers(position) else 1
    if size < 4:
        return NOT_A_MOVE
    code, pattern = _read_iccs(symbols, size), _read_piece(symbols[0], symbols[1])
    if size == 5 and pattern.end != _NONE and pattern.file == _NONE and _digit(symbols[2]) != _NONE:  # 前兵七平八
        pattern = _Pattern(pattern.kind, _digit(symbols[2]), pattern.end, _NONE, _NONE)
    elif size > 4 and code == _NONE:
        return NOT_A_MOVE
    direction, number = _sign(symbols[size - 2]), _digit(symbols[size - 1])
    if code == _NONE and (pattern.kind == NO_PIECE or _NONE in (direction, number)):
        return NOT_A_MOVE
    if code != _NONE:
        moves[0] = code
        return int(is_legal(position, code))
    found = 0
    for origin in squares_with(position.layers, piece_of(pattern.kind, signed(position.turn))):
        target = _target(signed(position.turn), origin, pattern.kind, direction, number)
        if target != _NONE and _is_meant(position, origin, pattern) and is_legal(position, encode(origin, target)):
            moves[found] = encode(origin, target)
            found += 1
    return found
