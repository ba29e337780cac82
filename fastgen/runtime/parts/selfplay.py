"""Self-play. An entry point with `first` and `stop` works on those rows, so that threads can share the arrays."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from fastgen.runtime.entries import EntryPoint, Part
from fastgen.spec.arrays import Array, Flags, Integers, Moves
from fastgen.spec.endings import DrawRules
from fastgen.spec.selfplay import INDEX_TYPES, GameArrays, MoveLists, Step

SELFPLAY = Part("selfplay", "fastgen.kernels.selfplay")


@SELFPLAY.entry
def restart(games: GameArrays, chosen: Flags) -> None:
    """Start the chosen games again, and list the moves of every game afresh."""


@SELFPLAY.entry
def advance(
    games: GameArrays, draws: DrawRules, max_plies: int, first: int, stop: int, codes: Moves, ended: Flags, step: Step
) -> None:
    """Play a legal move in each game, and restart those that it ends."""


POLICY = Part("policy", "fastgen.kernels.selfplay", has_game=False)


@POLICY.entry
def fill_mask(lists: MoveLists, first: int, stop: int, mask: Annotated[Flags, Array(np.bool_, 2)]) -> None:
    """Every move must have an index."""


@POLICY.entry
def find_codes(lists: MoveLists, first: int, stop: int, indices: Integers, found: Moves) -> None:
    """The legal move with each row's index, or 0."""


def _fill_indices(dtype: type) -> EntryPoint[Callable[[MoveLists, int, int, Integers, NDArray[Any]], None]]:
    def fill_indices(
        lists: MoveLists, first: int, stop: int, offsets: Integers, indices: Annotated[NDArray[Any], Array(dtype)]
    ) -> None:
        """Write the indices of row i from `offsets[i]` on."""

    return POLICY.entry(fill_indices)


FILL_INDICES = {np.dtype(dtype): _fill_indices(dtype) for dtype in INDEX_TYPES}
