"""Games as their moves, and the last positions of each, from which a network's input is drawn."""

from functools import cache
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgen.spec.arrays import Array, Integers, Moves, OfGame, Records, WordTable
from fastgen.spec.game import GameSpec

FRAMES = 8  # the positions that a network sees: the present one first, then back in time
NO_GAME = -1

# The programs differ in what they count as a repetition, and Px0 in its clock.
(
    BY_THE_RULES,  # an en passant capture makes a position different if it is legal
    AS_LC0,  # if a pawn stands ready, even a pinned one
    AS_PGX,  # after any double step. The first occurrence is marked too, once there is a second
    AS_PX0,  # the clock stops for a side's checks beyond COUNTED_CHECKS since the last capture, and for the replies
) = range(4)
COUNTED_CHECKS = 10


class Histories(NamedTuple):
    """Row i is game `games[i]` after `lengths[i]` moves. The moves are legal, or pass the turn."""

    games: Integers  # or NO_GAME, for a row that is not valid
    lengths: Integers
    moves: Moves
    roots: Records  # for each game: its first position,
    starts: Integers  # and where its moves begin


@cache
def trail_dtype(game: GameSpec) -> np.dtype[Any]:
    """A *trail* is what a network needs to know of a game up to some move. Frames before the root hold the root."""
    fields = [
        ("position", game.dtype),
        ("frames", np.uint64, (FRAMES, *game.dtype["layers"].shape)),  # the pieces, by ply modulo FRAMES
        ("double_steps", np.uint64),  # a byte for each frame: the square of a pawn that has just made one, or 0
        ("clock", np.int64),  # as the program counts
        ("checks", np.int32, 2),  # by each side since the last capture, for Px0
        ("repeated", np.uint8),  # a bit for each frame
        ("castling", np.uint8),  # bits for the side to move's short and long right, then the other's
    ]
    return np.dtype(fields, align=True)


Trail: TypeAlias = Any  # a record with the fields of `trail_dtype`
Trails: TypeAlias = Annotated[NDArray[Any], Array(OfGame(trail_dtype))]


class Followed(NamedTuple):
    """How far the game of each row has been replayed, so that an environment need only catch up."""

    counts: Integers  # the positions so far. With 0, the others hold nothing yet
    trails: Trails
    keys: WordTable  # of the positions since the clock was last reset, the present one included


class Drawing(NamedTuple):
    """Where a piece goes, counted in cells."""

    piece_starts: Annotated[Integers, Array(np.int64, 2)]  # by viewer and piece, in the first frame
    square_starts: Annotated[Integers, Array(np.int64, 2)]  # by viewer and square
    frame_step: int
    channels_last: bool


CELL_TYPES = (np.uint8, np.uint16, np.uint32, np.uint64)  # a kernel copies the bits of any dtype of the same size
