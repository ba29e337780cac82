"""Perft across vector lanes, with the last ply counted in bulk.

Positions wait in one queue for each number of plies to go. A step takes a vector of them from the
deepest queue that can fill one, and appends their children to the next. So lanes are filled across
parents, and no queue holds more than the children of one vector.
"""

from collections.abc import MutableSequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgen.board.game import Game
from fastgen.common.groups import PLAIN, Group
from fastgen.common.record import Record
from fastgen.common.tally import add_masks, sum_of_products, tally_of
from fastgen.compiler import (
    LANES,
    Bitboard,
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
from fastgen.limits import MAX_DEPTH
from fastgen.rules import MAX_GROUPS, child_view, count_moves, forecast_of, foresee, list_groups, view_of

_PLY_SLOTS = MAX_DEPTH + 1
Groups = MutableSequence[Group[Any]]


class VectorSpace(NamedTuple):
    """One thread's memory."""

    queues: Words


def vector_space(game: Game, depth: int) -> VectorSpace:
    # Room for a vector's children, the remainder before them, and the lanes that `append` overruns.
    return VectorSpace(aligned_zeros((depth + 1, game.view_words, LANES * (game.max_moves + 2)), np.uint64))


@inline
def _count_foreseen(parents: Any, groups: Groups, size: int) -> int:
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
def _append_children(queue: Words, waiting: int, parents: Any, groups: Groups, size: int) -> int:
    for index in range(size):
        group = groups[index]
        targets = group.targets
        while targets:
            target = lowest_bit(targets)
            targets ^= target
            waiting = append(queue, waiting, child_view(parents, group, target), if_any(target))
    return waiting


@inline
def walk_in_lanes(space: VectorSpace, root: Record, depth: int, stop: NDArray[np.int64]) -> int:
    """Perft for a depth from 1 to MAX_DEPTH. The result means nothing once `stop[0]` is set."""
    queues, model = space.queues, view_of(root)
    parents = load(queues[0], 0, 0, model)
    groups = local_array(Group(0, PLAIN, parents.us, parents.us), MAX_GROUPS)
    waiting = local_array(0, _PLY_SLOTS)
    for plies in range(depth):
        waiting[plies] = 0
    waiting[depth] = append(queues[depth], 0, model, Bitboard(1))

    nodes = count(parents.us)
    plies = top = depth  # the queues above `top` are empty for good
    while top > 0:
        size = waiting[plies]
        if size < LANES and not (size > 0 and plies == top):
            top -= plies == top
            plies = min(plies + 1, top)
            continue
        waiting[plies] = start = max(size - LANES, 0)
        parents = load(queues[plies], start, size - start, model)
        if plies == 1:
            nodes += count_moves(parents)
            continue
        listed = list_groups(parents, groups)
        if plies == 2:
            nodes += _count_foreseen(parents, groups, listed)
        elif atomic_load(stop):
            break
        plies -= 1
        waiting[plies] = _append_children(queues[plies], waiting[plies], parents, groups, listed)
    return total(nodes)
