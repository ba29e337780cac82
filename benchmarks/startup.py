"""Time whole processes from start to exit, beside release 1: python -m benchmarks.startup [--repeats N] [--no-warmup]

It needs a POSIX system and a git clone, from which it takes release 1. The two take turns, since a machine's speed
drifts. It imports no fastgen itself, as a child's peak memory starts at its parent's size.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.release_1 import old_and_new

WARM_REPEATS = 15
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_GAME = '[Event "?"]\n\n1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. O-O 1-0\n\n'


class Job(NamedTuple):
    arguments: str
    text_in: str = ""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # of the compiler's processes too
    megabytes: float  # the peak of the largest process


BOARD = Job("""-c 'import fastgen; board = fastgen.ChessBoard(); board.push("e4"); board.fen()'""")
COLD = {
    "`fastgen perft 7`": Job("-m fastgen perft 7"),
    "`fastgen perft 6 --game xiangqi`": Job("-m fastgen perft 6 --game xiangqi"),
    "A board and a move": BOARD,
    "`fastgen analyze` of a PGN": Job("-m fastgen analyze games.pgn -o games.parquet"),
    "The engine's first move": Job("-m fastgen engine", "uci\nisready\nposition startpos\ngo depth 1\n"),
}
WARM = {
    "`import numpy`": Job("-c 'import numpy'"),
    "A board and a move": BOARD,
    "`fastgen perft 3`": Job("-m fastgen perft 3"),
    "`fastgen analyze` of a PGN": COLD["`fastgen analyze` of a PGN"],
    "The engine's first move": COLD["The engine's first move"],
    "`fastgen --help`": Job("-m fastgen --help"),
}


def _run(job: Job, source: Path, cache: Path, folder: Path) -> Cost:
    env = {**os.environ, "FASTGEN_CACHE_DIR": str(cache), "PYTHONPATH": str(source)}
    command, quiet, began = [sys.executable, *shlex.split(job.arguments)], subprocess.DEVNULL, time.perf_counter()
    with subprocess.Popen(command, env=env, cwd=folder, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as process:
        assert process.stdin is not None
        process.stdin.write(job.text_in.encode())
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"python {job.arguments} failed in {source}")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _RSS_UNIT / 1e6)


def _compare(name: str, job: Job, sources: list[Path], folder: Path, repeats: int, *, is_cold: bool) -> None:
    runs: list[list[Cost]] = [[] for _ in sources]
    for repeat in range(0 if is_cold else -1, repeats):  # the extra run fills the cache
        for number, source in enumerate(sources):
            cache = Path(tempfile.mkdtemp(dir=folder)) if is_cold else folder / f"cache{number}"
            cost = _run(job, source, cache, folder)
            runs[number] += [cost] * (repeat >= 0)
    old, new = (Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in runs)
    digits = 1 if is_cold else 2
    cells = [f"{before:.{digits}f} | {after:.{digits}f}" for before, after in zip(old[:2], new[:2], strict=True)]
    cells.insert(1, f"{old.seconds / new.seconds:.1f}")
    state = "empty" if is_cold else "warm"
    print(f"| {name} | {state} | {' | '.join(cells)} | {old.megabytes:.0f} | {new.megabytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="of each run on an empty cache; the median is shown")
    parser.add_argument("--no-warmup", action="store_true", help="leave out `fastgen warmup`, which takes minutes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sources = old_and_new(folder)
        (folder / "games.pgn").write_text(_GAME * 100)

        print("| Job | Cache | Release 1, s | Now, s | Times as fast | Release 1, CPU s | Now, CPU s ", end="")
        print("| Release 1, MB | Now, MB |\n| --- | --- |" + " --: |" * 7)
        for title, job in COLD.items() if options.repeats else ():
            _compare(title, job, sources, folder, options.repeats, is_cold=True)
        if not options.no_warmup:
            _compare("`fastgen warmup`", Job("-m fastgen warmup"), sources, folder, 1, is_cold=True)
        for title, job in WARM.items():
            _compare(title, job, sources, folder, WARM_REPEATS, is_cold=False)


if __name__ == "__main__":
    main()
