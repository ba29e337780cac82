"""The exact number of distinct positions at a ply, in bounded memory.

Each ply's positions are the set of the children of the ply before. A set that would not fit is collected in parts, by
ranges of a hash. Once a whole ply does not fit, all further plies are played out from the last one that did.
"""

import math
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from fastgen.board.position import Position
from fastgen.counting.job import Progress
from fastgen.counting.local import queue_length
from fastgen.runtime.parts.counting import expand, insert, write_root
from fastgen.runtime.threads import POLL_SECONDS, Workers
from fastgen.spec.arrays import Words
from fastgen.spec.counting import AHEAD, CHUNK, FULL, RANGE_BITS, HashRange
from fastgen.spec.errors import ArgumentError
from fastgen.spec.game import GameSpec
from fastgen.spec.limits import MEGABYTE, most_megabytes

_SLOTS_A_ROW = 1.5
_USUAL_GROWTH = 32  # from one ply to the next; a set that proves too small is split


@dataclass
class _Collector:
    """Collects the positions that lie `plies` beyond a frontier."""

    game: GameSpec
    frontier: list[Words]  # a position a row
    plies: int
    capacity: int
    stop: threading.Event = field(default_factory=threading.Event)
    fractions: dict[HashRange, float] = field(default_factory=dict)  # of the frontier that each range has seen

    def _descendants(self, parents: Words, size: int, buffers: list[Words]) -> Iterator[tuple[Words, int]]:
        start = 0
        while start < size and not self.stop.is_set():
            start, length = expand[self.game](parents, start, size, buffers[0])
            yield from self._descendants(buffers[0], length, buffers[1:]) if buffers[1:] else [(buffers[0], length)]

    def collect(self, hashes: HashRange) -> Words | None:
        """None if the range is too large."""
        words, total, seen, size = self.game.view_words, sum(map(len, self.frontier)), 0, 0
        rows, slots = (
            np.empty((self.capacity, words), np.uint64),
            np.zeros(int(_SLOTS_A_ROW * self.capacity), np.uint64),
        )
        parents, *buffers = np.zeros((self.plies + 1, words, CHUNK + queue_length(self.game)), np.uint64)
        step = max(1, min(CHUNK, total // 64))
        for chunk in (block[start:][:step] for block in self.frontier for start in range(0, len(block), step)):
            parents[:, : len(chunk)], seen = chunk.T, seen + len(chunk)
            for views, length in self._descendants(parents, len(chunk), buffers):
                if (size := insert[self.game](rows, slots, size, views, length, hashes)) == FULL:
                    self.fractions[hashes] = seen / total
                    return None
            self.fractions[hashes] = seen / total
        rows.resize((size, words), refcheck=False)
        return rows


def _divided(hashes: HashRange, ranges: int) -> list[HashRange]:
    edges = [hashes.first + (hashes.stop - hashes.first) * number // ranges for number in range(ranges + 1)]
    return [HashRange(*pair) for pair in pairwise(edges)]


def _collected(collector: _Collector, threads: int, progress: Progress | None) -> Generator[Words]:
    waiting, running = _divided(HashRange(0, 1 << RANGE_BITS), threads), dict[Future[Words | None], HashRange]()
    with Workers(threads, collector.stop.set) as workers:
        while waiting or running:
            while waiting and len(running) < threads:
                running[workers.submit(collector.collect, waiting[-1])] = waiting[-1]
                waiting.pop()
            for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                hashes, rows = running.pop(future), future.result()
                if rows is None:
                    waiting += _divided(hashes, 1 + math.ceil(1 / collector.fractions.pop(hashes)))
                else:
                    yield rows
            future = rows = None  # type: ignore[assignment]  # so that a set is freed before the next is made
            if progress is not None:
                shares = collector.fractions.copy().items()
                progress(sum((hashes.stop - hashes.first) * seen for hashes, seen in shares) / (1 << RANGE_BITS))


def count_distinct(
    root: Position, depth: int, threads: int, megabytes: int | None = None, progress: Progress | None = None
) -> int:
    """Positions are compared whole. By default it may use a quarter of the memory."""
    game, budget = root.game, (megabytes or max(1, most_megabytes() // 4)) * MEGABYTE
    row_bytes, views = 8 * game.view_words, np.zeros((game.view_words, 1), np.uint64)
    write_root[game](root.records, views)
    frontier, size, ply, plies = [views.T], 1, 0, 1
    while ply < depth and size:
        is_last = ply + plies == depth
        # The frontier takes up to a third. The rest is for the sets, or half of it if their rows are to be kept.
        room = (budget - size * row_bytes) // (1 if is_last else 2)
        workers = min(threads, 1 + size // CHUNK) if plies == 1 else threads
        capacity = min(int(room / (row_bytes + 8 * _SLOTS_A_ROW)), size * _USUAL_GROWTH**plies) // workers
        collector = _Collector(game, frontier, plies, min(max(capacity, AHEAD), 1 << 30))
        kept, found = [], 0
        try:
            with closing(_collected(collector, workers, progress if is_last else None)) as parts:
                for rows in parts:
                    found += len(rows)
                    if not is_last:
                        kept.append(rows)
                    del rows
                    if not is_last and 3 * found * row_bytes > budget:
                        plies = depth - ply
                        break
                else:
                    frontier, size, ply = kept, found, ply + plies
        except MemoryError:
            raise ArgumentError("the positions do not fit in this process's memory; give a smaller --hash") from None
    return size
