"""Batches of units that take about equally long, though no one knows beforehand what a unit costs."""

import math

_BATCH_SECONDS = 1.5  # what a kill may lose
_FASTEST_GROWTH = 4


class Pace:
    def __init__(self, size: int = 1) -> None:
        self.size, self._shortest = size, math.inf

    def note(self, size: int, seconds: float) -> None:
        # Where a batch of any size is slow, because its units share most of their work, large ones are best.
        self._shortest = min(self._shortest, seconds)
        wanted = size * max(_BATCH_SECONDS, 3 * self._shortest) / max(seconds, 1e-6)
        self.size = max(1, min(int(wanted), _FASTEST_GROWTH * size))
