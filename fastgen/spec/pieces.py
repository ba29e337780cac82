"""Sides and pieces as users see them. The numbers are python-chess's, not the kernels'."""

from enum import IntEnum
from typing import Any, NamedTuple

from fastgen.spec.errors import public


@public
class Side(IntEnum):
    """One of the two players. The first to move is true, so `not side` can be passed as the other one.

    Attributes:
        WHITE: 1, the first to move in chess.
        RED: 1, the first to move in xiangqi. It prints as `WHITE`.
        BLACK: 0, in both games.
    """

    BLACK = 0
    WHITE = 1
    RED = 1


@public
class PieceType(IntEnum):
    """The kinds of piece, numbered as in python-chess. A value with two names prints under its chess name.

    Attributes:
        PAWN: 1.
        KNIGHT: 2.
        BISHOP: 3.
        ROOK: 4.
        QUEEN: 5.
        KING: 6.
        SOLDIER: 1, 兵 or 卒.
        HORSE: 2, 马.
        CHARIOT: 4, 车.
        GENERAL: 6, 帅 or 将.
        ADVISOR: 7, 仕 or 士.
        ELEPHANT: 8, 相 or 象.
        CANNON: 9, 炮.
    """

    PAWN = SOLDIER = 1
    KNIGHT = HORSE = 2
    BISHOP = 3
    ROOK = CHARIOT = 4
    QUEEN = 5
    KING = GENERAL = 6
    ADVISOR = 7
    ELEPHANT = 8
    CANNON = 9


# In centipawns, by PieceType.
PIECE_VALUES = {
    "chess": (0, 100, 300, 300, 500, 900, 0, 0, 0, 0),
    "xiangqi": (0, 100, 400, 0, 900, 0, 0, 200, 200, 450),
}
_LETTERS = dict(zip(PieceType, "pnbrqkabc", strict=True))


@public
class Piece(NamedTuple):
    """A piece of one side. It is a named tuple. It equals python-chess's same piece, and has its hash.

    Attributes:
        piece_type: What kind of piece it is.
        color: The side that owns it.
    """

    piece_type: PieceType
    color: Side

    def symbol(self) -> str:
        """The FEN letter: a capital for White or Red."""
        return _LETTERS[self.piece_type].upper() if self.color else _LETTERS[self.piece_type]

    def __str__(self) -> str:
        return self.symbol()

    def __eq__(self, other: object) -> bool:
        if isinstance(other, tuple):
            return tuple.__eq__(self, other)
        theirs: Any = other
        if other is None or not hasattr(other, "from_symbol"):
            return NotImplemented
        return bool(self.piece_type == theirs.piece_type and self.color == theirs.color)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return self.piece_type + (-1 if self.color else 5)
