"""Estimating a perft that is too deep to count.

A *pass* goes down the plies with an even sample of each one's positions. The product of their mean numbers of moves is,
on average, the perft count. Passes are independent, so their scatter gives the standard error.
"""

import math
import secrets
import statistics
import threading
import time
from itertools import count

import numpy as np

from fastgen.board.position import Position
from fastgen.runtime.parts.counting import sample_plies
from fastgen.runtime.threads import Workers, result_of
from fastgen.spec.errors import ArgumentError

_SMALLEST_SAMPLE, _LARGEST_SAMPLE, _LEAST_PASSES = 256, 8192, 64
_POSITIONS_A_SECOND = 10_000_000  # a seed must give the same result on any machine, so it cannot go by the clock


def estimate(root: Position, depth: int, seconds: float, seed: int | None, threads: int) -> tuple[float, float]:
    """The estimate and its standard error."""
    deadline, a_ply = time.monotonic() + seconds, int(seconds * _POSITIONS_A_SECOND / max(depth, 1))
    size = min(max(a_ply // (2 * _LEAST_PASSES), _SMALLEST_SAMPLE), _LARGEST_SAMPLE)
    passes = max(_LEAST_PASSES, 0 if seed is None else a_ply // size)
    first = secrets.randbits(62) if seed is None else int(np.random.default_rng(seed).integers(1 << 62))
    numbers, stop, products = count(), threading.Event(), list[float]()

    def is_done(number: int) -> bool:
        return stop.is_set() or number >= passes and (seed is not None or time.monotonic() > deadline)

    def work() -> None:
        positions, moves = root.records.repeat(2 * size + 1), np.empty(size * root.game.max_moves, np.uint16)
        ends, growth = np.empty(size, np.int64), np.empty(depth)
        while not is_done(number := next(numbers)):
            sample_plies[root.game](positions, first + number, moves, ends, growth)
            products.append(math.prod(growth.tolist()))

    with Workers(threads, stop.set) as workers:
        for future in [workers.submit(work) for _ in range(threads)]:
            result_of(future)
    if not all(map(math.isfinite, products)):
        raise ArgumentError("the count is above 10^308, the limit for an estimate")
    return float(statistics.mean(products)), statistics.stdev(products) / math.sqrt(len(products))
