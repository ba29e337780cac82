"""Check that each kind of work is no slower than in release 1: python -m benchmarks.rates [--rounds N]

Each version runs in a process of its own, on one thread, and the two take turns at each piece of work. The best time of
each counts, since noise only ever adds time.
"""

import argparse
import contextlib
import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

_FENS = {
    "chess": "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
    "xiangqi": "r1ba1a3/4kn3/2n1b4/pNp1p1p1p/4c4/6P2/P1P2R2P/1CcC5/9/2BAKAB2 w - - 0 1",
}


def _walk(board: Any, depth: int) -> None:
    for move in board.legal_moves:
        board.push(move)
        if depth > 1:
            _walk(board, depth - 1)
        board.pop()


def _command(*arguments: object) -> None:
    from fastgen.cli.app import app

    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        app([*map(str, arguments), "--threads", "1"], standalone_mode=False)


def _work_for(game: str) -> Iterator[tuple[str, Callable[[], object]]]:
    import numpy as np
    import pyarrow as pa

    import fastgen

    fen, kind = _FENS[game], fastgen.ChessBoard if game == "chess" else fastgen.XiangqiBoard
    board, line = kind(fen), kind()
    positions = fastgen.Positions.from_fens([fen]).children()[0].children()[0].children()[0]
    fens, games = pa.array(positions.fens()), fastgen.Environment("lc0" if game == "chess" else "px0", 8192, threads=1)
    for ply in range(60):
        line.push(sorted(line.legal_moves, key=str)[7 * ply % len(line.legal_moves)])
    fastgen.write_games(pgn := io.StringIO(), [line], notation="chinese")

    tree, rng, played = positions[:20_000].children()[0], np.random.default_rng(0), positions[:4000]
    for _ in range(30):  # unrelated positions, as in a table of puzzles
        children, offsets = played.children()
        sizes = np.diff(offsets)
        played = children[(offsets[:-1] + rng.integers(sizes.clip(1)))[sizes > 0]]
    played = pa.array(played[rng.integers(len(played), size=200_000)].fens())

    def play() -> None:
        for _ in range(20):
            indices, offsets = games.indices()
            games.step(indices[(offsets[:-1] + offsets[1:]) // 2])

    yield "Perft 5, bulk counting, no hash", lambda: [fastgen.perft(fen, 5, threads=1, hash_mb=0) for _ in range(4)]
    yield "Perft 6, 64 MB hash", lambda: fastgen.perft(fen, 6, threads=1, hash_mb=64)
    yield "Perft 4, `--no-bulk`", lambda: [_command("perft", 4, "--fen", fen, "--no-bulk") for _ in range(4)]
    yield "Perft 5, `--stats`", lambda: _command("perft", 5, "--fen", fen, "--stats")
    yield "A board's tree walk in Python", lambda: _walk(board, 4)
    yield "New boards and their FENs", lambda: [kind(fen).fen() for _ in range(5000)]
    yield "The reference engine", lambda: fastgen.search(fen, nodes=300_000)
    yield "Arrow FENs to `Positions`", lambda: [fastgen.Positions.from_fens(fens, threads=1) for _ in range(5)]
    yield "Arrow FENs to move counts", lambda: fastgen.Positions.from_fens(played, threads=1).count_moves(threads=1)
    yield "`Positions.distinct`, of a tree", lambda: tree.distinct(threads=1)
    yield "`Positions.count_moves`", lambda: [positions.count_moves(threads=1) for _ in range(30)]
    yield "PGN to `Positions`", lambda: fastgen.Positions.from_games(io.BytesIO(pgn.getvalue().encode() * 10_000))
    yield "Self-play", play


def _serve() -> None:
    """Name each piece of work, then time those that standard input asks for."""
    works = {f"{name}|{game}": work for game in _FENS for name, work in _work_for(game)}
    print(*works, "", sep="\n", flush=True)
    for name in sys.stdin:
        began = time.perf_counter()
        works[name.strip()]()
        print(time.perf_counter() - began, flush=True)


def _seconds(process: Any, name: str) -> float:
    print(name, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def times_as_fast(rounds: int, only: str = "") -> dict[str, list[str]]:
    """For each piece of work whose name starts with `only`, a ratio for each game."""
    from benchmarks.release_1 import old_and_new

    ratios = dict[str, list[str]]()
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
        options: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-P", __file__, "serve"]
        processes = [
            cleanup.enter_context(subprocess.Popen(command, env={**os.environ, "PYTHONPATH": str(source)}, **options))
            for source in old_and_new(Path(folder))
        ]
        names, _ = (list(takewhile(bool, map(str.strip, process.stdout))) for process in processes)
        for name in (name for name in names if name.startswith(only)):
            times = [[_seconds(process, name) for process in processes] for _ in range(rounds + 1)]
            old, new = map(min, zip(*times[1:], strict=True))  # the first round compiles
            ratios.setdefault(name.partition("|")[0], []).append(f"{old / new:.2f}")
    return ratios


def main() -> None:
    from fastgen.runtime.target import chosen_target, cpu_description

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    ratios = times_as_fast(parser.parse_args().rounds)
    print(f"{cpu_description()}, {chosen_target().backend}, one thread\n")
    print("| Times as fast as release 1 | Chess | Xiangqi |\n| --- | --: | --: |")
    for name, cells in ratios.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    _serve() if sys.argv[1:] == ["serve"] else main()
