"""Print a perft suite of middle-game and endgame positions, one from each of some games in a PGN file.

Chess games are read with python-chess; xiangqi games must have ICCS moves. The counts are fastgen's
own, and a race checks them against each peer.
"""

import argparse
import random
import re
from collections.abc import Iterator
from pathlib import Path

import chess.pgn

from fastgen.board.position import Position
from fastgen.counting.perft import count_nodes
from fastgen.limits import MAX_DEPTH

OPENING_PLIES = 24


def _chess_games(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="latin-1") as file:
        while game := chess.pgn.read_game(file):
            if "FEN" not in game.headers and not game.errors:
                yield [move.uci() for move in game.mainline_moves()]


def _xiangqi_games(path: Path) -> Iterator[list[str]]:
    for text in path.read_text("latin-1").split("[Event "):
        if "[FEN " not in text:
            yield re.findall(r"\b[a-i]\d-?[a-i]\d\b", text.rpartition("]")[2], re.IGNORECASE)


def _suite_line(position: Position, most_nodes: int) -> str:
    depth, nodes = 1, count_nodes(position, 1)
    while depth < MAX_DEPTH and nodes <= (deeper := count_nodes(position, depth + 1)) <= most_nodes:
        depth, nodes = depth + 1, deeper
    return f"{position.fen()} ;D{depth} {nodes}"


def main() -> None:
    readers = {"chess": _chess_games, "xiangqi": _xiangqi_games}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sample_positions", description=__doc__)
    parser.add_argument("game", choices=list(readers))
    parser.add_argument("pgn", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--max-nodes", type=int, default=200_000_000, help="the deepest count below this is given")
    options = parser.parse_args()

    chooser = random.Random(options.seed)
    # The last plies are left out: a tree that soon ends in mate is too small to time.
    games = [moves[:-4] for moves in readers[options.game](options.pgn) if len(moves) > OPENING_PLIES + 4]
    for moves in chooser.sample(games, min(options.count, len(games))):
        position = Position.from_fen(game=options.game)
        for move in moves[: chooser.randint(OPENING_PLIES, len(moves))]:
            position = position.after(move)
        print(_suite_line(position, options.max_nodes))


if __name__ == "__main__":
    main()
