"""Counting work units by one of the three walks, with or without a table of counts."""

from collections.abc import Callable
from typing import Any

from fastgen.compiler import (
    Bitboard,
    append,
    atomic_add,
    atomic_load,
    by_type,
    inline,
    keep_stores,
    kernel,
    local_array,
    unsigned,
)
from fastgen.kernels import setwise
from fastgen.kernels.counting.identity import Key, key_of
from fastgen.kernels.counting.table import carry, expect, recall, remember
from fastgen.kernels.counting.vector_walk import (
    enter_listed,
    enter_view,
    list_views,
    walk_in_lanes,
    walk_together,
    walk_with_stats,
)
from fastgen.kernels.rules import legal_moves, play
from fastgen.spec.arrays import Counter, Integers, Moves, Records, Words
from fastgen.spec.counting import (
    LEAF_DEPTH,
    MOST_LEAVES,
    Claims,
    ScalarSpace,
    Space,
    StatsSpace,
    TableSpace,
    UnitCounts,
    VectorSpace,
)
from fastgen.spec.records import Record

_TWIG_DEPTH = LEAF_DEPTH + 1  # a twig is the parent of the table's last positions, its leaves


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
    """Walk the tree as an engine would: every move, the last ply's too, is listed and played."""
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


_walk_one = by_type({ScalarSpace: walk_each_move, StatsSpace: walk_with_stats})


@inline
def _walk_in_turn(space: Space, roots: Records, depth: int, stop: Counter, counts: UnitCounts) -> None:
    for index in range(len(roots)):
        _walk_one(space, roots[index], depth, stop, counts[index, 0])


_walk = by_type({VectorSpace: walk_in_lanes, ScalarSpace: _walk_in_turn, StatsSpace: _walk_in_turn})


@kernel
def walk(space: Space, roots: Records, depth: int, stop: Counter, counts: UnitCounts) -> None:
    """Count to a depth from 1 to MAX_DEPTH. The type of `space` picks the walk. After `stop` the counts are void.

    They are single words: a tree would have to be walked for decades to overflow one.
    """
    _walk(space, roots, depth, stop, counts)


# Above the leaves, the vector walk's positions are views, and the others' are records. Each step has a form for both.


@inline
def _enter_record(leaves: Space, space: TableSpace, root: Record, depth: int) -> None:
    space.positions[depth, 0] = root


@inline
def _list_records(leaves: Space, space: TableSpace, like: Record, depth: int) -> int:
    """Note the key of each child of the position for this depth, and return their number."""
    position, moves, child = space.positions[depth, 0], space.moves[depth], local_array(like, 1)[0]
    size = legal_moves(position, moves)
    for index in range(size):
        play(position, moves[index], child)
        append(space.keys[depth], index, key_of(setwise.view_of(child), depth - 1, space.salt), Bitboard(1))
    return size


@inline
def _enter_played(leaves: Space, space: TableSpace, like: Record, depth: int, index: int, place: int) -> None:
    """Put a child among the positions of the next depth. Only leaves have another place than 0."""
    play(space.positions[depth, 0], space.moves[depth, index], space.positions[depth - 1, place])


@inline
def _walk_records(leaves: Space, space: TableSpace, like: Record, size: int, stop: Counter) -> None:
    walk(leaves, space.positions[LEAF_DEPTH, :size], LEAF_DEPTH, stop, space.leaf_counts)


def _by_space(on_views: Callable[..., Any], on_records: Callable[..., Any]) -> Callable[..., Any]:
    return by_type({VectorSpace: on_views, ScalarSpace: on_records, StatsSpace: on_records})


_enter_root, _list_children = _by_space(enter_view, _enter_record), _by_space(list_views, _list_records)
_enter_child, _walk_leaves = _by_space(enter_listed, _enter_played), _by_space(walk_together, _walk_records)


@inline
def _finish(claims: Claims, unit: int) -> bool:
    """Report a unit's count. False if the work was stopped, so that the count is not whole."""
    if atomic_load(claims.stop):
        return False
    atomic_add(claims.done[unit:], 1)  # no thread sees this before it sees the count
    return True


@kernel
def count_units(space: Space, units: Records, depth: int, counts: UnitCounts, claims: Claims) -> None:
    first = atomic_add(claims.claimed, claims.at_once)
    while first < len(units):
        last = min(first + claims.at_once, len(units))
        walk(space, units[first:last], depth, claims.stop, counts[first:last])
        for unit in range(first, last):
            if not _finish(claims, unit):
                return
        first = atomic_add(claims.claimed, claims.at_once)


@inline
def _add(count: Integers, more: Integers) -> None:
    for limb in range(len(more)):
        for column in range(count.shape[1]):
            count[limb, column] += more[limb, column]


@inline
def _key_at(keys: Words, index: int) -> Key:
    return Key(Bitboard(keys[0, unsigned(index)]), Bitboard(keys[1, unsigned(index)]))


@kernel
def _list_and_expect(leaves: Space, space: TableSpace, like: Record, depth: int) -> int:
    size = _list_children(leaves, space, like, depth)
    for index in range(size):  # in a tight loop, so that the waits for memory overlap
        expect(space.table, _key_at(space.keys[depth], index))
    return size


@kernel
def _recall(space: TableSpace, key: Key, count: Integers) -> bool:
    return recall(space.table, key, count)


@kernel
def _remember(space: TableSpace, key: Key, depth: int, count: Integers) -> None:
    remember(space.table, key, depth, count)


@kernel
def _count_leaves(leaves: Space, space: TableSpace, like: Record, size: int, stop: Counter) -> None:
    """Count the leaves that wait, and add each to its twig."""
    _walk_leaves(leaves, space, like, size, stop)
    for index in range(0 if atomic_load(stop) else size):
        _remember(space, _key_at(space.keys[LEAF_DEPTH], index), LEAF_DEPTH, space.leaf_counts[index])
        _add(space.twig_counts[space.twigs[index]], space.leaf_counts[index])


@kernel
def _gather_leaves(leaves: Space, space: TableSpace, like: Record, twig: int, waiting: int, stop: Counter) -> int:
    """Add a twig's known children to its count. The others wait with those of its siblings, to fill the batches."""
    size = _list_and_expect(leaves, space, like, _TWIG_DEPTH)
    count, known = space.twig_counts[twig], space.counts[0, :1]
    count.fill(0)
    if waiting + size > MOST_LEAVES:
        _count_leaves(leaves, space, like, waiting, stop)
        waiting = 0
    for index in range(size):
        key = _key_at(space.keys[_TWIG_DEPTH], index)
        if _recall(space, key, known):
            _add(count, known)
        else:
            _enter_child(leaves, space, like, _TWIG_DEPTH, index, waiting)
            space.twigs[waiting] = twig
            waiting = append(space.keys[LEAF_DEPTH], waiting, key, Bitboard(1))
    return waiting


@kernel
def _count_with_table(leaves: Space, space: TableSpace, like: Record, depth: int, stop: Counter) -> None:
    """Look each child up before counting it. The last plies are left to the walk that `leaves` is for."""
    keys, count, below = space.keys[depth], space.counts[depth], space.counts[depth - 1]
    count.fill(0)
    if depth == _TWIG_DEPTH:
        _count_leaves(leaves, space, like, _gather_leaves(leaves, space, like, 0, 0, stop), stop)
        _add(count, space.twig_counts[0])
        return
    twigs = waiting = 0
    for index in range(_list_and_expect(leaves, space, like, depth)):
        key = _key_at(keys, index)
        if not _recall(space, key, below):
            _enter_child(leaves, space, like, depth, index, 0)
            if depth - 1 == _TWIG_DEPTH:
                waiting = _gather_leaves(leaves, space, like, twigs, waiting, stop)
                twigs = append(keys, twigs, key, Bitboard(1))
                continue
            _count_with_table(leaves, space, like, depth - 1, stop)
            if atomic_load(stop):  # an unfinished count must not enter the table
                return
            _remember(space, key, depth - 1, below)
        _add(count, below)
    if waiting:
        _count_leaves(leaves, space, like, waiting, stop)
    for twig in range(0 if atomic_load(stop) else twigs):
        _remember(space, _key_at(keys, twig), _TWIG_DEPTH, space.twig_counts[twig])
        _add(count, space.twig_counts[twig])
    carry(count)


@kernel
def count_units_with_table(
    leaves: Space, space: TableSpace, units: Records, depth: int, counts: UnitCounts, claims: Claims
) -> None:
    unit = atomic_add(claims.claimed, 1)
    while unit < len(units):
        _enter_root(leaves, space, units[unit], depth)
        _count_with_table(leaves, space, units[unit], depth, claims.stop)
        _add(counts[unit], space.counts[depth])
        if not _finish(claims, unit):
            return
        unit = atomic_add(claims.claimed, 1)
