"""Counting work units on several threads."""

from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import numpy as np
from numpy.typing import NDArray

from fastgen.common.record import Records
from fastgen.compiler import aligned_zeros, atomic_add, atomic_load, by_type, kernel
from fastgen.counting.scalar_walk import ScalarSpace, scalar_space, walk_each_move
from fastgen.counting.units import WorkUnits
from fastgen.counting.vector_walk import VectorSpace, vector_space, walk_in_lanes

Integers = NDArray[np.int64]
Progress = Callable[[float], None]
POLL_SECONDS = 0.1
_PENDING = -1

_walk = by_type({VectorSpace: walk_in_lanes, ScalarSpace: walk_each_move})


@kernel
def _work(
    space: VectorSpace | ScalarSpace, units: Records, depth: int, counts: Integers, claimed: Integers, stop: Integers
) -> None:
    """Count unclaimed units until none is left."""
    while not atomic_load(stop):
        index = atomic_add(claimed, 1)
        if index >= len(units):
            break
        counts[index] = _walk(space, units[index], depth, stop)


def count_units(units: WorkUnits, *, threads: int, bulk: bool, progress: Progress | None = None) -> Integers:
    """The perft count of each unit. One would have to be walked for decades to overflow 63 bits."""
    if units.depth == 0 or len(units) == 0:
        return np.ones(len(units), np.int64)
    counts = np.full(len(units), _PENDING, np.int64)
    # Every thread reads `stop` all the time, so keep it away from what they write.
    claimed, stop = aligned_zeros((1,), np.int64), aligned_zeros((1,), np.int64)

    def work(claimed: Integers, stop: Integers) -> None:
        space = (vector_space if bulk else scalar_space)(units.game, units.depth)
        _work(space, units.positions, units.depth, counts, claimed, stop)

    # With nothing left to claim this only compiles, on the thread that Ctrl-C can interrupt.
    work(np.array([len(units)], np.int64), stop)
    # The pool is made for each call because one that is kept hangs after a fork.
    with ThreadPoolExecutor(threads, thread_name_prefix="fastgen") as pool:
        try:
            running = {pool.submit(work, claimed, stop) for _ in range(min(threads, len(units)))}
            while running:
                done, running = wait(running, POLL_SECONDS, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                if progress is not None:
                    progress(np.count_nonzero(counts != _PENDING) / len(units))
        finally:
            stop[0] = 1
    return counts
