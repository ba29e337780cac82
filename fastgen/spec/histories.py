"""Games as their moves, and the last positions of each, from which a network's input is drawn."""

from typing import Annotated, NamedTuple

import numpy as np

from fastgen.spec.arrays import Array, Bytes, ByteTable, Flags, Integers, Moves, Records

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
    # Empty, or for each game a later position to replay from, and the moves before it or 0. The kernel moves these on,
    # so a game must then have one row, which never goes back.
    shortcuts: Records
    shortcut_lengths: Integers


class Past(NamedTuple):
    """An item or a line for each row. Frames from before a game's root hold that root."""

    frames: Records  # FRAMES for each row
    is_repeated: Annotated[Flags, Array(np.bool_, 2)]  # by frame
    double_steps: ByteTable  # by frame: the square of a pawn that has just made one, or 0
    castling: Bytes  # bits for the side to move's short and long right, then the other's
    clocks: Integers


class Drawing(NamedTuple):
    """Where a piece goes, counted in cells."""

    piece_starts: Annotated[Integers, Array(np.int64, 2)]  # by viewer and piece, in the first frame
    square_starts: Annotated[Integers, Array(np.int64, 2)]  # by viewer and square
    frame_step: int
    channels_last: bool


CELL_TYPES = (np.uint8, np.uint16, np.uint32, np.uint64)  # a kernel copies the bits of any dtype of the same size
