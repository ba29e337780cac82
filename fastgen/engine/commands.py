"""The arguments of `position`, `go` and `setoption`, as UCI and UCCI write them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from fastgen.board.base import Board
from fastgen.board.boards import board_of
from fastgen.engine.clock import Budget, budget_for
from fastgen.spec.errors import FastgenError, quote
from fastgen.spec.pieces import Side

_CLOCKS = {Side.WHITE: ("wtime", "winc"), Side.BLACK: ("btime", "binc")}
_LIMITS = "depth", "nodes", "mate", "perft"
_TIMES = "movetime", "wtime", "btime", "winc", "binc", "time", "increment", "opptime", "oppincrement"
_NUMBERS = *_LIMITS, *_TIMES, "movestogo", "oppmovestogo"
_FLAGS = "infinite", "ponder", "draw", "searchmoves"
_MILLISECOND = 0.001


def number_of(name: str, text: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,20}(?:\.[0-9]*)?", text):
        raise FastgenError(f"{name} needs a number, not {quote(text)}")
    return int(text.partition(".")[0])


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
        """Some clients send 0 for the least search."""
        return max(self.numbers[name], 1) if name in self.numbers else None

    def budget(self, turn: Side, overhead: float, ucci_unit: float) -> Budget:
        """A clock that has run out may be negative."""
        times = {name: max(self.numbers[name], 0) for name in _TIMES if name in self.numbers}
        fixed = times["movetime"] * _MILLISECOND if "movetime" in times else math.inf
        names, unit = (("time", "increment"), ucci_unit) if "time" in times else (_CLOCKS[turn], _MILLISECOND)
        if "infinite" in self.flags:
            return Budget()
        if times.keys() <= {"movetime"}:
            return Budget(fixed, fixed)
        left, increment = (times.get(name, 0) * unit for name in names)
        soft, hard = budget_for(left, increment, max(self.numbers.get("movestogo", 0), 0), overhead)
        return Budget(min(soft, fixed), min(hard, fixed))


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
        raise FastgenError(f"go has no {quote(go.unknown[0])}")
    return go
