"""Just enough UCI for `go perft`, so that the race times fastgen exactly as it times an engine."""

import argparse
import sys

from fastgen.board.position import Position
from fastgen.counting.job import count
from fastgen.counting.method import Method, load_parts
from fastgen.runtime.target import chosen_target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--no-bulk", dest="bulk", action="store_false")
    options = parser.parse_args()
    for line in sys.stdin:
        match line.split():
            case ["uci"]:
                print(f"id name fastgen {chosen_target().backend if options.bulk else 'scalar'}\nuciok", flush=True)
            case ["position", "fen", *fields]:
                root = Position.from_fen(" ".join(fields))
                load_parts([root.game], Method(bulk=options.bulk))
            case ["isready"]:
                print("readyok", flush=True)
            case ["go", "perft", depth]:
                nodes = count(root, int(depth), Method(options.threads, options.bulk)).nodes
                print(f"Nodes searched: {nodes}", flush=True)


if __name__ == "__main__":
    main()
