"""Opening books."""

from fastgen.runtime.entries import Part
from fastgen.spec.arrays import Integers, Records
from fastgen.spec.book import Entries
from fastgen.spec.pgn import Games, LineRows

BOOK_ENTRIES = Part("entries", "fastgen.kernels.books")


@BOOK_ENTRIES.entry
def list_entries(
    games: Games, rows: LineRows, positions: Records, results: Integers, most: int, entries: Entries
) -> int:
    """An entry for each move of the first `most` plies. Returns their number. There is room for all rows."""


MERGING = Part("merging", "fastgen.kernels.books", has_game=False)


@MERGING.entry
def merge_entries(entries: Entries, order: Integers, merged: Entries) -> int:
    """`order` sorts the entries by key. Returns the number of merged ones; there is room for all."""
