"""`fastgen.serve` and the reference engine. One thread reads lines, one searches, and the main one hears both."""

import io
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import redirect_stdout
from importlib.metadata import PackageNotFoundError, version
from queue import SimpleQueue
from typing import Any, TextIO

from fastgen.board.base import Board
from fastgen.engine.options import Option, checked_words, declared_options
from fastgen.engine.protocol import Player, Protocol
from fastgen.engine.request import Request
from fastgen.engine.search import DEFAULT_HASH_MB, Searcher
from fastgen.engine.thinking import Limits, Think
from fastgen.runtime.parts.engine import SEARCH
from fastgen.runtime.processes import print_any_character, take_standard_input
from fastgen.runtime.threads import Workers, next_of
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.limits import most_megabytes

Command = list[str]
_END_OF_INPUT: Command = []
_LONGEST_LINE = 1 << 20
_TOO_LONG = "(more than 1 MiB)"


class _WholeLines(io.TextIOBase):
    """Standard output for a user's function. An unfinished line would run into `bestmove`, and hide it."""

    def __init__(self, say: Callable[..., None]) -> None:
        self._say, self._begun = say, ""

    def write(self, text: str) -> int:
        *lines, self._begun = (self._begun + text).split("\n")
        self._say(*lines)
        return len(text)


class EngineLoop:
    """While a request runs it serves isready, stop and ponderhit. Other commands wait, so scripts can be piped in."""

    def __init__(self, player: Player, game: str | None, output: TextIO) -> None:
        self._output, self._printing = output, threading.Lock()
        self._protocol = Protocol(player, game, self._say)
        self._events: SimpleQueue[Command | Future[None]] = SimpleQueue()
        self._waiting: deque[Command] = deque()

    def _say(self, *lines: str) -> None:
        with self._printing:
            self._output.write("".join(f"{line}\n" for line in lines))
            self._output.flush()

    def _read(self, lines: Iterable[str]) -> None:
        try:
            for words in filter(None, (line.replace("\N{BYTE ORDER MARK}", "").split() for line in lines)):
                self._events.put(words)
        finally:
            self._events.put(_END_OF_INPUT)

    def _during(self, request: Request, words: Command) -> None:
        command = words[0] if words else None
        # A perft is finished first: scripts send it together with quit.
        ends_it = (
            command == "quit" and "perft" not in request.go.numbers or command in ("go", None) and request.is_endless
        )
        if ends_it and command == "quit":
            request.abandon()
        elif command == "stop" or ends_it:
            request.stop()
        elif command == "ponderhit":
            request.ponderhit()
        if command == "isready":
            self._say("readyok")
        else:  # a stop also goes for the searches that wait before it
            self._waiting.append(words)

    def _see_through(self, request: Request) -> None:
        with Workers(1, request.abandon) as workers:
            workers.submit(request.work).add_done_callback(self._events.put)
            for words in [self._waiting.popleft() for _ in range(len(self._waiting))]:
                self._during(request, words)
            while not isinstance(event := next_of(self._events), Future):
                self._during(request, event)
            event.result()

    def run(self, lines: Iterable[str]) -> None:
        """Until quit, or the end of the input."""
        threading.Thread(target=self._read, args=(lines,), daemon=True).start()
        with redirect_stdout(_WholeLines(self._say)):
            self._serve()
            self._protocol.thinker.finish()

    def _serve(self) -> None:
        while words := self._waiting.popleft() if self._waiting else next_of(self._events):
            assert not isinstance(words, Future)
            if words[0] == "quit":
                for line in self._protocol.dialect.farewell:
                    self._say(line)
                break
            if request := self._protocol.handle(words[0], words[1:]):
                self._see_through(request)


def _lines(file: TextIO) -> Iterator[str]:
    """One that is too long keeps its command, so that a refused position does not leave the earlier one standing."""
    while line := file.readline(_LONGEST_LINE):
        rest = line
        while len(rest) == _LONGEST_LINE and not rest.endswith("\n"):
            line, rest = " ".join([*line.split(maxsplit=1)[:1], _TOO_LONG]), file.readline(_LONGEST_LINE)
        yield line


def _nothing(*_: object) -> None:
    pass


def run_engine(player: Player, game: str | None) -> None:
    print_any_character()
    loop = EngineLoop(player, game, sys.stdout)
    try:  # a file of its own: Python aborts if it has to close sys.stdin while a thread is still reading it
        file: TextIO = os.fdopen(take_standard_input(), encoding="utf-8", errors="replace", closefd=False)
    except OSError:  # a test has put a StringIO there
        file = sys.stdin
    loop.run(_lines(file))


def serve(
    think: Think,
    *,
    name: str = "fastgen",
    game: str | None = "chess",
    options: Mapping[str, Any] | None = None,
    author: str = "unknown",
    prepare: Callable[[Board], object] | None = None,
    new_game: Callable[[], object] | None = None,
    commands: Mapping[str, Callable[[Board, list[str]], object]] | None = None,
) -> None:
    """Turn your search function into a UCI and UCCI engine. It runs until `quit` or the end of standard input.

    `serve` reads the commands, keeps the clock, prints the `info` lines and answers `go perft`. It takes over standard
    input. What your code prints goes to the GUI, a whole line at a time.

    An exception or an illegal move from `think` is reported as `info string error: ...`, with a traceback on standard
    error. The answer is then the last good result, or `bestmove (none)`.

    Args:
        think: Is called as `think(board, limits)` when there is a move to choose, with a new board that has the
            game's moves, and the `Limits`. It returns a move, as a `Move`, text or a code. Or it yields a
            `SearchResult` each time it has a better answer, and `serve` sends the last one when a limit is reached.
            For MultiPV it yields a list of them, the best first.
        name: The engine's name in the GUI.
        game: "chess", "xiangqi", or None for both.
        options: The settings that the GUI offers, as a dict of names and defaults. `False` makes a check box,
            `16` a number, `(16, 1, 1024)` a number with a range, `"net.bin"` a text, `["Solid", "Wild"]` a choice
            that starts at its first item, and a function a button.
        author: The author's name in the GUI.
        prepare: Is called with a board of each game, once, before that game's first `readyok` or search. Call your
            kernels there, so that they do not compile on the clock.
        new_game: Is called before each new game, to clear tables.
        commands: Your own commands, by name. Each is called as `run(board, words)`, with the present position and the
            words after its name, and prints its answer. If the program's first argument is such a name, as in
            `engine.py bench`, `serve` runs that command and returns.

    Raises:
        ArgumentError: An argument or option is malformed.
    """
    prepare, new_game = _nothing if prepare is None else prepare, _nothing if new_game is None else new_game
    own: Any = {} if commands is None else commands
    if not isinstance(own, Mapping) or not all(isinstance(name, str) and name.split() == [name] for name in own):
        raise ArgumentError(f"commands must be a dict from single words to functions, not {quote(commands)}")
    for role, given in (("think", think), ("prepare", prepare), ("new_game", new_game), *own.items()):
        if not callable(given):
            raise ArgumentError(f"{role} must be a function, not {quote(given)}")

    def think_if_there_is_a_move(board: Board, limits: Limits) -> Any:
        return think(board, limits) if limits.moves else None

    name, author = checked_words("name", name, set()), checked_words("author", author, set())
    player = Player(name, author, think_if_there_is_a_move, declared_options(options), prepare, new_game, (), own)
    if (words := " ".join(sys.argv[1:]).split()) and words[0] in own:
        Protocol(player, game, print).run_command(words[0], words[1:])
    else:
        run_engine(player, game)


def _check_threads(threads: int) -> None:
    if threads != 1:
        raise ArgumentError("the engine searches on one thread")


def reference_engine() -> Player:
    try:
        name = f"fastgen {version('fastgen')}"
    except PackageNotFoundError:
        name = "fastgen"
    searcher = Searcher()
    options = [
        Option("Hash", DEFAULT_HASH_MB, (1, most_megabytes()), apply=searcher.resize),
        Option("Clear Hash", None, apply=lambda _: searcher.clear(), is_in_ucci=False),
        Option("Threads", 1, (1, 1), apply=_check_threads, is_in_ucci=False),
    ]
    return Player(name, "the fastgen project", searcher.think, options, _nothing, searcher.clear, (SEARCH,))
