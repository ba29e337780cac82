"""What the vector walk does with a batch: have it counted bit-sliced, and finish set-wise what that leaves over.

A plain count slices the positions two plies from the end, and is left with moves that no round played. A count with
statistics slices those one ply from the end, and is left with the moves that may give check.
"""

from typing import Any

from fastgen.compiler import (
    LANES,
    Bitboard,
    append,
    by_type,
    call_export,
    cells_in,
    count,
    digits_of,
    if_any,
    inline,
    kernel,
    load,
    lowest_bit,
    signed,
    total,
    union,
    unsigned,
)
from fastgen.kernels import setwise, sliced
from fastgen.kernels.common.groups import Group
from fastgen.kernels.common.slices import BATCH, NOWHERE, TOTAL_DIGITS, Batch, transpose
from fastgen.spec.arrays import Words
from fastgen.spec.counting import BATCH_VECTORS, FIRST_CHECK, StatsSpace, VectorSpace
from fastgen.spec.records import Record

LEFT_OVER, SLICED = 1, 2  # the queues of the children of moves that are left over, and of views that wait for a batch


@inline
def _credit(space: VectorSpace, queue: Words, start: int, size: int) -> None:
    """Add the counts in `spare` to the roots of those columns of a queue."""
    roots = queue[len(queue) - 1]
    for index in range(size):
        space.nodes[roots[unsigned(start + index)]] += signed(space.spare[unsigned(index)])


@inline
def _take_totals(space: VectorSpace, batch: Batch, start: int) -> None:
    queue, digits = space.queues[SLICED], digits_of(batch.totals)
    first, roots = queue[len(queue) - 1, start], cells_in(queue[len(queue) - 1], start, BATCH_VECTORS)
    differing = nodes = digits[0] & 0
    for index in range(BATCH_VECTORS):
        differing |= roots[index] ^ first
    if not differing:
        for digit in range(TOTAL_DIGITS):
            nodes += count(digits[digit]) << digit
        space.nodes[first] += total(nodes)
        return
    counts = cells_in(space.spare, 0, BATCH_VECTORS)
    for digit in range(BATCH_VECTORS):
        counts[digit] = digits[digit] if digit < TOTAL_DIGITS else differing & 0
    transpose(counts, counts)
    _credit(space, queue, start, BATCH)


@inline
def _take_kinds(space: StatsSpace, batch: Batch, start: int) -> None:
    for column in range(FIRST_CHECK):
        space.counts[column] += batch.kinds[column]


@inline
def _root(space: VectorSpace, views: setwise.View, group: Group[Any], roots: Bitboard) -> Any:
    return roots


@inline
def _arrival(space: StatsSpace, views: setwise.View, group: Group[Any], roots: Bitboard) -> Any:
    return setwise.arrival(views, group, group.targets)


@inline
def _count_moves(space: VectorSpace, like: Record, size: int) -> None:
    queue = space.queues[LEFT_OVER]
    for column in range(0, size, LANES):
        views = load(queue, column, size - column, setwise.view_of(like))
        cells_in(space.spare, column, 1)[0] = NOWHERE + setwise.count_moves(views)
    _credit(space, queue, 0, size)


@inline
def _count_checks(space: StatsSpace, like: Record, size: int) -> None:
    queue, model = space.queues[LEFT_OVER], setwise.view_of(like)
    checks = discovered = doubles = mates = discovered_mates = double_mates = if_any(load(queue, 0, 0, model).us)
    for start in range(0, size, LANES):
        children, arrivals = load(queue, start, size - start, (model, model.us))
        checkers, is_mate = setwise.checkers_and_mates(children)
        check, double = if_any(checkers) & 1, if_any(checkers ^ lowest_bit(checkers)) & 1
        uncovered = check & ~double & ~if_any(checkers & arrivals)
        checks, discovered, doubles = checks + check, discovered + uncovered, doubles + double
        mates += check & is_mate
        discovered_mates, double_mates = discovered_mates + (uncovered & is_mate), double_mates + (double & is_mate)
    sums = checks, discovered - discovered_mates, doubles - double_mates, mates, discovered, doubles
    for index in range(len(sums)):
        space.counts[FIRST_CHECK + index] += total(sums[index])


_take_result = by_type({VectorSpace: _take_totals, StatsSpace: _take_kinds})
_after_child = by_type({VectorSpace: _root, StatsSpace: _arrival})  # what follows a child in its queue
_count_children = by_type({VectorSpace: _count_moves, StatsSpace: _count_checks})


@kernel
def count_left_over(space: VectorSpace | StatsSpace, like: Record, size: int) -> None:
    _count_children(space, like, size)


@kernel
def count_sliced(space: VectorSpace | StatsSpace, like: Record, start: int, waiting: int) -> int:
    """Count the batch that begins at a column. `waiting` is the size of the queue LEFT_OVER, and is returned anew."""
    parents, model = space.queues[SLICED], (setwise.view_of(like), Bitboard(0))
    call_export(space.count_batch, (parents, start, space.batch))
    batch = sliced.batch_in(like, space.batch)
    _take_result(space, batch, start)
    for index in range(batch.moves_left):
        where, group = batch.moves[index].where, sliced.group_of(batch, batch.moves[index])
        for vector in union(where):
            views, roots = load(parents, start + vector * LANES, LANES, model)
            child = setwise.child_view(views, group, group.targets | views.us & 0)
            item = child, _after_child(space, views, group, roots)
            waiting = append(space.queues[LEFT_OVER], waiting, item, where >> vector & 1)
        if waiting >= BATCH:
            count_left_over(space, like, waiting)
            waiting = 0
    return waiting
