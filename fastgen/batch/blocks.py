"""Sharing rows out among threads."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from typing import TypeVar

from fastgen.limits import checked_threads

Result = TypeVar("Result")
BLOCK_ROWS = 1 << 15  # milliseconds of work, so Ctrl-C is not kept waiting
_LEAST_SHARE = 1 << 10  # fewer rows are done before another thread has woken
SHARE_STEP = 1 << 7  # each share starts at a multiple of this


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
