"""Counting work units on the GPU.

The tree is expanded level by level in the card's memory, and one thread walks a position's last two plies. Counts then
flow back up, so that each unit gets its own. A level that is too large for its share of the memory is made in chunks.
"""

import time
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from fastgen.counting.gpu.card import Array, Card, one_line, open_card
from fastgen.counting.units import Finished, Pace, WorkUnits
from fastgen.kernels.counting import gpu as work
from fastgen.spec.counting import limbs_for
from fastgen.spec.errors import FastgenError
from fastgen.spec.game import GameSpec

LARGEST_CHUNK = 1 << 25  # positions. Ctrl-C waits for one chunk, and their numbers fit 32 bits.
_FIRST_BATCH_NODES = 10**10
_USUAL_MOVES = 40
_USABLE_SHARE = 0.6  # of the free memory; the rest is for the threads' stacks and for arrays not yet freed
_SLOTS_A_VIEW = 2


@dataclass(frozen=True)
class _Walk:
    card: Card
    game: GameSpec
    like: Array
    merge: bool

    def bytes_a_view(self, depth: int) -> int:
        """The view, its count, its number of children and its offset; with merging, a copy and the bookkeeping."""
        plain = 8 * (self.game.view_words + limbs_for(depth) + 2)
        return 2 * plain + 4 * (_SLOTS_A_VIEW + 2) if self.merge else plain

    def capacity(self, depth: int, room: int) -> int:
        """For a level with `depth` plies to go, which shares the room equally with those below it."""
        capacity = room // max(1, depth - 1) // self.bytes_a_view(depth)
        if capacity < self.game.max_moves:
            raise FastgenError(f"{self.card.name} has too little free memory for this count")
        return min(capacity, LARGEST_CHUNK)

    def count(self, views: Array, depth: int, room: int) -> Array:
        """By limb and view. `room` is the bytes that the levels below may use."""
        card, size = self.card, views.shape[1]
        counts = card.empty((limbs_for(depth), size), np.int64)
        if depth <= 2:
            card.run(work.count_one_ply if depth == 1 else work.count_two_plies, size, self.like, views, counts)
            return counts
        offsets = np.concatenate(([0], self.count(views, 1, 0).copy_to_host()[0].cumsum()))
        capacity, first = self.capacity(depth - 1, room), 0
        while first < size:
            stop = int(offsets.searchsorted(offsets[first] + capacity, "right")) - 1
            self._count_chunk(views, first, offsets[first : stop + 1] - offsets[first], depth, room, counts)
            first = stop
        return counts

    def _count_chunk(self, views: Array, first: int, offsets: Array, depth: int, room: int, counts: Array) -> None:
        card, parents, size = self.card, len(offsets) - 1, int(offsets[-1])
        offsets = card.upload(offsets.astype(np.int32))
        if size:
            children = card.empty((self.game.view_words, size), np.uint64)
            card.run(work.write_children, parents, self.like, views, first, offsets, self.merge, children)
            count = self._count_merged if self.merge else self.count
            parts = count(children, depth - 1, room - size * self.bytes_a_view(depth - 1))
        else:
            parts = card.empty((1, 1), np.int64)
        card.run(work.add_children, parents, first, offsets, parts, counts)

    def _count_merged(self, views: Array, depth: int, room: int) -> Array:
        card, size = self.card, views.shape[1]
        twins, places = card.empty((size,), np.int32), card.empty((size,), np.int32)
        found = card.find_twins(views, card.empty((_SLOTS_A_VIEW * size,), np.int32), twins, places)
        distinct, counts = (
            card.empty((self.game.view_words, found), np.uint64),
            card.empty((limbs_for(depth), size), np.int64),
        )
        card.run(work.gather_distinct, size, views, twins, places, distinct)
        card.run(work.share_count, size, twins, places, self.count(distinct, depth, room), counts)
        return counts


def count_on_gpu(units: WorkUnits, *, merge: bool) -> Generator[Finished]:
    card, first, pace = open_card(), 0, Pace(max(1, _FIRST_BATCH_NODES // _USUAL_MOVES**units.depth))
    while first < len(units):
        with card.lock:
            began, room = time.perf_counter(), int(_USABLE_SHARE * card.free_bytes())
            try:
                walk = _Walk(card, units.game, card.upload(units.positions[:1]), merge)
                # A record takes no more room than a view, its count and its offsets.
                records = units.positions[first:][: min(pace.size, walk.capacity(units.depth, room // 2))]
                views = card.empty((units.game.view_words, len(records)), np.uint64)
                card.run(work.write_view, len(records), card.upload(records), views)
                room -= 2 * len(records) * walk.bytes_a_view(units.depth)
                counts = walk.count(views, units.depth, room).copy_to_host()
            except FastgenError:
                raise
            except Exception as error:  # such as memory that another program has taken meanwhile
                raise FastgenError(f"{card.name} failed: {one_line(error)}") from error
        pace.note(len(records), time.perf_counter() - began)
        yield Finished(np.arange(first, first + len(records)), counts.T[:, :, None])
        first += len(records)
