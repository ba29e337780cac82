"""Bulk analysis on real positions: python -m benchmarks.bulk FILE.pgn... [--memory ROWS...]

bulletchess, which needs Python 3.13, joins in if it is installed. Rows are shuffled.
"""

import argparse
import importlib.util
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

import fastgen
from benchmarks.games import peak_megabytes, repeated
from fastgen.runtime.target import chosen_target, cpu_description

ROUNDS, ROWS, PEER_ROWS = 7, 1_000_000, 50_000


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
    positions, times = real[np.random.default_rng(0).integers(len(real), size=ROWS)], ROWS // len(real) + 1
    fens, games = pa.array(positions.fens()), repeated(source, times, folder / "games.pgn")
    jobs: dict[str, tuple[Callable[[], object], int]] = {}
    if real.game == "chess" and importlib.util.find_spec("bulletchess"):
        jobs["bulletchess, FEN to move count and check"] = (
            partial(_bulletchess, fens[:PEER_ROWS].to_pylist()),
            PEER_ROWS,
        )
    jobs["Arrow FENs to move count and check"] = partial(_from_arrow, fens), ROWS
    jobs["`count_moves` of packed positions"] = partial(positions.count_moves, threads=1), ROWS
    jobs["PGN to Parquet, default columns"] = (
        partial(fastgen.analyze, games, folder / "out.parquet", threads=1),
        times * len(real),
    )
    rates: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(1 + ROUNDS):
        for name, (job, rows) in jobs.items():
            (folder / "out.parquet").unlink(missing_ok=True)
            began = time.perf_counter()
            job()
            rates[name].append(rows / (time.perf_counter() - began))
    print(f"\n| {source.name} | M rows/s | ratio |\n| --- | --: | --: |")
    for name, own in rates.items():  # the first round compiles
        ratio = statistics.median(a / b for a, b in zip(own[1:], next(iter(rates.values()))[1:], strict=True))
        print(f"| {name} | {statistics.median(own[1:]) / 1e6:.2f} | {ratio:.1f} |", flush=True)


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
                _print_rates(source, Path(folder))


if __name__ == "__main__":
    main()
