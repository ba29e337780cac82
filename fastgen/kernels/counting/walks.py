"""Counting work units by one of the three walks, with or without a table of counts."""

from fastgen.compiler import WideBitboard, atomic_add, atomic_load, by_type, inline, kernel, unsigned
from fastgen.kernels import rules, setwise
from fastgen.kernels.counting.scalar_walk import walk_each_move
from fastgen.kernels.counting.stats_walk import walk_with_stats
from fastgen.kernels.counting.table import carry, expect, key_of, recall, remember
from fastgen.kernels.counting.vector_walk import walk_in_lanes
from fastgen.spec.arrays import Counter, Integers, Records
from fastgen.spec.counting import (
    LEAF_DEPTH,
    Claims,
    ScalarSpace,
    Space,
    StatsSpace,
    TableSpace,
    UnitCounts,
    VectorSpace,
)
from fastgen.spec.records import Record

_walk = by_type({VectorSpace: walk_in_lanes, ScalarSpace: walk_each_move, StatsSpace: walk_with_stats})


@kernel
def walk(space: Space, root: Record, depth: int, stop: Counter, counts: Integers) -> None:
    """For a depth from 1 to MAX_DEPTH. The type of `space` picks the walk. The counts mean nothing once `stop` is set.

    They are single words: a tree would have to be walked for decades to overflow one.
    """
    _walk(space, root, depth, stop, counts)


@inline
def _finish(claims: Claims, unit: int) -> bool:
    """Report a unit's count. False if the work was stopped, so that the count is not whole."""
    if atomic_load(claims.stop):
        return False
    atomic_add(claims.done[unit:], 1)  # no thread sees this before it sees the count
    return True


@kernel
def count_units(space: Space, units: Records, depth: int, counts: UnitCounts, claims: Claims) -> None:
    unit = atomic_add(claims.claimed, 1)
    while unit < len(units):
        walk(space, units[unit], depth, claims.stop, counts[unit, 0])
        if not _finish(claims, unit):
            return
        unit = atomic_add(claims.claimed, 1)


@inline
def _add(count: Integers, more: Integers) -> None:
    for limb in range(len(count)):
        for column in range(count.shape[1]):
            count[limb, column] += more[limb, column]


@kernel
def _count_with_table(leaves: Space, space: TableSpace, depth: int, stop: Counter) -> None:
    """Look each position up before counting it. The last plies are left to the walk that `leaves` is for."""
    position, moves, keys, count = space.positions[depth], space.moves[depth], space.keys[depth], space.counts[depth]
    count.fill(0)
    if depth <= LEAF_DEPTH:
        walk(leaves, position, depth, stop, count[0])
        return
    child, below, size = space.positions[depth - 1], space.counts[depth - 1], rules.legal_moves(position, moves)
    for index in range(size):  # all keys first, so that the waits for memory overlap
        rules.play(position, moves[index], child)
        key = key_of(setwise.view_of(child), depth - 1)
        keys[index, 0], keys[index, 1] = unsigned(key), unsigned(key >> 64)
        expect(space.table, key)
    for index in range(size):
        key = WideBitboard(keys[index, 1]) << 64 | keys[index, 0]
        if not recall(space.table, key, below):
            rules.play(position, moves[index], child)
            _count_with_table(leaves, space, depth - 1, stop)
            if atomic_load(stop):  # an unfinished count must not enter the table
                return
            remember(space.table, key, depth - 1, below)
        _add(count, below)
    carry(count)


@kernel
def count_units_with_table(
    leaves: Space, space: TableSpace, units: Records, depth: int, counts: UnitCounts, claims: Claims
) -> None:
    unit = atomic_add(claims.claimed, 1)
    while unit < len(units):
        space.positions[depth] = units[unit]
        _count_with_table(leaves, space, depth, claims.stop)
        _add(counts[unit], space.counts[depth])
        if not _finish(claims, unit):
            return
        unit = atomic_add(claims.claimed, 1)
