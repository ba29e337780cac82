"""The memory of a board, and the questions that its compiled code answers."""

import sys
from enum import IntEnum, auto
from functools import cache
from typing import Annotated, Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgen.spec.arrays import Array, Moves, OfGame
from fastgen.spec.game import GameSpec
from fastgen.spec.pieces import Piece, PieceType, Side

IS_FREE_THREADED = "free-threading" in sys.version  # sysconfig would take longer to ask

# `push` checks a move against its position's list, so the lists of the last few plies are kept.
LISTS, UNLISTED = 4, 0

Plies: TypeAlias = Annotated[NDArray[Any], Array(OfGame(lambda game: state_layout(game)[1]))]
OneHeader: TypeAlias = Annotated[NDArray[Any], Array(OfGame(lambda game: state_layout(game)[0]), least_length=1)]
Address: TypeAlias = int  # of a Python object


class Native:
    """The base of a class with compiled methods. They find a header in `_state`, then an item for each ply.

    Without the GIL they lock `_state`, as a bytearray's own methods do. So it is changed in place, and never replaced.
    """

    __slots__ = ("_state", "_state_by_side")  # CPython lays them out in alphabetical order
    _state: bytearray


STATE_SLOT, BY_SIDE_SLOT = range(2)  # the second keeps the last `occupied_co`, which takes three objects to make


class Header(Protocol):
    ply: int
    table: int  # the address of the game's `move_table`
    objects: int  # and of its `Objects`
    by_side_ply: int  # 1 + the ply that BY_SIDE_SLOT holds for, or UNLISTED
    listed: NDArray[np.int64]  # for each list: 1 + the ply that it belongs to, or UNLISTED,
    sizes: NDArray[np.int64]
    hints: NDArray[np.int64]  # where to look first for a move,
    lists: Moves  # and its codes


@cache
def state_layout(game: GameSpec) -> tuple[np.dtype[Any], np.dtype[Any]]:
    """The header, and the item of a ply: a position and the move that led to it."""
    for_each_list = [(name, np.int64, LISTS) for name in ("listed", "sizes", "hints")]
    header = [
        ("ply", np.int64),
        ("table", np.int64),
        ("objects", np.int64),
        ("by_side_ply", np.int64),
        *for_each_list,
        ("lists", np.uint16, (LISTS, game.max_moves)),
    ]
    return np.dtype(header, align=True), np.dtype([("position", game.dtype), ("move", np.uint16)], align=True)


# One method answers every small question: `board._ask(QUESTION | argument)`.
_ARGUMENT_BITS = 32
ARGUMENT = (1 << _ARGUMENT_BITS) - 1
(
    PLY,
    KEY,
    TURN,
    HALFMOVE_CLOCK,
    FULLMOVE_NUMBER,
    CHECKERS,
    LACKS_MATERIAL,
    CASTLING_ROOKS,
    MOVE_COUNT,
    POP,  # takes back the last move, if there is one
    PIECE_AT,  # a square; the caller checks that it is on the board
    ATTACKS_FROM,  # a square
    ATTACKERS_OF,  # square * 2 + side
    SQUARES_WITH,  # a piece, or only its side's bit
    PINNED,  # a side
    OCCURRENCE,  # n: 1 + the ply at which the position occurred for the nth time counting back, or 0
    ENDING,  # the halfmove clock that draws: a reason from `spec/endings.py`, plus LOST if the side to move has lost
    # These take any move code, and answer 0 if it is not legal.
    IS_LEGAL,
    IS_CAPTURE,
    EFFECT,
    MOVE_TEXT,  # plus MOVE_CODES times a notation: the text, from the lowest byte on
    PUSH,
) = range(0, 22 << _ARGUMENT_BITS, 1 << _ARGUMENT_BITS)
QUIET, CHECK, MATE = 1, 2, 3  # effects
SAN, LAN, UCI = WXF, ICCS, CHINESE = range(3)  # notations. Chinese comes as UTF-16
PUSHED, NO_ROOM = 1, 2
LOST = 1 << 8


class Quick(IntEnum):
    """The questions that are asked most are methods of their own, so that no Python runs at all."""

    is_check = 0
    is_checkmate = auto()
    is_stalemate = auto()
    is_insufficient_material = auto()
    piece_map = auto()
    piece_at = auto()
    piece_type_at = auto()
    color_at = auto()
    attacks = auto()
    king = auto()
    is_capture = auto()
    gives_check = auto()
    is_castling = auto()
    is_en_passant = auto()
    pieces = auto()
    attackers = auto()
    is_attacked_by = auto()
    is_pinned = auto()


class QuickProperty(IntEnum):
    turn = 0
    key = auto()
    halfmove_clock = auto()
    fullmove_number = auto()
    occupied = auto()
    occupied_co = auto()


class Objects(NamedTuple):
    """What the quick methods take and give. The first three have an item for each of the kernels' piece codes."""

    pieces: tuple[Piece | None, ...]
    piece_types: tuple[PieceType | None, ...]
    colors: tuple[Side | None, ...]
    in_python: tuple[object, ...]  # the version in Python of each `Quick` method
    sides: tuple[object, ...] = (Side.WHITE, Side.BLACK, True, False, 1, 0)  # each spelling, in the kernels' order
