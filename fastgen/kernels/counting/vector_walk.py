"""Perft across vector lanes, with the last ply counted in bulk.

Views wait for a vector's lanes in queues, one for each number of plies to go. A step takes a vector from the deepest
queue that can fill one, and appends their children to the next. So lanes are filled across parents, and no queue holds
more than the children of one vector. The last ply's views wait for a whole batch, which is counted bit-sliced, and
queue 0 holds those that are too hard for that.

Each view carries the number of its root, so that one walk can count several.
"""

from collections.abc import MutableSequence
from typing import Any

from fastgen.compiler import (
    LANES,
    Bitboard,
    append,
    atomic_load,
    call_export,
    count,
    get,
    get_eight,
    if_any,
    inline,
    kernel,
    load,
    load_one,
    local_array,
    lowest_bit,
    put,
    signed,
    times,
    total,
    transpose_bits,
    unsigned,
)
from fastgen.kernels.common.forecast import add_masks, sum_of_products, tally_of
from fastgen.kernels.common.groups import MAX_GROUPS, PLAIN, Group
from fastgen.kernels.common.slices import BATCH, COUNTS, SPARE
from fastgen.kernels.counting.identity import key_of
from fastgen.kernels.counting.pairs import look_up, remember_all
from fastgen.kernels.setwise import (
    Groups,
    View,
    child_view,
    count_moves,
    forecast_of,
    foresee_most,
    list_groups,
    view_of,
)
from fastgen.spec.arrays import Counter, Integers, Words
from fastgen.spec.counting import LEAF_DEPTH, MOST_ROOTS, TableSpace, VectorSpace
from fastgen.spec.limits import MAX_DEPTH
from fastgen.spec.records import Record

PLY_SLOTS = MAX_DEPTH + 1
_LEAST_BATCH = BATCH // 4  # fewer are counted sooner set-wise
_LAST_DIGITS = 127  # of a byte whose top bit tells that they count
Sizes = MutableSequence[int]


@inline
def start_queues(queues: Words, waiting: Sizes, root: View, depth: int) -> None:
    for plies in range(depth):
        waiting[plies] = 0
    waiting[depth] = append(queues[depth], 0, root, Bitboard(1))


@inline
def is_ready(size: int, plies: int, top: int) -> bool:
    """The queues above `top` are empty for good, so that one need not wait for a full vector."""
    return size >= LANES or size > 0 and plies == top


@inline
def climb(plies: int, top: int) -> tuple[int, int]:
    """From a queue that is not ready: the next one to look at, and the new `top`."""
    top -= plies == top
    return min(plies + 1, top), top


@inline
def append_children(queue: Words, waiting: int, parents: View, groups: Groups, size: int, more: Any) -> int:
    """`more` follows each child: a tuple of its parent's, which may be empty."""
    for index in range(size):
        group = groups[index]
        targets = group.targets
        while targets:
            target = lowest_bit(targets)
            targets ^= target
            waiting = append(queue, waiting, (child_view(parents, group, target), more), if_any(target))
    return waiting


@inline
def count_foreseen(parents: View, groups: Groups, size: int) -> int:
    """Count the replies to the moves that need not be played, and take those out of the groups."""
    forecast = forecast_of(parents)
    nowhere = parents.us & 0
    arrivals, moves, gained = tally_of(nowhere), count(nowhere), count(nowhere)
    for index in range(size):
        group = groups[index]
        foreseen, origin_weights = foresee_most(parents, forecast, group)
        groups[index] = Group(group.kind, group.manner, group.origins, group.targets ^ foreseen)
        arrivals = add_masks(arrivals, foreseen, nowhere)
        moves, gained = moves + count(foreseen), gained + origin_weights
    return times(moves, forecast.replies) + gained - sum_of_products(forecast.weights, arrivals)


@inline
def _credit(space: VectorSpace, roots: Bitboard, nodes: int) -> None:
    """Add each lane's nodes to its root."""
    put(space.cells, SPARE, roots)
    put(space.cells, SPARE + 1, nodes)
    for lane in range(SPARE * LANES, (SPARE + 1) * LANES):
        space.nodes[space.cells[lane]] += signed(space.cells[lane + LANES])


@inline
def _count_setwise(space: VectorSpace, model: View, queue: Words, start: int, stop: int, has_one_root: bool) -> None:
    nodes = count(get(space.cells, SPARE) & 0)
    for column in range(start, stop, LANES):
        views, owners = load(queue, column, stop - column, (model, Bitboard(0)))
        moves = count_moves(views)
        if has_one_root:
            nodes += moves
        else:
            _credit(space, owners, moves)
    space.nodes[0] += total(nodes)


@inline
def _count_sliced(space: VectorSpace, model: View, start: int, size: int, hard_size: int, has_one_root: bool) -> int:
    """Count up to a BATCH of the last queue. Hard views go to queue 0, whose new size is returned."""
    queue, cells = space.queues[1], space.cells
    call_export(space.count_batch, (queue, start, cells))
    counts = get_eight(cells, COUNTS * LANES, LANES)
    ones, twos, fours, eights, sixteens, thirty_twos, sixty_fours, is_hard = counts
    for lane in range(LANES):
        used = (size + LANES - 1 - lane) // LANES
        cells[SPARE * LANES + lane] = unsigned(~Bitboard(0) >> 64 - used if used else Bitboard(0))
    is_used = get(cells, SPARE)
    put(cells, SPARE, is_used & is_hard)
    for lane in range(LANES):
        for place in Bitboard(cells[SPARE * LANES + lane]):
            hard = load_one(queue, start + place * LANES + lane, (model, Bitboard(0)))
            hard_size = append(space.queues[0], hard_size, hard, Bitboard(1))
    is_used &= ~is_hard
    if has_one_root:
        nodes = count(is_used & 0)
        for digit in range(len(counts) - 1):
            nodes += count(counts[digit] & is_used) << digit
        space.nodes[0] += total(nodes)
        return hard_size
    by_byte = transpose_bits((ones, twos, fours, eights, sixteens, thirty_twos, sixty_fours, is_used))
    for index in range(len(by_byte)):
        put(cells, COUNTS + index, by_byte[index])
    for vector in range((size + LANES - 1) // LANES):
        byte = get(cells, COUNTS + (vector & 7)) >> (vector & ~7)
        owners = load(queue[len(queue) - 1 :], start + vector * LANES, size - vector * LANES, Bitboard(0))
        _credit(space, owners, byte & _LAST_DIGITS & if_any(byte & _LAST_DIGITS + 1))
    return hard_size


@kernel
def _list_groups(parents: View, groups: Groups) -> int:
    """One copy for both callers."""
    return list_groups(parents, groups)


@kernel
def walk_roots(space: VectorSpace, like: Record, roots: int, depth: int, stop: Counter) -> None:
    """Count the views that wait in the queue for `depth`. Each one's nodes go to the root that it names."""
    queues, model, waiting = space.queues, view_of(like), local_array(0, PLY_SLOTS)
    parents = load(queues[0], 0, 0, model)
    groups = local_array(Group(0, PLAIN, parents.us, parents.us), MAX_GROUPS)
    for plies in range(depth):
        waiting[plies] = 0
    waiting[depth], plies, top, given = roots, depth, depth, roots
    enough = BATCH if space.count_batch else _LEAST_BATCH  # of the last ply, for a tight loop
    has_one_root = roots == 1 and not len(space.pairs)
    while top >= 0:
        size = waiting[plies]
        if size < (1 if plies == top else enough if plies == 1 else LANES):
            plies, top = climb(plies, top)
            continue
        if plies == 1 and size >= _LEAST_BATCH and space.count_batch:
            waiting[plies] = start = max(size - BATCH, 0)
            plies, waiting[0] = 0, _count_sliced(space, model, start, size - start, waiting[0], has_one_root)
            continue
        if plies <= 1:
            waiting[plies] = start = 0 if plies == top else size % LANES
            _count_setwise(space, model, queues[plies], start, size, has_one_root)
            continue
        waiting[plies] = start = max(size - LANES, 0)
        parents, owners = load(queues[plies], start, size - start, (model, Bitboard(0)))
        listed = _list_groups(parents, groups)
        if plies == 2:
            _credit(space, owners, count_foreseen(parents, groups, listed))
        elif atomic_load(stop):
            break
        plies -= 1
        start = waiting[plies]
        waiting[plies] = size = append_children(queues[plies], start, parents, groups, listed, owners)
        if plies == 2 and len(space.pairs) and roots + size - start <= MOST_ROOTS:
            waiting[plies], roots = look_up(space, model, start, size, roots)
    if top < 0:  # else the work was stopped
        remember_all(space, given, roots)


@inline
def walk_in_lanes(space: VectorSpace, root: Record, depth: int, stop: Integers, counts: Integers) -> None:
    space.nodes[0] = 0
    walk_roots(space, root, append(space.queues[depth], 0, (view_of(root), Bitboard(0)), Bitboard(1)), depth, stop)
    counts[0] = space.nodes[0]


# The steps of `walks._count_with_table`.


@inline
def enter_view(leaves: VectorSpace, space: TableSpace, root: Record, depth: int) -> None:
    append(leaves.queues[depth], 0, view_of(root), Bitboard(1))


@kernel
def _list_views(queue: Words, keys: Words, like: Record, depth: int) -> int:
    """It must not be inlined: a copy of `groups` for each ply of the recursive caller would overflow the stack."""
    model = view_of(like)
    parents, owners = load(queue, 0, 1, (model, Bitboard(0)))
    groups = local_array(Group(0, PLAIN, parents.us, parents.us), MAX_GROUPS)
    size = append_children(queue, 1, parents, groups, _list_groups(parents, groups), owners) - 1
    for index in range(0, size, LANES):
        append(keys, index, key_of(load(queue, 1 + index, LANES, model), depth - 1), owners | 1)
    return size


@inline
def list_views(leaves: VectorSpace, space: TableSpace, like: Record, depth: int) -> int:
    """The children follow their parent in its queue."""
    return _list_views(leaves.queues[depth], space.keys[depth], like, depth)


@inline
def enter_listed(leaves: VectorSpace, space: TableSpace, like: Record, depth: int, index: int, place: int) -> None:
    child = load_one(leaves.queues[depth], 1 + index, view_of(like))
    append(leaves.queues[depth - 1], place, (child, Bitboard(place)), Bitboard(1))
    leaves.nodes[place] = 0


@inline
def walk_together(leaves: VectorSpace, space: TableSpace, like: Record, size: int, stop: Counter) -> None:
    """In one walk, which keeps the lanes and batches full."""
    if size:
        walk_roots(leaves, like, size, LEAF_DEPTH, stop)
    for index in range(size):
        space.leaf_counts[index, 0, 0] = leaves.nodes[index]
