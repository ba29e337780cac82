"""Perft in bulk: the upper plies set-wise, down to the views that `leaves.py` counts a batch at a time.

Views wait in queues, one for each number of plies to go. Each carries the number of its root, so that one walk can
count several. With statistics a batch is only one ply from the end, so that walk begins a queue higher.
"""

from typing import Any

from fastgen.compiler import (
    LANES,
    Bitboard,
    append,
    atomic_load,
    cells_in,
    copy_items,
    if_any,
    inline,
    kernel,
    load,
    load_one,
    local_array,
    lowest_bit,
    unsigned,
)
from fastgen.kernels.common.groups import MAX_GROUPS, PLAIN, Group
from fastgen.kernels.common.slices import BATCH
from fastgen.kernels.counting.identity import key_of
from fastgen.kernels.counting.leaves import LEFT_OVER, SLICED, count_left_over, count_sliced
from fastgen.kernels.setwise import Groups, View, child_view, list_groups, view_of
from fastgen.spec.arrays import Counter, Integers, Records, Words
from fastgen.spec.counting import (
    LEAF_DEPTH,
    RUN_VECTORS,
    StatsSpace,
    TableSpace,
    UnitCounts,
    VectorSpace,
)
from fastgen.spec.limits import MAX_DEPTH
from fastgen.spec.records import Record

_LEVELS = MAX_DEPTH + 2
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
def _count_batches(space: VectorSpace | StatsSpace, like: Record, sizes: Any) -> None:
    """Count the whole batches that wait, the oldest first, so that each holds near relatives."""
    queue, start = space.queues[SLICED], 0
    while sizes[SLICED] - start >= BATCH:
        sizes[LEFT_OVER] = count_sliced(space, like, start, sizes[LEFT_OVER])
        start += BATCH
    sizes[SLICED] -= start
    for row in range(len(queue) if start else 0):
        for column in range(0, sizes[SLICED], LANES):
            cells_in(queue[row], column, 1)[0] = cells_in(queue[row], start + column, 1)[0]


@kernel
def _walk_roots(space: VectorSpace | StatsSpace, like: Record, roots: int, top: int, stop: Counter) -> None:
    """Count the views that wait in the queue `top`. Each one's nodes go to the root that it names."""
    queues, sizes, level = space.queues, local_array(0, _LEVELS), top
    for each in range(max(top, SLICED) + 1):
        sizes[each] = roots if each == top else 0
    while SLICED < level <= top and not atomic_load(stop):
        size, is_last = sizes[level], level == SLICED + 1
        if not size:
            level += 1
            continue
        # The last queue is shared out in equal runs. The others give one view at a time, which keeps siblings together.
        sizes[level] = start = size - (size // ((size + _RUN - 1) // _RUN) if is_last else 1)
        sizes[level - 1] = _expand(queues[level], start, size, like, queues[level - 1], sizes[level - 1])
        if is_last:
            _count_batches(space, like, sizes)
        else:
            level -= 1
    queue, size = queues[SLICED], sizes[SLICED]
    sizes[SLICED] += -size % BATCH
    for row in range(len(queue)):  # fill the last batch up with empty boards, which have no moves, of the same root
        queue[row, size : sizes[SLICED]].fill(queue[row, 0] if row == len(queue) - 1 else unsigned(0))
    _count_batches(space, like, sizes)
    count_left_over(space, like, sizes[LEFT_OVER])


@inline
def walk_with_stats(space: StatsSpace, root: Record, depth: int, stop: Counter, counts: Integers) -> None:
    append(space.queues[depth + 1], 0, (view_of(root), Bitboard(0)), Bitboard(1))
    space.counts.fill(0)
    _walk_roots(space, root, 1, depth + 1, stop)
    copy_items(space.counts, counts)


@inline
def walk_in_lanes(space: VectorSpace, roots: Records, depth: int, stop: Counter, counts: UnitCounts) -> None:
    for index in range(len(roots)):
        append(space.queues[depth], index, (view_of(roots[index]), Bitboard(index)), Bitboard(1))
        space.nodes[index] = 0
    _walk_roots(space, roots[0], len(roots), depth, stop)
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
        append(space.keys[depth], index, key_of(views, depth - 1, space.salt), if_any(views.us) | 1)
    return size


@inline
def enter_listed(leaves: VectorSpace, space: TableSpace, like: Record, depth: int, index: int, place: int) -> None:
    child = load_one(leaves.queues[depth], LANES + index, view_of(like))
    append(leaves.queues[depth - 1], place, (child, Bitboard(place)), Bitboard(1))


@inline
def walk_together(leaves: VectorSpace, space: TableSpace, like: Record, size: int, stop: Counter) -> None:
    """Count several positions in one walk, which keeps the lanes and batches full."""
    leaves.nodes[:size].fill(0)
    _walk_roots(leaves, like, size, LEAF_DEPTH, stop)
    for index in range(size):
        space.leaf_counts[index, 0, 0] = leaves.nodes[index]
