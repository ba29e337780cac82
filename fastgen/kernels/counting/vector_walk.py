"""Perft across vector lanes, with the last ply counted in bulk.

Views wait for a vector's lanes in queues, one for each number of plies to go. A step takes a vector from the deepest
queue that can fill one, and appends their children to the next. So lanes are filled across parents, and no queue holds
more than the children of one vector.
"""

from collections.abc import MutableSequence

from fastgen.compiler import (
    LANES,
    Bitboard,
    append,
    atomic_load,
    count,
    if_any,
    inline,
    load,
    local_array,
    lowest_bit,
    total,
)
from fastgen.kernels.common.forecast import add_masks, sum_of_products, tally_of
from fastgen.kernels.common.groups import MAX_GROUPS, PLAIN, Group
from fastgen.kernels.setwise import (
    Groups,
    View,
    child_view,
    count_moves,
    forecast_of,
    foresee,
    list_groups,
    view_of,
)
from fastgen.spec.arrays import Integers, Words
from fastgen.spec.counting import VectorSpace
from fastgen.spec.limits import MAX_DEPTH
from fastgen.spec.records import Record

PLY_SLOTS = MAX_DEPTH + 1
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
def append_children(queue: Words, waiting: int, parents: View, groups: Groups, size: int) -> int:
    for index in range(size):
        group = groups[index]
        targets = group.targets
        while targets:
            target = lowest_bit(targets)
            targets ^= target
            waiting = append(queue, waiting, child_view(parents, group, target), if_any(target))
    return waiting


@inline
def count_foreseen(parents: View, groups: Groups, size: int) -> int:
    """Count the replies to the moves that need not be played, and take those out of the groups."""
    forecast = forecast_of(parents)
    nowhere = parents.us & 0
    arrivals, moves, gained = tally_of(nowhere), count(nowhere), count(nowhere)
    for index in range(size):
        group = groups[index]
        foreseen, origin_weights = foresee(parents, forecast, group)
        groups[index] = Group(group.kind, group.manner, group.origins, group.targets ^ foreseen)
        arrivals = add_masks(arrivals, foreseen, nowhere)
        moves, gained = moves + count(foreseen), gained + origin_weights
    return moves * forecast.replies + gained - sum_of_products(forecast.weights, arrivals)


@inline
def walk_in_lanes(space: VectorSpace, root: Record, depth: int, stop: Integers, counts: Integers) -> None:
    queues, model, waiting = space.queues, view_of(root), local_array(0, PLY_SLOTS)
    parents = load(queues[0], 0, 0, model)
    groups = local_array(Group(0, PLAIN, parents.us, parents.us), MAX_GROUPS)
    start_queues(queues, waiting, model, depth)
    nodes = count(parents.us)
    plies = top = depth
    while top > 0:
        size = waiting[plies]
        if not is_ready(size, plies, top):
            plies, top = climb(plies, top)
            continue
        waiting[plies] = start = max(size - LANES, 0)
        parents = load(queues[plies], start, size - start, model)
        if plies == 1:
            nodes += count_moves(parents)
            continue
        listed = list_groups(parents, groups)
        if plies == 2:
            nodes += count_foreseen(parents, groups, listed)
        elif atomic_load(stop):
            break
        plies -= 1
        waiting[plies] = append_children(queues[plies], waiting[plies], parents, groups, listed)
    counts[0] = total(nodes)
