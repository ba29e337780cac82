"""Masks of squares, move codes, and a position's pieces as masks."""

from typing import NamedTuple

from fastgen.compiler import Bitboard, inline, signed
from fastgen.kernels.common.placement import Facts, facts_of
from fastgen.spec.chess import (
    CHESS,
    FILES,
    FLAG_SHIFT,
    RANKS,
    SQUARE_MASK,
    TARGET_SHIFT,
    ChessRecord,
)
from fastgen.spec.records import SECOND

EVERYWHERE = ~Bitboard(0)
FILE_A, FILE_B, FILE_C, FILE_D, FILE_E, FILE_F, FILE_G, FILE_H = (
    Bitboard(0x0101010101010101) << file for file in range(FILES)
)
RANK_1, RANK_2, RANK_3, RANK_4, RANK_5, RANK_6, RANK_7, RANK_8 = (
    Bitboard(0xFF) << FILES * rank for rank in range(RANKS)
)


@inline
def encode(origin: int, target: int, flag: int) -> int:
    return origin + (target << TARGET_SHIFT) + (flag << FLAG_SHIFT)


@inline
def decode(move: int) -> tuple[int, int, int]:
    """Origin, target and flag."""
    return move & SQUARE_MASK, move >> TARGET_SHIFT & SQUARE_MASK, move >> FLAG_SHIFT


class Pieces(NamedTuple):
    """`us` is the side to move. The masks of kinds hold both sides; queens are in the last two."""

    us: Bitboard
    them: Bitboard
    pawns: Bitboard
    knights: Bitboard
    kings: Bitboard
    diagonal: Bitboard
    straight: Bitboard


@inline
def split_layers(us: Bitboard, low: Bitboard, middle: Bitboard, high: Bitboard) -> Pieces:
    them = (low | middle | high) & ~us
    return Pieces(us, them, high & ~(low | middle), high & low, high & middle, low & ~high, middle & ~high)


@inline
def pieces_for(position: ChessRecord, side: int) -> Pieces:
    """The masks of the pieces, as if that side were to move."""
    layers = position.layers
    low, middle, high, black = Bitboard(layers[0]), Bitboard(layers[1]), Bitboard(layers[2]), Bitboard(layers[3])
    return split_layers(black if side == SECOND else (low | middle | high) ^ black, low, middle, high)


@inline
def pieces_of(position: ChessRecord) -> Pieces:
    return pieces_for(position, signed(position.turn))


@inline
def back_rank(side: int) -> Bitboard:
    return RANK_1 << side * FILES * (RANKS - 1)


@inline
def pawn_step(side: int) -> int:
    return FILES - 2 * FILES * side


_FACTS = facts_of(CHESS)


@inline
def facts(position: ChessRecord) -> Facts:
    return _FACTS
