"""Sides, pieces and sets of squares as users see them. The numbers are python-chess's, not the kernels'."""

from collections.abc import Iterator
from enum import IntEnum
from operator import index
from typing import Any, NamedTuple, SupportsIndex

from fastgen.spec.errors import ArgumentError, public, quote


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
    """A piece of one side. It is a named tuple.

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


@public
class SquareSet(int):
    """A set of squares. It is an int with bit i set for square i, and also supports `for`, `len` and `in`.

    `&`, `|` and `^` give another set. Between two sets, `-` is the set difference. All other arithmetic is an int's.

    >>> squares = fastgen.SquareSet(0b1011)
    >>> list(squares), len(squares), 2 in squares, list(squares - fastgen.SquareSet(0b101))
    ([0, 1, 3], 3, False, [1, 3])
    """

    __slots__ = ()

    def __iter__(self) -> Iterator[int]:
        rest, squares = int(self) if self > 0 else 0, []
        while rest:
            squares.append((rest & -rest).bit_length() - 1)
            rest &= rest - 1
        return iter(squares)

    def __len__(self) -> int:
        return self.bit_count()

    def __contains__(self, square: SupportsIndex) -> bool:
        if isinstance(square, str):
            raise ArgumentError(f"a SquareSet holds numbers: use board.parse_square({quote(square)})")
        return index(square) >= 0 and self >> index(square) & 1 == 1

    def __and__(self, other: int) -> "SquareSet":
        return _as_set(int.__and__(self, other))

    def __or__(self, other: int) -> "SquareSet":
        return _as_set(int.__or__(self, other))

    def __xor__(self, other: int) -> "SquareSet":
        return _as_set(int.__xor__(self, other))

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __sub__(self, other: int) -> int:
        """The set difference of two SquareSets. Less a plain int it is a number, as in `mask & mask - 1`."""
        return self & ~other if isinstance(other, SquareSet) else int.__sub__(self, other)

    def __repr__(self) -> str:
        return f"SquareSet({self:#x})"

    __str__ = int.__repr__


def _as_set(result: Any) -> Any:
    """A negative number has no end of bits, and stays an int."""
    return result if result is NotImplemented or result < 0 else SquareSet(result)
