"""Splitting a perft into work units. The split does not depend on who will count them."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastgen.board.position import Position
from fastgen.runtime.parts.position import count_children, write_canonical, write_children
from fastgen.spec.arrays import Integers, Records
from fastgen.spec.counting import LIMB_BITS
from fastgen.spec.game import GameSpec

# A checkpoint finds its units by their positions and depth, so changing these would make old files useless.
SHALLOWEST = 4  # a smaller tree would leave lanes idle
DEEPEST = 6  # a larger one would make the progress bar stall
ENOUGH_UNITS = 2048  # to keep many threads busy to the end
MOST_UNITS = 1 << 18  # about 20 MB


class Finished(NamedTuple):
    numbers: NDArray[np.intp]  # of some units
    counts: Integers  # by unit, limb and statistic


@dataclass(frozen=True)
class WorkUnits:
    """Positions whose perft counts at `depth`, times their multiplicities, add up to the result."""

    game: GameSpec
    depth: int
    positions: Records
    multiplicities: NDArray[Any]  # Python's ints
    branches: NDArray[np.intp]  # the subtotal that each unit belongs to

    @classmethod
    def each(cls, game: GameSpec, positions: Records, depth: int) -> Self:
        """A branch for each position."""
        return cls(game, depth, positions, np.ones(len(positions), object), np.arange(len(positions)))

    @classmethod
    def whole(cls, root: Position, depth: int) -> Self:
        return cls.each(root.game, root.records, depth)

    @classmethod
    def by_move(cls, root: Position, depth: int) -> Self:
        """One branch for each legal move, in the generator's order. `depth` is at least 1."""
        units = cls.whole(root, depth)._deeper()
        assert units is not None
        return cls.each(root.game, units.positions, units.depth)

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, chosen: NDArray[Any] | slice) -> Self:
        return type(self)(
            self.game, self.depth, self.positions[chosen], self.multiplicities[chosen], self.branches[chosen]
        )

    def fens(self) -> list[str]:
        """The units' FENs, without the clocks."""
        return [Position(self.game, self.positions[row:][:1]).fen().rsplit(" ", 2)[0] for row in range(len(self))]

    def _deeper(self) -> Self | None:
        """The children of every unit, or None if they are too many."""
        moves, sizes = np.empty(self.game.max_moves, np.uint16), np.empty(len(self), np.int64)
        count_children[self.game](self.positions, moves, sizes)
        if sizes.sum() > MOST_UNITS:
            return None
        children = np.zeros(sizes.sum(), self.game.dtype)
        write_children[self.game](self.positions, moves, children)
        return type(self)(
            self.game, self.depth - 1, children, self.multiplicities.repeat(sizes), self.branches.repeat(sizes)
        )

    def _merged(self) -> Self:
        """Within each branch, the first of the units that are equal or mirror images stands for them all."""
        rows = np.empty((len(self), self.game.view_words + 1), np.uint64)
        write_canonical[self.game](self.positions, rows)
        rows[:, -1] = self.branches
        _, firsts, kinds = np.unique(rows.view(f"V{8 * rows.shape[1]}"), return_index=True, return_inverse=True)
        multiplicities = np.zeros(len(self), object)
        np.add.at(multiplicities, firsts[kinds.ravel()], self.multiplicities)
        return replace(self, multiplicities=multiplicities)[np.sort(firsts)]  # neighbours share most of their trees

    def split(self, *, merge: bool = False) -> Self:
        units = self
        while units.depth > (SHALLOWEST if len(units) < ENOUGH_UNITS else DEEPEST):
            deeper = units._deeper()
            if deeper is None:
                break
            units = deeper._merged() if merge else deeper
        return units

    def subtotals(self, counts: NDArray[Any], branches: int) -> NDArray[Any]:
        """The sums by branch and statistic, from Python's ints by unit and statistic."""
        sums = np.zeros((branches, counts.shape[1]), object)
        np.add.at(sums, self.branches, counts * self.multiplicities[:, None])
        return sums


def as_ints(counts: Integers) -> NDArray[Any]:
    """Counts by unit, limb and column as Python's ints by unit and column."""
    numbers = counts[:, -1].astype(object)
    for limb in reversed(range(counts.shape[1] - 1)):
        numbers = (numbers << LIMB_BITS) + counts[:, limb].astype(object)
    return numbers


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
