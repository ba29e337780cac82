"""Castling and en passant between a position record and a packed row, whose format `docs/formats.md` defines."""

from typing import Any

from fastgen.compiler import Bitboard, count, inline, signed, unsigned
from fastgen.kernels.chess.fen import may_be_skipped, rooks_on_wing
from fastgen.kernels.chess.keys import legal_passant
from fastgen.kernels.chess.position import FILE_A, FILE_H, RANK_1, RANK_8, pieces_of
from fastgen.kernels.chess.rights import grant_rights, rights_index, rooks_with_rights
from fastgen.kernels.chess.tables import PAWN_ATTACKS
from fastgen.spec.chess import FILES, NO_PASSANT, SQUARES, ChessRecord
from fastgen.spec.records import FIRST, SECOND

_BLACKS_SHIFT = SQUARES - 2 * FILES  # from the second byte to the last rank


@inline
def _rooks_in_row(row: Any) -> Bitboard:
    return Bitboard(row.castling) & RANK_1 | Bitboard(row.castling) << _BLACKS_SHIFT & RANK_8


castling_rooks = rooks_with_rights


@inline
def is_chess960(position: ChessRecord) -> bool:
    return position.chess960


@inline
def legal_rights(position: ChessRecord) -> tuple[int, int]:
    """A bit for each of K, Q, k and q, and the square of a legal en passant capture or 0."""
    return signed(rights_index(Bitboard(position.castling))), legal_passant(position)


@inline
def pack_rights(position: ChessRecord, row: Any) -> None:
    rooks = rooks_with_rights(position)
    row.castling, row.en_passant, row.chess960 = (
        unsigned(rooks | rooks >> _BLACKS_SHIFT),
        position.passant,
        position.chess960,
    )


@inline
def unpack_rights(position: ChessRecord, row: Any) -> None:
    position.passant, position.chess960 = row.en_passant, row.chess960 != 0
    grant_rights(position, _rooks_in_row(row))


@inline
def is_sound_row(position: ChessRecord, row: Any) -> bool:
    """What `position_faults` takes for granted. The row has been unpacked into the position."""
    layers, pieces, rooks = position.layers, pieces_of(position), _rooks_in_row(row)
    if Bitboard(layers[0]) & layers[1] & layers[2] or row.chess960 > 1 or row.en_passant >= SQUARES:
        return False
    for side in (FIRST, SECOND):
        for is_short in (True, False):
            own = (
                rooks
                & rooks_on_wing(position, side, is_short)
                & (~Bitboard(0) if position.chess960 else FILE_A | FILE_H)
            )
            rooks ^= own if count(own) == 1 else Bitboard(0)
    square = signed(row.en_passant)
    can_take = bool(pieces.pawns & pieces.us & PAWN_ATTACKS[position.turn ^ 1, square])
    return not rooks and (square == NO_PASSANT or may_be_skipped(position, square) and can_take)
