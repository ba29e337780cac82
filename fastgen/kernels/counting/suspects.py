"""The queue of positions after a last move that may give check: a view, and where that move arrived."""

from typing import Any

import numpy as np

from fastgen.compiler import LANES, Words, aligned_zeros, append, if_any, inline, kernel, load, lowest_bit, total
from fastgen.counting.limbs import Integers
from fastgen.counting.statistics import FIRST_CHECK
from fastgen.kernels import rules
from fastgen.kernels.common.groups import Group
from fastgen.kernels.common.record import Record
from fastgen.kernels.counting.queues import Groups, queue_length
from fastgen.spec.games import GameSpec

_BATCH = 256  # so that a last, partly filled vector and the sums across lanes cost little


def new_suspects(game: GameSpec) -> Words:
    return aligned_zeros((2 * game.view_words, _BATCH + queue_length(game)), np.uint64)


@kernel
def count_checks(queue: Words, size: int, root: Record, counts: Integers) -> None:
    """Add to the statistics from `checks` on."""
    model = rules.view_of(root)
    checks = discovered = doubles = mates = discovered_mates = double_mates = if_any(load(queue, 0, 0, model).us)
    for start in range(0, size, LANES):
        children, arrivals = load(queue, start, size - start, (model, model.us))
        checkers, is_mate = rules.checkers_and_mates(children)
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
    if waiting < _BATCH:
        return waiting
    count_checks(queue, waiting, root, counts)
    return 0


@inline
def append_each(queue: Words, waiting: int, parents: Any, groups: Groups, size: int) -> int:
    for index in range(size):
        group = groups[index]
        targets = group.targets
        while targets:
            target = lowest_bit(targets)
            targets ^= target
            child = rules.child_view(parents, group, target), rules.arrival(parents, group, target)
            waiting = append(queue, waiting, child, if_any(target))
    return waiting


@inline
def append_reply(queue: Words, waiting: int, parents: Any, groups: Groups, size: int, reply: Group[Any]) -> int:
    """One reply a lane, after each of the groups' moves."""
    arrival = rules.arrival(parents, reply, reply.targets)
    for index in range(size):
        group = groups[index]
        targets = group.targets & if_any(reply.targets)
        while targets:
            target = lowest_bit(targets)
            targets ^= target
            child = rules.child_view(rules.child_view(parents, group, target), reply, reply.targets)
            waiting = append(queue, waiting, (child, arrival), if_any(target))
    return waiting
