"""The reference engine as clients see it. It needs python-chess and pyffish, which judge every move.

python -m benchmarks.strength suite FILE.epd [--seconds S]
python -m benchmarks.strength match chess|xiangqi [--games N] [--seconds S] [--increment S] [--opponent-nodes N]
"""

import argparse
import random
import re
import shlex
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import chess
import chess.engine
import pyffish

import fastgen
from benchmarks.peers import PeerError, UciEngine, default_engine
from fastgen.board.boards import board_of

ENGINE = [sys.executable, "-m", "fastgen", "engine", "--game"]
RANDOM_PLIES = 4


class ChessPlayer:
    """Driven by python-chess, which refuses an illegal answer."""

    def __init__(self, command: list[str], nodes: int | None = None) -> None:
        self._engine, self._nodes = chess.engine.SimpleEngine.popen_uci(command, timeout=None), nodes
        self._engine.ping()

    def choose(self, board: fastgen.Board, clocks: dict[bool, float], increment: float) -> str:
        game = chess.Board()
        for move in board.move_stack:
            game.push_uci(move.uci())
        times = {
            "white_clock": clocks[True],
            "black_clock": clocks[False],
            "white_inc": increment,
            "black_inc": increment,
        }
        return str(self._engine.play(game, chess.engine.Limit(nodes=self._nodes, **times)).move)

    def close(self) -> None:
        self._engine.quit()


def _from_one(move: object) -> str:
    return re.sub(r"\d", lambda rank: str(int(rank[0]) + 1), str(move))


class XiangqiPlayer(UciEngine):
    """Fairy-Stockfish and pyffish count ranks from 1."""

    def __init__(self, command: list[str], nodes: int | None = None) -> None:
        super().__init__(shlex.join(command), "xiangqi")
        self._ask("isready", "readyok")
        self._limit, self._counts_from_one = f" nodes {nodes}" * bool(nodes), not self.name.startswith("fastgen")

    def choose(self, board: fastgen.Board, clocks: dict[bool, float], increment: float) -> str:
        moves = " ".join(map(_from_one if self._counts_from_one else str, board.move_stack))
        red, black, gain = (round(1000 * seconds) for seconds in (clocks[True], clocks[False], increment))
        go = f"go wtime {red} btime {black} winc {gain} binc {gain}{self._limit}"
        move = self._ask(f"position startpos moves {moves}\n{go}", "bestmove")[-1].split()[1]
        if self._counts_from_one:
            return re.sub(r"\d+", lambda rank: str(int(rank[0]) - 1), move)
        if _from_one(move) not in pyffish.legal_moves("xiangqi", board.fen(), []):
            raise PeerError(f"{move} is illegal in {board.fen()}")
        return move


def play_game(
    game: str, number: int, seconds: float, increment: float, opponent_nodes: int | None
) -> tuple[str, float]:
    """How it ended for fastgen, and the least time that it had left. Each opening is played with both colours."""
    board, rng, ours = board_of(None, game=game), random.Random(number // 2), number % 2 == 0
    for _ in range(RANDOM_PLIES):
        board.push(rng.choice(sorted(board.legal_moves, key=str)))
    player, clocks, least = ChessPlayer if game == "chess" else XiangqiPlayer, {True: seconds, False: seconds}, seconds
    with closing(player([*ENGINE, game])) as own, closing(player([str(default_engine(game))], opponent_nodes)) as other:
        while not (outcome := board.outcome(claim_draw=True)):
            side, began = bool(board.turn), time.perf_counter()
            board.push((own if side == ours else other).choose(board, clocks, increment))
            clocks[side] -= time.perf_counter() - began
            least = min(least, clocks[ours])
            if clocks[side] < 0:
                return f"{'loss' if side == ours else 'win'} on time", least
            clocks[side] += increment
    return (
        f"{'draw' if outcome.winner is None else 'win' if outcome.winner == ours else 'loss'} by {outcome.reason}",
        least,
    )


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
    commands = parser.add_subparsers(dest="command", required=True)
    suite, match = commands.add_parser("suite"), commands.add_parser("match")
    suite.add_argument("path", type=Path)
    suite.add_argument("--seconds", type=float, default=1.0)
    match.add_argument("game", choices=["chess", "xiangqi"])
    match.add_argument("--games", type=int, default=20)
    match.add_argument("--seconds", type=float, default=5.0)
    match.add_argument("--increment", type=float, default=0.05)
    match.add_argument("--opponent-nodes", type=int, help="weakens the opponent: its most nodes a move")
    options = parser.parse_args()
    if options.command == "suite":
        return solve_suite(options.path, options.seconds)
    if default_engine(options.game) is None:
        sys.exit("install Stockfish and Fairy-Stockfish")
    settings = options.seconds, options.increment, options.opponent_nodes
    endings, times = zip(*(play_game(options.game, number, *settings) for number in range(options.games)), strict=True)
    print(", ".join(f"{count} {ending}" for ending, count in sorted(Counter(endings).items())))
    print(f"The least time left was {min(times):.3f} s")


if __name__ == "__main__":
    main()
