"""Perft with a table beside MPerft, and `--stats` beside a plain count: `python -m benchmarks.deep [--mperft PATH]`."""

import argparse
import json
import os
import re
import subprocess
import sys
from statistics import median
from typing import Any

from benchmarks.machine import CODE_LEVELS, can_run
from fastgen.runtime.target import cpu_description

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq"
STATS_CASES = {"chess start": [7], "Kiwipete": [6, "--fen", KIWIPETE], "xiangqi start": [6, "--game", "xiangqi"]}
PERFT_8 = 84_998_978_956


def fastgen_perft(arguments: list[Any], level: str = "native") -> dict[str, Any]:
    """Its report, on one thread, with the process's peak memory."""
    command = [sys.executable, "-m", "fastgen", "perft", *map(str, arguments), "--threads", "1", "--json"]
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | CODE_LEVELS[level], **pipes) as process:
        assert process.stdout is not None
        report = json.load(process.stdout)
        return report | {"peak_mb": os.wait4(process.pid, 0)[2].ru_maxrss // 1024}


def mperft_seconds(path: str) -> float:
    output = subprocess.run([path, "-d", "8", "-b", "-h", "1024"], capture_output=True, text=True, check=True).stdout
    return float(re.findall(rf"{PERFT_8} leaves in +([\d.]+)", output)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mperft", help="a built MPerft")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print(f"{cpu_description()}, one thread, bulk counting, medians of {options.rounds}")
    levels = [level for level in ("native", "avx2") if can_run(level)]
    rounds = []
    for level in levels:
        fastgen_perft([6, "--hash", 1], level)  # compile first
    for _ in range(options.rounds):
        peer = mperft_seconds(options.mperft) if options.mperft else float("nan")
        rounds.append((peer, {level: fastgen_perft([8, "--hash", 1024], level) for level in levels}))
    print(f"chess perft 8, 1 GiB: MPerft {median(peer for peer, _ in rounds):.2f} s")
    for level in levels:
        assert all(ours[level]["nodes"] == PERFT_8 for _, ours in rounds)
        seconds, peak = (median(ours[level][name] for _, ours in rounds) for name in ("seconds", "peak_mb"))
        ratio = median(peer / ours[level]["seconds"] for peer, ours in rounds)
        print(f"  {level:7}{seconds:6.2f} s, {ratio:.1f} times MPerft's rate, peak {peak} MB")
    for name, arguments in STATS_CASES.items():
        pairs = [[fastgen_perft([*arguments, "--hash", 0, *flag]) for flag in ([], ["--stats"])] for _ in rounds]
        rate = median(stats["nodes"] / stats["seconds"] for _, stats in pairs) / 1e6
        ratio = median(plain["seconds"] / stats["seconds"] for plain, stats in pairs)
        print(f"--stats, no hash, {name}: {rate:,.0f} Mnps, {ratio:.2f} of the plain rate")


if __name__ == "__main__":
    main()
