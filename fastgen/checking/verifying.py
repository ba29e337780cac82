"""Checking an engine, or fastgen itself, on known counts and made-up positions, and simplifying one that fails."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, islice
from pathlib import Path

from fastgen.board.boards import board_at
from fastgen.board.position import Position
from fastgen.checking.diff import Differ, Difference
from fastgen.checking.engine import Engine, ScalarEngine
from fastgen.checking.inventing import invented_positions
from fastgen.checking.suite import Case, bundled_suites, read_suite
from fastgen.counting.job import Progress, count, warm_up_gpu
from fastgen.counting.method import Method, load_parts
from fastgen.runtime.parts.board import BOARD
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, EngineError, PositionError
from fastgen.spec.game import GameSpec
from fastgen.spec.games import GAMES, game_named

_MOST_PIECES_FOR_PAIRS = 16
DEFAULT_MAX_NODES, ENGINE_MAX_NODES = 1_000_000_000, 10_000_000
_OVERHEAD_NODES = 500_000  # starting a count takes about as long as this many nodes
# A random position is counted to two plies, so that every move is played. Some get a third, for the rights that a
# move loses. The first few failures are enough to choose a small one from.
_DEEPER_EVERY, _MOST_DEEPER_NODES, _MOST_FAILURES = 13, 20_000, 5


def _with_fewer_pieces(position: Position) -> Iterator[Position]:
    """A piece alone may be needed only to keep another one from giving check, so pairs go too."""
    board = board_at(position)
    squares = [square for square in board.occupied if square not in (board.king(True), board.king(False))]
    for size in (1, 2) if len(squares) <= _MOST_PIECES_FOR_PAIRS else (1,):
        for gone in combinations(squares, size):
            with suppress(PositionError):
                smaller = board.replace(dict.fromkeys(gone))
                if not smaller.checkers() - board.checkers():  # no move may be able to give the new check
                    yield smaller._position()


def _nearest(differ: Differ, position: Position, depth: int) -> tuple[Position, int]:
    """The last position on the way to the difference that fails when it is given as a FEN."""
    found, line = differ.run(position, [], depth), [position]
    if found is None:  # the engine's fault comes and goes
        return position, depth
    for move in found.path:
        line.append(line[-1].after(move))
    starts = ((start, found.depth + back) for back, start in enumerate(reversed(line)))
    return next((start for start in starts if not differ.compare(*start).agrees()), (position, depth))


def shrunk(differ: Differ, position: Position, depth: int) -> tuple[Position, int]:
    """A position and a depth that fail too, and no longer do if one or two pieces are taken away."""
    while True:
        position, depth = _nearest(differ, position, depth)
        smaller = next(
            (each for each in _with_fewer_pieces(position) if not differ.compare(each, depth).agrees()), None
        )
        if smaller is None:
            return position, depth
        position = smaller


@dataclass(frozen=True)
class Mismatch:
    """A wrong count, as `verify` returns it.

    Attributes:
        source: The suite's file and line, or the number of the random position.
        fen: The position. A random one is reduced to as few pieces as still show the fault.
        depth: The plies counted.
        nodes: The engine's count.
        expected: The right count.
        chess960: Whether the FEN is Chess960.
        difference: For a random position, what `diff` finds there. Otherwise None.
    """

    source: str
    fen: str
    depth: int
    nodes: int
    expected: int
    chess960: bool = False
    difference: Difference | None = None


class Verification:
    """Making one reads the suites, so that a broken line is reported before anything runs."""

    def __init__(
        self,
        engine: Engine | None,
        suites: Sequence[Path],
        max_nodes: int | None,
        random: int,
        game: str | None,
        chess960: bool,
        method: Method,
    ) -> None:
        self._engine, self._method, self._random, self._chess960 = engine, method, random, chess960
        self.max_nodes = (ENGINE_MAX_NODES if engine else DEFAULT_MAX_NODES) if max_nodes is None else max_nodes
        self._game = None if game is None else game_named(game)
        known = [case for path in suites for case in read_suite(path, game=game, chess960=chess960)]
        known = known if suites or random else self._bundled_cases()
        self.cases = [case for case in known if case.nodes <= self.max_nodes]
        self.skipped, self.positions = len(known) - len(self.cases), 0  # the random ones that have been tried
        if known and not self.cases:
            least = min(case.nodes for case in known)
            raise ArgumentError(f"nothing to check: the smallest count, {least}, is above --max-nodes {self.max_nodes}")
        if engine is None:
            load_parts(games := dict.fromkeys(case.position.game for case in self.cases), method)
            for each in games if method.device != "cpu" else ():
                warm_up_gpu(each, method)

    def _games(self) -> list[GameSpec]:
        return [self._game] if self._game else self._engine.games() if self._engine else list(GAMES.values())

    def _bundled_cases(self) -> list[Case]:
        """An engine gets those that it can play."""
        paths = [path for game in self._games() for path in bundled_suites(game.name)]
        cases = [case for path in paths for case in read_suite(path, chess960=self._chess960)]
        plays_chess960 = self._engine is None or self._chess960 or self._engine.plays_chess960
        return [case for case in cases if plays_chess960 or not case.position.chess960]

    def _recount(self, case: Case, progress: Progress) -> int:
        if self._engine is None:
            return count(case.position, case.depth, self._method, progress=progress).nodes
        try:  # an engine takes depth 0 for a search
            nodes = self._engine.divide(case.position, [], case.depth, case.nodes).total if case.depth else 1
        except EngineError as error:
            raise EngineError(f"{case.source}: {error}") from None
        progress(1)
        return nodes

    def in_suites(self, progress: Progress = lambda _: None) -> Iterator[Mismatch]:
        """The wrong counts, as they are found."""
        work, finished = sum(case.nodes + _OVERHEAD_NODES for case in self.cases), 0

        def report(fraction: float) -> None:
            progress(finished / work + fraction * (share / work))

        for case in self.cases:
            share = case.nodes + _OVERHEAD_NODES
            nodes = self._recount(case, report)
            finished += share
            if nodes != case.nodes:
                position = case.position
                yield Mismatch(case.source, position.written_fen(), case.depth, nodes, case.nodes, position.chess960)

    def _failures(
        self, differ: Differ, game: GameSpec, seed: int, progress: Progress
    ) -> Iterator[tuple[int, Mismatch]]:
        """The made-up positions that the engine gets wrong, each with its number of pieces."""
        positions = invented_positions(game, seed, self._chess960 and game is CHESS)
        for number, position in enumerate(islice(positions, self._random), start=1):
            self.positions += 1
            progress(number / self._random)
            for depth in range(1, 3 + (number % _DEEPER_EVERY == 0)):
                most = min(self.max_nodes, _MOST_DEEPER_NODES)
                if depth > 1 and count(position, depth, Method()).nodes > most:
                    break
                if not differ.compare(position, depth).agrees():
                    small, least = shrunk(differ, position, depth)
                    found, source = differ.compare(small, least), f"random {game.name} position {number}"
                    counts, difference = (least, found.total, found.right_total), differ.run(small, [], least)
                    mismatch = Mismatch(source, small.written_fen(), *counts, small.chess960, difference)
                    yield len(board_at(small).occupied), mismatch
                    break

    def at_random(self, seed: int, progress: Progress = lambda _: None) -> list[Mismatch]:
        """The first few of each game, reduced, and those with the fewest pieces first."""
        games, found = self._games() if self._random else [], dict[str, tuple[int, Mismatch]]()
        load_parts(games, Method(), BOARD, *[ScalarEngine.method.walk.part] * (self._engine is None))
        differ = Differ(self._engine or ScalarEngine(), 1)
        for index, game in enumerate(games):

            def report(fraction: float, index: int = index) -> None:
                progress((index + fraction) / len(games))

            for pieces, mismatch in islice(self._failures(differ, game, seed, report), _MOST_FAILURES):
                found.setdefault(mismatch.fen, (pieces, mismatch))
        return [mismatch for _, mismatch in sorted(found.values(), key=lambda each: (each[0], each[1].depth))]
