"""The exact number of distinct positions at a ply, in bounded memory.

Each ply's positions are the set of the children of the ply before. A set that would not fit is collected in parts, by
ranges of a hash. Once a whole ply does not fit, all further plies are played out from the last one that did.
"""

import math
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastgen.board.position import Position
from fastgen.compiler import (
    LANES,
    Bitboard,
    Words,
    append,
    if_any,
    inline,
    kernel,
    load,
    local_array,
    prefetch,
    signed,
    unsigned,
)
from fastgen.counting.job import Progress
from fastgen.counting.threads import POLL_SECONDS
from fastgen.kernels import rules
from fastgen.kernels.common.groups import PLAIN, Group
from fastgen.kernels.common.record import Records
from fastgen.kernels.counting.identity import hash_column, stir
from fastgen.kernels.counting.queues import append_children, queue_length
from fastgen.kernels.rules import MAX_GROUPS
from fastgen.spec.errors import ArgumentError
from fastgen.spec.games import GameSpec
from fastgen.spec.limits import MEGABYTE, most_megabytes

_RANGE_BITS = 40
_TAG_SHIFT = 40  # a slot holds some bits of a hash above the number of its row, from 1
_ROW_MASK = (1 << _TAG_SHIFT) - 1
_SLOTS_A_ROW, _CHUNK, _AHEAD = 1.5, 1 << 14, 64
_USUAL_GROWTH = 32  # from one ply to the next; a set that proves too small is split
_FULL = -1


class _Range(NamedTuple):
    first: int
    stop: int


@kernel
def _write_root(root: Records, views: Words) -> None:
    append(views, 0, rules.settled(rules.view_of(root[0])), Bitboard(1))


@kernel
def _expand(like: Records, parents: Words, start: int, stop: int, children: Words) -> tuple[int, int]:
    """The next parent and the number of children, once those fill a chunk."""
    model, size = rules.view_of(like[0]), 0
    views = load(parents, 0, 0, model)
    groups = local_array(Group(0, PLAIN, views.us, views.us), MAX_GROUPS)
    while start < stop and size < _CHUNK:
        views = load(parents, start, stop - start, model)
        size, start = append_children(children, size, views, groups, rules.list_groups(views, groups)), start + LANES
    for column in range(0, size, LANES):
        append(children, column, rules.settled(load(children, column, size - column, model)), if_any(views.us) | 1)
    return start, size


@inline
def _add(rows: Words, slots: Words, size: int, views: Words, column: int, hashed: Bitboard) -> int:
    slot, tag = signed(hashed >> 32) * len(slots) >> 32, hashed << _TAG_SHIFT
    while slots[slot]:
        if (tag ^ slots[slot]) >> _TAG_SHIFT == 0:
            row, differences = rows[(signed(slots[slot]) & _ROW_MASK) - 1], Bitboard(0)
            for word in range(len(views)):
                differences |= Bitboard(row[word]) ^ views[word, column]
            if not differences:
                return size
        slot = slot + 1 if slot + 1 < len(slots) else 0
    if size == len(rows):
        return _FULL
    for word in range(len(views)):
        rows[size, word] = views[word, column]
    slots[slot] = unsigned(tag | size + 1)
    return size + 1


@kernel
def _insert(rows: Words, slots: Words, size: int, views: Words, length: int, hashes: _Range) -> int:
    """Add the views that lie in the range, and return the new size or _FULL."""
    hashed, columns = local_array(Bitboard(0), _AHEAD), local_array(0, _AHEAD)
    for start in range(0, length, _AHEAD):
        chosen = 0
        for column in range(start, min(start + _AHEAD, length)):
            hashed[chosen], columns[chosen] = hash_column(views, column), column
            chosen += hashes.first <= signed(stir(hashed[chosen], 0) >> 64 - _RANGE_BITS) < hashes.stop
        for index in range(chosen):
            prefetch(slots, signed(hashed[index] >> 32) * len(slots) >> 32)
        for index in range(chosen):
            size = _add(rows, slots, size, views, columns[index], hashed[index])
            if size == _FULL:
                return _FULL
    return size


@dataclass
class _Collector:
    """Collects the positions that lie `plies` beyond a frontier."""

    game: GameSpec
    frontier: list[Words]  # a position a row
    plies: int
    capacity: int
    stop: threading.Event = field(default_factory=threading.Event)
    fractions: dict[_Range, float] = field(default_factory=dict)  # of the frontier that each range has seen

    def _descendants(self, parents: Words, size: int, buffers: list[Words]) -> Iterator[tuple[Words, int]]:
        like, start = np.zeros(1, self.game.dtype), 0
        while start < size and not self.stop.is_set():
            start, length = _expand(like, parents, start, size, buffers[0])
            yield from self._descendants(buffers[0], length, buffers[1:]) if buffers[1:] else [(buffers[0], length)]

    def collect(self, hashes: _Range) -> Words | None:
        """None if the range is too large."""
        words, total, seen, size = self.game.view_words, sum(map(len, self.frontier)), 0, 0
        rows, slots = (
            np.empty((self.capacity, words), np.uint64),
            np.zeros(int(_SLOTS_A_ROW * self.capacity), np.uint64),
        )
        parents, *buffers = np.zeros((self.plies + 1, words, _CHUNK + queue_length(self.game)), np.uint64)
        step = max(1, min(_CHUNK, total // 64))
        for chunk in (block[start:][:step] for block in self.frontier for start in range(0, len(block), step)):
            parents[:, : len(chunk)], seen = chunk.T, seen + len(chunk)
            for views, length in self._descendants(parents, len(chunk), buffers):
                if (size := _insert(rows, slots, size, views, length, hashes)) == _FULL:
                    self.fractions[hashes] = seen / total
                    return None
            self.fractions[hashes] = seen / total
        rows.resize((size, words), refcheck=False)
        return rows


def _divided(hashes: _Range, ranges: int) -> list[_Range]:
    edges = [hashes.first + (hashes.stop - hashes.first) * number // ranges for number in range(ranges + 1)]
    return [_Range(*pair) for pair in pairwise(edges)]


def _parts(collector: _Collector, threads: int, progress: Progress | None) -> Generator[Words]:
    waiting, running = _divided(_Range(0, 1 << _RANGE_BITS), threads), dict[Future[Words | None], _Range]()
    with ThreadPoolExecutor(threads, thread_name_prefix="fastgen") as pool:
        try:
            while waiting or running:
                while waiting and len(running) < threads:
                    running[pool.submit(collector.collect, waiting[-1])] = waiting[-1]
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
                    progress(sum((hashes.stop - hashes.first) * seen for hashes, seen in shares) / (1 << _RANGE_BITS))
        finally:
            collector.stop.set()


def count_distinct(
    root: Position, depth: int, threads: int, megabytes: int | None = None, progress: Progress | None = None
) -> int:
    """Positions are compared whole. By default it may use a quarter of the memory."""
    game, budget = root.game, (megabytes or max(1, most_megabytes() // 4)) * MEGABYTE
    row_bytes, views = 8 * game.view_words, np.zeros((game.view_words, 1), np.uint64)
    _write_root(root.records, views)
    frontier, size, ply, plies = [views.T], 1, 0, 1
    while ply < depth and size:
        is_last = ply + plies == depth
        # The frontier takes up to a third. The rest is for the sets, or half of it if their rows are to be kept.
        room = (budget - size * row_bytes) // (1 if is_last else 2)
        workers = min(threads, 1 + size // _CHUNK) if plies == 1 else threads
        capacity = min(int(room / (row_bytes + 8 * _SLOTS_A_ROW)), size * _USUAL_GROWTH**plies) // workers
        collector = _Collector(game, frontier, plies, min(max(capacity, _AHEAD), 1 << 30))
        kept, found = [], 0
        try:
            with closing(_parts(collector, workers, progress if is_last else None)) as parts:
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
