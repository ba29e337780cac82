"""The one way in which fastgen runs work on other threads.

- Stopping: when a `Workers` block is left, for whatever reason, work that has not begun is dropped, running work is
  told to stop, and the block waits for it. So no kernel goes on writing to arrays that the caller has got back.
- Ctrl-C: the calling thread only waits, so it raises KeyboardInterrupt at once, and leaves the block.
- Exit: the threads never keep the process alive. Where none can be started, the caller does the work itself.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from queue import Empty, SimpleQueue
from typing import Any, Self, TypeVar

from fastgen.runtime.processes import signals_deferred
from fastgen.spec.limits import checked_threads

Item = TypeVar("Item")
Result = TypeVar("Result")
POLL_SECONDS = 0.1  # on Windows, a wait without a timeout does not hear Ctrl-C
BLOCK_ROWS = 1 << 15  # milliseconds of work, so Ctrl-C is not kept waiting
_LEAST_SHARE = 1 << 10  # fewer rows are done before another thread has woken
_IDLE_SECONDS = 1.0


class _Thread(threading.Thread):
    """A thread that waits a moment for more work, since a step of self-play is hardly longer than its start."""

    def __init__(self) -> None:
        super().__init__(name="fastgen", daemon=True)
        self.inbox: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def run(self) -> None:
        while task := self._next_task():
            task()
            del task
            _idle.append(self)

    def _next_task(self) -> Callable[[], None] | None:
        while True:
            with suppress(Empty):
                return self.inbox.get(timeout=_IDLE_SECONDS)
            with suppress(ValueError):  # it has just been taken, so its task is on the way
                _idle.remove(self)
                return None


_idle: list[_Thread] = []


def _dismiss_idle_threads() -> None:
    with suppress(IndexError):
        while thread := _idle.pop():
            thread.inbox.put(None)
            thread.join()


if hasattr(os, "register_at_fork"):  # a child has none of the threads, and Python warns of a fork beside them
    os.register_at_fork(before=_dismiss_idle_threads, after_in_child=_idle.clear)


def _run_on_thread(task: Callable[[], None]) -> None:
    try:
        thread = _idle.pop()
    except IndexError:
        try:
            (thread := _Thread()).start()
        except RuntimeError:
            return task()
    thread.inbox.put(task)


class Workers:
    """Runs functions on up to `size` threads, within a `with` block. `stop` tells those that are running to end."""

    def __init__(self, size: int, stop: Callable[[], object] = lambda: None) -> None:
        self._free, self._stop, self._lock = size, stop, threading.Lock()
        self._waiting: deque[tuple[Future[Any], Callable[..., Any], tuple[Any, ...]]] = deque()
        self._running: set[Future[Any]] = set()
        self.is_left, self._process = False, os.getpid()

    def submit(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        future = Future[Result]()
        with self._lock:
            self._waiting.append((future, function, arguments))
            has_room = self._free > 0
            self._free -= has_room
        if has_room:
            _run_on_thread(self._work)
        return future

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._free += 1
                    return
                future, function, arguments = self._waiting.popleft()
                if not future.set_running_or_notify_cancel():
                    continue
                self._running.add(future)
            token = _employer.set(self)
            try:
                future.set_result(function(*arguments))
            except BaseException as error:
                future.set_exception(error)
            _employer.reset(token)
            with self._lock:
                self._running.remove(future)

    def in_order(
        self,
        work: Callable[[Item], Result],
        items: Iterable[Item],
        ahead: int,
        is_small: Callable[[Item], bool] = lambda _: False,
    ) -> Iterator[Result]:
        """`work` of each item, begun up to `ahead` items early. An error in `items` comes after all earlier results."""
        running, items = deque[Future[Result]](), iter(items)
        while True:
            try:
                item = next(items)
            except Exception as error:
                yield from map(result_of, running)
                if isinstance(error, StopIteration):
                    return
                raise
            if not running and (not ahead or is_small(item)):
                yield work(item)
                continue
            running.append(self.submit(work, item))
            while running and (len(running) > ahead or running[0].done()):
                yield result_of(running.popleft())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if os.getpid() != self._process:  # a forked child has none of the threads, and would wait for ever
            return
        with self._lock:
            self.is_left = True
            self._waiting.clear()
            running = [future for future in self._running if not future.done()]
        self._stop()
        while running:
            running = list(wait(running, POLL_SECONDS).not_done)


_employer: ContextVar[Workers | None] = ContextVar("employer", default=None)  # whose work this thread is doing


def _go_on_waiting() -> None:
    """Work that itself waits, such as for the compiler, gives up when its own block is left."""
    if (employer := _employer.get()) and employer.is_left:
        raise CancelledError


def result_of(future: Future[Result]) -> Result:
    while not future.done():
        _go_on_waiting()
        wait([future], POLL_SECONDS)
    return future.result()


def next_of(queue: SimpleQueue[Result]) -> Result:
    while True:
        with suppress(Empty):
            return queue.get(timeout=POLL_SECONDS)


@contextmanager
def holding(lock: "threading.Lock") -> Iterator[None]:
    """Hold a lock that others may keep for seconds, and hear Ctrl-C while waiting."""
    while not lock.acquire(timeout=POLL_SECONDS):
        _go_on_waiting()
    try:
        yield
    finally:
        lock.release()


def in_blocks(work: Callable[[slice], Result], rows: int, threads: int | None) -> list[Result]:
    """The result for each block of rows, in order."""
    blocks = [slice(start, min(start + BLOCK_ROWS, rows)) for start in range(0, rows, BLOCK_ROWS)]
    size = min(checked_threads(threads), len(blocks))
    if size <= 1:
        return list(map(work, blocks))
    with Workers(size) as workers:
        return [result_of(future) for future in [workers.submit(work, block) for block in blocks]]


def in_shares(work: Callable[[slice], object], rows: int, threads: int | None, step: int = 1) -> None:
    """Split a short call: the caller and other threads take equal shares, which start at multiples of `step`."""
    takers = max(1, min(checked_threads(threads), rows // _LEAST_SHARE))
    size = min(BLOCK_ROWS, -(-rows // (takers * step)) * step) or 1
    shares = deque(slice(start, min(start + size, rows)) for start in range(0, rows, size))

    def take_shares() -> None:
        while shares:
            try:
                share = shares.popleft()
            except IndexError:
                return
            work(share)

    if takers == 1:
        return take_shares()
    with Workers(takers - 1, shares.clear) as workers:
        helpers = [workers.submit(take_shares) for _ in range(takers - 1)]
        take_shares()
    for helper in helpers:
        if helper.done():  # else it had not begun when all shares were taken
            helper.result()


def in_shares_to_the_end(work: Callable[[slice], object], rows: int, threads: int | None, step: int) -> None:
    """Split work that changes state, so that Ctrl-C cannot leave some shares done and others not."""
    with signals_deferred() if rows > _LEAST_SHARE else nullcontext():
        in_shares(work, rows, threads, step)
