"""Time whole processes from start to exit: python -m benchmarks.startup [--repeats N]

It needs a POSIX system. It imports no fastgen itself, as a child's peak memory starts at its parent's size.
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

WARM_REPEATS = 7
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_GAME = '[Event "?"]\n\n1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. O-O 1-0\n\n'


class Job(NamedTuple):
    arguments: str
    text_in: str = ""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # of the compiler's processes too
    megabytes: float  # the peak of the largest process


JOBS = {
    "`import numpy`": Job("-c 'import numpy'"),
    "`fastgen perft 7`": Job("-m fastgen perft 7"),
    "`fastgen perft 6 --game xiangqi`": Job("-m fastgen perft 6 --game xiangqi"),
    "A board and a move": Job("""-c 'import fastgen; board = fastgen.ChessBoard(); board.push("e4"); board.fen()'"""),
    "`fastgen analyze` of 100 games": Job("-m fastgen analyze games.pgn -o games.parquet"),
    "The engine's first move": Job("-m fastgen engine", "uci\nisready\nposition startpos\ngo depth 1\n"),
}


def _run(job: Job, cache: Path, folder: Path) -> Cost:
    env = {**os.environ, "FASTGEN_CACHE_DIR": str(cache), "PYTHONPATH": str(Path(__file__).parent.parent)}
    command, quiet, began = [sys.executable, *shlex.split(job.arguments)], subprocess.DEVNULL, time.perf_counter()
    with subprocess.Popen(command, env=env, cwd=folder, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet) as process:
        assert process.stdin is not None
        process.stdin.write(job.text_in.encode())
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"python {job.arguments} failed")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _RSS_UNIT / 1e6)


def _row(name: str, job: Job, folder: Path, repeats: int) -> str:
    caches = [Path(tempfile.mkdtemp(dir=folder)) for _ in range(repeats)]
    cold, warm = (
        Cost(*map(statistics.median, zip(*(_run(job, cache, folder) for cache in used), strict=True)))
        for used in (caches, caches[:1] * WARM_REPEATS)
    )
    return f"| {name} | {cold.seconds:.1f} | {cold.cpu_seconds:.1f} | {warm.seconds:.2f} | {warm.megabytes:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1, help="of each run on an empty cache; the median is shown")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "games.pgn").write_text(_GAME * 100)
        print("| Job | First run, s | Its CPU, s | Later runs, s | Their peak MB |\n| --- | --: | --: | --: | --: |")
        for name, job in JOBS.items():
            print(_row(name, job, Path(folder), options.repeats), flush=True)


if __name__ == "__main__":
    main()
