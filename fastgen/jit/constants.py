"""The numbers of sides and pieces, which are those of `Side` and `PieceType`, and their translation."""

from collections.abc import Mapping
from typing import Any

from fastgen.compiler import inline
from fastgen.kernels.rules import is_xiangqi
from fastgen.spec.games import CHESS, XIANGQI
from fastgen.spec.pieces import PieceType, Side
from fastgen.spec.records import KIND_MASK, Record

BLACK, WHITE = map(int, Side)
RED, NO_SIDE = WHITE, -1
NO_PIECE = 0
PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING, ADVISOR, ELEPHANT, CANNON = map(int, PieceType)
SOLDIER, HORSE, CHARIOT, GENERAL = PAWN, KNIGHT, ROOK, KING
PIECE_TYPES = len(PieceType) + 1
LOSS, DRAW, WIN = -1, 0, 1


def _packed(numbers: Mapping[Any, int]) -> int:
    return sum(value << 4 * key for key, value in numbers.items())


# Four bits for each number. A shift is folded away where the piece is a constant.
_KINDS = tuple(_packed(game.kinds) for game in (CHESS, XIANGQI))
_TYPES = tuple(_packed({kind: piece for piece, kind in game.kinds.items()}) for game in (CHESS, XIANGQI))


@inline
def kind_of(position: Record, piece_type: int) -> int:
    """The kernels' number, or NO_PIECE if the game has no such piece."""
    return _KINDS[int(is_xiangqi(position))] >> 4 * piece_type & 15


@inline
def type_of(position: Record, piece: int) -> int:
    return _TYPES[int(is_xiangqi(position))] >> 4 * (piece & KIND_MASK) & 15
