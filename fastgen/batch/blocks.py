"""Sharing rows out among threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastgen.limits import checked_threads

Result = TypeVar("Result")
BLOCK_ROWS = 1 << 15  # milliseconds of work, so Ctrl-C is not kept waiting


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
