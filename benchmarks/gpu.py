"""Check the GPU's counts and time them: `python -m benchmarks.gpu [--perft-gpu PATH]`."""

import argparse
import subprocess
import sys
import time
from functools import partial

import numpy as np

import fastgen
from benchmarks.deep import KIWIPETE
from fastgen.counting.gpu.card import open_card
from fastgen.spec.chess import CHESS
from fastgen.spec.xiangqi import XIANGQI

CASES = (
    ("chess start", CHESS.start_fen, 9, 2_439_530_234_167),
    ("Kiwipete", f"{KIWIPETE} - 0 1", 7, 374_190_009_323),
    ("xiangqi start", XIANGQI.start_fen, 7, 217_154_523_878),
)


def peer_seconds(path: str, fen: str, depth: int, nodes: int | None) -> float:
    """perft_gpu also counts each lesser depth, which adds about a thirtieth."""
    words, began = [path, fen, str(depth), "-nott"], time.perf_counter()
    output = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    if nodes is not None and str(nodes) not in output.replace(",", ""):
        sys.exit(f"the peer did not print {nodes}:\n{output}")
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perft-gpu", dest="peer", help="a built perft_gpu, to time beside fastgen")
    options = parser.parse_args()
    try:
        print(f"{open_card().name}, bulk counting", flush=True)
    except fastgen.FastgenError as error:
        sys.exit(str(error))
    subprocess.run([sys.executable, "-m", "fastgen", "verify", "--device", "cuda"], check=True)
    for name, fen, depth, nodes in CASES:
        rows = fastgen.Positions.from_fens([fen]).children()[0].children()[0].children()[0]
        if not np.array_equal(rows.perft(2, device="cuda"), rows.perft(2)):
            sys.exit(f"{name}: the rows' counts differ from the CPU's")
        for method, hash_mb in (("no merging", 0), ("merged", 1)):
            perft = partial(fastgen.perft, fen, hash_mb=hash_mb, device="cuda")
            perft(5)  # compile first
            began, counted = time.perf_counter(), perft(depth)
            seconds = time.perf_counter() - began
            if counted != nodes:
                sys.exit(f"{name}, {method}: {counted}, not {nodes}")
            print(f"{name:14} depth {depth}  {method:11}{seconds:8.2f} s{nodes / seconds / 1e9:8.0f} Gnps", flush=True)
        if options.peer and fen != XIANGQI.start_fen:  # its start-up is taken off
            seconds = peer_seconds(options.peer, fen, depth, nodes) - peer_seconds(options.peer, fen, 1, None)
            print(f"{name:14} depth {depth}  {'perft_gpu':11}{seconds:8.2f} s{nodes / seconds / 1e9:8.0f} Gnps")


if __name__ == "__main__":
    main()
