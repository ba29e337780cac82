"""Counting work units on the GPU.

The tree is expanded level by level in the card's memory, and one thread walks a position's last two plies. Counts then
flow back up, so that each unit gets its own. A level that is too large for its share of the memory is made in chunks.

The card keeps the books. The host queues a *round*: the same launches each time, down through all levels and up again.
Those with nothing to do end at once. The host waits only after a round, to ask whether another is needed.
"""

import time
from collections.abc import Generator
from itertools import pairwise

import numpy as np

from fastgen.counting.gpu.card import Array, Card, find_twins, one_line, open_card
from fastgen.counting.units import Finished, Pace, WorkUnits
from fastgen.kernels.counting import gpu as work
from fastgen.spec.arrays import Integers, Records
from fastgen.spec.counting import limbs_for
from fastgen.spec.errors import FastgenError
from fastgen.spec.game import GameSpec

LARGEST_CHUNK = 1 << 25  # positions. Ctrl-C waits for one chunk, and their numbers fit 32 bits.
_FIRST_BATCH_NODES = 10**10
_USUAL_MOVES = 40
_USABLE_SHARE = 0.6  # of the free memory; the rest is for the threads' stacks and for arrays not yet freed
_LEAF_DEPTH = 2


class _Level:
    """Room for `capacity` views that have `depth` plies to go, of which `given` are there at the start."""

    def __init__(self, card: Card, game: GameSpec, depth: int, capacity: int, merges: bool, given: int = 0) -> None:
        self.card, self.depth, self.capacity, self.merges = card, depth, capacity, merges
        plan = np.zeros(len(work.PLAN_FIELDS), np.int32)
        plan[work.ONE], plan[work.NEW] = 1, given
        self.plan = card.upload(plan)
        self.views = self.unmerged = card.empty((game.view_words, capacity), np.uint64)
        self.counts = card.empty((limbs_for(depth), capacity), np.int64)
        self.places = card.empty((capacity if merges else 1,), np.int32)
        if depth > _LEAF_DEPTH:
            self.moves = card.empty((1, capacity), np.int64)
            self.before_runs = card.empty((capacity // work.RUN + 1,), np.int64)
        if merges:
            self.unmerged = card.empty((game.view_words, capacity), np.uint64)
            self.twins = card.empty((capacity,), np.int32)
            self.slots = card.empty((work.SLOTS_A_VIEW * capacity,), np.int32)

    @staticmethod
    def bytes_a_view(game: GameSpec, depth: int, merges: bool) -> int:
        return 8 * (game.view_words + limbs_for(depth) + 2) + merges * (8 * game.view_words + 4 * work.SLOTS_A_VIEW + 8)

    def run(self, step: Array, field: int, *arguments: Array) -> None:
        """Launch a step for as many indices as that field of the plan holds by then."""
        self.card.run(step, self.plan, field, 1 if field == work.ONE else self.capacity, arguments)

    def expand(self, like: Array, below: "_Level") -> None:
        sums = self.plan, self.moves, self.before_runs
        self.run(work.count_one_ply, work.NEW, like, self.views, self.moves)
        self.run(work.sum_runs, work.NEW, self.plan, self.moves)
        self.run(work.open_chunk, work.ONE, *sums, below.plan, below.capacity, below.merges)
        self.run(work.write_children, work.OPENED, like, self.views, *sums, below.merges, below.unmerged)

    def merge(self) -> None:
        self.run(work.empty_slot, work.SLOTS, self.slots)
        self.run(find_twins, work.MADE, self.unmerged, self.slots, self.twins, self.places)
        self.run(work.gather_distinct, work.MADE, self.unmerged, self.twins, self.places, self.views)

    def count_leaves(self, like: Array) -> None:
        self.run(
            work.count_one_ply if self.depth == 1 else work.count_two_plies, work.NEW, like, self.views, self.counts
        )

    def collect(self, below: "_Level") -> None:
        self.run(work.close_chunk, work.ONE, self.plan, below.plan)
        sums = self.plan, self.moves, self.before_runs
        self.run(work.add_children, work.CLOSED, *sums, below.places, below.counts, self.counts)

    def is_counted(self) -> bool:
        """Whether the level has all its counts. This waits for the card."""
        plan = self.plan.copy_to_host()
        return bool(plan[work.FIRST] == plan[work.SIZE])


def _capacity(card: Card, game: GameSpec, depth: int, room: int, merges: bool) -> int:
    """The views that a level with `depth` plies to go may hold. It shares the room equally with those below."""
    capacity = room // max(1, depth - 1) // _Level.bytes_a_view(game, depth, merges)
    if capacity < game.max_moves:
        raise FastgenError(f"{card.name} has too little free memory for this count")
    return min(capacity, LARGEST_CHUNK)


def _count(card: Card, game: GameSpec, records: Records, depth: int, room: int, merge: bool) -> Integers:
    """The records' counts, indexed by limb and then by record."""
    like, top = card.upload(records), _Level(card, game, depth, len(records), False, len(records))
    levels, room = [top], room - records.nbytes - len(records) * _Level.bytes_a_view(game, depth, False)
    for plies in range(depth - 1, _LEAF_DEPTH - 1, -1):
        expected = max(game.max_moves, _USUAL_MOVES * levels[-1].capacity)
        capacity = min(expected, _capacity(card, game, plies, room, merge))
        levels.append(_Level(card, game, plies, capacity, merge))
        room -= capacity * _Level.bytes_a_view(game, plies, merge)
    top.run(work.write_view, work.NEW, like, top.views)
    while True:
        for level, below in pairwise(levels):
            level.expand(like, below)
            if merge:
                below.merge()
        levels[-1].count_leaves(like)
        for level, below in reversed(list(pairwise(levels))):
            level.collect(below)
        if top.is_counted():
            return top.counts.copy_to_host()


def count_on_gpu(units: WorkUnits, *, merge: bool) -> Generator[Finished]:
    card, first, pace = open_card(), 0, Pace(max(1, _FIRST_BATCH_NODES // _USUAL_MOVES**units.depth))
    while first < len(units):
        with card.lock:
            began = time.perf_counter()
            try:
                room = int(_USABLE_SHARE * card.free_bytes())
                # A record takes no more room than two views with their counts.
                most = _capacity(card, units.game, units.depth, room // 3, False)
                records = units.positions[first:][: min(pace.size, most)]
                counts = _count(card, units.game, records, units.depth, room, merge)
            except FastgenError:
                raise
            except Exception as error:  # such as memory that another program has taken meanwhile
                raise FastgenError(f"{card.name} failed: {one_line(error)}") from error
        pace.note(len(records), time.perf_counter() - began)
        yield Finished(np.arange(first, first + len(records)), counts.T[:, :, None])
        first += len(records)
