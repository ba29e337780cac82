"""The checks on values that are cheap enough for compiled code."""

from fastgen.compiler import inline, rarely, signed, unsigned
from fastgen.compiler.offered import BOUNDS_CHECKED, raise_later
from fastgen.jit.constants import WHITE
from fastgen.kernels import rules
from fastgen.kernels.rules import MAX_MOVES
from fastgen.spec.arrays import Moves
from fastgen.spec.errors import ArgumentError, IllegalMoveError
from fastgen.spec.games import CHESS, XIANGQI
from fastgen.spec.records import Record

_CHESS_SQUARES, _XIANGQI_SQUARES = len(CHESS.squares), len(XIANGQI.squares)


@inline
def checked_square(position: Record, square: int) -> int:
    if rarely(unsigned(square) >= unsigned(_XIANGQI_SQUARES if rules.is_xiangqi(position) else _CHESS_SQUARES)):
        raise ArgumentError("the square is not on the board")
    return signed(square)


@inline
def kernel_side(side: int) -> int:
    if rarely(unsigned(side) > unsigned(WHITE)):
        raise ArgumentError("a side is jit.WHITE, jit.RED or jit.BLACK")
    return signed(side) ^ 1


@inline
def has_room(moves: Moves) -> bool:
    if rarely(len(moves) < MAX_MOVES):
        raise_later("moves must have room for jit.MAX_MOVES")
        return False
    return True


@inline
def trusted_move(position: Record, move: int) -> int:
    if BOUNDS_CHECKED and not rules.is_legal(position, signed(move)):
        raise IllegalMoveError("the move is not legal in this position")
    return signed(move)
