"""Kernels that count, list and play the moves of rows. They leave the results of bad rows as they find them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import LANES, Bitboard, append, inline, kernel, load, local_array, signed
from fastgen.kernels import rules
from fastgen.kernels.positions.rows import flag, pack, unpack
from fastgen.kernels.rules import MAX_MOVES
from fastgen.spec import positions as packed
from fastgen.spec.arrays import Moves, Records, Text, Words
from fastgen.spec.positions import ROWS_AT_ONCE, VALID, Rows
from fastgen.spec.records import NOT_A_MOVE, NULL_MOVE, Record

Integers = NDArray[np.int64]


@kernel
def count_moves(like: Records, rows: Rows, views: Words, totals: Words, counts: NDArray[np.int16]) -> None:
    """Set-wise. `views` and `totals` have ROWS_AT_ONCE + LANES columns. A bad row gets -1."""
    position = local_array(like[0], 1)[0]
    for first in range(0, len(rows), ROWS_AT_ONCE):
        size = min(ROWS_AT_ONCE, len(rows) - first)
        for index in range(size):
            unpack(rows[first + index], position)  # a bad row is empty, and has no move
            append(views, index, rules.view_of(position), Bitboard(1))
        model = rules.view_of(position)
        for start in range(0, size, LANES):
            nothing = load(totals, start, 0, Bitboard(0))
            append(totals, start, nothing + rules.count_moves(load(views, start, size - start, model)), ~nothing)
        for index in range(size):
            counts[first + index] = signed(totals[0, index]) if rows[first + index].status == VALID else -1


@kernel
def list_moves(like: Records, rows: Rows, offsets: Integers, codes: Moves) -> None:
    position, moves = local_array(like[0], 1)[0], local_array(np.uint16(0), MAX_MOVES)
    for index in range(len(rows)):
        if rows[index].status == VALID:
            unpack(rows[index], position)
            for number in range(min(rules.legal_moves(position, moves), offsets[index + 1] - offsets[index])):
                codes[offsets[index] + number] = moves[number]


@kernel
def list_children(like: Records, rows: Rows, offsets: Integers, codes: Moves, children: Rows) -> None:
    pair = local_array(like[0], 2)
    for index in range(len(rows)):
        unpack(rows[index], pair[0])
        for child in range(offsets[index], offsets[index + 1]):
            rules.play(pair[0], codes[child], pair[1])
            pack(pair[1], children[child])


@inline
def _play_into(position: Record, move: int, child: Any) -> None:
    rules.play_or_pass(position, move, position)
    pack(position, child)


@kernel
def play_codes(like: Records, rows: Rows, codes: Integers, children: Rows) -> None:
    position = local_array(like[0], 1)[0]
    for index in range(len(rows)):
        if rows[index].status != VALID:
            flag(children[index], signed(rows[index].status))
            continue
        unpack(rows[index], position)
        if rules.is_legal(position, codes[index]) or codes[index] == NULL_MOVE and not rules.checkers(position):
            _play_into(position, codes[index], children[index])
        else:
            flag(children[index], packed.ILLEGAL_MOVE)


@kernel
def play_texts(
    like: Records,
    rows: Rows,
    data: Text,
    offsets: Integers,
    is_missing: NDArray[np.bool_],
    codes: Integers,
    children: Rows,
) -> None:
    position, moves = local_array(like[0], 1)[0], local_array(np.uint16(0), MAX_MOVES)
    for index in range(len(rows)):
        if rows[index].status != VALID or is_missing[index]:
            flag(children[index], signed(rows[index].status) or packed.MISSING_MOVE)
            continue
        unpack(rows[index], position)
        found = rules.read_move(position, data[offsets[index] : offsets[index + 1]], moves)
        if found == 1:
            codes[index] = moves[0]
            _play_into(position, codes[index], children[index])
        else:
            flag(
                children[index],
                packed.MALFORMED_MOVE
                if found == NOT_A_MOVE
                else packed.AMBIGUOUS_MOVE
                if found
                else packed.ILLEGAL_MOVE,
            )
