"""Adding up a book's entries within a fixed amount of memory."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fastgen.runtime.entries import ANY_GAME
from fastgen.runtime.parts.books import merge_entries
from fastgen.spec.book import ENTRY, Entries
from fastgen.spec.errors import FastgenError

HELD_ENTRIES = 1 << 22  # with the room for sorting them, 440 MB
_KEY_BITS, _PART_BITS = 64, 6


class EntrySums:
    """Whenever its buffer is full it merges equal entries. What then fills half of it goes to files, by the key's bits.

    Each file is added up by another EntrySums, which goes on to the next bits if it must.
    """

    def __init__(self, folder: Path, shift: int = _KEY_BITS - _PART_BITS) -> None:
        self._folder, self._shift, self._size = folder, shift, 0
        self._buffer, self._spare = np.empty(HELD_ENTRIES, ENTRY), np.empty(HELD_ENTRIES, ENTRY)
        self._files: dict[int, Path] = {}

    def _merge(self) -> None:
        held = self._buffer[: self._size]
        self._size = merge_entries[ANY_GAME](held, np.ascontiguousarray(held["key"]).argsort(), self._spare)
        self._buffer, self._spare = self._spare, self._buffer

    def _spill(self) -> None:
        held, self._size = self._buffer[: self._size], 0
        parts = held["key"] >> np.uint64(max(self._shift, 0))
        for entries in np.split(held, np.diff(parts).nonzero()[0] + 1) if len(held) else ():
            part = int(entries["key"][0]) >> max(self._shift, 0)
            path = self._files.setdefault(part, self._folder / f"{self._shift}-{part}")
            try:
                with path.open("ab") as file:
                    file.write(entries.data)
            except OSError as error:
                cause = f"the counts fit neither in memory nor in {self._folder.parent}: {error.strerror}"
                raise FastgenError(f"{cause}; make room in that folder, or lower --max-ply") from error

    def add(self, entries: Entries) -> None:
        while len(entries):
            more = min(len(entries), HELD_ENTRIES - self._size)
            self._buffer[self._size : self._size + more] = entries[:more]
            self._size, entries = self._size + more, entries[more:]
            if self._size == HELD_ENTRIES:
                self._merge()
                if self._size > HELD_ENTRIES // 2:
                    self._spill()

    def totals(self) -> Iterator[Entries]:
        """In the order of their keys. All moves of a position are in one array."""
        self._merge()
        if not self._files:
            yield self._buffer[: self._size]
            return
        self._spill()
        del self._buffer, self._spare
        for _, path in sorted(self._files.items()):
            sums = EntrySums(self._folder, self._shift - _PART_BITS)
            with path.open("rb") as file:
                while len(entries := np.fromfile(file, ENTRY, HELD_ENTRIES // 8 + 1)):
                    sums.add(entries)
            path.unlink()
            yield from sums.totals()


def scratch_beside(path: Path) -> tempfile.TemporaryDirectory[str]:
    """The system's temporary folder is often in memory."""
    return tempfile.TemporaryDirectory(prefix=".", suffix=".part", dir=path.resolve().parent)
