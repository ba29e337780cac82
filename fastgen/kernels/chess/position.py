"""The position record, and its pieces as masks."""

from typing import NamedTuple, Protocol

import numpy as np

from fastgen.compiler import Bitboard, inline, signed
from fastgen.kernels.chess.squares import FILES, RANK_1, RANKS
from fastgen.kernels.common.placement import LAYERS, SECOND
from fastgen.kernels.common.record import Record, record_dtype

NO_PASSANT = 0  # a1 is never an en passant square


class ChessRecord(Record, Protocol):
    # The square that a pawn has just skipped, if an enemy pawn stands beside it. The capture may
    # still be illegal: the Polyglot key counts it all the same, and nothing else does.
    passant: int
    chess960: bool  # changes how castling is written, not how it is played
    castling: int  # see `rights.py`


RECORD = record_dtype(LAYERS, ("passant", np.uint8), ("chess960", np.bool_), ("castling", np.uint32))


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
    """As if that side were to move."""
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
