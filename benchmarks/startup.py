"""Time the fastgen command from start to exit, and read its peak memory: python -m benchmarks.startup

It needs a POSIX system. It imports no fastgen itself, as a child's peak starts at its parent's size.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

REPEATS = 9
LONG_RUNS = {"chess": 8, "xiangqi": 7}
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def _run(arguments: str, cache: str) -> tuple[float, int]:
    began, quiet = time.perf_counter(), subprocess.DEVNULL
    command, env = [sys.executable, "-m", "fastgen", *arguments.split()], {**os.environ, "FASTGEN_CACHE_DIR": cache}
    with subprocess.Popen(command, env=env, stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"fastgen {arguments} failed")
    return time.perf_counter() - began, usage.ru_maxrss * _RSS_UNIT


def _report(arguments: str, state: str, cache: str, repeats: int) -> None:
    times, peaks = zip(*(_run(arguments, cache) for _ in range(repeats)), strict=True)
    print(f"| `fastgen {arguments}` | {state} | {statistics.median(times):.2f} | {max(peaks) / 1e6:.0f} |", flush=True)


def main() -> None:
    print("| Command | Cache | Seconds | Peak MB |\n| --- | --- | --: | --: |")
    with tempfile.TemporaryDirectory() as cache:
        _report("--help", "any", cache, REPEATS)
        for game, depth in LONG_RUNS.items():
            _report(f"perft 1 --game {game}", "cold", cache, 1)
            _report(f"perft 1 --game {game}", "warm", cache, REPEATS)
            _run(f"perft 5 --game {game} --hash 1", cache)  # a deep count has kernels of its own
            _report(f"perft {depth} --game {game}", "warm", cache, 1)


if __name__ == "__main__":
    main()
