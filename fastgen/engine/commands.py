"""The words of UCI and UCCI: the arguments of `position`, `go` and `setoption`, and what the engine says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from fastgen.board.base import Board
from fastgen.board.boards import board_of
from fastgen.board.move import Move
from fastgen.engine.clock import Budget, GameClock
from fastgen.engine.options import number_of
from fastgen.engine.thinking import SearchResult
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import FastgenError, quote
from fastgen.spec.pieces import Side
from fastgen.spec.search import MATE

_CLOCKS = {Side.WHITE: ("wtime", "winc"), Side.BLACK: ("btime", "binc")}
_LIMITS = "depth", "nodes", "mate", "perft"
_TIMES = "movetime", "wtime", "btime", "winc", "binc", "time", "increment", "opptime", "oppincrement"
_NUMBERS = *_LIMITS, *_TIMES, "movestogo", "oppmovestogo"
_FLAGS = "infinite", "ponder", "draw", "searchmoves"
_BOUNDS = "lowerbound", "upperbound"  # these belong right after the score
_MILLISECOND = 0.001


def read_position(words: Sequence[str], game: str | None, usual_game: str, chess960: bool) -> Board:
    """`game` is set if the engine plays no other; else a FEN's shape decides."""
    end = words.index("moves") if "moves" in words else len(words)
    if list(words[:end]) == ["startpos"]:
        board = board_of(None, game=game or usual_game)
    elif end > 1 and words[0] == "fen":
        board = board_of(" ".join(words[1:end]), game=game)
    else:
        raise FastgenError(f"position needs startpos, or fen and a FEN, not {quote(' '.join(words[:end]))}")
    if chess960 and board.game == "chess":
        board = board_of(" ".join(words[1:end]) or None, chess960=True)
    for number, move in enumerate(words[end + 1 :], start=1):
        try:
            board.push(move)
        except FastgenError as error:
            raise FastgenError(f"move {number}: {error}") from error
    return board


def read_option(words: Sequence[str]) -> tuple[str, str]:
    """The name in lower case, and the value: from `name N value V`, or UCCI's `N V`."""
    if not words or words[0] != "name":
        return " ".join(words[:1]).lower(), " ".join(words[1:])
    end = words.index("value") if "value" in words else len(words)
    return " ".join(words[1:end]).lower(), " ".join(words[end + 1 :])


@dataclass
class Go:
    numbers: dict[str, int] = field(default_factory=dict)
    flags: set[str] = field(default_factory=set)
    moves: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)

    def limit(self, name: str) -> int | None:
        """A limit of the search, or None. It is at least 1, as some clients send 0 for the least search."""
        return max(self.numbers[name], 1) if name in self.numbers else None

    def _seconds(self, name: str, unit: float) -> float | None:
        """A clock that has run out may be negative."""
        return max(self.numbers[name], 0) * unit if name in self.numbers else None

    def clock(self, turn: Side, ucci_unit: float) -> GameClock:
        names, unit = (("time", "increment"), ucci_unit) if "time" in self.numbers else (_CLOCKS[turn], _MILLISECOND)
        left, increment = (self._seconds(name, unit) for name in names)
        return GameClock(left, increment, max(self.numbers.get("movestogo", 0), 0) or None)

    def budget(self, clock: GameClock, overhead: float) -> Budget:
        if "infinite" in self.flags:
            return Budget()
        budget = clock.budget(overhead) if self.numbers.keys() & set(_TIMES) - {"movetime"} else Budget()
        fixed = self._seconds("movetime", _MILLISECOND)
        return budget if fixed is None else Budget(*(min(seconds, fixed) for seconds in budget))


def read_go(words: Sequence[str]) -> Go:
    go, rest, lists_moves = Go(), iter(words), False
    for word in rest:
        if word in _NUMBERS:
            text, lists_moves = next(rest, ""), False
            if (word, text) == ("depth", "infinite"):  # an older UCCI
                go.flags.add(text)
            else:
                go.numbers[word] = number_of(word, text)
        elif word in _FLAGS:
            go.flags.add(word)
            lists_moves = word == "searchmoves"
        else:
            (go.moves if lists_moves else go.unknown).append(word)
    if negative := [name for name in _LIMITS if go.numbers.get(name, 0) < 0]:
        raise FastgenError(f"{negative[0]} cannot be negative")
    if go.unknown and not (go.numbers or "infinite" in go.flags):  # a misspelt limit must not start an endless search
        raise FastgenError(f"go has no parameter {quote(go.unknown[0])}")
    return go


_UCCI_MATE, _CENTIPAWNS_PER_UCCI_POINT = 10_000, 4  # there a horse is worth about 100


def complaint(error: object) -> str:
    """On one line, whatever a user's exception says."""
    return " ".join(["info string error:", *str(error).split()])


@dataclass(frozen=True)
class Uci:
    chess960: bool = False  # the option UCI_Chess960
    greeted, no_move = "uciok", "bestmove (none)"
    farewell: ClassVar[tuple[str, ...]] = ()

    def text(self, move: Move) -> str:
        """A FEN may make a Chess960 board without the option. Its castling is then e1g1 too, if that can be no step."""
        if self.chess960 or move._game != CHESS.name:
            return str(move)
        usual = CHESS.move_text(move.code, False)
        return usual if abs(ord(usual[0]) - ord(usual[2])) > 1 else str(move)

    def progress(self, results: list[SearchResult]) -> Iterator[str]:
        for rank, result in enumerate(results, 1):
            score = f"cp {result.score}" if result.mate is None else f"mate {result.mate}"
            rate, fields = round(result.nodes / result.seconds) if result.seconds else 0, dict(result.info or {})
            remark, bounds = fields.pop("string", None), [name for name in _BOUNDS if fields.pop(name, None) == ""]
            words = [f"info depth {result.depth}", *[f"multipv {rank}"] * (len(results) > 1), f"score {score}", *bounds]
            words += [f"nodes {result.nodes} nps {rate} time {round(1000 * result.seconds)}"]
            yield " ".join([*words, *(f"{name} {value}".strip() for name, value in fields.items())]) + self._line(
                result
            )
            yield from [f"info string {remark}"] * bool(remark)

    def _line(self, result: SearchResult) -> str:
        return " ".join(["", "pv", *map(self.text, result.pv)]) if result.pv else ""

    def answer(self, result: SearchResult, offers_draw: bool) -> str:
        if result.move is None:
            return self.no_move
        return f"bestmove {self.text(result.move)}" + "".join(f" ponder {self.text(reply)}" for reply in result.pv[1:2])


class Ucci(Uci):
    greeted, no_move = "ucciok", "nobestmove"
    farewell = ("bye",)

    def progress(self, results: list[SearchResult]) -> Iterator[str]:
        """UCCI has one line of play, and no further fields."""
        result = results[0]
        size = abs(result.score)
        size = size // _CENTIPAWNS_PER_UCCI_POINT if result.mate is None else size - MATE + _UCCI_MATE
        yield f"info time {round(1000 * result.seconds)} nodes {result.nodes}"
        yield f"info depth {result.depth} score {size if result.score > 0 else -size}{self._line(result)}"

    def answer(self, result: SearchResult, offers_draw: bool) -> str:
        """The `bestmove` line. An offered draw is taken when the engine stands worse."""
        return super().answer(result, offers_draw) + " draw" * (offers_draw and bool(result.move) and result.score < 0)
