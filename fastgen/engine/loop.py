"""The engine's main loop. One thread reads lines, one searches, and this one hears from both."""

import io
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import redirect_stdout
from queue import SimpleQueue
from typing import TextIO

from fastgen.engine.protocol import Player, Protocol
from fastgen.engine.request import Request
from fastgen.runtime.threads import Workers, next_of

Command = list[str]
_END_OF_INPUT: Command = []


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
