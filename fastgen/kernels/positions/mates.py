"""Proving forced mates."""

import numpy as np

from fastgen.compiler import atomic_load, inline, kernel, local_array, signed
from fastgen.kernels import rules
from fastgen.kernels.endings import score_without_moves
from fastgen.kernels.positions.rows import unpack
from fastgen.spec.arrays import Bytes, Counter, Moves, Records
from fastgen.spec.endings import LOSS
from fastgen.spec.positions import VALID, Rows
from fastgen.spec.records import MAX_MOVES, Record


@kernel
def _wins_at_once(position: Record) -> bool:
    moves, replies = local_array(np.uint16(0), MAX_MOVES), local_array(np.uint16(0), MAX_MOVES)
    child = local_array(position, 1)[0]
    for index in range(rules.keep_possible_wins(position, moves, rules.legal_moves(position, moves))):
        rules.play(position, moves[index], child)
        if score_without_moves(child) == LOSS and not rules.legal_moves(child, replies):
            return True
    return False


@inline
def _put_first(moves: Moves, size: int, move: int) -> None:
    for index in range(size):
        if signed(moves[index]) == move:
            moves[0], moves[index] = moves[index], moves[0]


@kernel
def _wins(position: Record, moves_left: int, stop: Counter) -> bool:
    """Whether the side to move can force a win in so many moves or fewer."""
    if moves_left == 1:
        return _wins_at_once(position)
    moves, replies = local_array(np.uint16(0), MAX_MOVES), local_array(np.uint16(0), MAX_MOVES)
    line, refutation = local_array(position, 2), 0
    for index in range(rules.legal_moves(position, moves) * (not atomic_load(stop))):
        rules.play(position, moves[index], line[0])
        size = rules.legal_moves(line[0], replies)
        is_won = size > 0 or score_without_moves(line[0]) == LOSS
        _put_first(replies, size, refutation)  # what refuted the last move mostly refutes this one
        for reply in range(size):
            rules.play(line[0], replies[reply], line[1])
            if not _wins(line[1], moves_left - 1, stop):
                is_won, refutation = False, signed(replies[reply])
                break
        if is_won:
            return True
    return False


@kernel
def find_mates(like: Records, rows: Rows, most: int, stop: Counter, found: Bytes) -> None:
    position = local_array(like[0], 1)[0]
    for index in range(len(rows)):
        if rows[index].status == VALID:
            unpack(rows[index], position)
            for moves in range(1, most + 1):
                if _wins(position, moves, stop):
                    found[index] = moves
                    break
