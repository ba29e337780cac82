"""The numbers in a comment: [%clk 0:02:59.9], [%clkc 17990] in centiseconds, [%eval -0.17] and [%eval #-4]."""

import math
from typing import Any

from fastgen.common.fen_reading import BRACKET, DASH, ZERO, Text
from fastgen.compiler import BYTES_AT_ONCE, inline, lowest
from fastgen.records.pgn.text import byte_of, equal, is_digit, is_letter, is_space, pack

_PERCENT, _COLON, _DOT, _HASH, _PLUS, _COMMA, _END_BRACKET = b"%:.#+,]"
_CLOCK, _CENTISECONDS, _EVAL = map(pack, ("clk", "clkc", "eval"))
_LONGEST_NAME, _LARGEST, _MOST_FIELDS = 4, 10**9, 3


@inline
def _digits(text: Text, at: int, number: int) -> tuple[int, int, int]:
    """The number with the digits appended, ten to the power of their count, and where they stop."""
    scale = 1
    while is_digit(byte_of(text, at)) and scale < _LARGEST and number < _LARGEST * _LARGEST // 10:
        number, scale, at = 10 * number + byte_of(text, at) - ZERO, 10 * scale, at + 1
    return number, scale, at


@inline
def _number(text: Text, at: int, is_time: bool) -> float:
    """NaN unless it is well formed up to the end of the command."""
    sign = -1 if byte_of(text, at) == DASH else 1
    number, scale, at = _digits(text, at + (byte_of(text, at) in (DASH, _PLUS)), 0)
    is_sound = scale > 1
    for _ in range(_MOST_FIELDS - 1 if is_time else 0):
        if byte_of(text, at) == _COLON:
            part, scale, at = _digits(text, at + 1, 0)
            number, is_sound = 60 * number + part, is_sound and scale > 1
    scale = 1
    if byte_of(text, at) == _DOT:
        number, scale, at = _digits(text, at + 1, number)
        is_sound |= scale > 1
        while is_digit(byte_of(text, at)):
            at += 1
    is_closed = byte_of(text, at) in (_END_BRACKET, _COMMA) or is_space(byte_of(text, at))  # a depth may follow
    return sign * number / scale if is_sound and is_closed else math.nan


@inline
def read_remarks(text: Text, at: int, stop: int, row: Any, is_black_to_move: bool) -> None:
    while at < stop:
        at += 1
        if byte_of(text, at - 1) != BRACKET or byte_of(text, at) != _PERCENT:
            continue
        name, start = 0, at + 1
        at = start
        while is_letter(byte_of(text, at)) and at - start <= _LONGEST_NAME:
            name, at = name << 8 | byte_of(text, at), at + 1
        while is_space(byte_of(text, at)) and at < stop:
            at += 1
        if name in (_CLOCK, _CENTISECONDS):
            row.clock = _number(text, at, name == _CLOCK) / (1 if name == _CLOCK else 100)
        elif name == _EVAL and byte_of(text, at) != _HASH:
            row.eval, row.mate = _number(text, at, False), 0
        elif name == _EVAL:
            moves = _number(text, at + 1, False)
            if abs(moves) < _LARGEST:  # in 0 moves, the side to move is mated
                row.eval, row.mate = math.inf if moves > 0 or moves == 0 and is_black_to_move else -math.inf, int(moves)
        at = _next_bracket(text, at)


@inline
def _next_bracket(text: Text, at: int) -> int:
    """Or an earlier place. It never looks far beyond the comment, which may be one of a million in a line."""
    found = equal(text, at, BRACKET)
    return at + (lowest(found) if found else BYTES_AT_ONCE)
