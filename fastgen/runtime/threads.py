"""Sharing rows out among threads."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from types import FrameType
from typing import TypeVar

from fastgen.spec.limits import checked_threads
from fastgen.spec.selfplay import SHARE_STEP

Result = TypeVar("Result")
BLOCK_ROWS = 1 << 15  # milliseconds of work, so Ctrl-C is not kept waiting
_LEAST_SHARE = 1 << 10  # fewer rows are done before another thread has woken


def in_blocks(work: Callable[[slice], Result], rows: int, threads: int | None) -> list[Result]:
    """The result for each block, in order."""
    blocks = [slice(start, min(start + BLOCK_ROWS, rows)) for start in range(0, rows, BLOCK_ROWS)]
    workers = min(checked_threads(threads), len(blocks))
    if workers <= 1:
        return list(map(work, blocks))
    pool = ThreadPoolExecutor(workers, thread_name_prefix="fastgen")
    try:
        return list(pool.map(work, blocks))
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _standing_pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(threads, thread_name_prefix="fastgen")


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Python's handlers for Ctrl-C and termination may raise, so they run afterwards."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {int(number): handler for number in numbers if callable(handler := signal.getsignal(number))}
    caught = dict[int, FrameType | None]()
    try:
        for number in handlers:
            signal.signal(number, caught.__setitem__)
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number, frame in caught.items():
            handlers[number](number, frame)


def in_shares_to_the_end(work: Callable[[slice], object], rows: int, threads: int | None) -> None:
    """For work that changes state: Ctrl-C cannot leave some shares done and others not."""
    with _signals_deferred() if rows > _LEAST_SHARE else nullcontext():
        in_shares(work, rows, threads)


def in_shares(work: Callable[[slice], object], rows: int, threads: int | None) -> None:
    """For calls too short to start threads for: the caller and standing threads take equal shares."""
    threads = checked_threads(threads)
    takers = max(1, min(threads, rows // _LEAST_SHARE))
    size = min(BLOCK_ROWS, -(-rows // (takers * SHARE_STEP)) * SHARE_STEP) or 1
    shares = deque(slice(start, min(start + size, rows)) for start in range(0, rows, size))

    def take_shares() -> None:
        while shares:
            try:
                share = shares.popleft()
            except IndexError:
                return
            work(share)

    helpers = []
    try:
        with suppress(RuntimeError):  # no thread can start, as at exit, so the caller does it all
            for _ in range(takers - 1):
                helpers.append(_standing_pool(os.getpid(), threads - 1).submit(take_shares))
        take_shares()
    finally:
        shares.clear()
        helpers = [helper for helper in helpers if not helper.cancel()]
        if helpers:
            wait(helpers)
    for helper in helpers:
        helper.result()
