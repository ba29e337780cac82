"""What code for both games needs to know about one of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np

from fastgen.spec.lazy import cached_property
from fastgen.spec.pieces import Piece, PieceType, Side
from fastgen.spec.records import BLACK_PIECE, MAX_MOVES


@dataclass(frozen=True, eq=False, repr=False)
class GameSpec:
    """There are two: `CHESS` in `spec/chess.py`, and `XIANGQI` in `spec/xiangqi.py`."""

    name: str
    start_fen: str
    files: int
    ranks: int
    first_side: str
    king: str
    move_example: str
    dtype: np.dtype[Any]  # of a position record
    max_moves: int  # the room that a list of its moves needs
    view_words: int  # the 64-bit words of a position in the set-wise kernels
    square_name: Callable[[int], str]
    move_text: Callable[[int, bool], str]
    possible_moves: Callable[[], list[int]]
    kinds: Mapping[PieceType, int]  # the kernels' number for each

    def __post_init__(self) -> None:
        assert self.max_moves <= MAX_MOVES, "code for both games makes room for MAX_MOVES"

    def __reduce__(self) -> tuple[Any, ...]:
        """Code tells the two apart by identity."""
        return resolve_name, (f"fastgen.spec.{self.name}:{self.name.upper()}",)

    @cached_property
    def squares(self) -> dict[str, int]:
        return {self.square_name(square): square for square in range(self.files * self.ranks)}

    @cached_property
    def pieces(self) -> dict[int, Piece]:
        """The game's pieces, by the kernels' number."""
        sides = {Side.WHITE: 0, Side.BLACK: BLACK_PIECE}
        return {kind | bit: Piece(name, side) for name, kind in self.kinds.items() for side, bit in sides.items()}

    @cached_property
    def codes(self) -> dict[str, int]:
        """The kernels' number for each FEN letter."""
        return {piece.symbol(): code for code, piece in self.pieces.items()}
