"""Perft across vector lanes, with the last ply counted in bulk."""

from typing import Any, NamedTuple

from fastgen.compiler import LANES, Words, atomic_load, count, inline, load, local_array, total
from fastgen.counting.limbs import Integers
from fastgen.kernels.common.groups import PLAIN, Group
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
from fastgen.kernels.rules import MAX_GROUPS, count_moves, forecast_of, foresee, list_groups, view_of
from fastgen.spec.games import GameSpec


class VectorSpace(NamedTuple):
    """One thread's memory."""

    queues: Words


def vector_space(game: GameSpec, depth: int) -> VectorSpace:
    return VectorSpace(new_queues(game, depth))


@inline
def count_foreseen(parents: Any, groups: Groups, size: int) -> int:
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
