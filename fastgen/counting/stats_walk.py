"""Perft across vector lanes that also tells what kinds of move the last ply holds.

Only the last moves that may give check are played. Their positions wait in a queue of their own, as ply 0.
"""

from collections.abc import MutableSequence
from typing import Any, NamedTuple

import numpy as np

from fastgen import rules
from fastgen.board.game import CHESS, Game
from fastgen.common.groups import PLAIN, Group
from fastgen.common.record import Record
from fastgen.compiler import (
    LANES,
    Words,
    aligned_zeros,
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
from fastgen.counting.limbs import Integers
from fastgen.counting.queues import (
    PLY_SLOTS,
    Groups,
    append_children,
    climb,
    is_ready,
    new_queues,
    queue_length,
    start_queues,
)
from fastgen.rules import MAX_GROUPS

# Checkpoints hold them in this order.
STATISTICS = (
    "nodes",
    "captures",
    "en_passant",
    "castles",
    "promotions",
    "checks",
    "discovered_checks",
    "double_checks",
    "checkmates",
    "discovered_checks_with_mates",
    "double_checks_with_mates",
)
_COLUMNS, _FIRST_SPECIAL, _FIRST_CHECK = len(STATISTICS), STATISTICS.index("captures"), STATISTICS.index("checks")
_CHESS_ONLY = ("en_passant", "castles", "promotions")
Sums = MutableSequence[int]


class StatsSpace(NamedTuple):
    """One thread's memory."""

    queues: Words
    suspects: Words  # a view, and where its last move arrived


def stats_space(game: Game, depth: int) -> StatsSpace:
    return StatsSpace(new_queues(game, depth), aligned_zeros((2 * game.view_words, queue_length(game)), np.uint64))


def named_statistics(game: Game, counts: list[int]) -> dict[str, int]:
    pairs = zip(STATISTICS, counts, strict=True)
    return {name: number for name, number in pairs if game is CHESS or name not in _CHESS_ONLY}


@inline
def _add(sums: Sums, first: int, numbers: tuple[int, ...]) -> None:
    for index in range(len(numbers)):
        sums[first + index] += numbers[index]


@inline
def _count_last_moves(parents: Any, groups: Groups, size: int, sums: Sums, suspects: Words, waiting: int) -> int:
    posts = rules.check_posts(parents)
    for index in range(size):
        group = groups[index]
        sums[0] += count(group.targets)
        _add(sums, _FIRST_SPECIAL, rules.special_moves(parents, group))
        targets = rules.suspects(parents, posts, group)
        while targets:
            target = lowest_bit(targets)
            targets ^= target
            child = rules.child_view(parents, group, target), rules.arrival(parents, group, target)
            waiting = append(suspects, waiting, child, if_any(target))
    return waiting


@inline
def _count_checks(children: Any, arrivals: Any, sums: Sums) -> None:
    checkers, moves = rules.checkers_in(children), rules.count_moves(children)
    check, double = if_any(checkers) & 1, if_any(checkers ^ lowest_bit(checkers)) & 1
    discovered, can_move = check & ~double & ~if_any(checkers & arrivals), if_any(moves | check & 0)
    mate = check & ~can_move
    _add(sums, _FIRST_CHECK, (check, discovered & can_move, double & can_move, mate, discovered, double))


@inline
def walk_with_stats(space: StatsSpace, root: Record, depth: int, stop: Integers, counts: Integers) -> None:
    queues, model, waiting = space.queues, rules.view_of(root), local_array(0, PLY_SLOTS)
    parents = load(queues[0], 0, 0, model)
    groups = local_array(Group(0, PLAIN, parents.us, parents.us), MAX_GROUPS)
    sums = local_array(if_any(parents.us), _COLUMNS)
    for column in range(_COLUMNS):
        sums[column] = if_any(parents.us)
    start_queues(queues, waiting, model, depth)
    plies = top = depth
    while top >= 0:
        size = waiting[plies]
        if not is_ready(size, plies, top):
            plies, top = climb(plies, top)
            continue
        waiting[plies] = start = max(size - LANES, 0)
        if plies == 0:
            children, arrivals = load(space.suspects, start, size - start, (model, model.us))
            _count_checks(children, arrivals, sums)
            continue
        parents = load(queues[plies], start, size - start, model)
        listed = rules.list_groups(parents, groups)
        plies -= 1
        if plies == 0:
            waiting[0] = _count_last_moves(parents, groups, listed, sums, space.suspects, waiting[0])
        elif atomic_load(stop):
            break
        else:
            waiting[plies] = append_children(queues[plies], waiting[plies], parents, groups, listed)
    for column in range(_COLUMNS):
        counts[column] = total(sums[column])
