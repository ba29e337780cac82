"""Print a perft suite of middle-game and endgame positions, one from each of some games in a PGN file.

The counts are fastgen's own, and a race checks them against each peer.
"""

import argparse
import random
from pathlib import Path

import fastgen
from fastgen.board.position import Position
from fastgen.spec.limits import MAX_DEPTH

OPENING_PLIES = 24


def _suite_line(position: Position, most_nodes: int) -> str:
    depth, nodes = 1, fastgen.perft(position.fen(), 1)
    while depth < MAX_DEPTH and nodes <= (deeper := fastgen.perft(position.fen(), depth + 1)) <= most_nodes:
        depth, nodes = depth + 1, deeper
    return f"{position.fen()} ;D{depth} {nodes}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sample_positions", description=__doc__)
    parser.add_argument("game", choices=["chess", "xiangqi"])
    parser.add_argument("pgn", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--max-nodes", type=int, default=200_000_000, help="the deepest count below this is given")
    options = parser.parse_args()

    chooser = random.Random(options.seed)
    start = Position.from_fen(game=options.game).fen()
    found = (game for game in fastgen.read_games(options.pgn) if not game.errors and game.board().fen() == start)
    # The last plies are left out: a tree that soon ends in mate is too small to time.
    games = [game.moves[:-4] for game in found if len(game.moves) > OPENING_PLIES + 4]
    for moves in chooser.sample(games, min(options.count, len(games))):
        position = Position.from_fen(game=options.game)
        for move in moves[: chooser.randint(OPENING_PLIES, len(moves))]:
            position = position.after(move.uci())
        print(_suite_line(position, options.max_nodes))


if __name__ == "__main__":
    main()
