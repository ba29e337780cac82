"""How many of a suite's best moves the reference engine finds. It needs python-chess, as the client.

python -m benchmarks.strength FILE.epd [--seconds S]
"""

import argparse
import sys
from pathlib import Path

import chess
import chess.engine

ENGINE = [sys.executable, "-m", "fastgen", "engine", "--game"]


def solve_suite(path: Path, seconds: float) -> None:
    tasks, missed = [chess.Board.from_epd(line) for line in path.read_text().splitlines() if line.strip()], []
    with chess.engine.SimpleEngine.popen_uci([*ENGINE, "chess"], timeout=None) as engine:
        for number, (board, operations) in enumerate(tasks, start=1):
            if engine.play(board, chess.engine.Limit(time=seconds), game=number).move not in operations["bm"]:
                missed.append(str(operations.get("id", number)))
    solved = len(tasks) - len(missed)
    print(
        f"{solved} of {len(tasks)} solved ({solved / len(tasks):.1%}) at {seconds} s each. Missed: {' '.join(missed)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path)
    parser.add_argument("--seconds", type=float, default=1.0)
    options = parser.parse_args()
    solve_suite(options.path, options.seconds)


if __name__ == "__main__":
    main()
