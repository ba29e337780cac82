"""The arrays that hold the games of an environment, their legal moves, and what one step did."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgen.spec.arrays import Integers, Moves, Records, Words
from fastgen.spec.endings import (
    REASONS,
    Outcome,
)
from fastgen.spec.errors import public
from fastgen.spec.limits import whole_number
from fastgen.spec.pieces import Side

SHARE_STEP = 1 << 7  # each share starts at a multiple of this


FILTER_WORDS = 8  # a cache line


class GameArrays(NamedTuple):
    """No game here is over, so each has a legal move and room for one more key."""

    records: Records
    plies: Integers
    history: Words  # the keys since the last move that cannot be undone: the lesser of plies and clock
    filters: Words  # a bit for each of those keys, which spares most searches through them
    moves: Moves  # the legal ones, with room for the most that each game can have
    move_starts: Integers
    counts: Integers
    finals: Records  # where the last step ended a game
    starts: Records
    next_starts: Integers
    start_stride: int


Table = NDArray[np.int16]  # by a position's line and a move's code
NO_INDEX = -1


INDEX_TYPES = (np.int16, np.int32, np.int64)


class MoveLists(NamedTuple):
    """Row i has `codes[starts[i] :][: counts[i]]`, whose indices are in `table[lines[i]]`."""

    table: Table
    lines: NDArray[np.uint8]
    starts: Integers
    counts: Integers
    codes: Moves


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
