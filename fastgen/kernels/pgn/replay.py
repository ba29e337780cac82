"""Playing the main lines of scanned games into arrays, with the clocks and evaluations in their comments.

Those are [%clk 0:02:59.9], [%clkc 17990] in centiseconds, [%eval -0.17], [%eval #-4], and [%eval -17,20]: a whole
number before a depth is centipawns.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import BYTES_AT_ONCE, bytes_between, inline, kernel, local_array, lowest, rarely, signed, unsigned
from fastgen.kernels import rules
from fastgen.kernels.common.fen import BRACKET, DASH, NINE, ZERO
from fastgen.kernels.pgn.text import byte_of, equal, is_digit, is_letter, is_space, pack
from fastgen.spec import pgn as layout
from fastgen.spec.arrays import Records, Text
from fastgen.spec.records import MAX_MOVES, NOT_A_MOVE, NULL_MOVE, SECOND, Record

_PERCENT, _COLON, _DOT, _HASH, _PLUS, _COMMA, _END_BRACKET = b"%:.#+,]"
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
def read_remarks(text: Text, at: int, stop: int, row: Any, is_black_to_move: bool) -> None:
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


Array = NDArray[Any]


@kernel
def _any_move(position: Record, word: Text) -> int:
    """The code of the one legal move that fits, or NOT_A_MOVE."""
    moves = local_array(np.uint16(0), MAX_MOVES)
    return signed(moves[0]) if rules.read_move(position, word, moves) == 1 else NOT_A_MOVE


@inline
def _clear(row: Any) -> None:
    row.clock, row.eval, row.mate, row.move = math.nan, math.nan, 0, NULL_MOVE


@inline
def _replay_line(text: Text, game: Any, tokens: Array, rows: Array, positions: Records) -> None:
    row = game.rows_start
    _clear(rows[row])
    for index in range(game.tokens_start, game.tokens_stop):
        token, position = tokens[unsigned(index)], positions[unsigned(row)]
        start, stop = signed(token.start), signed(token.stop)
        if token.kind == layout.COMMENT:
            read_remarks(text, start, stop, rows[unsigned(row)], position.turn == SECOND)
        elif token.kind == layout.WORD:
            move = rules.quick_move(position, text, start, stop)
            if rarely(move == NULL_MOVE):
                move = _any_move(position, text[start:stop])
                if move == NOT_A_MOVE:
                    game.replay_fault, game.bad_token = layout.BAD_MOVE, index
                    break
            rows[unsigned(row)].move = move
            row += 1
            rules.play_or_pass(position, move, positions[unsigned(row)])
            _clear(rows[unsigned(row)])
    game.rows_stop = row + 1


@kernel
def _read_fen(position: Record, fen: Text, chess960: bool) -> tuple[int, int]:
    return rules.read_fen(position, fen, chess960)


@inline
def _set_up(game: Any, position: Record, fen: Text, chess960: bool) -> bool:
    """Whether the FEN is sound. A game from a Chess960 array is Chess960 even without a Variant tag."""
    fault, dropped = _read_fen(position, fen, chess960)
    if not fault and not chess960 and rules.starts_chess960(position, dropped):
        fault, dropped = _read_fen(position, fen, True)
    game.dropped_rights = 0 if fault else dropped
    return not fault


@kernel
def replay(
    text: Text,
    headers: Text,
    start_fen: Text,
    chess960: bool,
    games: Array,
    tokens: Array,
    rows: Array,
    positions: Records,
) -> int:
    size = 0
    for game in games:
        game.rows_start, game.rows_stop, game.dropped_rights = size, size, 0
        fen = start_fen if game.fen_at == layout.NOWHERE else headers[game.fen_start : game.fen_stop]
        if game.variant == layout.OTHER_VARIANT:
            game.replay_fault = layout.BAD_VARIANT
        elif not _set_up(game, positions[size], fen, chess960 or game.variant == layout.CHESS960):
            game.replay_fault = layout.BAD_FEN
        else:
            _replay_line(text, game, tokens, rows, positions)
        size = game.rows_stop
    return size
