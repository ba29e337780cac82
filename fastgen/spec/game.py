"""What Python code needs to know about a game."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from fastgen.board.pictures.scene import Scene
from fastgen.spec.pieces import Piece, PieceType, Side
from fastgen.spec.records import BLACK_PIECE


@dataclass(frozen=True, eq=False)
class GameSpec:
    name: str
    start_fen: str
    bare_kings_fen: str
    files: int
    ranks: int
    first_side: str
    king: str
    move_example: str
    dtype: np.dtype[Any]
    max_moves: int
    view_words: int
    square_name: Callable[[int], str]
    move_text: Callable[[int, bool], str]
    possible_moves: Callable[[], list[int]]
    kinds: Mapping[PieceType, int]  # the kernels' number for each
    values: tuple[int, ...]  # in centipawns, by PieceType
    diagram: Callable[[Scene], str]
    draw: Callable[[Scene, int, str], str]

    @cached_property
    def squares(self) -> dict[str, int]:
        return {self.square_name(square): square for square in range(self.files * self.ranks)}

    @cached_property
    def pieces(self) -> dict[int, Piece]:
        """By the kernels' number."""
        sides = {Side.WHITE: 0, Side.BLACK: BLACK_PIECE}
        return {kind | bit: Piece(name, side) for name, kind in self.kinds.items() for side, bit in sides.items()}


def _kinds(squares: ModuleType) -> dict[PieceType, int]:
    return {piece: vars(squares)[name] for name, piece in PieceType.__members__.items() if name in vars(squares)}
