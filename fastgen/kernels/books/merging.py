"""Adding up the entries of a book that have the same position and move."""

from fastgen.compiler import kernel, prefetch
from fastgen.spec.arrays import Integers
from fastgen.spec.book import Entries

_AHEAD = 16


@kernel
def merge_entries(entries: Entries, order: Integers, merged: Entries) -> int:
    size = first = 0  # the merged entries of the present key begin at `first`
    for index in range(len(order)):
        prefetch(entries, order[min(index + _AHEAD, len(order) - 1)])
        entry = entries[order[index]]
        first = first if size and merged[first].key == entry.key else size
        place = first
        while place < size and merged[place].code != entry.code:
            place += 1
        if place == size:
            merged[size] = entry
            size += 1
        else:
            total = merged[place]
            total.games, total.wins = total.games + entry.games, total.wins + entry.wins
            total.draws, total.losses = total.draws + entry.draws, total.losses + entry.losses
    return size
