"""A program under test: running it, asking for a perft by UCI, UCCI or perftree, and reading its answer."""

import os
import queue
import re
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, Self

from fastgen.board.position import Position
from fastgen.checking.engine import Engine, Reply, position_command
from fastgen.runtime.processes import (
    ending_with_its_family,
    joined_words,
    split_words,
    start_apart,
    unwinding_when_killed,
)
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, EngineError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.xiangqi import XIANGQI

_LONGEST_LINE, _LINES_AHEAD, _LINES_SHOWN = 1 << 12, 1 << 12, 3
_POLL_SECONDS, _EXIT_SECONDS = 0.1, 0.3
# The lines in which engines print a perft. They are matched in lower case.
_SQUARE = r"[a-z]\d{1,2}"
_PLAIN_NUMBER = r"-?\d[\d,]*"
_NUMBER = rf"[1-9]\d{{0,2}}(?:[._' \xa0\u202f]\d{{3}})+(?!\d)|{_PLAIN_NUMBER}"  # a locale may group the digits
_MOVE_LINE = re.compile(
    r"(?:info string |(?:move )?\d+ ?[.:)]?\s+|(?:move )?\d+[.:)]|move:?\s+)?"
    rf"[kqrbnpache]?({_SQUARE}[-x]?{_SQUARE}=?[a-z]?|[o0]-[o0](?:-[o0])?|0000)[+#]?"
    rf"(?:\s*(?:[-=]>|[-:=,|(])\s*|\s+)(?:(?:nodes|count)\s*[:=]?\s*)?({_NUMBER})(?: nodes?)?\)?"
)
_INFO_LINE = re.compile(rf"info(?!.* (?:score|pv)\b).* currmove ({_SQUARE}{_SQUARE}[a-z]?)\b.* nodes (\d+)\b.*")
_TOTAL_LINE = re.compile(
    rf"({_PLAIN_NUMBER})|(?:test complete ?: )?({_NUMBER}) nodes\b.*|(?:info string )?"
    r"(?:total(?: nodes)?(?: searched)?|nodes(?: searched)?|(?:perft \d+ )?leaf nodes|perft ?\(? ?\d+\)?(?= *[:=]))"
    rf"\s*[:=]?\s*({_NUMBER})\b.*"
)
_COUNTED = r"nodes?|leaves|positions"
_LOOSE_TOTALS = (
    re.compile(rf"\b(?:{_COUNTED}|count|result)\b(?: [a-z]+)?[\s:=]+({_PLAIN_NUMBER})(?![\d.]| ?ms\b)"),
    re.compile(rf"({_PLAIN_NUMBER}) (?:leaf )?(?:{_COUNTED})\b(?!/| per)"),
)
_DEPTH = re.compile(r"\b(?:(?:depth|ply)[\s:=]*|perft ?\(? ?)(\d+)")
_SEARCH = re.compile(r"(?:no)?bestmove\b|info\b(?! string).* (?:score|pv|currmove|seldepth)\b")
_UNKNOWN_COMMAND = re.compile(r"(?:info string )?(?:unknown|unrecognized|invalid) command.*(?:perft|divide|go\b)")
_FIRST_SECONDS, _UCCI_AFTER_SECONDS, _LEAST_SECONDS = 20, 2, 10
_SLOWEST_NODE_SECONDS, _PATIENCE = 5e-5, 20  # an endgame costs far more a node than an opening
_MOST_MOVES, _MOST_OTHER_LINES = 2000, 100_000
_READY_SECONDS, _QUIET_SECONDS = 1, 0.02
_USUAL_SETTINGS = {"UCI_Variant": "chess", "UCI_Chess960": "false"}
# No standard has a perft command. These are tried in turn, and the second kind if one gives only a total.
_COMMANDS = "go perft {}", "perft {}", "divide {}"
_DIVIDE_COMMANDS = "divide {}", "perft {} div", "splitperft {}"
_SILENT_SECONDS, _LATE_SECONDS = 2, 0.5
_XIANGQI_START_MOVES = 44
_EXPECTED = "\nIt should print a line such as 'e2e4: 20' for each move, and then 'Nodes searched: 400'."


def split_command(command: str | list[str]) -> list[str]:
    if not isinstance(command, str):
        return command or split_command("")
    try:
        words = [command] if Path(command).is_file() else None
    except (OSError, ValueError):
        words = None
    try:
        words = words or split_words(command)
    except ValueError as error:
        raise ArgumentError(f"the engine's command {quote(command)} cannot be read: {error}") from None
    if not words:
        raise ArgumentError("the engine's command is empty")
    return words


class Process:
    def __init__(self, words: list[str], *, joins_streams: bool = False) -> None:
        """With `joins_streams`, its standard error is read as part of its output."""
        self._started = time.time()
        try:
            self._process = start_apart(words, stderr=subprocess.STDOUT if joins_streams else subprocess.PIPE)
        except ValueError as error:
            raise ArgumentError(f"the engine's command {quote(words)} cannot be run: {error}") from None
        except OSError as error:
            hint = f"; for the file here, write ./{words[0]}" * (os.sep not in words[0] and Path(words[0]).is_file())
            raise EngineError(f"the engine {quote(words[0])} cannot be started: {error.strerror}{hint}") from None
        self._lines = queue.Queue[str | None](_LINES_AHEAD)
        self._last_lines, self._complaints = deque[str](maxlen=_LINES_SHOWN), deque[str | None](maxlen=_LINES_SHOWN + 1)
        self._is_stopped = self._has_ended = False
        self._readers = [
            threading.Thread(target=self._read, args=each, daemon=True)
            for each in ((self._process.stdout, self._lines.put), (self._process.stderr, self._complaints.append))
            if each[0] is not None
        ]
        for reader in self._readers:
            reader.start()

    def _read(self, stream: IO[bytes], keep: Callable[[str | None], None]) -> None:
        with stream:
            for line in iter(partial(stream.readline, _LONGEST_LINE), b""):
                if self._is_stopped:
                    return
                if text := line.decode(errors="replace").replace("\0", "").strip("\ufeff \t\r\n"):
                    keep(text)
        keep(None)

    def send(self, *lines: str) -> None:
        """Write lines to the program. If it has gone, the next reading tells."""
        assert self._process.stdin is not None
        self._last_lines.clear()
        with suppress(OSError, ValueError):
            self._process.stdin.write("".join(f"{line}\n" for line in lines).encode())
            self._process.stdin.flush()

    def read_line(self, deadline: float) -> str:
        """Raises EOFError or TimeoutError. Empty lines are left out."""
        while not self._has_ended:
            if time.monotonic() > deadline:
                raise TimeoutError
            has_exited = self._process.poll() is not None  # a child of its own may keep the pipe open
            wait = _EXIT_SECONDS if has_exited else max(0, min(_POLL_SECONDS, deadline - time.monotonic()))
            try:
                line = self._lines.get(timeout=wait)
            except queue.Empty:
                self._has_ended = has_exited
                continue
            if line is not None:
                self._last_lines.append(line)
                return line
            self._has_ended = True
        raise EOFError

    def how_it_ended(self) -> str:
        try:
            status = self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            return "closed its output"
        self._readers[-1].join(_EXIT_SECONDS)
        return (
            f"exited with status {status}" if status >= 0 else f"died of signal {-status} ({signal.strsignal(-status)})"
        )

    def complaints(self) -> list[str]:
        """The last lines on standard error."""
        return [line for line in self._complaints.copy() if line]

    def last_words(self) -> str:
        """What the program printed last, for the end of an error message."""
        sources: dict[str, Sequence[str]] = {
            "Its last output": self._last_lines,
            "On standard error": self.complaints(),
        }
        return "".join(
            f"\n{name}: {', '.join(quote(line) for line in lines if line)}"
            for name, lines in sources.items()
            if any(lines)
        )

    def stop(self) -> None:
        assert self._process.stdin is not None
        try:
            with ending_with_its_family(self._process, self._started):
                self.send("quit")
                with suppress(OSError):
                    self._process.stdin.close()
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_EXIT_SECONDS)
        finally:
            self._is_stopped = True
            with suppress(queue.Empty):  # a reader may be waiting for room
                while True:
                    self._lines.get_nowait()


def _number(text: str) -> int:
    return int(re.sub(r"[^-\d]", "", text))


def move_count(line: str) -> tuple[str, int] | None:
    found = _MOVE_LINE.fullmatch(line) or _INFO_LINE.fullmatch(line)
    return (found[1], _number(found[2])) if found else None


def total(line: str, expected: int) -> int | None:
    """The total in a line, or None. If a space may group digits or end the number, the `expected` reading wins."""
    if not (found := _TOTAL_LINE.fullmatch(line)):
        return None
    text = found[1] or found[2] or found[3]
    return expected if expected == _number(text.rpartition(" ")[0] or text) else _number(text)


def loose_total(line: str) -> int | None:
    """Any mention of a number of nodes. In an engine that also prints a `total`, it is a report of progress."""
    return next((_number(found[1]) for shape in _LOOSE_TOTALS if (found := shape.search(line))), None)


@dataclass
class Heard:
    """What an engine has printed since it was asked for a count."""

    depth: int
    nodes: int  # the right total
    counts: list[tuple[str, int]] = field(default_factory=list)
    total: int | None = None
    loose_total: int | None = None
    is_ready: bool = False
    refusal: str = ""  # what it did in place of counting
    other_lines: int = 0

    @property
    def summed(self) -> int:
        return sum(nodes for _, nodes in self.counts)

    def counts_by_move(self, total: int) -> list[tuple[str, int]]:
        """Some engines print the running total after each move."""
        sums = [0, *(nodes for _, nodes in self.counts)]
        if self.summed == total or sums[-1] != total or sums != sorted(sums):
            return self.counts
        return [(move, nodes - before) for (move, nodes), before in zip(self.counts, sums, strict=False)]

    def add(self, line: str) -> None:
        if found := move_count(line):
            return self.counts.append(found)
        self.other_lines += line != "readyok"
        named = _DEPTH.search(line)
        if line == "readyok":
            self.is_ready = True
        elif _SEARCH.match(line):
            self.refusal = "starts a search in place of counting"
        elif _UNKNOWN_COMMAND.match(line):
            self.refusal = "does not know that command"
        elif not named or int(named[1]) == self.depth:  # some count each lesser depth first
            self.total = total(line, self.summed or self.nodes) if self.total is None else self.total
            if self.loose_total is None or loose_total(line) == self.nodes:
                self.loose_total = loose_total(line)


def _has_total(heard: Heard) -> bool:
    return heard.total is not None


def _has_loose_total(heard: Heard) -> bool:
    return heard.total is not None or heard.loose_total is not None


def _is_ready(heard: Heard) -> bool:
    return heard.is_ready


class _Dialect(NamedTuple):
    command: str
    is_complete: Callable[[Heard], bool] = _has_total


class _NoCountError(EngineError):
    """Another command may do better."""

    was_silent = False


def _script_arguments(root: Position, path: Sequence[str], depth: int) -> list[str]:
    return [str(depth), root.written_fen(), *([" ".join(path)] if path else [])]


def _setoption(name: str, value: str) -> str:
    return f"setoption name {name} value {value}"


class Program(Engine):
    _process: Process | None

    def __init__(self, command: str | list[str], timeout: int | None = None) -> None:
        self._words, self._timeout, self._process = split_command(command), timeout, None
        self.protocol, self.options = "", dict[str, str]()
        self._settings = dict(_USUAL_SETTINGS)
        self._largest_query: tuple[int, float] | None = None  # its nodes and seconds
        self._knows_isready, self._cleanup = True, ExitStack()
        self._dialect: _Dialect | None = None
        self._joins_streams = False
        self._may_learn_to_divide, self._start_position = True, "position startpos"

    def __enter__(self) -> Self:
        try:
            self._cleanup.enter_context(unwinding_when_killed())  # no signal to our group reaches a Process
            self._cleanup.callback(self._stop)
            self.protocol = self._greet("uci") or self._greet("ucci") or "perftree"
            self._begin_game()
            self.plays_chess960 = "UCI_Chess960" in self.options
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
        self._process = Process([*self._words, *arguments], joins_streams=self._joins_streams)
        return self._process

    def _greet(self, greeting: str) -> str | None:
        """Find the program's protocol. None if it exits, as a script does without its arguments."""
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

    def _begin_game(self) -> None:
        """Some engines set themselves up only now."""
        if self.protocol == "uci":
            self._running.send("ucinewgame")
            self._skip_leftovers()

    def _finds_counts_on_stderr(self) -> bool:
        """Whether counts come on standard error. Only then is that read, as it may hold any other numbers."""
        lines = [] if self._joins_streams else [line.lower() for line in self._running.complaints()]
        found = any(move_count(line) or total(line, 0) is not None or loose_total(line) for line in lines)
        self._joins_streams |= found
        return found

    def _confirm_uci(self, process: Process) -> str:
        process.send("uci")
        deadline = time.monotonic() + _UCCI_AFTER_SECONDS
        with suppress(TimeoutError, EOFError):
            while process.read_line(deadline) != "uciok":
                pass
        return "uci"

    def games(self) -> list[GameSpec]:
        if self.protocol != "uci":
            return [XIANGQI if self.protocol == "ucci" else CHESS]
        reply = self._ask("position startpos", 1, 1)
        is_xiangqi = any("i" in move for move, _ in reply.counts) or reply == Reply([], _XIANGQI_START_MOVES)
        own, variants = XIANGQI if is_xiangqi else CHESS, self.options.get("UCI_Variant", "").split()
        return [own, *(game for game in (CHESS, XIANGQI) if game is not own and game.name in variants)]

    def _changed_settings(self) -> list[str]:
        return [_setoption(*each) for each in self._settings.items() if each not in _USUAL_SETTINGS.items()]

    def instructions(self, root: Position, path: Sequence[str], depth: int) -> list[str]:
        if self._dialect is None:
            return [joined_words([*self._words, *_script_arguments(root, path, depth)])]
        return [*self._changed_settings(), position_command(root, path), self._dialect.command.format(depth)]

    def divide(self, root: Position, path: Sequence[str], depth: int, nodes: int) -> Reply:
        if self.protocol == "perftree":
            arguments = _script_arguments(root, path, depth)
            asked = f"the arguments {' '.join(map(quote, arguments))} (it answers neither `uci` nor `ucci`)"
            self._start(*arguments)
            try:
                return self._reply(Heard(depth, nodes), _has_total, asked)
            except EngineError:
                if not self._finds_counts_on_stderr():
                    raise
            return self.divide(root, path, depth, nodes)
        for name, value in (("UCI_Variant", root.game.name), ("UCI_Chess960", str(root.chess960).lower())):
            is_offered = value in self.options.get(name, "").split() or name == "UCI_Chess960"
            if self.protocol == "uci" and is_offered and self._settings[name] != value:
                self._running.send(_setoption(name, value))
                self._settings[name] = value
        self._start_position = f"position fen {root.game.start_fen}"
        return self._ask(position_command(root, path), depth, nodes)

    @property
    def _running(self) -> Process:
        assert self._process is not None
        return self._process

    def _ask(self, position: str, depth: int, nodes: int) -> Reply:
        self._dialect = self._dialect or self._find_dialect()
        command, is_complete = self._dialect
        self._skip_leftovers()
        self._running.send(position, command.format(depth), *["isready"] * (is_complete is _is_ready))
        return self._reply(Heard(depth, nodes), is_complete, f"`{position}` and `{command.format(depth)}`")

    def _restart(self) -> None:
        """After a command that it took for something else, it may be searching, or dead."""
        if self._greet(self.protocol) is None:
            raise EngineError(f"after a restart, the engine {self._running.how_it_ended()}{self.last_words()}")
        self._running.send(*self._changed_settings())
        self._begin_game()

    def _find_dialect(self) -> _Dialect:
        errors = []
        for command in _COMMANDS:
            try:
                return self._try(command)[0]
            except _NoCountError as error:
                errors.append(error)
                is_on_stderr = self._finds_counts_on_stderr()
                self._restart()
                if is_on_stderr:
                    return self._find_dialect()
        if errors[0].was_silent:  # it may only be slow, and now gets its full time
            return _Dialect(_COMMANDS[0])
        others = " or ".join(f"`{command.format(1)}`" for command in _COMMANDS[1:])
        raise EngineError(f"{errors[0]}\nIt gives no count for {others} either.{_EXPECTED}")

    def learn_to_divide(self) -> bool:
        commands = _DIVIDE_COMMANDS if self._may_learn_to_divide and self._dialect else ()
        self._may_learn_to_divide = False
        for command in commands:
            with suppress(EngineError):
                self._skip_leftovers()
                dialect, heard = self._try(command)
                if heard.counts:
                    self._dialect = dialect
                    return True
            self._restart()
        return False

    def _try(self, command: str) -> tuple[_Dialect, Heard]:
        """Ask for one ply. `isready` shows when it has dealt with that, unless another thread counts."""
        heard, asked = Heard(1, 1), f"`{self._start_position}` and `{command.format(1)}`"

        def has_answered(heard: Heard) -> bool:
            return _has_total(heard) or bool(heard.refusal)

        def has_reacted(heard: Heard) -> bool:
            return has_answered(heard) or heard.is_ready or _has_loose_total(heard)

        self._running.send(self._start_position, command.format(1), "isready")
        try:
            is_silent = not self._listen(heard, has_reacted, _SILENT_SECONDS, asked) and heard == Heard(1, 1)
            if is_silent and command.startswith("go"):
                self._running.send("stop")  # a search ends with a bestmove
            self._listen_patiently(heard, has_reacted, asked)
            if not self._listen(heard, has_answered, _LATE_SECONDS, asked) and command.startswith("go"):
                self._running.send("stop")
                self._listen(heard, has_answered, _LATE_SECONDS, asked)
        except EOFError:
            raise _NoCountError(self._fault(asked, f"{self._running.how_it_ended()} without a total")) from None
        is_complete = next((end for end in (_has_total, _has_loose_total) if end(heard)), _is_ready)
        if not _has_total(heard) and (heard.refusal or is_complete is _is_ready and not heard.counts):
            error = _NoCountError(self._fault(asked, f"{heard.refusal or 'prints no count'}, and was stopped"))
            error.was_silent = not heard.refusal
            raise error
        with suppress(EOFError):
            self._knows_isready = self._listen(heard, _is_ready, _READY_SECONDS, asked)
        return _Dialect(command, is_complete), heard

    def _skip_leftovers(self) -> None:
        """What follows one total, such as a second one with the rate, must not be taken for the next answer."""
        process, deadline = self._running, time.monotonic() + _READY_SECONDS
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

    def _fault(self, asked: str, fault: str) -> str:
        return f"given {asked}, the engine {fault}{self.last_words()}"

    def _patience(self, nodes: int) -> float:
        if self._timeout:
            return self._timeout
        if self._largest_query is None:
            return _FIRST_SECONDS + nodes * _SLOWEST_NODE_SECONDS
        known, seconds = self._largest_query
        return _LEAST_SECONDS + 2 * seconds + nodes * min(_PATIENCE * seconds / known, _SLOWEST_NODE_SECONDS)

    def _listen(self, heard: Heard, is_enough: Callable[[Heard], bool], seconds: float, asked: str) -> bool:
        """False if it is silent for so long. Each line for a move renews the time. Raises EOFError."""
        deadline = time.monotonic() + seconds
        with suppress(TimeoutError):
            while not is_enough(heard):
                if (moves := len(heard.counts)) >= _MOST_MOVES or heard.other_lines >= _MOST_OTHER_LINES:
                    raise EngineError(self._fault(asked, "printed lines without end") + _EXPECTED)
                heard.add(self._running.read_line(deadline).lower())
                deadline = time.monotonic() + seconds if len(heard.counts) > moves else deadline
        return is_enough(heard)

    def _listen_patiently(self, heard: Heard, is_enough: Callable[[Heard], bool], asked: str) -> None:
        if not self._listen(heard, is_enough, patience := self._patience(heard.nodes), asked):
            has_spoken = bool(heard.counts or heard.other_lines)
            fault = f"gave no total within {patience:.0f} s (--timeout allows more), and was stopped"
            fault += "; it must flush its output" * (not has_spoken)
            raise EngineError(self._fault(asked, fault) + _EXPECTED * has_spoken)

    def _reply(self, heard: Heard, is_complete: Callable[[Heard], bool], asked: str) -> Reply:
        began = time.monotonic()
        try:
            self._listen_patiently(heard, is_complete, asked)
        except EOFError:
            fault = self._fault(asked, f"{self._running.how_it_ended()} without a total")
            raise EngineError(fault + _EXPECTED * bool(heard.counts or heard.other_lines)) from None
        if self._largest_query is None or heard.nodes >= self._largest_query[0]:
            self._largest_query = max(heard.nodes, 1), time.monotonic() - began
        nodes = next(each for each in (heard.total, heard.loose_total, heard.summed) if each is not None)
        return Reply(heard.counts_by_move(nodes), nodes)
