"""Kernels that answer a question for each row. A few serve many questions, since each takes seconds to compile."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import LANES, Bitboard, append, inline, kernel, load, local_array, prefetch, signed, unsigned
from fastgen.kernels import rules, setwise
from fastgen.kernels.common.placement import piece_at
from fastgen.kernels.positions.rows import unpack
from fastgen.spec.arrays import Records, Words
from fastgen.spec.positions import (
    ATTACKS,
    CHECKERS,
    IS_CHECK,
    KEY,
    KIND_COUNTS,
    LACKS_MATERIAL,
    MOBILITY,
    PIECES,
    ROWS_AT_ONCE,
    TO_MOVE,
    VALID,
    Rows,
)
from fastgen.spec.records import KIND_MASK, MAX_MOVES, Record

_ROWS_AHEAD = 32


@inline
def _mobility(position: Record, side: int) -> int:
    moves, child = local_array(np.uint16(0), MAX_MOVES), local_array(position, 1)[0]
    if side == position.turn:
        return rules.legal_moves(position, moves)
    rules.pass_turn(position, child)
    king, found = rules.king_of(position, side ^ 1), 0
    for index in range(rules.legal_moves(child, moves)):
        found += rules.effect_of(child, moves[index]).captured_on != king
    return found


@inline
def _mates_in_one(position: Record) -> bool:
    moves, replies = local_array(np.uint16(0), MAX_MOVES), local_array(np.uint16(0), MAX_MOVES)
    child = local_array(position, 1)[0]
    for index in range(rules.legal_moves(position, moves)):
        rules.play(position, moves[index], child)
        if rules.checkers(child) and rules.legal_moves(child, replies) == 0:
            return True
    return False


@kernel
def one_number(like: Records, rows: Rows, question: int, side: int, answers: Words) -> None:
    position = local_array(like[0], 1)[0]
    for index in range(len(rows)):
        if rows[index].status != VALID:
            continue
        unpack(rows[index], position)
        if question == IS_CHECK:
            answer = Bitboard(signed(bool(rules.checkers(position))))
        elif question == KEY:
            answer = rules.full_key(position)
        elif question == MOBILITY:
            answer = Bitboard(_mobility(position, signed(position.turn) if side == TO_MOVE else side))
        else:
            answer = Bitboard(
                signed(rules.lacks_material(position) if question == LACKS_MATERIAL else _mates_in_one(position))
            )
        answers[index] = unsigned(answer)


@inline
def _fill(position: Record, question: int, side: int, line: Any) -> None:
    own = rules.occupied_by(position, side)
    if question == PIECES:
        for square in own | rules.occupied_by(position, side ^ 1):
            line[square] = piece_at(position.layers, square)
    elif question == KIND_COUNTS:
        for square in own:
            line[piece_at(position.layers, square) & KIND_MASK] += 1
    elif question == ATTACKS:
        for origin in own:
            for square in rules.attacks_from(position, origin):
                line[square] += 1
    else:
        for square in rules.checkers(position) if question == CHECKERS else rules.pinned(position, side):
            line[square] = 1


@kernel
def one_line(like: Records, rows: Rows, question: int, side: int, lines: NDArray[np.uint8]) -> None:
    """`lines` is zeroed. It has a column for each square, or for KIND_COUNTS one for each of the KIND_SLOTS."""
    position = local_array(like[0], 1)[0]
    for index in range(len(rows)):
        if rows[index].status == VALID:
            unpack(rows[index], position)
            _fill(position, question, signed(position.turn) if side == TO_MOVE else side, lines[index])


@kernel
def count_moves(like: Records, rows: Rows, views: Words, totals: Words, counts: NDArray[np.int16]) -> None:
    """Set-wise. `views` and `totals` have ROWS_AT_ONCE + LANES columns. A bad row gets -1."""
    position = local_array(like[0], 1)[0]
    for first in range(0, len(rows), ROWS_AT_ONCE):
        size = min(ROWS_AT_ONCE, len(rows) - first)
        for index in range(size):
            prefetch(rows, first + index + _ROWS_AHEAD)
            unpack(rows[first + index], position)  # a bad row is empty, and has no move
            append(views, index, setwise.view_of(position), Bitboard(1))
        model = setwise.view_of(position)
        for start in range(0, size, LANES):
            nothing = load(totals, start, 0, Bitboard(0))
            append(totals, start, nothing + setwise.count_moves(load(views, start, size - start, model)), ~nothing)
        for index in range(size):
            counts[first + index] = signed(totals[0, index]) if rows[first + index].status == VALID else -1
