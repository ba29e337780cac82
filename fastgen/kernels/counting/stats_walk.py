"""Perft across vector lanes that also tells what kinds of move the last ply holds.

Of the last moves, only those that may give check are played. Two plies from the end, a second forecast covers the
captures. After a move for which both hold, the replies that may give check are those that follow a pass.

The moves that may give check are called suspects. Each waits in a queue, as a view and the square of arrival.
"""

from collections.abc import MutableSequence
from typing import NamedTuple

from fastgen.compiler import (
    LANES,
    Bitboard,
    append,
    atomic_load,
    count,
    if_any,
    inline,
    kernel,
    load,
    local_array,
    lowest_bit,
    total,
)
from fastgen.kernels import setwise
from fastgen.kernels.common.forecast import add_masks, sum_of_products, tally_of
from fastgen.kernels.common.groups import MAX_GROUPS, PLAIN, Group, add_group
from fastgen.kernels.counting.vector_walk import PLY_SLOTS, append_children
from fastgen.kernels.setwise import Groups, Mask, View
from fastgen.spec.arrays import Integers, Words
from fastgen.spec.counting import COLUMNS, FIRST_CHECK, SUSPECTS_AT_ONCE, StatsSpace
from fastgen.spec.records import Record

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


class Kinds(NamedTuple):
    """The statistics before `checks`."""

    moves: int
    captures: int
    en_passant: int
    castles: int
    promotions: int


@inline
def _plus(sums: Kinds, more: tuple[int, int, int, int, int], times: int) -> Kinds:
    moves, captures, en_passant, castles, promotions = more
    return Kinds(
        sums.moves + moves * times,
        sums.captures + captures * times,
        sums.en_passant + en_passant * times,
        sums.castles + castles * times,
        sums.promotions + promotions * times,
    )


@inline
def _sift(parents: View, groups: Groups, size: int) -> tuple[Kinds, int]:
    """Count the moves by kind, and keep those that may give check. Also returns the new size."""
    posts, kept, zero = setwise.check_posts(parents), 0, count(parents.us & 0)
    sums = Kinds(zero, zero, zero, zero, zero)
    for index in range(size):
        group = groups[index]
        sums = _plus(sums, setwise.count_kinds(parents, group), 1)
        suspects = setwise.suspects(parents, posts, group)
        kept = add_group(groups, kept, Group(group.kind, group.manner, group.origins, suspects))
    return sums, kept


@inline
def _foresee(parents: View, groups: Groups, size: int, quiet: Groups) -> tuple[int, int, Kinds]:
    """Shift the moves that need not be played to `quiet`.

    Returns its size, the number of those moves, and by how much their replies differ from those to as many passes.
    """
    of_replies = setwise.forecast_of(parents)
    of_captures, nowhere, kept = setwise.capture_forecast(parents, of_replies), parents.us & 0, 0
    arrivals = tally_of(nowhere)
    moves = replies = captures = zero = count(nowhere)
    for index in range(size):
        kind, manner, origins, targets = groups[index]
        foreseen, origin_weights = setwise.foresee(parents, of_captures, groups[index])
        groups[index], group = Group(kind, manner, origins, targets ^ foreseen), Group(kind, manner, origins, foreseen)
        kept, arrivals = add_group(quiet, kept, group), add_masks(arrivals, foreseen, nowhere)
        moves, captures = moves + count(foreseen), captures + origin_weights
        replies += setwise.foresee(parents, of_replies, group)[1]
    replies -= sum_of_products(of_replies.weights, arrivals)
    captures -= sum_of_products(of_captures.weights, arrivals)
    return kept, moves, Kinds(replies, captures, zero, zero, zero)


@inline
def walk_with_stats(space: StatsSpace, root: Record, depth: int, stop: Integers, counts: Integers) -> None:
    queues, model, waiting = space.queues, setwise.view_of(root), local_array(0, PLY_SLOTS)
    parents = load(queues[0], 0, 0, model)
    like, zero, suspects = Group(0, PLAIN, parents.us, parents.us), count(parents.us), 0
    groups, quiet, sums = (
        local_array(like, MAX_GROUPS),
        local_array(like, MAX_GROUPS),
        Kinds(zero, zero, zero, zero, zero),
    )
    for column in range(COLUMNS):
        counts[column] = 0
    start_queues(queues, waiting, model, depth)
    plies = top = depth
    while top > 0:
        size = waiting[plies]
        if not is_ready(size, plies, top):
            plies, top = climb(plies, top)
            continue
        waiting[plies] = start = max(size - LANES, 0)
        parents = load(queues[plies], start, size - start, model)
        listed = setwise.list_groups(parents, groups)
        if plies == 1:
            kinds, listed = _sift(parents, groups, listed)
            sums, suspects = _plus(sums, kinds, 1), append_each(space.suspects, suspects, parents, groups, listed)
            suspects = make_room(space.suspects, suspects, root, counts)
            continue
        if atomic_load(stop):
            break
        kept, moves, change = _foresee(parents, groups, listed, quiet) if plies == 2 else (0, zero, sums)
        plies -= 1
        waiting[plies] = append_children(queues[plies], waiting[plies], parents, groups, listed, ())
        if not kept:
            continue
        passed = setwise.passed(parents)
        kinds, listed = _sift(passed, groups, setwise.list_groups(passed, groups))
        sums = _plus(_plus(sums, kinds, moves), change, 1)
        for index in range(listed):
            kind, manner, origins, targets = groups[index]
            targets &= if_any(moves)
            while targets:
                reply = Group(kind, manner, origins, lowest_bit(targets))
                targets ^= reply.targets
                suspects = append_reply(space.suspects, suspects, parents, quiet, kept, reply)
                suspects = make_room(space.suspects, suspects, root, counts)
    count_checks(space.suspects, suspects, root, counts)
    for column in range(len(sums)):
        counts[column] = total(sums[column])


@kernel
def count_checks(queue: Words, size: int, root: Record, counts: Integers) -> None:
    """Add to the statistics from `checks` on."""
    model = setwise.view_of(root)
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
        counts[FIRST_CHECK + index] += total(sums[index])


@inline
def make_room(queue: Words, waiting: int, root: Record, counts: Integers) -> int:
    """For the children of one vector. Like the next two, it returns the queue's new size."""
    if waiting < SUSPECTS_AT_ONCE:
        return waiting
    count_checks(queue, waiting, root, counts)
    return 0


@inline
def append_each(queue: Words, waiting: int, parents: View, groups: Groups, size: int) -> int:
    for index in range(size):
        group = groups[index]
        targets = group.targets
        while targets:
            target = lowest_bit(targets)
            targets ^= target
            child = setwise.child_view(parents, group, target), setwise.arrival(parents, group, target)
            waiting = append(queue, waiting, child, if_any(target))
    return waiting


@inline
def append_reply(queue: Words, waiting: int, parents: View, groups: Groups, size: int, reply: Group[Mask]) -> int:
    """One reply a lane, after each of the groups' moves."""
    arrival = setwise.arrival(parents, reply, reply.targets)
    for index in range(size):
        group = groups[index]
        targets = group.targets & if_any(reply.targets)
        while targets:
            target = lowest_bit(targets)
            targets ^= target
            child = setwise.child_view(setwise.child_view(parents, group, target), reply, reply.targets)
            waiting = append(queue, waiting, (child, arrival), if_any(target))
    return waiting
