"""What a search function gets and gives, and running one until a limit ends it."""

import math
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

from fastgen.board.base import Board
from fastgen.board.move import Move
from fastgen.engine.clock import Clock, StopFlag
from fastgen.spec.errors import ArgumentError, FastgenError, IllegalMoveError, public, quote
from fastgen.spec.limits import is_iterable
from fastgen.spec.search import MATE, MATE_BOUND


@public
@dataclass(frozen=True)
class SearchResult:
    """What a search found. `search` returns one, and a function for `serve` may yield them.

    Attributes:
        move: The best move. It is None only if there is no move to choose.
        score: In centipawns for the side to move. Giving mate scores 32,000 less the plies to it, and being mated the
            negative of that. The reference engine scores a win by the opponent's perpetual check or chase as 20,000.
        pv: The principal variation: the line that the search expects.
        depth: The plies searched.
        nodes: The nodes searched.
        seconds: The time taken.
        info: More fields for `serve` to put in a UCI `info` line, such as `{"seldepth": 14, "wdl": (90, 900, 10)}`.
            True gives the name alone, as for "lowerbound". The field "string" takes any text.
    """

    move: Move | None
    score: int = 0
    pv: list[Move] = field(default_factory=list)
    depth: int = 0
    nodes: int = 0
    seconds: float = 0.0
    info: Mapping[str, Any] | None = None

    @property
    def mate(self) -> int | None:
        """The number of moves to a forced mate, or None. Negative: the side to move gets mated. 0: it has been."""
        if not MATE_BOUND <= abs(self.score) <= MATE:
            return None
        moves = (MATE - abs(self.score) + 1) // 2
        return moves if self.score > 0 else -moves


@dataclass
class Limits:
    """What the GUI asks of one search, as `serve` gives it to your function.

    Attributes:
        moves: The legal moves to choose among. The GUI may have left some out.
        depth: The most plies to search, or None.
        nodes: The most nodes to search, or None.
        mate: Look for a mate in this many moves, or None.
        options: The present value of each option, by name.
        clock: The seconds on the mover's clock, or None.
        increment: The seconds that the mover gains with each move, or None.
        moves_to_go: The moves until the next time control, or None.
    """

    _clock: Clock
    moves: list[Move]
    depth: int | None = None
    nodes: int | None = None
    mate: int | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    clock: float | None = None
    increment: float | None = None
    moves_to_go: int | None = None

    @property
    def seconds(self) -> float | None:
        """The time from the start of the search until `stop` is set. None: no limit, as when pondering.

        On a game clock it is about a thirtieth of that, plus the increment. To manage the time yourself, assign to
        it. It never exceeds the GUI's `movetime`, or the clock less the option Move Overhead.
        """
        return self._clock.seconds

    @seconds.setter
    def seconds(self, seconds: float) -> None:
        self._clock.allow(_number("seconds", seconds))

    @property
    def stop(self) -> StopFlag:
        """A flag that is set when the answer is due. Poll `stop.is_set()`, or in compiled code `jit.is_set(stop)`."""
        return self._clock.flag

    def _are_reached(self, result: SearchResult) -> bool:
        is_deep = self.mate is None and result.depth >= (self.depth or math.inf)  # a hunt for a mate may go back
        has_mate = 0 < (result.mate or 0) <= (self.mate or 0)
        return is_deep or has_mate or result.nodes >= (self.nodes or math.inf) or self.stop.is_set()


Think = Callable[[Board, Limits], Any]
Report = Callable[[list[SearchResult]], None]  # several for MultiPV, the best first
_OWN_FIELDS = "depth", "score", "nodes", "nps", "time", "pv", "multipv", "string"


def _legal(board: Board, move: Any) -> Move:
    """Compiled code gives codes."""
    is_code = isinstance(move, Integral) and not isinstance(move, bool)
    legal = board._legal(board.move(int(move)) if is_code else move)
    if not legal:
        raise IllegalMoveError("the null move cannot be played")
    return legal


def _number(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise ArgumentError(f"{name} must be a finite number, not {quote(value)}")
    return float(value)


def _info_words(name: Any, value: Any) -> Any:
    """A space or a line end would change the meaning of the `info` line."""
    if name == "string":
        return " ".join(str(value).split())
    if not isinstance(name, str) or not name.isidentifier() or name in _OWN_FIELDS:
        raise ArgumentError(f"a name in info must be one word, and not one that serve writes: {quote(name)}")
    words = list(map(str, value if is_iterable(value) and not isinstance(value, str) else [value]))
    if any(len(word.split()) != 1 or word in _OWN_FIELDS for word in words):
        raise ArgumentError(f"info[{name!r}] must be numbers or single words, not {quote(value)}")
    return "" if value is True else " ".join(words)


def _info(given: Any) -> dict[str, str] | None:
    if not isinstance(given, Mapping | None):
        raise ArgumentError(f"info must be a dict from names to values, not {quote(given)}")
    fields = (given or {}).items()
    return {
        name: _info_words(name, value) for name, value in fields if value is not None and value is not False
    } or None


class Thought:
    """One call of a search function. All that it gives is checked, so `best` is always fit to send."""

    def __init__(self, board: Board, limits: Limits, complain: Callable[[str], None] = lambda _: None) -> None:
        self._board, self._limits, self._complain = board, limits, complain
        self._began = time.perf_counter()
        self.best: SearchResult | None = None

    def _line(self, move: Move, given: Any) -> list[Move]:
        """A bad move ends the line, and is no reason to lose the game."""
        board, line = self._board.copy(), list[Move]()
        try:
            for each in given.split() if isinstance(given, str) else given if is_iterable(given) else ():
                line.append(_legal(board, each))
                board.push(line[-1])
        except FastgenError as error:
            self._complain(f"move {len(line) + 1} of the pv: {error}")
        return line if line[:1] == [move] else [move]

    def _checked(self, given: Any) -> SearchResult:
        result, seconds = given if isinstance(given, SearchResult) else SearchResult(given), self._seconds()
        score, depth, nodes = (round(_number(name, getattr(result, name))) for name in ("score", "depth", "nodes"))
        if not self._limits.moves:
            return SearchResult(None, score, [], depth, nodes, seconds)
        if (move := _legal(self._board, result.move)) not in self._limits.moves:
            raise IllegalMoveError(f"{move} is not among limits.moves, to which the client has limited the search")
        return SearchResult(move, score, self._line(move, result.pv), depth, nodes, seconds, _info(result.info))

    def _seconds(self) -> float:
        return time.perf_counter() - self._began

    def _take(self, given: Any, report: Report) -> SearchResult:
        lines = given if isinstance(given, list | tuple) and given else [given]
        results = list(map(self._checked, lines))
        self.best = results[0]
        if isinstance(lines[0], SearchResult):
            report(results)
        return self.best

    def _follow(self, steps: Iterator[Any], report: Report) -> Any:
        """Returns what a generator returns."""
        while True:
            try:
                given = next(steps)
            except StopIteration as end:
                return end.value
            if self._limits._are_reached(self._take(given, report)):
                return None

    def run(self, think: Think, report: Report = lambda _: None) -> SearchResult:
        """`report` gets what it yields. The function has a board and a list of its own, which it may change."""
        answer = think(self._board.copy(), replace(self._limits, moves=list(self._limits.moves)))
        if isinstance(answer, Generator):
            with closing(answer):
                answer = self._follow(answer, report)
        elif isinstance(answer, Iterator):
            answer = self._follow(answer, report)
        if answer is not None or not self._limits.moves:
            return self._take(answer, report)
        if self.best is None:
            raise ArgumentError("it gave no move: return one, or yield SearchResults")
        return self.best
