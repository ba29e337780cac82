"""The queues in which views wait for a vector's lanes.

There is one for each number of plies to go. A step takes a vector from the deepest queue that can fill one, and
appends their children to the next. So lanes are filled across parents, and no queue holds more than the children of
one vector.
"""

from collections.abc import MutableSequence
from typing import Any

import numpy as np

from fastgen.compiler import LANES, Bitboard, Words, aligned_zeros, append, if_any, inline, lowest_bit
from fastgen.kernels.common.groups import Group
from fastgen.kernels.rules import child_view
from fastgen.spec.games import GameSpec
from fastgen.spec.limits import MAX_DEPTH

PLY_SLOTS = MAX_DEPTH + 1
Groups = MutableSequence[Group[Any]]
Sizes = MutableSequence[int]


def queue_length(game: GameSpec) -> int:
    """Room for a vector's children, the remainder before them, and the lanes that `append` overruns."""
    return LANES * (game.max_moves + 2)


def new_queues(game: GameSpec, depth: int) -> Words:
    return aligned_zeros((depth + 1, game.view_words, queue_length(game)), np.uint64)


@inline
def start_queues(queues: Words, waiting: Sizes, root: Any, depth: int) -> None:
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
def append_children(queue: Words, waiting: int, parents: Any, groups: Groups, size: int) -> int:
    for index in range(size):
        group = groups[index]
        targets = group.targets
        while targets:
            target = lowest_bit(targets)
            targets ^= target
            waiting = append(queue, waiting, child_view(parents, group, target), if_any(target))
    return waiting
