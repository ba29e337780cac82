"""What one step did to each game."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgen.spec.endings import Outcome
from fastgen.spec.limits import whole_number
from fastgen.spec.naming import public
from fastgen.spec.pieces import Side

# Users store these numbers, so add to the end only.
REASONS = (
    None,
    "checkmate",
    "stalemate",
    "insufficient_material",
    "seventyfive_moves",
    "fivefold_repetition",
    "fifty_moves",
    "threefold_repetition",
    "sixty_moves",
    "repetition",
    "perpetual_check",
    "perpetual_chase",
)
GOES_ON, CHECKMATE, STALEMATE, NO_MATERIAL, SEVENTYFIVE, FIVEFOLD, FIFTY, THREEFOLD = range(8)
SIXTY, REPETITION, ENDLESS_CHECK, ENDLESS_CHASE = range(8, 12)
DTYPES = (np.float32, np.bool_, np.bool_, np.int8, np.uint8)
_WINNERS = {1: Side.WHITE, -1: Side.BLACK}


@public
class Step(NamedTuple):
    """Each array has a value for each game."""

    rewards: NDArray[np.float32]  # for the side that moved: 1 if it won, -1 if it lost, else 0
    terminated: NDArray[np.bool_]  # the rules ended the game
    truncated: NDArray[np.bool_]  # `max_plies` did
    results: NDArray[np.int8]  # 1 if White or Red won, -1 if Black did, else 0
    reasons: NDArray[np.uint8]  # 0, or the number of the outcome's reason

    def outcome(self, row: int) -> Outcome | None:
        """As `board.outcome()` for a game that was terminated, else None."""
        row = whole_number("row", row, -len(self.reasons), len(self.reasons) - 1)
        reason = REASONS[self.reasons[row]]
        return Outcome(reason, _WINNERS.get(int(self.results[row]))) if reason else None
