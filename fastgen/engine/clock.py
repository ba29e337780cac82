"""Time management: how long to think, and stopping on time."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

_USUAL_MOVES_TO_GO = 30


class Budget(NamedTuple):
    """In seconds. No iteration starts after `soft`, a move should take `usual`, and at `hard` the search stops."""

    soft: float = math.inf
    usual: float = math.inf
    hard: float = math.inf


def budget_for(left: float, increment: float, moves_to_go: int | None, overhead: float) -> Budget:
    """A share of a game clock. `overhead` is what each move is feared to lose on its way to the clock."""
    moves = min(moves_to_go or _USUAL_MOVES_TO_GO, _USUAL_MOVES_TO_GO)
    share = (left + increment * (moves - 1) - overhead * (moves + 1)) / moves
    share = max(share, (left - overhead) / (3 * moves), 0.0)  # the feared loss is seldom real
    hard = max(min(3 * share, 0.7 * (left - overhead)), 0.0)
    return Budget(min(0.6 * share, hard), min(share, hard), hard)  # an iteration takes as long as all before it


class StopFlag(np.ndarray[Any, np.dtype[np.int64]]):
    """An array of one, so that compiled code can poll it with `jit.is_set`."""

    def is_set(self) -> bool:
        return bool(self[0])


class Clock:
    """Any thread may start or stop it. The search only polls `flag`, and never asks the time."""

    def __init__(self, budget: Budget, on_stop: Callable[[], None] = lambda: None) -> None:
        self.flag, self._on_stop = np.zeros(1, np.int64).view(StopFlag), on_stop
        self.seconds: float | None = None  # the usual time, once it runs
        self._budget, self._deadline = budget, math.inf
        self._timer = threading.Timer(min(budget.hard, threading.TIMEOUT_MAX / 2), self.stop)
        self._timer.daemon = True

    def start(self) -> None:
        self._deadline = time.monotonic() + self._budget.soft
        self.seconds = self._budget.usual if self._budget.usual < math.inf else None
        self._timer.start()

    def stop(self) -> None:
        self.flag[0] = 1
        self._timer.cancel()
        self._on_stop()

    def allows_iteration(self, *, is_forced: bool) -> bool:
        """A forced move is played at once if that saves time for later ones."""
        is_game_clock = self._budget.soft < self._budget.hard and self._deadline < math.inf
        return not self.flag[0] and time.monotonic() < self._deadline and not (is_forced and is_game_clock)
