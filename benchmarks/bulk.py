"""Bulk analysis on real positions: python -m benchmarks.bulk FILE.pgn... [--memory ROWS...]

bulletchess, which needs Python 3.13, joins in if it is installed. Rows are shuffled. The streams and
the book read each file as it is, so give one of 10 MB or more, without repeated games.
"""

import argparse
import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

import fastgen
from benchmarks.games import peak_megabytes, repeated
from benchmarks.release_1 import old_and_new
from fastgen.games.pipeline import Reader
from fastgen.runtime.target import chosen_target, cpu_description

ROUNDS, ROWS, PEER_ROWS = 7, 1_000_000, 50_000
_ABOUT_MOVES = "san,piece,captured,gives_check,see,result,ratings,times,eval_after,material_signature"
_ANALYZE = """import fastgen, sys, time
for _ in range(2):
    began = time.perf_counter()
    fastgen.analyze(*sys.argv[1:], threads=1)
print(time.perf_counter() - began)"""
_SCAN = "import fastgen, sys; all(fastgen.scan(sys.argv[1]))"


def _from_arrow(fens: pa.Array) -> None:
    positions = fastgen.Positions.from_fens(fens, threads=1)
    positions.count_moves(threads=1), positions.is_check(threads=1)


def _bulletchess(fens: list[str]) -> None:
    import bulletchess

    for fen in fens:
        board = bulletchess.Board.from_fen(fen)
        _ = len(board.legal_moves()), board in bulletchess.CHECK


def _print_rates(source: Path, folder: Path) -> None:
    real = fastgen.Positions.from_games(source)
    positions = real[np.random.default_rng(0).integers(len(real), size=ROWS)]
    fens = pa.array(positions.fens())
    jobs: dict[str, tuple[Callable[[], object], int]] = {}
    if real.game == "chess" and importlib.util.find_spec("bulletchess"):
        jobs["bulletchess, FEN to move count and check"] = (
            partial(_bulletchess, fens[:PEER_ROWS].to_pylist()),
            PEER_ROWS,
        )
    jobs["Arrow FENs to move count and check"] = partial(_from_arrow, fens), ROWS
    jobs["`count_moves` of packed positions"] = partial(positions.count_moves, threads=1), ROWS
    _print_table(source, jobs, folder)


def _print_table(source: Path, jobs: Mapping[str, tuple[Callable[[], object], int]], folder: Path) -> None:
    """A job that returns a float has timed itself."""
    rates: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(1 + ROUNDS):
        for name, (job, rows) in jobs.items():
            (folder / "out.parquet").unlink(missing_ok=True)
            began = time.perf_counter()
            seconds = job()
            rates[name].append(rows / (seconds if isinstance(seconds, float) else time.perf_counter() - began))
    print(f"\n| {source.name} | M rows/s | ratio |\n| --- | --: | --: |")
    for name, own in rates.items():  # the first round compiles
        ratio = statistics.median(a / b for a, b in zip(own[1:], next(iter(rates.values()))[1:], strict=True))
        print(f"| {name} | {statistics.median(own[1:]) / 1e6:.2f} | {ratio:.2f} |", flush=True)


def _replay(path: Path) -> None:
    all(Reader().batches(path))


def _scan(path: Path, columns: str) -> None:
    all(fastgen.scan(path, columns=columns, threads=1))


def _seconds_to_analyze(source: Path, path: Path, output: Path) -> float:
    """With the fastgen in `source`, in a process of its own."""
    environment = os.environ | {"PYTHONPATH": str(source)}
    return float(subprocess.check_output([sys.executable, "-P", "-c", _ANALYZE, path, output], env=environment))


def _print_streams(source: Path, folder: Path, releases: list[Path]) -> None:
    real, output = fastgen.Positions.from_games(source), folder / "out.parquet"
    sample = real[np.random.default_rng(0).integers(len(real), size=PEER_ROWS)]
    on_games: dict[str, Callable[[], object]] = {
        "plain replay": partial(_replay, source),
        "`scan`, default columns": partial(_scan, source, "default"),
        "`scan`, with all columns about moves and games": partial(_scan, source, f"default,{_ABOUT_MOVES}"),
        "`book --max-ply 30`": partial(fastgen.Book.build, source, output, max_ply=30, threads=1),
    }
    _print_table(source, {name: (job, len(real)) for name, job in on_games.items()}, folder)
    arrays = {"`planes()`": sample.planes, "`features()`": sample.features}
    _print_table(source, {name: (partial(job, threads=1), PEER_ROWS) for name, job in arrays.items()}, folder)
    names, timers = ("in release 1", "now"), (partial(_seconds_to_analyze, each, source, output) for each in releases)
    jobs = {f"PGN to Parquet {name}": (timer, len(real)) for name, timer in zip(names, timers, strict=True)}
    _print_table(source, jobs, folder)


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
        releases = [] if options.memory else old_and_new(Path(folder))
        for source in options.files:
            for rows in options.memory or ():
                _print_memory(source, rows, Path(folder))
            if not options.memory:
                _print_rates(source, Path(folder))
                _print_streams(source, Path(folder), releases)


if __name__ == "__main__":
    main()
