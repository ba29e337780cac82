"""A match between two UCI or UCCI engines, in chess or xiangqi, with Elo and SPRT.

    python examples/match.py "python examples/engine.py" "fastgen engine" --games 100 --clock 5+0.05 --pgn match.pgn
    python examples/match.py "fastgen engine" fairy-stockfish --game xiangqi --nodes 5000 --sprt 0 10

Each opening is played with both colours. A crash, an illegal move or a loss on time loses that game, and is reported.
"""

import argparse
import math
import random
import re
import shlex
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import count, cycle
from pathlib import Path
from queue import Empty, SimpleQueue

import fastgen

BOARDS = {"chess": fastgen.ChessBoard, "xiangqi": fastgen.XiangqiBoard}
START_SECONDS = 300  # an engine may compile before it is ready
SPRT_BOUND = math.log(0.95 / 0.05)  # for a 5% chance of each kind of error
TWO_SIGMA = 1.96


class ForfeitError(Exception):
    """The engine loses this game."""


def shifted(moves: str, by: int) -> str:
    return re.sub(r"\d+", lambda rank: str(int(rank[0]) + by), moves)


class Engine:
    def __init__(self, command: str, protocol: str, options: list[str], game: str) -> None:
        self.command, self.protocol, self.options, self.game = command, protocol, options, game
        self.start()

    def start(self) -> None:
        words = shlex.split(self.command, posix=sys.platform != "win32")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process, self.lines = subprocess.Popen(words, text=True, errors="replace", **pipes), SimpleQueue()
        threading.Thread(target=self.listen, args=(self.process, self.lines), daemon=True).start()
        greeting = "".join(self.ask(self.protocol, f"{self.protocol}ok", START_SECONDS))
        self.name = (re.findall(r"id name (.*\S)", greeting) or [self.command])[0]
        # Fairy-Stockfish's UCI counts xiangqi's ranks from 1.
        self.first_rank = int(self.game == "xiangqi" and self.protocol == "uci" and "Fairy-Stockfish" in self.name)
        self.unit = 1000 if self.protocol == "uci" or "usemillisec" in greeting else 1
        offered = [each for each in (f"UCI_Variant={self.game}", "usemillisec=true") if each.split("=")[0] in greeting]
        for option in offered + self.options:
            self.set_option(*option.split("=", 1))

    @staticmethod
    def listen(process: subprocess.Popen, lines: SimpleQueue) -> None:
        with process.stdout:
            for line in process.stdout:
                lines.put(line)
        lines.put(None)

    def send(self, command: str) -> None:
        with suppress(OSError):  # `ask` notices that it has ended
            print(command, file=self.process.stdin, flush=True)

    def set_option(self, name: str, value: str) -> None:
        self.send(f"setoption name {name} value {value}" if self.protocol == "uci" else f"setoption {name} {value}")

    def ask(self, command: str, answer: str, seconds: float) -> list[str]:
        """Its lines, up to one that begins with the answer."""
        self.send(command)
        lines, deadline = [], time.monotonic() + seconds
        while not lines or not re.match(answer, lines[-1]):
            try:
                lines.append(self.lines.get(timeout=max(deadline - time.monotonic(), 0)))
            except Empty:
                raise ForfeitError("loses on time") from None
            if lines[-1] is None:
                raise ForfeitError("has crashed")
        return lines

    def new_game(self, board: fastgen.Board) -> None:
        if self.game == "chess":
            self.set_option("UCI_Chess960", str(board.chess960).lower())
        self.send("ucinewgame" if self.protocol == "uci" else "setoption newgame")
        self.ask("isready", "readyok", START_SECONDS)

    def go(self, clocks: dict[bool, float], increment: float, turn: bool) -> str:
        first, second = (True, False) if self.protocol == "uci" else (turn, not turn)
        times = [int(self.unit * seconds) for seconds in (clocks[first], increment, clocks[second], increment)]
        names = (
            ("wtime", "winc", "btime", "binc")
            if self.protocol == "uci"
            else ("time", "increment", "opptime", "oppincrement")
        )
        return " ".join(["go", *(f"{name} {value}" for name, value in zip(names, times, strict=True))])

    def choose(self, board: fastgen.Board, go: str, seconds: float) -> fastgen.Move:
        moves = shifted(" ".join(map(str, board.move_stack)), self.first_rank)
        self.send(f"position fen {board.root().fen()}" + f" moves {moves}" * bool(moves))
        word = [*self.ask(go, "(no)?bestmove", seconds)[-1].split(), "nothing"][1]
        with suppress(fastgen.FastgenError):
            if move := board.parse_move(shifted(word, -self.first_rank)):
                return move
        raise ForfeitError(f"plays the illegal move {word}")

    def close(self) -> None:
        self.send("quit")
        with suppress(OSError):
            self.process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(1)
        self.process.kill()
        self.process.wait()


def openings(options: argparse.Namespace) -> Iterator[fastgen.Board]:
    new_board = BOARDS[options.game]
    if options.openings and options.openings.suffix.lower() in (".epd", ".fen"):
        yield from cycle(
            [new_board(line) for line in options.openings.read_text("utf-8-sig").splitlines() if line.strip()]
        )
    elif options.openings:
        games = fastgen.read_games(options.openings, game=options.game)
        yield from cycle([game.board(min(options.plies, len(game.moves))) for game in games if not game.errors])
    else:
        for rng in map(random.Random, count()):
            board = new_board()
            while len(board.move_stack) < options.plies and board.legal_moves:
                board.push(rng.choice(sorted(board.legal_moves, key=str)))
            yield board


def play(board: fastgen.Board, players: dict[bool, Engine], options: argparse.Namespace) -> tuple[str, str]:
    """The result, and how it came about. The moves are played on the board."""
    seconds, _, increment = options.clock.partition("+")
    clocks, increment, side = dict.fromkeys(players, float(seconds)), float(increment or 0), True
    try:
        for side in players:
            players[side].new_game(board)
        while not (outcome := board.outcome(claim_draw=True)):
            if len(board.move_stack) >= options.max_plies:
                return "1/2-1/2", "too_long"
            side, began = bool(board.turn), time.monotonic()
            if options.nodes:
                board.push(players[side].choose(board, f"go nodes {options.nodes}", START_SECONDS))
            else:
                board.push(players[side].choose(board, players[side].go(clocks, increment, side), clocks[side]))
                clocks[side] = max(clocks[side] - (time.monotonic() - began), 0) + increment
        return outcome.result, outcome.reason
    except ForfeitError as error:
        players[side].close()  # it may still be thinking
        players[side].start()
        return "0-1" if side else "1-0", f"{players[side].name} {error}"


def elo_of(score: float) -> float:
    score = min(max(score, 1e-3), 1 - 1e-3)
    return 400 * math.log10(score / (1 - score))


def spread_of(pairs: list[float]) -> float:
    """The variance of a pair's score. One more won and one more lost pair keep it honest while all are equal."""
    return statistics.pvariance([*pairs, 0, 1])


def elo_with_error(pairs: list[float]) -> tuple[float, float]:
    """With 95% confidence. The two games of an opening are not independent, so each pair counts as one sample."""
    mean, error = statistics.fmean(pairs), TWO_SIGMA * math.sqrt(spread_of(pairs) / len(pairs))
    return elo_of(mean), (elo_of(mean + error) - elo_of(mean - error)) / 2


def likelihood_ratio(pairs: list[float], low_elo: float, high_elo: float) -> float:
    """Its logarithm, for the higher Elo against the lower, by the normal approximation."""
    low, high = (1 / (1 + 10 ** (-elo / 400)) for elo in (low_elo, high_elo))
    return len(pairs) * (high - low) * (2 * statistics.fmean(pairs) - low - high) / (2 * spread_of(pairs))


def match(engines: list[Engine], options: argparse.Namespace) -> Iterator[fastgen.Game]:
    """It reports for the first engine."""
    scores, pairs, forfeits = [], [], Counter()
    for _, opening in zip(range((options.games + 1) // 2), openings(options), strict=False):
        for white, black in (engines, engines[::-1]):
            result, reason = play(board := opening.copy(), {True: white, False: black}, options)
            score = {"1-0": 1, "0-1": 0}.get(result, 0.5)
            scores.append(score if white is engines[0] else 1 - score)
            forfeits[reason] += " " in reason
            print(f"Game {len(scores)}: {white.name} - {black.name} {result} ({reason})", file=sys.stderr)
            first_side = "White" if options.game == "chess" else "Red"
            headers = {first_side: white.name, "Black": black.name, "Round": str(len(scores)), "Termination": reason}
            yield fastgen.Game(board, headers | {"Result": result})
        pairs.append(statistics.fmean(scores[-2:]))
        if options.sprt and abs(likelihood_ratio(pairs, *options.sprt)) >= SPRT_BOUND:
            break
    if not pairs:
        sys.exit("match: there is no game to play")
    print(f"{engines[0].name} against {engines[1].name}: +{scores.count(1)} ={scores.count(0.5)} -{scores.count(0)}")
    print("Elo {:+.0f} +/- {:.0f}".format(*elo_with_error(pairs)))
    if options.sprt:
        ratio = likelihood_ratio(pairs, *options.sprt)
        verdict = "undecided" if abs(ratio) < SPRT_BOUND else f"accepts {options.sprt[ratio > 0]:g} Elo"
        print(f"SPRT {verdict}: log-likelihood ratio {ratio:.2f}, bounds +/- {SPRT_BOUND:.2f}")
    for reason, games in (+forfeits).items():
        print(f"Forfeits: {games} x {reason}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("commands", nargs=2, metavar="ENGINE", help="the command that starts it")
    add("--game", choices=list(BOARDS), default="chess")
    add("--protocols", nargs=2, choices=["uci", "ucci"], default=["uci", "uci"])
    add("--first", nargs="+", default=[], metavar="NAME=VALUE", help="options of the first engine")
    add("--second", nargs="+", default=[], metavar="NAME=VALUE", help="options of the second engine")
    add("--games", type=int, default=20, help="the most to play")
    add("--clock", default="10+0.1", metavar="SECONDS+INCREMENT")
    add("--nodes", type=int, help="for each move, in place of a clock")
    add("--openings", type=Path, metavar="FILE", help="games, or .epd or .fen; by default random moves")
    add("--plies", type=int, default=4, help="of each opening")
    add("--max-plies", type=int, default=400, help="after these a game is drawn")
    add("--sprt", nargs=2, type=float, metavar="ELO", help="stop once the first engine is shown to have either lead")
    add("--pgn", type=Path, metavar="FILE", help="each game is added to it")
    options = parser.parse_args()
    if not re.fullmatch(r"\d+(\.\d*)?(\+\d*\.?\d+)?", options.clock):
        parser.error("a clock is like 10+0.1")
    if not all("=" in option for option in options.first + options.second):
        parser.error("an option is like Hash=16")
    try:
        with ExitStack() as cleanup:
            settings = zip(options.commands, options.protocols, (options.first, options.second), strict=True)
            engines = [cleanup.enter_context(closing(Engine(*each, options.game))) for each in settings]
            file = options.pgn and cleanup.enter_context(options.pgn.open("ab"))
            for game in match(engines, options):
                if file:
                    fastgen.write_games(file, [game])
    except (ForfeitError, OSError, fastgen.FastgenError) as error:
        sys.exit(f"match: {'an engine does not start: it ' * isinstance(error, ForfeitError)}{error}")


if __name__ == "__main__":
    main()
