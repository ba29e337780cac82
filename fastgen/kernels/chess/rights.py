"""Castling rights: a byte for each of K, Q, k and q, with the files of its king and rook, or zero.

A move loses the rights whose bytes it touches, so `play` need not ask which piece moved.
"""

import numpy as np

from fastgen.compiler import Bitboard, if_any, inline, unsigned
from fastgen.kernels.chess.position import RANK_1, pieces_of
from fastgen.spec.chess import FILES, SQUARES, ChessRecord
from fastgen.spec.records import FIRST, SECOND

RIGHTS = 4
_BYTE, _SIDE_BITS, _LAST_RANK = 0xFF, 2 * FILES, SQUARES - FILES
_BOTH_WINGS, _LOW_BITS, _COLLECT = 0x0101, Bitboard(0x01010101), 0x01020408

# Each square of a back rank, in both bytes of that side.
_TOUCHED = np.zeros(SQUARES, np.uint32)
_TOUCHED[:FILES] = _BOTH_WINGS << np.arange(FILES)
_TOUCHED[-FILES:] = _TOUCHED[:FILES] << _SIDE_BITS


@inline
def castling_pieces(rights: Bitboard, side: int) -> Bitboard:
    """The side's rooks that may still castle, and its king if there is one."""
    rights >>= side * _SIDE_BITS
    return ((rights | rights >> FILES) & RANK_1) << side * _LAST_RANK


@inline
def rooks_with_rights(position: ChessRecord) -> Bitboard:
    rights = Bitboard(position.castling)
    return (castling_pieces(rights, FIRST) | castling_pieces(rights, SECOND)) & ~pieces_of(position).kings


@inline
def grant_rights(position: ChessRecord, rooks: Bitboard) -> None:
    """The reverse of `rooks_with_rights`. Each side's rooks and king are on its back rank."""
    kings, rights = pieces_of(position).kings, Bitboard(0)
    for side in (FIRST, SECOND):
        own = Bitboard(position.layers[3]) if side == SECOND else ~Bitboard(position.layers[3])
        king, files = (kings & own) >> side * _LAST_RANK & RANK_1, rooks >> side * _LAST_RANK & RANK_1
        short, long = files & ~(king - 1), files & king - 1
        rights |= (short | king & if_any(short) | (long | king & if_any(long)) << FILES) << side * _SIDE_BITS
    position.castling = unsigned(rights)


@inline
def touched_by(square: int) -> Bitboard:
    return Bitboard(_TOUCHED[square])


@inline
def _flags(rights: Bitboard) -> Bitboard:
    """The lowest bit of each byte that is not zero."""
    return (rights | (rights & _LOW_BITS * 0x7F) + _LOW_BITS * 0x7F) >> 7 & _LOW_BITS


@inline
def without(rights: Bitboard, lost: Bitboard) -> Bitboard:
    """The rights less those lost. Any bit of `lost` takes a whole right away."""
    return rights & ~(_flags(lost) * _BYTE)


@inline
def rights_index(rights: Bitboard) -> Bitboard:
    """K is 1, Q is 2, k is 4 and q is 8."""
    return _flags(rights) * _COLLECT >> (RIGHTS - 1) * FILES & (1 << RIGHTS) - 1
