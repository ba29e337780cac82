"""Asking the user's engine for a perft, by UCI, by UCCI or as a perftree script."""

import re
import shlex
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple, Self

from fastgen.board.position import Position
from fastgen.checking import replies
from fastgen.checking.process import Process, split_command
from fastgen.runtime.exits import unwinding_when_killed
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import EngineError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.xiangqi import XIANGQI

_FIRST_SECONDS, _UCCI_AFTER_SECONDS, _LEAST_SECONDS = 20, 2, 10
_SLOWEST_NODE_SECONDS, _PATIENCE = 5e-5, 20  # an endgame costs far more a node than an opening
_MOST_MOVES, _MOST_OTHER_LINES = 2000, 100_000
_READY_SECONDS, _QUIET_SECONDS = 1, 0.02
_USUAL_SETTINGS = {"UCI_Variant": "chess", "UCI_Chess960": "false"}


class Reply(NamedTuple):
    counts: list[tuple[str, int]]  # in the engine's spelling and order
    total: int


def position_command(root: Position, path: Sequence[str]) -> str:
    return f"position fen {root.written_fen()}{' moves ' * bool(path)}{' '.join(path)}"


def _script_arguments(root: Position, path: Sequence[str], depth: int) -> list[str]:
    return [str(depth), root.written_fen(), *([" ".join(path)] if path else [])]


def _setoption(name: str, value: str) -> str:
    return f"setoption name {name} value {value}"


class Engine:
    """Use it in a `with` statement, which stops the process whatever happens."""

    _process: Process | None

    def __init__(self, command: str, timeout: int | None = None) -> None:
        self._words, self._timeout, self._process = split_command(command), timeout, None
        self.protocol, self.options = "", dict[str, str]()
        self._settings = dict(_USUAL_SETTINGS)
        self._largest_query: tuple[int, float] | None = None  # its nodes and seconds
        self._knows_isready, self._cleanup = True, ExitStack()

    def __enter__(self) -> Self:
        try:
            self._cleanup.enter_context(unwinding_when_killed())  # no signal to our group reaches a Process
            self._cleanup.callback(self._stop)
            self.protocol = self._greet("uci") or self._greet("ucci") or "perftree"
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _stop(self) -> None:
        if self._process is not None:
            self._process.stop()
            self._process = None

    def _start(self, *arguments: str) -> Process:
        self._stop()
        self._process = Process([*self._words, *arguments])
        return self._process

    def _greet(self, greeting: str) -> str | None:
        """None if the program exits, as a script does without its arguments."""
        process, began, patience = self._start(), time.monotonic(), self._timeout or _FIRST_SECONDS
        process.send(greeting)
        asked_both, others = greeting == "ucci", 0
        while others < _MOST_OTHER_LINES:
            try:
                line = process.read_line(began + (patience if asked_both else min(_UCCI_AFTER_SECONDS, patience / 2)))
            except EOFError:
                return None
            except TimeoutError:
                if asked_both:
                    break
                asked_both = True
                process.send("ucci")
                continue
            if line == "uciok" and asked_both:  # it was only slow, and the last greeting decides
                return self._confirm_uci(process)
            if line in ("uciok", "ucciok"):
                return line.removesuffix("ok")
            if option := re.fullmatch(r"option name (\S+) (.*)", line):
                self.options[option[1]] = option[2]
            others += 1
        how = "printed nonsense for" if others >= _MOST_OTHER_LINES else f"did not answer within {patience} s to"
        hint = "\nIt must flush its output after each line." * (not others)
        raise EngineError(f"the engine {how} `uci` and `ucci`, and was stopped{process.last_words()}{hint}")

    def _confirm_uci(self, process: Process) -> str:
        process.send("uci")
        deadline = time.monotonic() + _UCCI_AFTER_SECONDS
        with suppress(TimeoutError, EOFError):
            while process.read_line(deadline) != "uciok":
                pass
        return "uci"

    def games(self) -> list[GameSpec]:
        """Those that it seems to play, its own first."""
        if self.protocol != "uci":
            return [XIANGQI if self.protocol == "ucci" else CHESS]
        own = XIANGQI if any("i" in move for move, _ in self._ask("position startpos", 1, 1).counts) else CHESS
        variants = self.options.get("UCI_Variant", "").split()
        return [own, *(game for game in (CHESS, XIANGQI) if game is not own and game.name in variants)]

    def instructions(self, root: Position, path: Sequence[str], depth: int) -> list[str]:
        """What to type in order to repeat the last `divide`."""
        if self.protocol == "perftree":
            return [shlex.join([*self._words, *_script_arguments(root, path, depth)])]
        changed = [_setoption(*each) for each in self._settings.items() if each not in _USUAL_SETTINGS.items()]
        return [*changed, position_command(root, path), f"go perft {depth}"]

    def divide(self, root: Position, path: Sequence[str], depth: int, nodes: int) -> Reply:
        """`path` is in the engine's spelling. `nodes` tells how long to wait."""
        if self.protocol == "perftree":
            arguments = _script_arguments(root, path, depth)
            asked = f"the arguments {' '.join(map(quote, arguments))} (it answers neither `uci` nor `ucci`)"
            return self._reply(self._start(*arguments), asked, nodes)
        assert self._process is not None
        for name, value in (("UCI_Variant", root.game.name), ("UCI_Chess960", str(root.chess960).lower())):
            is_offered = value in self.options.get(name, "").split() or name == "UCI_Chess960"
            if self.protocol == "uci" and is_offered and self._settings[name] != value:
                self._process.send(_setoption(name, value))
                self._settings[name] = value
        return self._ask(position_command(root, path), depth, nodes)

    def _ask(self, position: str, depth: int, nodes: int) -> Reply:
        assert self._process is not None
        if self._largest_query is not None:
            self._skip_leftovers(self._process)
        self._process.send(position, f"go perft {depth}")
        return self._reply(self._process, f"`{position}` and `go perft {depth}`", nodes)

    def _skip_leftovers(self, process: Process) -> None:
        """What follows one total, such as a second one with the rate, must not be taken for the next answer."""
        deadline = time.monotonic() + _READY_SECONDS
        with suppress(TimeoutError, EOFError):
            if self._knows_isready:
                self._knows_isready = False
                process.send("isready")
                while process.read_line(deadline) != "readyok":
                    pass
                self._knows_isready = True
                return
            while True:
                process.read_line(min(deadline, time.monotonic() + _QUIET_SECONDS))

    def last_words(self) -> str:
        return self._process.last_words() if self._process else ""

    def _patience(self, nodes: int) -> float:
        if self._timeout:
            return self._timeout
        if self._largest_query is None:
            return _FIRST_SECONDS + nodes * _SLOWEST_NODE_SECONDS
        known, seconds = self._largest_query
        return _LEAST_SECONDS + 2 * seconds + nodes * min(_PATIENCE * seconds / known, _SLOWEST_NODE_SECONDS)

    def _reply(self, process: Process, asked: str, nodes: int) -> Reply:
        began, patience, counts, others = time.monotonic(), self._patience(nodes), list[tuple[str, int]](), 0
        deadline, fault = began + patience, "printed lines without end"
        try:
            while len(counts) < _MOST_MOVES and others < _MOST_OTHER_LINES:
                line = process.read_line(deadline).lower()
                if found := replies.move_count(line):
                    counts.append(found)
                    deadline = time.monotonic() + patience
                elif (total := replies.total(line, sum(each for _, each in counts) or nodes)) is not None:
                    if self._largest_query is None or nodes >= self._largest_query[0]:
                        self._largest_query = max(nodes, 1), time.monotonic() - began
                    return Reply(counts, total)
                elif self._largest_query is None and replies.is_refusal(line):
                    fault = "does not know `go perft`"
                    break
                else:
                    others += 1
        except EOFError:
            fault = f"{process.how_it_ended()} without a total"
        except TimeoutError:
            fault = f"gave no total within {patience:.0f} s (--timeout allows more), and was stopped"
            fault += "; it must flush its output" * (not counts and not others)
        expected = "\nIt should print a line such as 'e2e4: 20' for each move, and then 'Nodes searched: 400'."
        raise EngineError(f"given {asked}, the engine {fault}{process.last_words()}{expected * bool(others or counts)}")
