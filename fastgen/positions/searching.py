"""Searching from each row of a `Positions`: for a forced mate, or for the reference engine's move."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.engine.search import MAX_SEARCH_DEPTH, clock_limit_of, table_entries
from fastgen.positions.array import PackedArray
from fastgen.runtime.loader import load
from fastgen.runtime.parts.engine import SEARCH, search_each
from fastgen.runtime.parts.positions import MATES, ROWS, find_mates
from fastgen.runtime.threads import Workers, result_of
from fastgen.spec.arrays import Counter, Moves, aligned_zeros
from fastgen.spec.errors import ArgumentError
from fastgen.spec.limits import checked_threads, whole_number
from fastgen.spec.search import MAX_PLY, NEVER, STATE, TABLE_ENTRY

_LONGEST_MATE, _MOST_ROWS_AT_ONCE, _TURNS_A_THREAD = 50, 256, 64


def _on_threads(work: Callable[[slice, Counter], None], rows: int, threads: int | None) -> None:
    """A row may take very long, so the calling thread only waits, and Ctrl-C sets a flag that the kernels read."""
    threads, stop = checked_threads(threads), aligned_zeros((1,), np.int64)
    size = min(rows // (_TURNS_A_THREAD * threads) + 1, _MOST_ROWS_AT_ONCE)
    starts = count(0, size)

    def take_turns() -> None:
        while not stop[0] and (start := next(starts)) < rows:
            work(slice(start, start + size), stop)

    with Workers(threads, lambda: stop.fill(1)) as workers:
        for future in [workers.submit(take_turns) for _ in range(min(threads, rows))]:
            result_of(future)


def mates_in(positions: PackedArray, moves: int, threads: int | None) -> NDArray[np.int8]:
    most, game, rows = whole_number("moves", moves, 1, _LONGEST_MATE), positions._game, positions._rows
    found = np.zeros(len(rows), np.uint8)
    load(game, MATES)
    _on_threads(lambda part, stop: find_mates[game](rows[part], most, stop, found[part]), len(rows), threads)
    return found.view(np.int8)


def best_moves(
    positions: PackedArray, depth: int | None, nodes: int | None, threads: int | None
) -> tuple[Moves, NDArray[np.int32]]:
    if depth is None and nodes is None:
        raise ArgumentError("give a depth or a number of nodes for each position")
    depth = MAX_SEARCH_DEPTH if depth is None else whole_number("depth", depth, 1, MAX_SEARCH_DEPTH)
    nodes = NEVER if nodes is None else min(whole_number("nodes", nodes, 1), NEVER)
    game, valid = positions._game, positions.valid.nonzero()[0]
    moves, scores = np.zeros(len(positions), np.uint16), np.zeros(len(positions), np.int32)
    load(game, SEARCH, ROWS)

    def search(part: slice, stop: Counter) -> None:
        state, table = np.zeros(1, STATE), np.empty(table_entries(depth, nodes), TABLE_ENTRY)
        state["most_nodes"], state["clock_limit"], state["is_root_move"] = nodes, clock_limit_of(game), True
        roots, stack = positions[valid[part]].records(threads=1), aligned_zeros((MAX_PLY,), game.dtype)
        found: Any = np.zeros((2, len(roots)), np.int64)
        search_each[game](state, stack, np.empty(0, np.uint64), table, stop, depth, roots, *found)
        moves[valid[part]], scores[valid[part]] = found

    _on_threads(search, len(valid), threads)
    return moves, scores
