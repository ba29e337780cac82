"""Reading and writing game files, beside pgn-extract and python-chess where they are installed.

python -m benchmarks.games FILE.pgn... [--megabytes N] [--memory] [--writing]

Each file is repeated up to that size. It must be plain PGN, so that every reader gets the same bytes.
"""

import argparse
import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import fastgen
from benchmarks.peers import SEARCH_PATH
from fastgen.games.pipeline import Reader
from fastgen.runtime.target import cpu_description
from fastgen.sources.archives import zstd

ROUNDS = 5
_MEASURE = """import resource, subprocess, sys
subprocess.check_call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
_READ_ALL = "import fastgen, sys; all(game.final_board() for game in fastgen.read_games(sys.argv[1]))"
_REWRITE = "import fastgen, sys; fastgen.write_games(sys.argv[2], fastgen.read_games(sys.argv[1]))"
_REPLAY = "import sys; from fastgen.games.pipeline import Reader; all(Reader().batches(sys.argv[1]))"


def into_arrays(path: Path) -> int:
    """Each ply gets its move, position, clock and evaluation."""
    return sum(len(batch.rows) - len(batch.games) for batch in Reader().batches(path))


def to_final_boards(path: Path) -> None:
    for game in fastgen.read_games(path):
        game.final_board()


def unpack_games(path: Path) -> None:
    for game in fastgen.read_games(path):
        _ = game.headers, game.moves, game.comments, game.clocks, game.final_board()


def filter_out(path: Path) -> None:
    for _ in fastgen.read_games(path, where=lambda headers: "Unknown" in headers):
        pass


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


def _measure(source: Path, times: int, folder: Path) -> None:
    plain, packed = (repeated(source, times, folder / name) for name in ("games.pgn", "games.pgn.zst"))
    plies, game = into_arrays(source), next(fastgen.read_games(source)).game
    readers: dict[str, tuple[Callable[[], object], int]] = {}
    if game == "chess" and (program := shutil.which("pgn-extract", path=SEARCH_PATH)):
        readers["pgn-extract -r"] = (
            partial(subprocess.run, [program, "-r", "--quiet", plain], capture_output=True),
            times,
        )
    if game == "chess" and importlib.util.find_spec("chess"):
        readers["python-chess to the final board"] = partial(python_chess, source), 1
    readers |= {
        "fastgen, into arrays": (partial(into_arrays, plain), times),
        "the same from .zst": (partial(into_arrays, packed), times),
        "`read_games` and `final_board()`": (partial(to_final_boards, plain), times),
        "also headers, moves, comments and clocks": (partial(unpack_games, plain), times),
        "a filter that wants no game": (partial(filter_out, plain), times),
    }
    to_final_boards(source)
    rates: dict[str, list[float]] = {name: [] for name in readers}
    for _ in range(ROUNDS):
        for name, (read, copies) in readers.items():
            began = time.perf_counter()
            read()
            rates[name].append(copies * plies / (time.perf_counter() - began))
    peers = [name for name in readers if name.startswith(("pgn", "python"))]
    print(f"\n| {source.name} | M plies/s |{''.join(f' x {name.split()[0]} |' for name in peers)}")
    print(f"| --- |{' --: |' * (1 + len(peers))}")
    for name, own in rates.items():
        ratios = (statistics.median(a / b for a, b in zip(own, rates[peer], strict=True)) for peer in peers)
        print(
            f"| {name} | {statistics.median(own) / 1e6:.2f} |{''.join(f' {ratio:.1f} |' for ratio in ratios)}",
            flush=True,
        )


def _measure_writing(source: Path, times: int, folder: Path) -> None:
    """Whole processes on one core. Each reads and checks every game."""
    path, output = repeated(source, times, folder / "games.pgn"), folder / "out.pgn"
    games = [sys.executable, "-m", "fastgen", "games", path, "-o", output]
    last = next(fastgen.read_games(source)).final_board().fen()
    commands: dict[str, list[Any]] = {}
    if last.count("/") == 7 and (program := shutil.which("pgn-extract", path=SEARCH_PATH)):
        commands["pgn-extract -s -o"] = [program, "-s", "--quiet", "-o", output, path]
    commands |= {
        "`fastgen games`": games,
        "`write_games(path, read_games(...))`": [sys.executable, "-c", _REWRITE, path, output],
        "`fastgen games --fen`": [*games, "--fen", last],
        "replay alone": [sys.executable, "-c", _REPLAY, path],
    }
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(1 + ROUNDS):  # the first may compile
        for name, command in commands.items():
            began = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True, preexec_fn=lambda: os.sched_setaffinity(0, {0}))
            seconds[name].append(time.perf_counter() - began)
    first = next(iter(seconds))
    print(f"\n| {path.stat().st_size / 1e6:.0f} MB of {source.name} | seconds | x {first} |\n| --- | --: | --: |")
    for name, own in seconds.items():
        ratio = statistics.median(a / b for a, b in zip(seconds[first][1:], own[1:], strict=True))
        print(f"| {name} | {statistics.median(own[1:]):.2f} | {ratio:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--megabytes", type=float, default=50)
    parser.add_argument("--memory", action="store_true", help="also the peak memory at this size and at ten times it")
    parser.add_argument("--writing", action="store_true", help="time `fastgen games` and `write_games` instead")
    options = parser.parse_args()
    print(f"{cpu_description()}, Python {sys.version.split()[0]}, one thread")
    for source in options.files:
        times = max(round(options.megabytes * 1e6 / source.stat().st_size), 1)
        with tempfile.TemporaryDirectory() as folder:
            (_measure_writing if options.writing else _measure)(source, times, Path(folder))
            for factor in (1, 10) if options.memory else ():
                path = repeated(source, factor * times, Path(folder) / "games.pgn")
                writing = "-m", "fastgen", "games", path, "-o", Path(folder) / "out.pgn"
                peak = peak_megabytes(*writing if options.writing else ("-c", _READ_ALL, path))
                print(f"{path.stat().st_size / 1e6:.0f} MB of games: peak memory {peak:.0f} MB")


if __name__ == "__main__":
    main()
