"""Counting work units on several threads."""

from collections.abc import Generator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any, cast, get_args

import numpy as np

from fastgen.compiler import Words, aligned_zeros, atomic_add, atomic_load, by_type, inline, kernel
from fastgen.counting.limbs import Integers, limbs_for
from fastgen.counting.method import Method
from fastgen.counting.units import Finished, WorkUnits
from fastgen.kernels.common.record import Record, Records
from fastgen.kernels.counting.table_walk import TableSpace, table_space, walk_with_table
from fastgen.kernels.counting.walks import Space, new_space, walk

POLL_SECONDS = 0.1


@inline
def _walk_without_table(space: Space, root: Record, depth: int, stop: Integers, count: Integers) -> None:
    walk(space, root, depth, stop, count[0])


_count_unit = by_type(dict.fromkeys(get_args(Space), cast(Any, _walk_without_table)) | {TableSpace: walk_with_table})


@kernel
def _work(
    space: Any, units: Records, depth: int, counts: Integers, done: Integers, claimed: Integers, stop: Integers
) -> None:
    """Count unclaimed units until none is left."""
    while True:
        index = atomic_add(claimed, 1)
        if index >= len(units):
            return
        _count_unit(space, units[index], depth, stop, counts[index])
        if atomic_load(stop):
            return
        atomic_add(done[index:], 1)  # no thread sees this before it sees the count


def count_on_threads(units: WorkUnits, method: Method, table: Words | None) -> Generator[Finished]:
    """The units that have been finished since it last yielded, which it does several times a second."""
    game, depth = units.game, units.depth
    counts = np.zeros((len(units), 1 if table is None else limbs_for(depth), method.columns), np.int64)
    done, is_new = np.zeros(len(units), np.int64), np.ones(len(units), bool)
    # Every thread reads `stop` all the time, so keep it away from what they write.
    claimed, stop = aligned_zeros((1,), np.int64), aligned_zeros((1,), np.int64)

    def work(claimed: Integers) -> None:
        space = new_space(game, depth, method) if table is None else table_space(game, depth, method, table)
        _work(space, units.positions, depth, counts, done, claimed, stop)

    # With nothing left to claim this only compiles, on the thread that Ctrl-C can interrupt.
    work(np.array([len(units)], np.int64))
    # The pool is made for each call because one that is kept hangs after a fork.
    with ThreadPoolExecutor(method.threads, thread_name_prefix="fastgen") as pool:
        try:
            running = {pool.submit(work, claimed) for _ in range(min(method.threads, len(units)))}
            while running:
                ended, running = wait(running, POLL_SECONDS, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
                numbers = np.flatnonzero(is_new & (done > 0))
                is_new[numbers] = False
                yield Finished(numbers, counts[numbers])
        finally:
            stop[0] = 1
