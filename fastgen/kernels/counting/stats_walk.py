"""Perft across vector lanes that also tells what kinds of move the last ply holds.

Of the last moves, only those that may give check are played. Two plies from the end, a second forecast covers the
captures. After a move for which both hold, the replies that may give check are those that follow a pass.
"""

from typing import Any, NamedTuple

from fastgen.compiler import LANES, Words, atomic_load, count, if_any, inline, load, local_array, lowest_bit, total
from fastgen.counting.limbs import Integers
from fastgen.counting.statistics import COLUMNS
from fastgen.kernels import rules
from fastgen.kernels.common.groups import PLAIN, Group, add_group
from fastgen.kernels.common.record import Record
from fastgen.kernels.common.tally import add_masks, sum_of_products, tally_of
from fastgen.kernels.counting.queues import (
    PLY_SLOTS,
    Groups,
    append_children,
    climb,
    is_ready,
    new_queues,
    start_queues,
)
from fastgen.kernels.counting.suspects import append_each, append_reply, count_checks, make_room, new_suspects
from fastgen.kernels.rules import MAX_GROUPS
from fastgen.spec.games import GameSpec

Kinds = tuple[int, int, int, int, int]  # the statistics before `checks`


class StatsSpace(NamedTuple):
    """One thread's memory."""

    queues: Words
    suspects: Words


def stats_space(game: GameSpec, depth: int) -> StatsSpace:
    return StatsSpace(new_queues(game, depth), new_suspects(game))


@inline
def _plus(sums: Kinds, more: Kinds, times: int) -> Kinds:
    a, b, c, d, e = more
    return sums[0] + a * times, sums[1] + b * times, sums[2] + c * times, sums[3] + d * times, sums[4] + e * times


@inline
def _sift(parents: Any, groups: Groups, size: int) -> tuple[Kinds, int]:
    """Count the moves by kind, and keep those that may give check. Also returns the new size."""
    posts, kept, zero = rules.check_posts(parents), 0, count(parents.us & 0)
    sums = zero, zero, zero, zero, zero
    for index in range(size):
        group = groups[index]
        sums = _plus(sums, rules.count_kinds(parents, group), 1)
        suspects = rules.suspects(parents, posts, group)
        kept = add_group(groups, kept, Group(group.kind, group.manner, group.origins, suspects))
    return sums, kept


@inline
def _foresee(parents: Any, groups: Groups, size: int, quiet: Groups) -> tuple[int, int, Kinds]:
    """Shift the moves that need not be played to `quiet`.

    Returns its size, the number of those moves, and by how much their replies differ from those to as many passes.
    """
    of_replies = rules.forecast_of(parents)
    of_captures, nowhere, kept = rules.capture_forecast(parents, of_replies), parents.us & 0, 0
    arrivals = tally_of(nowhere)
    moves = replies = captures = zero = count(nowhere)
    for index in range(size):
        kind, manner, origins, targets = groups[index]
        foreseen, origin_weights = rules.foresee(parents, of_captures, groups[index])
        groups[index], group = Group(kind, manner, origins, targets ^ foreseen), Group(kind, manner, origins, foreseen)
        kept, arrivals = add_group(quiet, kept, group), add_masks(arrivals, foreseen, nowhere)
        moves, captures = moves + count(foreseen), captures + origin_weights
        replies += rules.foresee(parents, of_replies, group)[1]
    replies -= sum_of_products(of_replies.weights, arrivals)
    captures -= sum_of_products(of_captures.weights, arrivals)
    return kept, moves, (replies, captures, zero, zero, zero)


@inline
def walk_with_stats(space: StatsSpace, root: Record, depth: int, stop: Integers, counts: Integers) -> None:
    queues, model, waiting = space.queues, rules.view_of(root), local_array(0, PLY_SLOTS)
    parents = load(queues[0], 0, 0, model)
    like, zero, suspects = Group(0, PLAIN, parents.us, parents.us), count(parents.us), 0
    groups, quiet, sums = local_array(like, MAX_GROUPS), local_array(like, MAX_GROUPS), (zero, zero, zero, zero, zero)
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
        listed = rules.list_groups(parents, groups)
        if plies == 1:
            kinds, listed = _sift(parents, groups, listed)
            sums, suspects = _plus(sums, kinds, 1), append_each(space.suspects, suspects, parents, groups, listed)
            suspects = make_room(space.suspects, suspects, root, counts)
            continue
        if atomic_load(stop):
            break
        kept, moves, change = _foresee(parents, groups, listed, quiet) if plies == 2 else (0, zero, sums)
        plies -= 1
        waiting[plies] = append_children(queues[plies], waiting[plies], parents, groups, listed)
        if not kept:
            continue
        passed = rules.passed(parents)
        kinds, listed = _sift(passed, groups, rules.list_groups(passed, groups))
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
