"""Kernels that count, list and play the moves of rows. They leave the results of bad rows as they find them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import inline, kernel, local_array, signed
from fastgen.kernels import rules
from fastgen.kernels.positions.rows import flag, pack, unpack
from fastgen.spec import positions as packed
from fastgen.spec.arrays import Integers, Moves, Records, Text
from fastgen.spec.positions import VALID, NewRows, Rows
from fastgen.spec.records import MAX_MOVES, NOT_A_MOVE, NULL_MOVE, Record


@kernel
def list_moves(like: Records, rows: Rows, offsets: Integers, codes: Moves) -> None:
    position, moves = local_array(like[0], 1)[0], local_array(np.uint16(0), MAX_MOVES)
    for index in range(len(rows)):
        if rows[index].status == VALID:
            unpack(rows[index], position)
            for number in range(min(rules.legal_moves(position, moves), offsets[index + 1] - offsets[index])):
                codes[offsets[index] + number] = moves[number]


@kernel
def list_children(like: Records, rows: Rows, offsets: Integers, codes: Moves, children: NewRows) -> None:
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
def play_codes(like: Records, rows: Rows, codes: Integers, children: NewRows) -> None:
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
    children: NewRows,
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
