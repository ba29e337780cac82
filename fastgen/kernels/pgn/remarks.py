"""The clocks and evaluations in comments.

- [%clk 0:02:59.9], or [%clkc 17990] in centiseconds.
- [%eval -0.17], [%eval #-4] or [%eval -17,20], for White. A whole number before a depth is centipawns.
- +0.25/14, +0,25/14 or -M6/20 at the start, for the mover: cutechess, fastchess and WinBoard. M counts plies.
- wv=0.31 in a list such as d=29, sd=50, for White: TCEC.
"""

import math
from typing import Any

from fastgen.compiler import BYTES_AT_ONCE, bytes_between, inline, kernel, lowest
from fastgen.kernels.common.fen import BRACKET, DASH, NINE, SLASH, SPACE, ZERO
from fastgen.kernels.pgn.text import after_blanks, byte_of, equal, is_digit, is_letter, is_space, pack, packed
from fastgen.spec.arrays import Text
from fastgen.spec.records import NULL_MOVE

_PERCENT, _COLON, _DOT, _HASH, _PLUS, _COMMA, _END_BRACKET = b"%:.#+,]"
_MATE, _EQUALS, _OPEN, _CLOSE = b"M=()"
_WHITES_VALUE, _WINBOARD_MATE = pack("wv="), 1000  # there +1000.03 is a mate in three
_CLOCK, _CENTISECONDS, _EVAL = map(pack, ("clk", "clkc", "eval"))
_USUAL = tuple(b"[%clk 0:00:00]")
_PLACES = [index for index, byte in enumerate(_USUAL) if byte == ZERO]
_WEIGHTS = tuple(zip(_PLACES, (3600, 600, 60, 10, 1), strict=True))
_DIGITS, _WHOLE = sum(1 << index for index in _PLACES), (1 << len(_USUAL)) - 1
_LONGEST_NAME, _LARGEST, _MOST_FIELDS = 4, 10**9, 3


@inline
def _digits(text: Text, at: int, number: int) -> tuple[int, int, int]:
    """The number with the digits appended, ten to the power of their count, and where they stop."""
    scale = 1
    while is_digit(byte_of(text, at)) and scale < _LARGEST and number < _LARGEST * _LARGEST // 10:
        number, scale, at = 10 * number + byte_of(text, at) - ZERO, 10 * scale, at + 1
    return number, scale, at


@inline
def _number(text: Text, at: int, is_time: bool) -> tuple[float, bool]:
    """NaN unless it is well formed up to the end of the command. And whether it is whole, and a comma follows."""
    sign = -1 if byte_of(text, at) == DASH else 1
    number, scale, at = _digits(text, at + (byte_of(text, at) in (DASH, _PLUS)), 0)
    is_sound = scale > 1
    for _ in range(_MOST_FIELDS - 1 if is_time else 0):
        if byte_of(text, at) == _COLON:
            part, scale, at = _digits(text, at + 1, 0)
            number, is_sound = 60 * number + part, is_sound and scale > 1
    scale = 1
    has_point = byte_of(text, at) == _DOT or is_time and byte_of(text, at) == _COMMA
    if has_point:
        number, scale, at = _digits(text, at + 1, number)
        is_sound |= scale > 1
        while is_digit(byte_of(text, at)):
            at += 1
    is_closed = byte_of(text, at) in (_END_BRACKET, _COMMA) or is_space(byte_of(text, at))  # a depth may follow
    value = sign * number / scale if is_sound and is_closed else math.nan
    return value, not has_point and byte_of(text, at) == _COMMA


@inline
def _usual_clock(text: Text, at: int) -> int:
    """The seconds of a command in the shape of _USUAL, or -1. Its places are fixed, so no loop is mispredicted."""
    if bytes_between(text, at, ZERO, NINE) & _WHOLE != _DIGITS:
        return -1
    for index in range(len(_USUAL)):
        if _USUAL[index] != ZERO and byte_of(text, at + index) != _USUAL[index]:
            return -1
    seconds = 0
    for index, weight in _WEIGHTS:
        seconds += weight * (byte_of(text, at + index) - ZERO)
    return seconds


@inline
def _score(text: Text, at: int) -> tuple[float, int, int]:
    """An engine's pawns, or NaN; the moves to a mate; and where it stops."""
    sign, at = -1 if byte_of(text, at) == DASH else 1, at + (byte_of(text, at) in (DASH, _PLUS))
    is_mate = byte_of(text, at) == _MATE
    whole, digits, at = _digits(text, at + is_mate, 0)
    if is_mate:
        return sign * math.inf if digits > 1 else math.nan, sign * (whole + 1 >> 1), at
    has_point = byte_of(text, at) in (_DOT, _COMMA) and is_digit(byte_of(text, at + 1))
    hundredths, scale, stop = _digits(text, at + 1, whole)
    if digits == 1 or not has_point or scale != 100:
        return math.nan, 0, at
    if whole == _WINBOARD_MATE:
        return sign * math.inf, sign * (hundredths % 100), stop
    return sign * hundredths / 100, 0, stop


@kernel
def _read_engines_score(text: Text, at: int, stop: int, row: Any, is_black_to_move: bool) -> None:
    if byte_of(text, at) == _OPEN:  # the move that it expected
        while at < stop and byte_of(text, at) != _CLOSE:
            at += 1
        at = after_blanks(text, min(at + 1, stop))
    value, mate, end = _score(text, at)
    has_sign, side = byte_of(text, at) in (DASH, _PLUS) or value == 0, 1 if is_black_to_move else -1
    if not (has_sign and byte_of(text, end) == SLASH and is_digit(byte_of(text, end + 1))):
        value, side = math.nan, 1
        while at < stop and is_letter(byte_of(text, at)):
            at += 1
        for place in range(at - 2, stop if byte_of(text, at) == _EQUALS else 0):
            if (
                place > 0
                and packed(text, place, place + 3, 0) == _WHITES_VALUE
                and not is_letter(byte_of(text, place - 1))
            ):
                value, mate, end = _score(text, place + 3)
    if math.isnan(row.eval) and not math.isnan(value):
        row.eval, row.mate = side * value + 0.0, side * mate  # the sum leaves no -0.0


@inline
def clear_remarks(row: Any) -> None:
    row.clock, row.eval, row.mate, row.move = math.nan, math.nan, 0, NULL_MOVE


@inline
def read_remarks(text: Text, at: int, stop: int, row: Any, is_black_to_move: bool) -> None:
    first = at + 1 + (byte_of(text, at + 1) == SPACE)
    if byte_of(text, first) != BRACKET:
        while first < stop and is_space(byte_of(text, first)):
            first += 1
        _read_engines_score(text, first, stop, row, is_black_to_move)
    while True:
        starts = equal(text, at, BRACKET) & equal(text, at + 1, _PERCENT)
        at += lowest(starts) if starts else BYTES_AT_ONCE
        if at >= stop:
            return
        if not starts:
            continue
        seconds = _usual_clock(text, at)
        if seconds >= 0:
            row.clock, at = seconds, at + len(_USUAL)
            if at + 2 >= stop:
                return
            continue
        name, start = 0, at + 2
        at = start
        while is_letter(byte_of(text, at)) and at - start <= _LONGEST_NAME:
            name, at = name << 8 | byte_of(text, at), at + 1
        while is_space(byte_of(text, at)) and at < stop:
            at += 1
        if name in (_CLOCK, _CENTISECONDS):
            row.clock = _number(text, at, name == _CLOCK)[0] / (1 if name == _CLOCK else 100)
        elif name == _EVAL and byte_of(text, at) != _HASH:
            value, is_centipawns = _number(text, at, False)
            row.eval, row.mate = value / (100 if is_centipawns else 1), 0
        elif name == _EVAL:
            moves = _number(text, at + 1, False)[0]
            if abs(moves) < _LARGEST:  # in 0 moves, the side to move is mated
                row.eval, row.mate = math.inf if moves > 0 or moves == 0 and is_black_to_move else -math.inf, int(moves)
