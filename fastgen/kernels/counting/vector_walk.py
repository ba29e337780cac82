"""Perft in bulk: the upper plies set-wise, and the last two bit-sliced.

Views wait in queues, one for each number of plies to go. Each carries the number of its root, so that one walk can
count several. Queue 2 is counted a batch at a time. Queue 1 holds the children of the few moves that a batch leaves
unplayed, and those are counted set-wise.
"""

from typing import Any

from fastgen.compiler import (
    LANES,
    Bitboard,
    append,
    atomic_load,
    call_export,
    cells_in,
    count,
    digits_of,
    if_any,
    inline,
    kernel,
    load,
    load_one,
    local_array,
    lowest_bit,
    signed,
    total,
    union,
    unsigned,
)
from fastgen.kernels import sliced
from fastgen.kernels.common.groups import MAX_GROUPS, PLAIN, Group
from fastgen.kernels.common.slices import BATCH, TOTAL_DIGITS, transpose
from fastgen.kernels.counting.identity import key_of
from fastgen.kernels.setwise import Groups, View, child_view, count_moves, list_groups, view_of
from fastgen.spec.arrays import Counter, Records, Words
from fastgen.spec.counting import BATCH_VECTORS, LEAF_DEPTH, RUN_VECTORS, TableSpace, UnitCounts, VectorSpace
from fastgen.spec.limits import MAX_DEPTH
from fastgen.spec.records import Record

PLY_SLOTS = MAX_DEPTH + 1
_RUN, _RUN_GROUPS = RUN_VECTORS * LANES, RUN_VECTORS * MAX_GROUPS


@inline
def append_group(queue: Words, waiting: int, parents: View, group: Group[Any], more: Any) -> int:
    """`more` follows each child: a tuple of its parent's, which may be empty."""
    targets = group.targets
    while targets:
        target = lowest_bit(targets)
        targets ^= target
        waiting = append(queue, waiting, (child_view(parents, group, target), more), if_any(target))
    return waiting


@inline
def append_children(queue: Words, waiting: int, parents: View, groups: Groups, size: int, more: Any) -> int:
    for index in range(size):
        waiting = append_group(queue, waiting, parents, groups[index], more)
    return waiting


@kernel
def _expand(parents: Words, start: int, stop: int, like: Record, children: Words, waiting: int) -> int:
    """Append the children of up to a run of views, and return the new size.

    They come group by group, so that a batch gets the moves of a few pieces from many parents. It then has fewer
    different replies to count than with all the moves of a few parents.
    """
    model, vectors, most = (view_of(like), Bitboard(0)), (stop - start + LANES - 1) // LANES, 0
    views, roots = load(parents, start, 0, model)
    groups, sizes = local_array(Group(0, PLAIN, views.us, views.us), _RUN_GROUPS), local_array(0, RUN_VECTORS)
    for vector in range(vectors):
        views, roots = load(parents, start + vector * LANES, stop - start - vector * LANES, model)
        sizes[vector] = list_groups(views, groups[vector * MAX_GROUPS :])
        most = max(most, sizes[vector])
    for index in range(most):
        for vector in range(vectors):
            if index < sizes[vector]:
                views, roots = load(parents, start + vector * LANES, LANES, model)
                waiting = append_group(children, waiting, views, groups[unsigned(vector * MAX_GROUPS + index)], roots)
    return waiting


@inline
def _credit(nodes: Any, roots: Words, start: int, counts: Words, size: int) -> None:
    for index in range(size):
        nodes[roots[unsigned(start + index)]] += signed(counts[unsigned(index)])


@kernel
def _count_one_ply(space: VectorSpace, like: Record, size: int) -> None:
    queue, model = space.queues[1], view_of(like)
    for column in range(0, size, LANES):
        views = load(queue, column, size - column, model)
        cells_in(space.spare, column, 1)[0] = count_moves(views)
    _credit(space.nodes, queue[len(queue) - 1], 0, space.spare, size)


@inline
def _credit_totals(space: VectorSpace, batch: Any, start: int) -> None:
    roots, digits = space.queues[2, space.queues.shape[1] - 1], digits_of(batch.totals)
    first, vectors = roots[start], cells_in(roots, start, BATCH_VECTORS)
    differing = nodes = digits[0] & 0
    for index in range(BATCH_VECTORS):
        differing |= vectors[index] ^ first
    if not differing:
        for digit in range(TOTAL_DIGITS):
            nodes += count(digits[digit]) << digit
        space.nodes[first] += total(nodes)
        return
    counts = cells_in(space.spare, 0, BATCH_VECTORS)
    for digit in range(BATCH_VECTORS):
        counts[digit] = 0
    for digit in range(TOTAL_DIGITS):
        counts[digit] = digits[digit]
    transpose(counts, counts)
    _credit(space.nodes, roots, start, space.spare, BATCH)


@kernel
def _count_two_plies(space: VectorSpace, like: Record, start: int, waiting: int) -> int:
    """Count a batch of queue 2. `waiting` is the size of queue 1, and its new size is returned."""
    parents, model, batch = space.queues[2], (view_of(like), Bitboard(0)), sliced.batch_in(like, space.batch)
    call_export(space.count_batch, (parents, start, space.batch))
    _credit_totals(space, batch, start)
    for index in range(batch.moves_left):
        where, group = batch.moves[index].where, sliced.group_of(batch, batch.moves[index])
        for vector in union(where):
            views, roots = load(parents, start + vector * LANES, LANES, model)
            child = child_view(views, group, group.targets | views.us & 0)
            waiting = append(space.queues[1], waiting, (child, roots), where >> vector & 1)
        if waiting >= BATCH:
            _count_one_ply(space, like, waiting)
            waiting = 0
    return waiting


@inline
def _count_batches(space: VectorSpace, like: Record, sizes: Any) -> None:
    """Count the whole batches of queue 2, the oldest first, so that each holds near relatives."""
    queue, start = space.queues[2], 0
    while sizes[2] - start >= BATCH:
        sizes[1] = _count_two_plies(space, like, start, sizes[1])
        start += BATCH
    sizes[2] -= start
    for row in range(len(queue) if start else 0):
        for column in range(0, sizes[2], LANES):
            cells_in(queue[row], column, 1)[0] = cells_in(queue[row], start + column, 1)[0]


@kernel
def walk_roots(space: VectorSpace, like: Record, roots: int, depth: int, stop: Counter) -> None:
    """Count the views that wait in the queue for `depth`. Each one's nodes go to the root that it names."""
    queues, sizes, plies = space.queues, local_array(0, PLY_SLOTS), depth
    for each in range(max(depth, 2) + 1):
        sizes[each] = roots if each == depth else 0
    while 2 < plies <= depth and not atomic_load(stop):
        size = sizes[plies]
        if not size:
            plies += 1
            continue
        # Above the grandparents of the leaves it takes one view at a time, which keeps siblings together.
        sizes[plies] = start = size - 1 if plies > 3 else size - size // ((size + _RUN - 1) // _RUN)
        sizes[plies - 1] = _expand(queues[plies], start, size, like, queues[plies - 1], sizes[plies - 1])
        if plies > 3:
            plies -= 1
        else:
            _count_batches(space, like, sizes)
    filling = -sizes[2] % BATCH  # an empty board has no moves
    for row in range(queues.shape[1]):
        for column in range(sizes[2], sizes[2] + filling):
            queues[2, row, column] = queues[2, row, 0] if row == queues.shape[1] - 1 else 0
    sizes[2] += filling
    _count_batches(space, like, sizes)
    _count_one_ply(space, like, sizes[1])


@inline
def walk_in_lanes(space: VectorSpace, roots: Records, depth: int, stop: Counter, counts: UnitCounts) -> None:
    for index in range(len(roots)):
        append(space.queues[depth], index, (view_of(roots[index]), Bitboard(index)), Bitboard(1))
        space.nodes[index] = 0
    walk_roots(space, roots[0], len(roots), depth, stop)
    for index in range(len(roots)):
        counts[index, 0, 0] = space.nodes[index]


# The steps of `walks._count_with_table`.


@inline
def enter_view(leaves: VectorSpace, space: TableSpace, root: Record, depth: int) -> None:
    append(leaves.queues[depth], 0, view_of(root), Bitboard(1))


@inline
def list_views(leaves: VectorSpace, space: TableSpace, like: Record, depth: int) -> int:
    """The children follow their parent in its queue."""
    queue = leaves.queues[depth]
    size = _expand(queue, 0, 1, like, queue, LANES) - LANES
    for index in range(0, size, LANES):
        views = load(queue, LANES + index, LANES, view_of(like))
        append(space.keys[depth], index, key_of(views, depth - 1), if_any(views.us) | 1)
    return size


@inline
def enter_listed(leaves: VectorSpace, space: TableSpace, like: Record, depth: int, index: int, place: int) -> None:
    child = load_one(leaves.queues[depth], LANES + index, view_of(like))
    append(leaves.queues[depth - 1], place, (child, Bitboard(place)), Bitboard(1))
    leaves.nodes[place] = 0


@inline
def walk_together(leaves: VectorSpace, space: TableSpace, like: Record, size: int, stop: Counter) -> None:
    """In one walk, which keeps the lanes and batches full."""
    if size:
        walk_roots(leaves, like, size, LEAF_DEPTH, stop)
    for index in range(size):
        space.leaf_counts[index, 0, 0] = leaves.nodes[index]
