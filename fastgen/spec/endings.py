"""How a game can end."""

from dataclasses import dataclass
from typing import NamedTuple

from fastgen.spec.errors import public
from fastgen.spec.pieces import Side

FIFTY_MOVES, SEVENTYFIVE_MOVES, SIXTY_MOVES = 100, 150, 120  # in plies
LOSS, DRAW, WIN = -1, 0, 1  # for the side to move

# How grave a side's conduct in a xiangqi repetition is. The graver one loses.
INNOCENT, CHASE, CHASE_OF_TIED_CHARIOT, PERPETUAL_CHECK = range(4)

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


class DrawRules(NamedTuple):
    """When the halfmove clock or a repetition ends a game, and for which of the REASONS."""

    clock: int
    clock_reason: int
    occurrences: int
    repetition_reason: int


CLAIMED_CHESS_DRAWS = DrawRules(FIFTY_MOVES, FIFTY, 3, THREEFOLD)
FORCED_CHESS_DRAWS = DrawRules(SEVENTYFIVE_MOVES, SEVENTYFIVE, 5, FIVEFOLD)
XIANGQI_DRAWS = DrawRules(SIXTY_MOVES, SIXTY, 3, REPETITION)

_RESULTS = {Side.WHITE: "1-0", Side.BLACK: "0-1", None: "1/2-1/2"}


@public
@dataclass(frozen=True, repr=False)
class Outcome:
    """How a game ended.

    Attributes:
        reason: Such as "checkmate" or "perpetual_chase". [The rules](../rules.md) list them all.
        winner: The side that won, or None for a draw.
    """

    reason: str
    winner: Side | None

    @property
    def result(self) -> str:
        """The result as in PGN: "1-0", "0-1" or "1/2-1/2"."""
        return _RESULTS[self.winner]

    def __repr__(self) -> str:
        return f"<Outcome {self.result} {self.reason}>"
