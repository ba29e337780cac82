"""Counting work units by one of the three walks, with or without a table of counts."""

from fastgen.compiler import (
    Bitboard,
    atomic_add,
    atomic_load,
    by_type,
    inline,
    keep_stores,
    kernel,
    local_array,
    unsigned,
)
from fastgen.kernels import rules, setwise
from fastgen.kernels.counting.identity import Key, key_of
from fastgen.kernels.counting.stats_walk import walk_with_stats
from fastgen.kernels.counting.table import carry, expect, recall, remember
from fastgen.kernels.counting.vector_walk import walk_in_lanes, walk_leaves_together
from fastgen.kernels.rules import legal_moves, play
from fastgen.spec.arrays import Counter, Integers, Moves, Records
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


@inline
def _play_leaves(parent: Record, moves: Moves, size: int, leaf: Record) -> Bitboard:
    key_sum, copy = Bitboard(0), local_array(parent, 1)
    copy[0] = parent  # no store can change a local copy, so its fields stay in registers
    while size:
        size -= 1
        play(copy[0], moves[unsigned(size)], leaf)
        keep_stores()  # the next leaf overwrites this one, which would make it dead code
        key_sum += leaf.key
    return key_sum


@inline
def walk_each_move(space: ScalarSpace, root: Record, depth: int, stop: Integers, counts: Integers) -> None:
    """As an engine would walk the tree: every move, the last ply's too, is listed and played."""
    positions, moves, unplayed, _ = space
    positions[depth] = root
    unplayed[depth] = legal_moves(root, moves[depth])
    nodes, plies, key_sum = 0, depth, Bitboard(space.key_sum[0])
    while plies <= depth and not atomic_load(stop):
        if plies == 1:
            key_sum += _play_leaves(positions[1], moves[1], unplayed[1], positions[0])
            nodes += unplayed[1]
            plies += 1
        elif unplayed[plies] == 0:
            plies += 1
        else:
            unplayed[plies] -= 1
            play(positions[plies], moves[plies, unplayed[plies]], positions[plies - 1])
            plies -= 1
            unplayed[plies] = legal_moves(positions[plies], moves[plies])
    space.key_sum[0], counts[0] = unsigned(key_sum), nodes


_walk = by_type({VectorSpace: walk_in_lanes, ScalarSpace: walk_each_move, StatsSpace: walk_with_stats})


@kernel
def walk(space: Space, root: Record, depth: int, stop: Counter, counts: Integers) -> None:
    """For a depth from 1 to MAX_DEPTH. The type of `space` picks the walk. The counts mean nothing once `stop` is set.

    They are single words: a tree would have to be walked for decades to overflow one.
    """
    _walk(space, root, depth, stop, counts)


@inline
def _walk_leaves_in_turn(space: Space, leaves: Records, stop: Integers, counts: Integers) -> None:
    for index in range(len(leaves)):
        walk(space, leaves[index], LEAF_DEPTH, stop, counts[index, 0])


_walk_leaves = by_type(
    {VectorSpace: walk_leaves_together, ScalarSpace: _walk_leaves_in_turn, StatsSpace: _walk_leaves_in_turn}
)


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
    for limb in range(len(more)):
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
    for index in range(size):
        rules.play(position, moves[index], child)
        key = key_of(setwise.view_of(child), depth - 1)
        keys[index, 0], keys[index, 1] = unsigned(key.low), unsigned(key.high)
    for index in range(size):  # in a tight loop, so that the waits for memory overlap
        expect(space.table, Key(Bitboard(keys[index, 0]), Bitboard(keys[index, 1])))
    waiting = 0
    for index in range(size):
        key = Key(Bitboard(keys[index, 0]), Bitboard(keys[index, 1]))
        if not recall(space.table, key, below):
            rules.play(position, moves[index], child)
            if depth - 1 == LEAF_DEPTH:
                space.leaves[waiting], keys[waiting, 0], keys[waiting, 1] = child, keys[index, 0], keys[index, 1]
                waiting += 1
                continue
            _count_with_table(leaves, space, depth - 1, stop)
            if atomic_load(stop):  # an unfinished count must not enter the table
                return
            remember(space.table, key, depth - 1, below)
        _add(count, below)
    if waiting:
        _walk_leaves(leaves, space.leaves[:waiting], stop, space.leaf_counts)
    for index in range(0 if atomic_load(stop) else waiting):
        key = Key(Bitboard(keys[index, 0]), Bitboard(keys[index, 1]))
        remember(space.table, key, LEAF_DEPTH, space.leaf_counts[index])
        _add(count, space.leaf_counts[index])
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
