"""The engine under test, as the checks see it. It is a program (`program.py`) or a function."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple, Self

from fastgen.board.position import Position
from fastgen.counting.job import count
from fastgen.counting.method import Method
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import EngineError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.games import GAMES

Divide = Callable[[str, list[str], int], Mapping[Any, int]]


class Reply(NamedTuple):
    counts: list[tuple[str, int]]  # in the engine's spelling and order; none if it prints only totals
    total: int


def position_command(root: Position, path: Sequence[str]) -> str:
    return f"position fen {root.written_fen()}{' moves ' * bool(path)}{' '.join(path)}"


class Engine(ABC):
    """Use it in a `with` statement, which stops any process whatever happens."""

    protocol: str
    plays_chess960 = False  # as far as it says

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        return None

    def games(self) -> list[GameSpec]:
        """The games that the engine seems to play, its own first."""
        return [CHESS]

    @abstractmethod
    def divide(self, root: Position, path: Sequence[str], depth: int, nodes: int) -> Reply:
        """`path` is in the engine's spelling. `nodes` tells how long to wait."""

    @abstractmethod
    def instructions(self, root: Position, path: Sequence[str], depth: int) -> list[str]:
        """What to type in order to repeat that `divide`."""

    def last_words(self) -> str:
        """What it printed last, for the end of a message."""
        return ""

    def learn_to_divide(self) -> bool:
        """Try to make an engine that has given only a total list its moves. True if it will from now on."""
        return False


class FunctionEngine(Engine):
    protocol = "function"

    def __init__(self, function: Divide) -> None:
        self._function = function

    def instructions(self, root: Position, path: Sequence[str], depth: int) -> list[str]:
        return [f"{getattr(self._function, '__name__', 'engine')}({root.written_fen()!r}, {list(path)!r}, {depth})"]

    def divide(self, root: Position, path: Sequence[str], depth: int, nodes: int) -> Reply:
        try:
            found = self._function(root.written_fen(), list(path), depth)
        except Exception as error:  # the user's own traceback helps the most
            error.add_note(f"fastgen called {self.instructions(root, path, depth)[0]}")
            raise
        if isinstance(found, Integral) and not isinstance(found, bool):
            return Reply([], int(found))
        if not isinstance(found, Mapping) or not all(isinstance(each, Integral) for each in found.values()):
            call = self.instructions(root, path, depth)[0]
            raise EngineError(f"{call} must return a dict such as {{'e2e4': 20}}, or a total, not {quote(found)}")
        counts = [(str(move).strip().lower(), int(each)) for move, each in found.items()]
        return Reply(counts, sum(each for _, each in counts))


class ScalarEngine(Engine):
    """fastgen's own generator for engines, which shares no code for moves with its bulk count."""

    protocol, plays_chess960, method = "every move played", True, Method(bulk=False)

    def games(self) -> list[GameSpec]:
        return list(GAMES.values())

    def instructions(self, root: Position, path: Sequence[str], depth: int) -> list[str]:
        options = f"--fen '{root.written_fen()}' --moves '{' '.join(path)}'{' --chess960' * root.chess960}"
        return [f"fastgen perft {depth} --divide --no-bulk {options}"]

    def divide(self, root: Position, path: Sequence[str], depth: int, nodes: int) -> Reply:
        for move in path:
            root = root.after(move)
        result = count(root, depth, self.method, divide=True)
        return Reply(list(result.by_move.items()), result.nodes)
