"""Time management: how long to think, and stopping on time."""

import math
import threading
import time
from typing import NamedTuple

import numpy as np

_USUAL_MOVES_TO_GO = 30


class Budget(NamedTuple):
    """In seconds. No iteration starts after `soft`, and at `hard` the search stops."""

    soft: float = math.inf
    hard: float = math.inf


def budget_for(left: float, increment: float, moves_to_go: int | None, overhead: float) -> Budget:
    """A share of a game clock. `overhead` is what each move is feared to lose on its way to the clock."""
    moves = min(moves_to_go or _USUAL_MOVES_TO_GO, _USUAL_MOVES_TO_GO)
    share = (left + increment * (moves - 1) - overhead * (moves + 1)) / moves
    share = max(share, (left - overhead) / (3 * moves))  # the feared loss is seldom real
    hard = max(min(3 * share, 0.7 * (left - overhead)), 0)
    return Budget(min(0.6 * share, hard), hard)  # an iteration takes about as long as all before it


class Clock:
    """Any thread may start or stop it. The search only polls `flag`, and never asks the time."""

    def __init__(self, budget: Budget) -> None:
        self.flag = np.zeros(1, np.int64)
        self._budget, self._deadline = budget, math.inf
        self._timer = threading.Timer(min(budget.hard, threading.TIMEOUT_MAX / 2), self.stop)
        self._timer.daemon = True

    def start(self) -> None:
        self._deadline = time.monotonic() + self._budget.soft
        self._timer.start()

    def stop(self) -> None:
        self.flag[0] = 1
        self._timer.cancel()

    def allows_iteration(self, *, is_forced: bool) -> bool:
        """A forced move is played at once if that saves time for later ones."""
        is_game_clock = self._budget.soft < self._budget.hard and self._deadline < math.inf
        return not self.flag[0] and time.monotonic() < self._deadline and not (is_forced and is_game_clock)
