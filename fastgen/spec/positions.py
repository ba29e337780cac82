"""The packed row of `Positions`, and the questions that kernels answer about rows.

The row is a stored format, defined in `docs/formats.md`, and must not follow changes to the position record.
"""

from functools import cache
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgen.spec.arrays import Array, Bytes, Flags, Integers, OfGame
from fastgen.spec.game import GameSpec
from fastgen.spec.records import KIND_MASK

_FIELDS = [
    ("halfmove_clock", "<u4"),
    ("fullmove_number", "<u4"),
    ("castling", "<u2"),
    *((name, "u1") for name in ("en_passant", "chess960", "turn", "status")),
    ("reserved", "<u2"),
]


@cache
def row_dtype(game: GameSpec) -> np.dtype[Any]:
    """The packed row. Its field `planes` holds the four layers of the placement, for each 64 squares."""
    return np.dtype([("planes", "<u8", 4 * -(-len(game.squares) // 64)), *_FIELDS], align=True)


Row: TypeAlias = Any  # a record with the fields of `row_dtype`
Rows: TypeAlias = Annotated[NDArray[Any], Array(OfGame(row_dtype), is_written=False)]
NewRows: TypeAlias = Annotated[NDArray[Any], Array(OfGame(row_dtype))]
Missing: TypeAlias = Annotated[NDArray[np.bool_], Array(np.bool_, is_written=False)]  # the nulls of a column of text

# A term of a pattern: the number of some pieces on some squares lies in a range. `pieces` has a bit for each code.
TERM = np.dtype(
    [("low", np.uint64), ("high", np.uint64), ("pieces", np.uint64), ("least", np.int64), ("most", np.int64)]
)
ANY_NUMBER = 128
Terms: TypeAlias = Annotated[NDArray[Any], Array(TERM)]

# A status is an index here. Add to the end only: files hold them.
STATUS_TEXTS = (
    None,
    "the FEN is missing",
    "the FEN is empty",
    "the board has the wrong number of ranks",
    "a rank has too few squares",
    "a rank has too many squares",
    "a character is neither a piece nor a number of empty squares",
    "it lists pieces in hand",
    "the side to move is unknown",
    "the castling field is malformed",
    "two castling rooks are on the same side of a king",
    "the en passant field is malformed",
    "a move counter is not a whole number",
    "a move counter is too large",
    "text follows the last field",
    "White has no king",
    "Black has no king",
    "White has more than one king",
    "Black has more than one king",
    "the kings touch or face each other",
    "the side that is not to move is in check",
    "a piece stands where it can never be",
    "a side has too many pieces of one kind",
    "the move is missing",
    "the move is malformed",
    "the move is illegal",
    "the move is ambiguous",
    "the game has an error here",
)
VALID, MISSING_FEN, FIRST_MALFORMED, FIRST_BROKEN = 0, 1, 2, 15
MISSING_MOVE, MALFORMED_MOVE, ILLEGAL_MOVE, AMBIGUOUS_MOVE, BAD_GAME = range(23, 28)


TO_MOVE = -1  # in place of a side
KEY, IS_CHECK, LACKS_MATERIAL, MOBILITY, MATES_IN_ONE = range(5)  # the answer is a number
PIECES, CHECKERS, PINNED, ATTACKS, KIND_COUNTS = range(5)  # the answer is a line of bytes
KIND_SLOTS = KIND_MASK + 1


ROWS_AT_ONCE = 256  # their views stay in the first cache


RIGHTS, RIGHTS_OF_A_SIDE = 4, 2


class PlaneLayout(NamedTuple):
    """Where planes lie, in bytes, so that one kernel serves every dtype and both channel orders."""

    piece_starts: Annotated[Integers, Array(np.int64, 2)]  # by viewer and piece
    square_starts: Annotated[Integers, Array(np.int64, 2)]  # by viewer and square
    state_starts: Integers
    one: Bytes


NO_FLIP, MIRROR, ROTATE = range(3)
MOVE_TEXT_BYTES, SIGNATURE_BYTES = 8, 90 + 1 + 8  # the room for each row


class MoveFacts(NamedTuple):
    """An item for each row. `see` may be empty, and is then not worked out."""

    piece: Annotated[NDArray[np.int8], Array(np.int8)]
    captured: Annotated[NDArray[np.int8], Array(np.int8)]
    gives_check: Flags
    see: Annotated[NDArray[np.int32], Array(np.int32)]
