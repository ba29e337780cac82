"""Perft that looks each position up before it counts it. The last plies are left to another walk."""

from typing import NamedTuple

import numpy as np

from fastgen.compiler import WideBitboard, Words, aligned_zeros, atomic_load, inline, kernel, unsigned
from fastgen.counting.limbs import Integers, carry, limbs_for
from fastgen.counting.method import Method
from fastgen.kernels import rules
from fastgen.kernels.common.record import Moves, Record, Records
from fastgen.kernels.counting.table import KEY_WORDS, expect, key_of, recall, remember
from fastgen.kernels.counting.walks import Space, new_space, walk
from fastgen.spec.games import GameSpec

LEAF_DEPTH = 3  # the least at which a single position's tree fills the lanes


class TableSpace(NamedTuple):
    """The shared table, and one thread's memory. The last four are indexed by the number of plies to go."""

    table: Words
    leaves: Space
    positions: Records
    moves: Moves
    keys: Words
    counts: Integers


def table_space(game: GameSpec, depth: int, method: Method, table: Words) -> TableSpace:
    return TableSpace(
        table,
        new_space(game, LEAF_DEPTH, method),
        aligned_zeros((depth + 1,), game.dtype),
        aligned_zeros((depth + 1, game.max_moves), np.uint16),
        aligned_zeros((depth + 1, game.max_moves, KEY_WORDS), np.uint64),
        aligned_zeros((depth + 1, limbs_for(depth), method.columns), np.int64),
    )


@inline
def _add(count: Integers, part: Integers) -> None:
    for limb in range(len(count)):
        for column in range(count.shape[1]):
            count[limb, column] += part[limb, column]


@kernel
def _count(space: TableSpace, depth: int, stop: Integers) -> None:
    position, moves, keys, count = space.positions[depth], space.moves[depth], space.keys[depth], space.counts[depth]
    count.fill(0)
    if depth <= LEAF_DEPTH:
        walk(space.leaves, position, depth, stop, count[0])
        return
    child, part, size = space.positions[depth - 1], space.counts[depth - 1], rules.legal_moves(position, moves)
    for index in range(size):  # all keys first, so that the waits for memory overlap
        rules.play(position, moves[index], child)
        key = key_of(rules.view_of(child), depth - 1)
        keys[index, 0], keys[index, 1] = unsigned(key), unsigned(key >> 64)
        expect(space.table, key)
    for index in range(size):
        key = WideBitboard(keys[index, 1]) << 64 | keys[index, 0]
        if not recall(space.table, key, part):
            rules.play(position, moves[index], child)
            _count(space, depth - 1, stop)
            if atomic_load(stop):  # an unfinished count must not enter the table
                return
            remember(space.table, key, depth - 1, part)
        _add(count, part)
    carry(count)


@inline
def walk_with_table(space: TableSpace, root: Record, depth: int, stop: Integers, count: Integers) -> None:
    """Adds to `count`, which has `limbs_for(depth)` limbs."""
    space.positions[depth] = root
    _count(space, depth, stop)
    _add(count, space.counts[depth])
