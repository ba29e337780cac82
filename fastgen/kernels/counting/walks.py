"""Counting work units by one of the three walks, with or without a table of counts."""

from typing import Any, cast, get_args

from fastgen.compiler import WideBitboard, atomic_add, atomic_load, by_type, inline, kernel, unsigned
from fastgen.kernels import rules
from fastgen.kernels.counting.scalar_walk import walk_each_move
from fastgen.kernels.counting.stats_walk import walk_with_stats
from fastgen.kernels.counting.table import carry, expect, key_of, recall, remember
from fastgen.kernels.counting.vector_walk import walk_in_lanes
from fastgen.spec.arrays import Integers, Records
from fastgen.spec.counting import (
    LEAF_DEPTH,
    ScalarSpace,
    Space,
    StatsSpace,
    TableSpace,
    VectorSpace,
)
from fastgen.spec.records import Record

_walk = by_type({VectorSpace: walk_in_lanes, ScalarSpace: walk_each_move, StatsSpace: walk_with_stats})


@kernel
def walk(space: Space, root: Record, depth: int, stop: Integers, counts: Integers) -> None:
    """For a depth from 1 to MAX_DEPTH. The counts mean nothing once `stop[0]` is set.

    They are single words: a tree would have to be walked for decades to overflow one.
    """
    _walk(space, root, depth, stop, counts)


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


@inline
def _walk_without_table(space: Space, root: Record, depth: int, stop: Integers, count: Integers) -> None:
    walk(space, root, depth, stop, count[0])


_count_unit = by_type(dict.fromkeys(get_args(Space), cast(Any, _walk_without_table)) | {TableSpace: walk_with_table})


@kernel
def count_unclaimed(
    space: Any, units: Records, depth: int, counts: Integers, done: Integers, claimed: Integers, stop: Integers
) -> None:
    """Count unclaimed units until none is left."""
    while True:
        index = atomic_add(claimed, 1)
        if index >= len(units):
            return
        _count_unit(space, units[index], depth, stop, counts[index])
        if atomic_load(stop):
            return
        atomic_add(done[index:], 1)  # no thread sees this before it sees the count
