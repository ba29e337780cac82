"""Sides, pieces and sets of squares as users see them. The numbers are python-chess's, not the kernels'."""

from collections.abc import Iterator
from enum import IntEnum
from operator import index
from typing import Any, NamedTuple, SupportsIndex

from fastgen.spec.errors import ArgumentError, public, quote


@public
class Side(IntEnum):
    """White, or Red, moves first and is true. `not side` is accepted wherever a side is."""

    BLACK = 0
    WHITE = 1
    RED = 1


@public
class PieceType(IntEnum):
    """Where the games have a piece in common, its two names are the same value."""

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
    piece_type: PieceType
    color: Side

    def symbol(self) -> str:
        """The FEN letter: a capital for White or Red."""
        return _LETTERS[self.piece_type].upper() if self.color else _LETTERS[self.piece_type]

    def __str__(self) -> str:
        return self.symbol()


@public
class SquareSet(int):
    """A mask, bit i for square i. It is an int that also has `for`, `len` and `in`."""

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
