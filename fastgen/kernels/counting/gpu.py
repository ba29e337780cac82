"""What one GPU thread does for one position. These compile for the CPU too, which is how the simulator runs them.

Each takes the number of its position first. `like` is a record whose type picks the game. A level's views are a
column each, so that neighbouring threads read neighbouring words; so are its counts, with a row for each limb.
"""

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import Bitboard, append, count, inline, kernel, load_one, local_array, lowest_bit, signed, times
from fastgen.kernels import setwise
from fastgen.kernels.common.forecast import add_masks, sum_of_products, tally_of
from fastgen.kernels.common.groups import MAX_GROUPS_OF_ONE, PLAIN, Group
from fastgen.kernels.counting.identity import canonical, hash_column
from fastgen.kernels.setwise import Groups, View
from fastgen.spec.arrays import Integers, Records, Words
from fastgen.spec.counting import LIMB_BITS, LIMB_MASK

Numbers = NDArray[np.int32]
RUN, SLOTS_A_VIEW = 256, 2

# A level's *plan* lies in the GPU's memory. Each launch reads its size from there, so the host need not know it.
(
    SIZE,  # the views that the level holds
    FIRST,  # the chunk of them whose children are in the level below. Those before it have their counts
    STOP,
    MADE,  # in this round: the views that came from the level above,
    SLOTS,  # the slots for merging them,
    NEW,  # those left after merging,
    OPENED,  # the views whose children were written,
    CLOSED,  # and those whose children's counts are ready
    ONE,  # for a step that one thread takes
) = PLAN_FIELDS = range(9)


@inline
def _view_at(like: Records, views: Words, index: int) -> View:
    return load_one(views, index, setwise.view_of(like[0]))


@kernel
def write_view(index: int, records: Records, views: Words) -> None:
    append(views, index, setwise.view_of(records[index]), Bitboard(1))


@kernel
def count_one_ply(index: int, like: Records, views: Words, counts: Integers) -> None:
    counts[0, index] = signed(setwise.count_moves(_view_at(like, views, index)))


@inline
def _count_foreseen(parents: View, groups: Groups, size: int) -> int:
    """Count the replies to the moves that need not be played, and take those out of the groups."""
    forecast = setwise.forecast_of(parents)
    nowhere = parents.us & 0
    arrivals, moves, gained = tally_of(nowhere), count(nowhere), count(nowhere)
    for index in range(size):
        group = groups[index]
        foreseen, origin_weights = setwise.foresee(parents, forecast, group)
        groups[index] = Group(group.kind, group.manner, group.origins, group.targets ^ foreseen)
        arrivals = add_masks(arrivals, foreseen, nowhere)
        moves, gained = moves + count(foreseen), gained + origin_weights
    return times(moves, forecast.replies) + gained - sum_of_products(forecast.weights, arrivals)


@kernel
def count_two_plies(index: int, like: Records, views: Words, counts: Integers) -> None:
    view = _view_at(like, views, index)
    groups = local_array(Group(0, PLAIN, view.us, view.us), MAX_GROUPS_OF_ONE)
    left = setwise.list_groups(view, groups)
    nodes, group = _count_foreseen(view, groups, left), Group(0, PLAIN, view.us, view.us & 0)
    targets = group.targets
    # One loop over the moves, not one for each group, so that the threads of a warp count their children together.
    while True:
        while not targets and left:
            left -= 1
            group = groups[left]
            targets = group.targets
        if not targets:
            break
        target = lowest_bit(targets)
        targets ^= target
        nodes += setwise.count_moves(setwise.child_view(view, group, target))
    counts[0, index] = signed(nodes)


@kernel
def sum_runs(index: int, plan: Numbers, moves: Integers) -> None:
    """Turn the numbers of moves into running sums, which start afresh every RUN views."""
    total = 0
    for view in range(index * RUN, min((index + 1) * RUN, signed(plan[NEW]))):
        total += moves[0, view]
        moves[0, view] = total


@inline
def _children_before(view: int, moves: Integers, before_runs: Integers) -> int:
    return before_runs[(view - 1) // RUN] + moves[0, view - 1] if view else 0


@kernel
def open_chunk(
    index: int, plan: Numbers, moves: Integers, before_runs: Integers, below: Numbers, room: int, merge: bool
) -> None:
    """Once the level below is free, give it the children of as many of the next views as it has room for."""
    if plan[NEW]:
        total = 0
        for run in range((signed(plan[NEW]) + RUN - 1) // RUN):
            before_runs[run] = total
            total += moves[0, min((run + 1) * RUN, signed(plan[NEW])) - 1]
        plan[SIZE], plan[NEW] = plan[NEW], 0
    first, stop, made = signed(plan[FIRST]), signed(plan[FIRST]), 0
    if first == plan[STOP] and first < plan[SIZE]:
        start, too_far = _children_before(first, moves, before_runs), signed(plan[SIZE]) + 1
        while too_far - stop > 1:
            middle = (stop + too_far) // 2
            if _children_before(middle, moves, before_runs) - start <= room:
                stop = middle
            else:
                too_far = middle
        plan[STOP], made = stop, _children_before(stop, moves, before_runs) - start
        below[SIZE] = below[FIRST] = below[STOP] = 0
    plan[OPENED], below[MADE], below[SLOTS] = stop - first, made, SLOTS_A_VIEW * made
    below[NEW] = 0 if merge else made  # merging counts the distinct ones


@kernel
def write_children(
    index: int,
    like: Records,
    views: Words,
    plan: Numbers,
    moves: Integers,
    before_runs: Integers,
    merge: bool,
    children: Words,
) -> None:
    """Write the children of a view of the open chunk, into the columns that were counted for it."""
    parent, start = signed(plan[FIRST]) + index, _children_before(signed(plan[FIRST]), moves, before_runs)
    column = _children_before(parent, moves, before_runs) - start
    view, stop = _view_at(like, views, parent), _children_before(parent + 1, moves, before_runs) - start
    groups = local_array(Group(0, PLAIN, view.us, view.us), MAX_GROUPS_OF_ONE)
    for number in range(setwise.list_groups(view, groups)):
        targets = groups[number].targets
        while targets and column < stop:
            target = lowest_bit(targets)
            targets ^= target
            child = setwise.child_view(view, groups[number], target)
            column = append(children, column, canonical(child) if merge else child, Bitboard(1))


@kernel
def close_chunk(index: int, plan: Numbers, below: Numbers) -> None:
    """End the chunk, if the level below has all its counts."""
    plan[CLOSED] = plan[STOP] - plan[FIRST] if below[FIRST] == below[SIZE] else 0
    plan[FIRST] += plan[CLOSED]


@kernel
def add_children(
    index: int,
    plan: Numbers,
    moves: Integers,
    before_runs: Integers,
    places: Numbers,
    parts: Integers,
    counts: Integers,
) -> None:
    """Add up the children's counts for a view of the closed chunk. After merging, `places` has their columns."""
    first, total = signed(plan[STOP]) - signed(plan[CLOSED]), 0
    start = _children_before(first, moves, before_runs)
    eldest = _children_before(first + index, moves, before_runs) - start
    stop = _children_before(first + index + 1, moves, before_runs) - start
    for limb in range(len(counts)):
        if limb < len(parts):
            for child in range(eldest, stop):
                total += parts[limb, signed(places[child]) if len(places) > 1 else child]
        counts[limb, first + index] = total & LIMB_MASK
        total >>= LIMB_BITS


@kernel
def empty_slot(index: int, slots: Numbers) -> None:
    slots[index] = -1


@kernel
def first_slot(index: int, views: Words, slots: int) -> int:
    return signed(hash_column(views, index) >> 32) * slots >> 32


@kernel
def are_equal(index: int, other: int, views: Words) -> bool:
    differences = Bitboard(0)
    for word in range(len(views)):
        differences |= Bitboard(views[word, index]) ^ views[word, other]
    return not differences


@kernel
def gather_distinct(index: int, views: Words, twins: Numbers, places: Numbers, distinct: Words) -> None:
    if twins[index] == index:
        for word in range(len(views)):
            distinct[word, places[index]] = views[word, index]
    else:
        places[index] = places[twins[index]]
