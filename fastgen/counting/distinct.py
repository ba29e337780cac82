"""The exact number of distinct positions at a ply, in bounded memory.

Each ply's positions are the set of the children of the ply before. The set is collected in parts, by ranges of a hash,
and each range is sized by how dense the ones before it were. Once a whole ply would not fit, all further plies are
played out from the last one that did.
"""

import threading
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass, field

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

_ALL = HashRange(0, 1 << RANGE_BITS)
_SLOTS_A_ROW, _USUAL_FILLING = 1.5, 0.75
_USUAL_GROWTH = 32  # from one ply to the next, before anything is known
_SETS_A_PLY = 8  # smaller sets touch less fresh memory, but each costs a pass over the parents


@dataclass
class _Collector:
    """Collects the positions that lie `plies` beyond a frontier."""

    game: GameSpec
    frontier: list[Words]  # a position a row
    plies: int
    capacity: int
    stop: threading.Event = field(default_factory=threading.Event)
    fractions: dict[HashRange, float] = field(default_factory=dict)  # of the frontier that each range has seen
    spare: list[tuple[Words, Words]] = field(default_factory=list)  # the memory of sets that are done with

    def _descendants(
        self, parents: Words, size: int, buffers: list[Words], hashes: HashRange
    ) -> Iterator[tuple[Words, int]]:
        start, (children, *deeper) = 0, buffers
        while start < size and not self.stop.is_set():
            start, length = expand[self.game](parents, start, size, children, _ALL if deeper else hashes)
            yield from self._descendants(children, length, deeper, hashes) if deeper else [(children, length)]

    def _fill(self, rows: Words, slots: Words, hashes: HashRange) -> int:
        total, seen, size = sum(map(len, self.frontier)), 0, 0
        parents, *buffers = np.zeros((self.plies + 1, self.game.view_words, CHUNK + queue_length(self.game)), np.uint64)
        step = max(1, min(CHUNK, total // 64))
        for chunk in (block[start:][:step] for block in self.frontier for start in range(0, len(block), step)):
            parents[:, : len(chunk)], seen = chunk.T, seen + len(chunk)
            for views, length in self._descendants(parents, len(chunk), buffers, hashes):
                if (size := insert[self.game](rows, slots, size, views, length, hashes)) == FULL:
                    return FULL
            self.fractions[hashes] = seen / total
        return size

    def collect(self, hashes: HashRange, keeps: bool) -> tuple[int, Words]:
        """The size of the set or FULL, and its rows if they are to be kept."""
        try:
            rows, slots = self.spare.pop()
            slots.fill(0)
        except IndexError:
            rows = np.empty((self.capacity, self.game.view_words), np.uint64)
            slots = np.zeros(int(_SLOTS_A_ROW * self.capacity), np.uint64)
        size = self._fill(rows, slots, hashes)
        kept = rows[: max(size, 0) * keeps].copy()
        self.spare.append((rows, slots))
        return size, kept


def _collected(
    collector: _Collector, guess: int, threads: int, keeps: bool, progress: Progress | None
) -> Generator[tuple[int, Words, float]]:
    """For each range its size, its rows, and the share of all hashes that is done. `guess` is of the whole size."""
    waiting, running = [(_ALL, _ALL.stop)], dict[Future[tuple[int, Words]], HashRange]()  # each with its widest part
    density, found, covered = guess / _ALL.stop, 0, 0
    with Workers(threads, collector.stop.set) as workers:
        while waiting or running:
            while waiting and len(running) < threads:
                (first, stop), widest = waiting.pop()
                width = min(_USUAL_FILLING * collector.capacity / density, widest, _ALL.stop / threads + 1)
                parts = threads * -(-(stop - first) // (threads * max(int(width), 1)))  # so that threads end together
                middle = first - (first - stop) // max(parts - len(running), 1) if width < stop - first else stop
                middle = min(middle, first + max(int(width), 1))
                waiting += [(HashRange(middle, stop), widest)] * (middle < stop)
                running[workers.submit(collector.collect, HashRange(first, middle), keeps)] = HashRange(first, middle)
            for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                hashes, (size, rows) = running.pop(future), future.result()
                if size == FULL:  # a range may be far denser than the rest
                    seen = max(collector.fractions.pop(hashes, 0), 1 / 8)
                    waiting.append((hashes, int((hashes.stop - hashes.first) * seen / 2)))
                    continue
                found, covered = found + size, covered + hashes.stop - hashes.first
                density = max(found / covered, density / 8)
                yield size, rows, covered / _ALL.stop
            if progress is not None:
                shares = collector.fractions.copy().items()
                progress(sum((hashes.stop - hashes.first) * seen for hashes, seen in shares) / _ALL.stop)


def count_distinct(
    root: Position, depth: int, threads: int, megabytes: int | None = None, progress: Progress | None = None
) -> int:
    """Positions are compared whole. By default it may use a quarter of the memory."""
    game, budget = root.game, (megabytes or max(1, most_megabytes() // 4)) * MEGABYTE
    row_bytes, views = 8 * game.view_words, np.zeros((game.view_words, 1), np.uint64)
    write_root[game](root.records, views)
    frontier, size, growth, ply, plies = [views.T], 1, _USUAL_GROWTH, 0, 1
    while ply < depth and size:
        is_last, guess = ply + plies == depth, size * growth**plies
        # The frontier takes up to a third. The rest is for the sets, or half of it if their rows are to be kept.
        room = (budget - size * row_bytes) // (1 if is_last else 2)
        workers = min(threads, 1 + size // CHUNK) if plies == 1 else threads
        useful = max(guess // _SETS_A_PLY, min(2 * guess, 16 * CHUNK))
        capacity = min(int(room / (row_bytes + 8 * _SLOTS_A_ROW)), useful) // workers
        collector = _Collector(game, frontier, plies, min(max(capacity, AHEAD), 1 << 30))
        kept, found = list[Words](), 0
        try:
            with closing(_collected(collector, guess, workers, not is_last, progress if is_last else None)) as parts:
                for more, rows, share in parts:
                    found, kept = found + more, [*kept, rows]
                    if not is_last and 3 * found * row_bytes > budget * max(share, 1 / 16):
                        plies = depth - ply
                        break
                else:
                    frontier, size, growth, ply = kept, found, found // size + 2, ply + plies
        except MemoryError:
            raise ArgumentError("the positions do not fit in this process's memory; give a smaller --hash") from None
    return size
