"""Reading and writing game files, beside the peers that are installed.

python -m benchmarks.games FILE.pgn... [--megabytes N] [--jobs reading writing cores memory]

Each file is repeated up to that size. It must be plain PGN, so that every reader gets the same bytes. The peers are
rust-pgn-reader-python-binding, pgn-extract and python-chess.
"""

import argparse
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import fastgen
from benchmarks.peers import SEARCH_PATH
from benchmarks.timing import print_rates
from fastgen.games.reading import each_batch
from fastgen.games.selection import Selection
from fastgen.runtime.target import cpu_description
from fastgen.sources.archives import zstd
from fastgen.sources.inputs import inputs_of

_MEASURE = """import resource, subprocess, sys
subprocess.check_call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
_READ_ALL = "import fastgen, sys; all(game.final_board() for game in fastgen.read_games(sys.argv[1]))"
_REWRITE = "import fastgen, sys; fastgen.write_games(sys.argv[2], fastgen.read_games(sys.argv[1]))"
# The calling thread does what must be done in order, and nothing else.
_COMMAND = """import atexit, runpy, time
atexit.register(lambda: print(time.thread_time(), time.process_time()))
runpy.run_module("fastgen", run_name="__main__")"""


def into_arrays(path: Path, **choice: Any) -> int:
    """Each ply gets its move, position, clock and evaluation. Returns the number of plies."""
    selection = Selection({"threads": 1, **choice})
    return sum(each_batch(inputs_of(path), selection, lambda batch: len(batch.rows) - len(batch.games)))


def rust_binding(games: Any, times: int) -> None:
    """It gets its games already split and in memory, which fastgen does not."""
    import rust_pgn_reader_python_binding as binding

    for _ in range(times):
        binding.parse_games(games, num_threads=1)


def to_final_boards(path: Path) -> None:
    for game in fastgen.read_games(path, threads=1):
        game.final_board()


def unpack_games(path: Path) -> None:
    for game in fastgen.read_games(path, threads=1):
        _ = game.headers, game.moves, game.comments, game.clocks, game.final_board()


def python_chess(path: Path) -> None:
    import chess.pgn

    with path.open(encoding="utf-8", errors="replace") as file:
        while game := chess.pgn.read_game(file):
            game.end().board()


def repeated(source: Path, times: int, target: Path) -> Path:
    text = source.read_bytes() + b"\n\n"
    with (zstd.open if target.suffix == ".zst" else open)(target, "wb") as file:
        for _ in range(times):
            file.write(text)
    return target


def peak_megabytes(*arguments: object, **options: Any) -> float:
    """Of Python with these arguments. A small process starts it, since the peak of a parent carries over."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
    return int(subprocess.check_output(command, **options).split()[-1]) / 1024


def _reading(source: Path, times: int, folder: Path) -> None:
    plain, packed = (repeated(source, times, folder / name) for name in ("games.pgn", "games.pgn.zst"))
    plies, first = into_arrays(source), next(fastgen.read_games(source))
    jobs: dict[str, Callable[[], object]] = {}
    if first.game == "chess" and importlib.util.find_spec("rust_pgn_reader_python_binding"):
        import pyarrow as pa

        games = re.split(r"\n(?=\[Event )", source.read_text(errors="replace"))
        jobs["the Rust binding, into arrays"] = partial(rust_binding, pa.chunked_array([games]), times)
    jobs |= {
        "fastgen, into arrays": partial(into_arrays, plain),
        "the same from .zst": partial(into_arrays, packed),
        "the same with a pattern": partial(into_arrays, plain, pattern="Pe4 !Pc? Ke? R?? !ka?"),
        "the games of one player": partial(into_arrays, plain, player=first.headers["Black"]),
        "a sample of 1%": partial(into_arrays, plain, sample=0.01),
        "`read_games` and `final_board()`": partial(to_final_boards, plain),
        "also headers, moves, comments and clocks": partial(unpack_games, plain),
    }
    if first.game == "chess" and (program := shutil.which("pgn-extract", path=SEARCH_PATH)):
        jobs["pgn-extract -r"] = partial(subprocess.run, [program, "-r", "--quiet", plain], capture_output=True)
    counted = {name: (job, times * plies) for name, job in jobs.items()}
    if first.game == "chess" and importlib.util.find_spec("chess"):
        counted["python-chess to the final board"] = partial(python_chess, source), plies
    print_rates(f"{source.name}, one thread", "M plies/s", counted)


def _on_cores(command: list[Any], cores: int) -> str:
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    options: Any = {"check": True, "capture_output": True, "text": True}
    return subprocess.run(command, preexec_fn=lambda: os.sched_setaffinity(0, allowed), **options).stdout


def _writing(source: Path, times: int, folder: Path) -> None:
    """Each reads and checks every game."""
    path, output = repeated(source, times, folder / "games.pgn"), folder / "out.pgn"
    commands: dict[str, list[Any]] = {}
    if next(fastgen.read_games(source)).game == "chess" and (program := shutil.which("pgn-extract", path=SEARCH_PATH)):
        commands["pgn-extract -s -o"] = [program, "-s", "--quiet", "-o", output, path]
    commands["`fastgen games`"] = [sys.executable, "-m", "fastgen", "games", path, "-o", output]
    commands["`write_games(path, read_games(...))`"] = [sys.executable, "-c", _REWRITE, path, output]
    jobs = {name: (partial(_on_cores, command, 1), path.stat().st_size) for name, command in commands.items()}
    print_rates(f"{source.name}, whole processes on one core", "MB/s", jobs)


def _commands(path: Path) -> dict[str, list[Any]]:
    return {
        "analyze": ["analyze", path],
        "analyze -o Parquet": ["analyze", path, "-o", path.with_name("out.parquet")],
        "games": ["games", path, "--keep-broken", "-o", path.with_name("out.pgn")],
        "book": ["book", path, "--max-ply", "30", "-o", path.with_name("book.parquet")],
    }


def _cores(source: Path, times: int, folder: Path) -> None:
    cores = len(os.sched_getaffinity(0))
    for name in ("games.pgn", "games.pgn.zst"):
        path = repeated(source, times, folder / name)
        print(f"\n| {source.name} as {name} | 1 core, s | {cores} cores, s | ratio | on one thread, s | share |")
        print("| --- | --: | --: | --: | --: | --: |")
        for job, arguments in _commands(path).items():
            seconds = []
            for used in (1, cores):
                for old in (*folder.glob("out.*"), *folder.glob("book.*")):
                    old.unlink()
                began = time.perf_counter()
                printed = _on_cores([sys.executable, "-c", _COMMAND, *arguments], used)
                seconds.append(time.perf_counter() - began)
            (one, many), (alone, in_all) = seconds, map(float, printed.split()[-2:])
            print(
                f"| {job} | {one:.1f} | {many:.1f} | {one / many:.2f} | {alone:.1f} | {alone / in_all:.0%} |",
                flush=True,
            )


def _memory(source: Path, times: int, folder: Path) -> None:
    for copies in (max(times // 10, 1), times):
        path = repeated(source, copies, folder / "games.pgn")
        peaks = {"read_games": peak_megabytes("-c", _READ_ALL, path)}
        for job, arguments in _commands(path).items():
            peaks[job] = peak_megabytes("-m", "fastgen", *arguments, stderr=subprocess.DEVNULL)
        listed = ", ".join(f"{job} {peak:.0f}" for job, peak in peaks.items())
        print(f"Peak MB for {path.stat().st_size / 1e6:.0f} MB of {source.name}: {listed}", flush=True)


JOBS = {"reading": _reading, "writing": _writing, "cores": _cores, "memory": _memory}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--megabytes", type=float, default=50)
    parser.add_argument("--jobs", nargs="+", choices=list(JOBS), default=["reading"])
    options = parser.parse_args()
    print(f"{cpu_description()}, Python {sys.version.split()[0]}")
    for source, job in product(options.files, options.jobs):
        with tempfile.TemporaryDirectory() as folder:
            JOBS[job](source, max(round(options.megabytes * 1e6 / source.stat().st_size), 1), Path(folder))


if __name__ == "__main__":
    main()
