"""The work that one `go` starts: a search by an engine's function, or a perft."""

import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial

from fastgen.board.base import Board
from fastgen.counting.job import count
from fastgen.counting.method import Method
from fastgen.engine.clock import Budget, Clock
from fastgen.engine.commands import Go, Uci, complaint
from fastgen.engine.thinking import Limits, SearchResult, Think, Thought
from fastgen.spec.errors import FastgenError

Say = Callable[..., None]
_GRACE_SECONDS = 0.05  # for a function to end once its answer is due; after that its last result is sent
_QUIT_SECONDS = 1.0  # for one that has no result, once the client has quit
_STUCK_SECONDS = 5.0  # for the call before, once this one's answer is due


class Request:
    """Another thread calls `work`, which prints the answer."""

    def __init__(self, work: Callable[["Request"], None], go: Go, budget: Budget) -> None:
        self.is_due = threading.Event()  # the clock has stopped, or the search has ended
        self.work, self.go, self.clock = partial(work, self), go, Clock(budget, self.is_due.set)
        self._is_unlimited = budget == Budget() and not go.numbers.keys() & {"depth", "nodes", "mate", "perft"}
        self.may_answer = threading.Event()  # under `infinite` and `ponder` the answer has to wait
        self._is_pondering, self.abandoned_at = True, float("inf")
        if "ponder" not in go.flags:
            self.ponderhit()

    @property
    def is_endless(self) -> bool:
        return self._is_unlimited or not self.may_answer.is_set()

    def ponderhit(self) -> None:
        if self._is_pondering:
            self._is_pondering = False
            self.clock.start()
            if "infinite" not in self.go.flags:
                self.may_answer.set()

    def stop(self) -> None:
        self.clock.stop()
        self.may_answer.set()

    def abandon(self) -> None:
        """The engine is about to exit, whether or not the search function ends."""
        self.abandoned_at = min(self.abandoned_at, time.monotonic() + _QUIT_SECONDS)
        self.stop()


def _ends_in_time(thread: threading.Thread, request: Request) -> bool:
    deadline = time.monotonic() + _STUCK_SECONDS
    while thread.is_alive() and time.monotonic() < min(deadline, request.abandoned_at):
        thread.join(_GRACE_SECONDS)
    return not thread.is_alive()


class Thinker:
    """Runs an engine's function, one call at a time, and answers in time even if that does not stop.

    Nothing can end such a call. So it has a plain daemon thread, where `Workers` would wait for it.
    """

    def __init__(self, think: Think, say: Say) -> None:
        self._think, self._say = think, say
        self._thread: threading.Thread | None = None

    def answer(self, board: Board, limits: Limits, dialect: Uci, request: Request) -> None:
        earlier, speaking, has_ended = self._thread, threading.Lock(), threading.Event()
        is_answered = False

        def say(*lines: str) -> None:
            with speaking:
                if not is_answered:  # it would be taken for a line of the next search
                    self._say(*lines)

        def run() -> None:
            try:
                if earlier:
                    earlier.join()
                thought.run(self._think, lambda results: say(*dialect.progress(results)))
            except BaseException as error:
                cause = error if isinstance(error, FastgenError) else f"{type(error).__name__}: {error}"
                say(complaint(f"the search function failed: {cause}"))
                traceback.print_exc()
            finally:
                has_ended.set()
                request.is_due.set()

        thought = Thought(board, limits, lambda text: say(complaint(text)))
        self._thread = threading.Thread(target=run, name="fastgen search", daemon=True)
        self._thread.start()
        request.is_due.wait()
        if earlier and not _ends_in_time(earlier, request):
            say(complaint("the previous search is still running: the search function must check limits.stop"))
            has_ended.set()
        while not has_ended.wait(_GRACE_SECONDS) and thought.best is None and time.monotonic() < request.abandoned_at:
            pass
        request.may_answer.wait()
        with speaking:
            is_answered = True
            self._say(dialect.answer(thought.best or SearchResult(None), "draw" in request.go.flags))

    def finish(self) -> None:
        """Python may abort if it exits while another thread prints."""
        if self._thread:
            self._thread.join(_GRACE_SECONDS)


def answer_perft(board: Board, dialect: Uci, say: Say, request: Request) -> None:
    def poll(_: float) -> None:
        if request.clock.flag[0]:
            say("info string perft stopped")
            raise CancelledError

    with suppress(CancelledError):
        depth = request.go.numbers["perft"]
        counts = count(board._position(), depth, Method(), divide=True, progress=poll).by_move
        total = sum(counts.values()) if depth else 1
        say(
            *(f"{dialect.text(board.parse_move(str(move)))}: {nodes}" for move, nodes in counts.items()),
            "",
            f"Nodes searched: {total}",
            "",
        )
