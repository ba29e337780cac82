"""One perft from start to finish: split it, count what no checkpoint holds, and add up."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fastgen.board.position import Position
from fastgen.counting.local import check_device, count_here, megabytes_for, table_for
from fastgen.counting.method import Method
from fastgen.counting.units import SHALLOWEST, Finished, WorkUnits, as_ints
from fastgen.spec.counting import LEAF_DEPTH, STATISTICS
from fastgen.spec.game import GameSpec
from fastgen.spec.limits import most_megabytes

Progress = Callable[[float], None]
_FIRST_TRANSPOSITION = 3  # in plies
_DEEP_PATHS = 50_000  # to the table's last ply: about a billion nodes
_LARGEST_DEFAULT_MB = 1024
_BARE_KINGS = {"chess": "7k/8/8/8/8/8/8/K7 w", "xiangqi": "3k5/9/9/9/9/9/9/9/9/4K4 w"}


@dataclass(frozen=True)
class Result:
    totals: list[int]  # the nodes, then any other statistics
    by_move: dict[str, int]  # sorted; empty unless asked for
    resumed: int  # the units that a checkpoint already held

    @property
    def nodes(self) -> int:
        return self.totals[0]


def _counter(units: WorkUnits, method: Method, client: Any) -> Generator[Finished]:
    if client is None:
        return count_here(units, method, table_for(method))
    from fastgen.counting.cluster import count_on_cluster

    return count_on_cluster(client, units, method)


def count(
    root: Position,
    depth: int,
    method: Method,
    *,
    divide: bool = False,
    checkpoint: Path | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> Result:
    """The depth has been checked. `client` is Dask's."""
    if client is None:
        check_device(method.device)
    moves = list(root.legal_moves()) if divide and depth else []
    is_split_by_move = divide and depth > 1  # a unit of depth 0 could not tell what kind its last move was
    roots = WorkUnits.by_move(root, depth) if is_split_by_move else WorkUnits.whole(root, depth)
    units = roots.split(merge=method.hash_mb > 0)
    counts, to_do = np.zeros((len(units), method.columns), object), np.arange(len(units))
    with ExitStack() as cleanup:
        if checkpoint is not None:
            from fastgen.counting.checkpoint import Subject, open_checkpoint

            statistics = " ".join(STATISTICS[: method.columns])
            job = Subject(root.game.name, WorkUnits.whole(root, depth).fens()[0], depth, statistics)
            file = cleanup.enter_context(open_checkpoint(checkpoint, job))
            known, fens = file.finished(units.depth), units.fens()
            is_known = np.array([fen in known for fen in fens], bool)
            for number in to_do[is_known]:
                counts[number] = known[fens[number]]
            to_do = to_do[~is_known]
        finished = 0
        if len(to_do):
            if method.hash_mb > 1 and method.device == "cpu" and client is None:
                method = replace(method, hash_mb=_useful_megabytes(root, depth, method, method.hash_mb))
            for numbers, limbs in cleanup.enter_context(closing(_counter(units[to_do], method, client))):
                numbers, finished = to_do[numbers], finished + len(numbers)
                counts[numbers] = as_ints(limbs)
                if checkpoint is not None:
                    file.add(units.depth, ((fens[number], counts[number]) for number in numbers))
                if progress is not None:
                    progress(finished / len(to_do))
    sums = units.subtotals(counts, len(roots))
    by_move = zip(moves, sums[:, 0].tolist() if is_split_by_move else [1] * len(moves), strict=True)
    return Result(sums.sum(axis=0).tolist(), dict(sorted(by_move)), len(units) - len(to_do))


def _useful_megabytes(root: Position, depth: int, method: Method, most: int) -> int:
    """Room for an entry on every path, up to `most`. Touching more memory would only cost time."""
    paths = 0  # with --stats they are counted by that walk too, so that no other has to be compiled
    for ply in range(1, depth - LEAF_DEPTH + 1):
        paths += count(root, ply, Method(method.threads, stats=method.stats)).nodes
        if megabytes_for(paths, method.columns) >= most:
            return most
    return megabytes_for(paths, method.columns)


def with_hash(method: Method, root: Position, depth: int, hash_mb: int | None) -> Method:
    """The method with a table size. None picks one: 0 for a shallow count, or if every move is to be played."""
    if hash_mb is None and method.bulk and depth >= _FIRST_TRANSPOSITION + LEAF_DEPTH:
        most = max(1, min(_LARGEST_DEFAULT_MB, most_megabytes() // 4))
        useful = _useful_megabytes(root, depth, method, most)
        hash_mb = useful if useful >= min(most, megabytes_for(_DEEP_PATHS, method.columns)) else 0
    return replace(method, hash_mb=hash_mb or 0)


def warm_up_gpu(game: GameSpec, method: Method) -> None:
    """numba compiles the GPU's kernels in each process, as a count first needs them. So count a tiny tree."""
    bare_kings = Position.from_fen(_BARE_KINGS[game.name])
    count(bare_kings, SHALLOWEST + 2, replace(method, threads=1, hash_mb=min(method.hash_mb, 1)), divide=True)
