"""Time management: how long to think, and stopping on time."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

_USUAL_MOVES_TO_GO, _LARGEST_SHARE = 30, 0.7


class Budget(NamedTuple):
    """The seconds for a move, and the most that an engine may choose instead."""

    seconds: float = math.inf
    most: float = math.inf


class GameClock(NamedTuple):
    """The mover's, in seconds. None is what the client did not say."""

    left: float | None = None
    increment: float | None = None
    moves_to_go: int | None = None

    def budget(self, overhead: float) -> Budget:
        """A share of the clock. `overhead` is what each move is feared to lose on its way to the client."""
        left, moves = self.left or 0.0, min(self.moves_to_go or _USUAL_MOVES_TO_GO, _USUAL_MOVES_TO_GO)
        most = max(left - overhead, 0.0)
        share = (left + (self.increment or 0.0) * (moves - 1) - overhead * (moves + 1)) / moves
        share = max(share, most / (3 * moves))  # the feared loss is seldom real
        return Budget(min(share, _LARGEST_SHARE * most), most)


class StopFlag(np.ndarray[Any, np.dtype[np.int64]]):
    """An array of one, so that compiled code can poll it with `jit.is_set`."""

    def is_set(self) -> bool:
        return bool(self[0])


class Clock:
    """Any thread may start or stop it. The search only polls `flag`, and never asks the time."""

    def __init__(self, budget: Budget, on_stop: Callable[[], None] = lambda: None) -> None:
        self.flag, self._on_stop = np.zeros(1, np.int64).view(StopFlag), on_stop
        self._budget, self._lock = budget, threading.Lock()
        self._began: float | None = None
        self._timer: threading.Timer | None = None

    @property
    def seconds(self) -> float | None:
        """The time from the start until the flag is set. None if it has not started, or has no limit."""
        return None if self._began is None or self._budget.seconds == math.inf else self._budget.seconds

    def _set_timer(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            if self._began is not None and self._budget.seconds < threading.TIMEOUT_MAX and not self.flag[0]:
                self._timer = threading.Timer(self._began + self._budget.seconds - time.monotonic(), self.stop)
                self._timer.daemon = True
                self._timer.start()

    def allow(self, seconds: float) -> None:
        self._budget = self._budget._replace(seconds=min(seconds, self._budget.most))
        self._set_timer()

    def start(self) -> None:
        self._began = time.monotonic()
        self._set_timer()

    def stop(self) -> None:
        self.flag[0] = 1
        self._set_timer()
        self._on_stop()
