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
def restart(games: GameArrays, rows: Integers) -> None:
    """Their legal moves are not listed yet."""


@SELFPLAY.entry
def list_legal_moves(games: GameArrays, first: int, stop: int) -> None: ...


@SELFPLAY.entry
def advance(
    games: GameArrays, draws: DrawRules, max_plies: int, first: int, stop: int, codes: Moves, step: Step
) -> None:
    """Play a legal move in each game that is not over. Each line has room for one more."""


@SELFPLAY.entry
def copy_games(source: GameArrays, rows: Integers, target: GameArrays, places: Integers) -> None:
    """All but the legal moves and the next start. The target is another, with like options and room for the lines."""


@SELFPLAY.entry
def are_played_out(games: GameArrays) -> int:
    """Whether each line is legal, and leads from its root to its game's position."""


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
