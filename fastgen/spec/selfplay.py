"""The arrays that hold the games of an environment, their legal moves, and what one step did."""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgen.spec.arrays import Array, Bytes, Flags, Integers, Moves, Records, WordTable
from fastgen.spec.endings import REASONS, Outcome
from fastgen.spec.errors import public
from fastgen.spec.histories import Followed
from fastgen.spec.limits import whole_number
from fastgen.spec.pieces import Side

SHARE_STEP = 1 << 7  # the rows that one thread takes start at a multiple of this
FILTER_WORDS = 8  # a cache line
Results: TypeAlias = Annotated[NDArray[np.int8], Array(np.int8)]


class GameArrays(NamedTuple):
    """A game that is not over has a legal move, and room for one more key."""

    records: Records
    plies: Integers
    history: WordTable  # the keys since the last move that cannot be undone: the lesser of plies and clock
    filters: WordTable  # a bit for each of those keys, which spares most searches through them
    moves: Moves  # the legal ones, with room for the most that each game can have
    move_starts: Integers
    counts: Integers
    cases: Bytes  # as in `MoveLists`
    roots: Records
    root_plies: Integers  # 0, unless a game comes from a pickle that has no moves
    lines: Annotated[Moves, Array(np.uint16, 2)]  # the moves since each root
    followed: Followed  # by `observe`, for the environment's own encoding
    ended: Flags  # by the last step or, unless `restarts`, by any. The next three tell how
    finals: Records
    reasons: Bytes
    results: Results
    starts: Records
    next_starts: Integers
    start_stride: int
    restarts: bool  # whether a game that ends starts again


Table: TypeAlias = Annotated[NDArray[np.int16], Array(np.int16, 2)]  # by `rules.encoding_case` and a move's code
NO_INDEX = -1
INDEX_TYPES = (np.int16, np.int32, np.int64)


class MoveLists(NamedTuple):
    """Row i has `codes[starts[i] :][: counts[i]]`, whose indices are in `table[cases[i]]`."""

    table: Table
    cases: Bytes
    starts: Integers
    counts: Integers
    codes: Moves


DTYPES = (np.float32, np.bool_, np.bool_, np.int8, np.uint8)
_WINNERS = {1: Side.WHITE, -1: Side.BLACK}


@public
class Step(NamedTuple):
    """What one `Environment.step` did. It is a named tuple of arrays, each with a value for each game.

    Attributes:
        rewards: float32. For the side that moved: 1 if it won, -1 if it lost, else 0. In xiangqi, a perpetual check
            or chase loses on one's own move.
        terminated: bool. The rules ended the game.
        truncated: bool. `max_plies` ended the game, and the rules did not.
        results: int8. 1 if White or Red won, -1 if Black did, else 0.
        reasons: uint8. 0 if the game goes on. From 1: checkmate, stalemate, insufficient_material, seventyfive_moves,
            fivefold_repetition, fifty_moves, threefold_repetition, sixty_moves, repetition, perpetual_check,
            perpetual_chase.
    """

    rewards: Annotated[NDArray[np.float32], Array(np.float32)]
    terminated: Flags
    truncated: Flags
    results: Results
    reasons: Bytes

    def outcome(self, row: int) -> Outcome | None:
        """The outcome of one game if it was terminated, else None."""
        row = whole_number("row", row, -len(self.reasons), len(self.reasons) - 1)
        reason = REASONS[self.reasons[row]]
        return Outcome(reason, _WINNERS.get(int(self.results[row]))) if reason else None
