"""An opening book's entries: listing those of games, and adding up equal ones."""

from typing import Any

from numpy.typing import NDArray

from fastgen.compiler import inline, kernel, prefetch, signed
from fastgen.kernels import rules
from fastgen.spec.arrays import Integers, Records
from fastgen.spec.book import IN_XIANGQI, Entries
from fastgen.spec.pgn import RESULTS, Games
from fastgen.spec.records import FIRST, NULL_MOVE

_FIRST_WINS, _SECOND_WINS, _DRAWN = map(RESULTS.index, ("1-0", "0-1", "1/2-1/2"))
_AHEAD = 16


@inline
def _is_repeated(rows: NDArray[Any], positions: Records, first: int, row: int) -> bool:
    """A game counts once for a move, however often it comes back to the position."""
    for earlier in range(row - 4, max(row - signed(positions[row].halfmove_clock), first) - 1, -2):
        if positions[earlier].key == positions[row].key and rows[earlier].move == rows[row].move:
            return True
    return False


@kernel
def list_entries(
    games: Games, rows: NDArray[Any], positions: Records, results: Integers, most: int, entries: Entries
) -> int:
    size = 0
    for index in range(len(games)):
        start, result = games[index].rows_start, results[index]
        for row in range(start, min(start + most, games[index].rows_stop - 1)):
            if rows[row].move != NULL_MOVE and not _is_repeated(rows, positions, start, row):
                entry, is_first = entries[size], positions[row].turn == FIRST
                entry.key = positions[row].key
                entry.code = rows[row].move | IN_XIANGQI * rules.is_xiangqi(positions[row])
                entry.wins = result == (_FIRST_WINS if is_first else _SECOND_WINS)
                entry.losses = result == (_SECOND_WINS if is_first else _FIRST_WINS)
                entry.games, entry.draws, size = 1, result == _DRAWN, size + 1
    return size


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
