"""What one GPU thread does for one position. These compile for the CPU too, which is how the simulator runs them.

Each takes the number of its position first. `like` is a record whose type picks the game. A level's views are a
column each, so that neighbouring threads read neighbouring words; so are its counts, with a row for each limb.
"""

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import Bitboard, append, inline, kernel, load_one, local_array, lowest_bit, signed
from fastgen.kernels import setwise
from fastgen.kernels.common.groups import MAX_GROUPS_OF_ONE, PLAIN, Group
from fastgen.kernels.counting.identity import canonical, hash_column
from fastgen.kernels.counting.vector_walk import count_foreseen
from fastgen.kernels.setwise import View
from fastgen.spec.arrays import Integers, Records, Words
from fastgen.spec.counting import LIMB_BITS, LIMB_MASK

Numbers = NDArray[np.int32]


@inline
def _view_at(like: Records, views: Words, index: int) -> View:
    return load_one(views, index, setwise.view_of(like[0]))


@kernel
def write_view(index: int, records: Records, views: Words) -> None:
    append(views, index, setwise.view_of(records[index]), Bitboard(1))


@kernel
def count_one_ply(index: int, like: Records, views: Words, counts: Integers) -> None:
    counts[0, index] = signed(setwise.count_moves(_view_at(like, views, index)))


@kernel
def count_two_plies(index: int, like: Records, views: Words, counts: Integers) -> None:
    view = _view_at(like, views, index)
    groups = local_array(Group(0, PLAIN, view.us, view.us), MAX_GROUPS_OF_ONE)
    left = setwise.list_groups(view, groups)
    nodes, group = count_foreseen(view, groups, left), Group(0, PLAIN, view.us, view.us & 0)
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
def write_children(
    index: int, like: Records, views: Words, first: int, offsets: Numbers, merge: bool, children: Words
) -> None:
    """Of the view `first + index`, into the columns that were counted for it."""
    view, column = _view_at(like, views, first + index), signed(offsets[index])
    groups = local_array(Group(0, PLAIN, view.us, view.us), MAX_GROUPS_OF_ONE)
    for number in range(setwise.list_groups(view, groups)):
        targets = groups[number].targets
        while targets and column < offsets[index + 1]:
            target = lowest_bit(targets)
            targets ^= target
            child = setwise.child_view(view, groups[number], target)
            column = append(children, column, canonical(child) if merge else child, Bitboard(1))


@kernel
def add_children(index: int, first: int, offsets: Numbers, parts: Integers, counts: Integers) -> None:
    total = 0
    for limb in range(len(counts)):
        if limb < len(parts):
            for child in range(signed(offsets[index]), signed(offsets[index + 1])):
                total += parts[limb, child]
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


@kernel
def share_count(index: int, twins: Numbers, places: Numbers, distinct: Integers, counts: Integers) -> None:
    for limb in range(len(counts)):
        counts[limb, index] = distinct[limb, places[twins[index]]]
