"""Counting work units on a Dask cluster. Units travel as FENs, which every release reads alike."""

import gc
import threading
import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any

import numpy as np

from fastgen.board.position import Position
from fastgen.counting.local import Table, count_here, table_for
from fastgen.counting.method import Method, load_parts
from fastgen.counting.units import Finished, Pace, WorkUnits
from fastgen.spec.arrays import Integers
from fastgen.spec.errors import ArgumentError, FastgenError
from fastgen.spec.games import game_named
from fastgen.spec.limits import MEGABYTE, checked_hash

_POLL_SECONDS = 0.5
_TASKS_A_THREAD = 2  # one runs while the other travels
_USABLE_SHARE = 0.6  # of a worker's memory limit; at 0.8 Dask pauses it
_TABLE_LOCK = threading.Lock()


@lru_cache(maxsize=1)
def _workers_table(game: str, method: Method) -> Table | None:
    """The threads and tasks of one worker process share it."""
    checked_hash(method.hash_mb, is_local=method.device == "cpu")
    return table_for(method)


def _drop_table() -> None:
    _workers_table.cache_clear()
    gc.collect()  # an exception leaves cycles that hold the table


def _count_batch(game: str, chess960: bool, fens: list[str], depth: int, options: Any) -> tuple[Integers, float]:
    began, method = time.perf_counter(), Method(**options)
    load_parts([game_named(game)], method)
    with _TABLE_LOCK:
        table = _workers_table(game, method)
    records = np.concatenate([Position.from_fen(fen, game=game, chess960=chess960).records for fen in fens])
    parts = list(count_here(WorkUnits.each(game_named(game), records, depth), method, table))
    order = np.concatenate([part.numbers for part in parts]).argsort()
    return np.concatenate([part.counts for part in parts])[order], time.perf_counter() - began


def _memory_limit(dask_worker: Any) -> int:
    return dask_worker.memory_manager.memory_limit or 0


def fitted_to_workers(client: Any, method: Method, *, is_default: bool) -> Method:
    """The method for a cluster. A table that is too large for a worker shrinks, or is refused if chosen."""
    limits = [limit for limit in client.run(_memory_limit, on_error="ignore").values() if limit]
    room = max(1, int(_USABLE_SHARE * min(limits)) // MEGABYTE) if limits and method.device == "cpu" else method.hash_mb
    if method.hash_mb > room and not is_default:
        raise ArgumentError(f"a hash size of {method.hash_mb:,} MB does not fit: a worker has room for {room:,} MB")
    hash_mb = min(method.hash_mb, max(1, room // 2)) if is_default and limits else method.hash_mb
    return replace(method, threads=sum(client.nthreads().values()), hash_mb=hash_mb)


def count_on_cluster(client: Any, units: WorkUnits, method: Method) -> Generator[Finished]:
    """Dask runs a task again if its worker is lost. Each result is taken once."""
    options, pace, sent = asdict(replace(method, threads=1)), Pace(), 0
    has_news = threading.Event()
    chess960, running = Position(units.game, units.positions[:1]).chess960, dict[Any, Any]()
    try:
        while sent < len(units) or running:
            slots = _TASKS_A_THREAD * max(1, sum(client.nthreads().values()))
            while sent < len(units) and len(running) < slots:
                numbers = np.arange(sent, sent + min(pace.size, -(-(len(units) - sent) // slots)))
                task = units.game.name, chess960, units[numbers].fens(), units.depth, options
                future = client.submit(_count_batch, *task, pure=False)
                future.add_done_callback(lambda _: has_news.set())
                running[future], sent = numbers, sent + len(numbers)
            has_news.wait(_POLL_SECONDS)
            has_news.clear()
            for future in [future for future in running if future.done()]:
                (counts, seconds), numbers = future.result(), running.pop(future)
                pace.note(len(numbers), seconds)
                yield Finished(numbers, counts)
            yield Finished(np.arange(0), np.zeros((0, 1, method.columns), np.int64))
    except OSError as error:
        raise FastgenError(f"the scheduler no longer answers: {error}") from error
    finally:
        with suppress(Exception):  # the cluster may be gone, and that error is already on its way
            if client.status == "running":
                client.cancel(list(running))
                client.run(_drop_table, on_error="ignore")
