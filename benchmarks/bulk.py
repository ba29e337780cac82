"""Bulk analysis on real positions: python -m benchmarks.bulk FILE.pgn... [--memory ROWS...]

bulletchess, which needs Python 3.13, joins in if it is installed. Rows are shuffled. The streams and
the book read each file as it is, so give one of 10 MB or more, without repeated games.
"""

import argparse
import importlib.util
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

import fastgen
from benchmarks.games import into_arrays, peak_megabytes, repeated
from benchmarks.timing import Job, print_rates
from fastgen.runtime.target import chosen_target, cpu_description

ROWS, PEER_ROWS, SEARCHED_ROWS = 1_000_000, 50_000, 2_000
_ABOUT_MOVES = "san,piece,captured,gives_check,see,result,ratings,times,eval_after,material_signature"
_PATTERN = "Pe4 !Pc? Ke? R?? !ka?"
_SCAN = "import fastgen, sys; all(fastgen.scan(sys.argv[1]))"


def _from_arrow(fens: pa.Array) -> None:
    positions = fastgen.Positions.from_fens(fens, threads=1)
    positions.count_moves(threads=1), positions.is_check(threads=1)


def _bulletchess(fens: list[str]) -> None:
    import bulletchess

    for fen in fens:
        board = bulletchess.Board.from_fen(fen)
        _ = len(board.legal_moves()), board in bulletchess.CHECK


def _print_arrays(source: Path) -> None:
    real = fastgen.Positions.from_games(source)
    positions = real[np.random.default_rng(0).integers(len(real), size=ROWS)]
    fens = pa.array(positions.fens())
    jobs: dict[str, Job] = {}
    if real.game == "chess" and importlib.util.find_spec("bulletchess"):
        jobs["bulletchess, FEN to move count and check"] = (
            partial(_bulletchess, fens[:PEER_ROWS].to_pylist()),
            PEER_ROWS,
        )
    jobs["Arrow FENs to move count and check"] = partial(_from_arrow, fens), ROWS
    jobs["`count_moves` of packed positions"] = partial(positions.count_moves, threads=1), ROWS
    jobs["`matches`, five terms"] = partial(positions.matches, _PATTERN, threads=1), ROWS
    jobs["`planes()`"] = partial(positions[:PEER_ROWS].planes, threads=1), PEER_ROWS
    jobs["`features()`"] = partial(positions[:PEER_ROWS].features, threads=1), PEER_ROWS
    print_rates(source.name, "M rows/s", jobs)
    few = positions[:SEARCHED_ROWS]
    searches = {
        "`mate_in(2)`": partial(few.mate_in, 2, threads=1),
        "`search(depth=2)`": partial(few.search, depth=2, threads=1),
        "`fastgen.search(board, depth=1)`": partial(_search_each, list(few)),
    }
    print_rates(source.name, "k positions/s", {name: (job, len(few)) for name, job in searches.items()}, 1e3)


def _search_each(boards: list[fastgen.Board]) -> None:
    for board in boards:
        fastgen.search(board, depth=1)


def _scan(path: Path, columns: str) -> None:
    all(fastgen.scan(path, columns=columns, threads=1))


def _print_streams(source: Path, folder: Path) -> None:
    output = folder / "out.parquet"
    jobs = {
        "plain replay": partial(into_arrays, source),
        "`scan`, default columns": partial(_scan, source, "default"),
        "`scan`, with all columns about moves and games": partial(_scan, source, f"default,{_ABOUT_MOVES}"),
        "`analyze` to Parquet": partial(fastgen.analyze, source, output, threads=1),
        "`book --max-ply 30`": partial(fastgen.Book.build, source, output, max_ply=30, threads=1),
    }
    plies = into_arrays(source)
    print_rates(source.name, "M plies/s", {name: (job, plies) for name, job in jobs.items()})


def _print_memory(source: Path, rows: int, folder: Path) -> None:
    fens = fastgen.Positions.from_games(source).fens()
    (folder / "sample.csv").write_text("".join(f"{fen},{row:08}\n" for row, fen in enumerate(fens)))
    times, output = rows // len(fens) + 1, folder / "out.parquet"
    for name, original in (("games.pgn.zst", source), ("fens.csv.zst", folder / "sample.csv"), ("fens.parquet", None)):
        path = repeated(original, times, folder / name) if original else output.rename(folder / name)
        began = time.perf_counter()
        peak = peak_megabytes("-m", "fastgen", "analyze", path, "-o", output, stderr=subprocess.DEVNULL)
        print(
            f"{times * len(fens):,} rows of {name}, all cores: peak {peak:.0f} MB, {time.perf_counter() - began:.0f} s",
            flush=True,
        )
        if original is source:
            print(f"The same through `scan`: peak {peak_megabytes('-c', _SCAN, path):.0f} MB", flush=True)
        path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--memory", type=int, nargs="+", metavar="ROWS", help="only the peak memory at these sizes")
    options = parser.parse_args()
    machine = f"{cpu_description()}, {chosen_target().backend}"
    print(f"{machine}, Python {sys.version.split()[0]}{', one thread' * (not options.memory)}")
    with tempfile.TemporaryDirectory() as folder:
        for source in options.files:
            for rows in options.memory or ():
                _print_memory(source, rows, Path(folder))
            if not options.memory:
                _print_arrays(source)
                _print_streams(source, Path(folder))


if __name__ == "__main__":
    main()
