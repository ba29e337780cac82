"""Splitting a perft into work units. The split depends on the position and the depth alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastgen.board.game import Game
from fastgen.board.position import Position
from fastgen.common.record import Moves, Records
from fastgen.compiler import Words, kernel
from fastgen.rules import legal_moves, play

SHALLOWEST = 4  # a smaller tree would leave lanes idle
DEEPEST = 6  # a larger one would make the progress bar stall
ENOUGH_UNITS = 2048  # to keep many threads busy to the end
MOST_UNITS = 1 << 18  # about 20 MB


@kernel
def _count_children(parents: Records, moves: Moves, sizes: NDArray[np.int64]) -> None:
    for index in range(len(parents)):
        sizes[index] = legal_moves(parents[index], moves)


@kernel
def _write_children(parents: Records, moves: Moves, children: Records) -> None:
    size = 0
    for parent in parents:
        for index in range(legal_moves(parent, moves)):
            play(parent, moves[index], children[size])
            size += 1


@dataclass(frozen=True)
class WorkUnits:
    """Positions whose perft counts at `depth`, times their multiplicities, add up to the result."""

    game: Game
    depth: int
    positions: Records
    multiplicities: Words
    branches: NDArray[np.intp]  # the subtotal that each unit belongs to

    @classmethod
    def whole(cls, root: Position, depth: int) -> Self:
        return cls(root.game, depth, root.records, np.ones(1, np.uint64), np.zeros(1, np.intp))

    @classmethod
    def by_move(cls, root: Position, depth: int) -> Self:
        """One branch for each legal move, in the generator's order. `depth` is at least 1."""
        units = cls.whole(root, depth)._deeper()
        assert units is not None
        return cls(root.game, units.depth, units.positions, units.multiplicities, np.arange(len(units)))

    def __len__(self) -> int:
        return len(self.positions)

    def _deeper(self) -> Self | None:
        """The children of every unit, or None if they are too many."""
        moves, sizes = np.empty(self.game.max_moves, np.uint16), np.empty(len(self), np.int64)
        _count_children(self.positions, moves, sizes)
        if sizes.sum() > MOST_UNITS:
            return None
        children = np.zeros(sizes.sum(), self.game.dtype)
        _write_children(self.positions, moves, children)
        return type(self)(
            self.game, self.depth - 1, children, self.multiplicities.repeat(sizes), self.branches.repeat(sizes)
        )

    def split(self) -> Self:
        units = self
        while units.depth > (SHALLOWEST if len(units) < ENOUGH_UNITS else DEEPEST):
            deeper = units._deeper()
            if deeper is None:
                break
            units = deeper
        return units

    def subtotals(self, counts: NDArray[np.int64], branches: int) -> list[int]:
        """The exact sum for each branch, from each unit's count."""
        sums = [0] * branches
        for branch, nodes, times in zip(
            self.branches.tolist(), counts.tolist(), self.multiplicities.tolist(), strict=True
        ):
            sums[branch] += nodes * times
        return sums
