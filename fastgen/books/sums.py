"""Adding up a book's entries within a fixed amount of memory."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from fastgen.runtime.entries import ANY_GAME
from fastgen.runtime.parts.books import merge_entries
from fastgen.runtime.threads import Workers
from fastgen.spec.book import ENTRY, Entries
from fastgen.spec.errors import FastgenError

HELD_ENTRIES = 1 << 22  # 170 MB
_KEY_BITS, _SHARE_BITS = 64, 5
_FIRST_SHIFT = _KEY_BITS - _SHARE_BITS
_ENTRIES_A_SHARE = 4  # what an array costs besides its entries
_AS_BYTES = np.dtype((np.void, ENTRY.itemsize))  # NumPy joins these much faster than records
Shares = dict[int, Entries]  # by the high bits of their keys


def _merged(entries: Entries) -> Entries:
    """The entries in the order of their keys, with equal moves added up."""
    merged = np.empty_like(entries)
    size = merge_entries[ANY_GAME](entries, np.ascontiguousarray(entries["key"]).argsort(), merged)
    return merged if size == len(merged) else merged[:size].view(_AS_BYTES).copy().view(ENTRY)


def _joined(arrays: list[Entries]) -> Entries:
    return _merged(np.concatenate([each.view(_AS_BYTES) for each in arrays]).view(ENTRY))


def shares_of(entries: Entries, shift: int = _FIRST_SHIFT) -> Shares:
    """Merged, and split by the bits of the key from `shift` up. Each share can then be added up on its own thread."""
    merged = _merged(entries)
    bits, starts = np.unique(merged["key"] >> np.uint64(max(shift, 0)), return_index=True)
    return dict(zip(bits.tolist(), np.split(merged, starts[1:]), strict=False))


class EntrySums:
    """Whenever it is full it merges equal entries. If it is still half full then, each share goes to a file.

    Each file is added up by another EntrySums, which splits it by the next bits.
    """

    def __init__(self, folder: Path, workers: Workers, threads: int, shift: int = _FIRST_SHIFT) -> None:
        self._folder, self._workers, self._threads, self._shift = folder, workers, threads, shift
        self._held, self._size = dict[int, list[Entries]](), 0
        self._files: dict[int, Path] = {}

    def _take_merged(self) -> Iterator[tuple[int, Entries]]:
        held, self._held, self._size = self._held, {}, 0
        order, ahead = sorted(held), self._threads * (self._threads > 1)
        return zip(order, self._workers.in_order(_joined, map(held.pop, order), ahead), strict=True)

    def _spill(self, shares: Iterable[tuple[int, Entries]]) -> None:
        for bits, entries in shares:
            path = self._files.setdefault(bits, self._folder / f"{self._shift}-{bits}")
            try:
                with path.open("ab") as file:
                    file.write(entries.data)
            except OSError as error:
                cause = f"the counts fit neither in memory nor in {self._folder.parent}: {error.strerror}"
                raise FastgenError(f"{cause}; make room in that folder, or lower --max-ply") from error

    def add(self, shares: Shares) -> None:
        for bits, entries in shares.items():
            self._held.setdefault(bits, []).append(entries)
            self._size += len(entries) + _ENTRIES_A_SHARE
        if self._size >= HELD_ENTRIES:
            merged = dict(self._take_merged())
            if (size := sum(map(len, merged.values()))) > HELD_ENTRIES // 2:
                self._spill(merged.items())
            else:
                self._held, self._size = {bits: [entries] for bits, entries in merged.items()}, size

    def totals(self) -> Iterator[Entries]:
        """The added-up entries in the order of their keys. All moves of a position are in one array."""
        if not self._files:
            yield from (entries for _, entries in self._take_merged())
            return
        self._spill(self._take_merged())
        shift = self._shift - _SHARE_BITS
        for _, path in sorted(self._files.items()):
            sums = EntrySums(self._folder, self._workers, self._threads, shift)
            with path.open("rb") as file:
                pieces = takewhile(len, (np.fromfile(file, ENTRY, HELD_ENTRIES // 32 + 1) for _ in count()))
                ahead = min(self._threads - 1, 8)
                for shares in self._workers.in_order(partial(shares_of, shift=shift), pieces, ahead):
                    sums.add(shares)
            path.unlink()
            yield from sums.totals()


def scratch_beside(path: Path) -> tempfile.TemporaryDirectory[str]:
    """The system's temporary folder is often in memory."""
    return tempfile.TemporaryDirectory(prefix=".", suffix=".part", dir=path.resolve().parent)
