"""Making a move on a position record."""

import numpy as np

from fastgen.chess.attacks import bit
from fastgen.chess.keys import PASSANT_KEYS, TURN_KEY, castling_key, piece_key
from fastgen.chess.move import CASTLING, DOUBLE_PUSH, EN_PASSANT, NORMAL, PROMOTION, decode
from fastgen.chess.movegen import castled_squares
from fastgen.chess.position import NO_PASSANT, Position, pawn_step, pieces_of
from fastgen.chess.squares import KING, PAWN, RANK_1, RANK_8, ROOK
from fastgen.chess.tables import PAWN_ATTACKS
from fastgen.common.planes import (
    BLACK_PIECE,
    KIND_MASK,
    NO_PIECE,
    PIECE_CODES,
    copy_planes,
    piece_at,
    piece_of,
    set_piece,
)
from fastgen.compiler import Bitboard, inline, kernel, signed, unsigned

# The castling rights that a piece gives up by moving, wherever it goes.
_FORFEITS = np.zeros(PIECE_CODES, np.uint64)
_FORFEITS[KING], _FORFEITS[KING | BLACK_PIECE] = int(RANK_1), int(RANK_8)


@inline
def _replace(position: Position, square: int, piece: int) -> None:
    change = piece_key(piece_at(position.planes, square), square) ^ piece_key(piece, square)
    position.key = unsigned(change ^ position.key)
    set_piece(position.planes, square, piece)


@inline
def offer_passant(position: Position, square: int) -> None:
    """Record the square that a pawn has skipped, if a pawn of the side to move attacks it."""
    pieces = pieces_of(position)
    if pieces.pawns & pieces.us & PAWN_ATTACKS[position.turn ^ 1, square]:
        position.passant = square
        position.key = unsigned(Bitboard(position.key) ^ PASSANT_KEYS[square])


@kernel
def _play_rare(position: Position, origin: int, target: int, flag: int) -> None:
    """What only a few moves need, once the piece stands on its target. Inlining it slows the rest."""
    side = signed(position.turn) ^ 1
    if flag == EN_PASSANT:
        _replace(position, target - pawn_step(side), NO_PIECE)
    elif flag == CASTLING:
        king_target, rook_target = castled_squares(origin, target)
        _replace(position, target, NO_PIECE)
        _replace(position, king_target, piece_of(KING, side))
        _replace(position, rook_target, piece_of(ROOK, side))
    else:
        _replace(position, target, piece_of(flag - PROMOTION, side))


@inline
def play(position: Position, move: int, child: Position) -> None:
    """Write the position after a legal move to `child`, which may be the same record."""
    origin, target, flag = decode(signed(move))
    side, rights = signed(position.turn), Bitboard(position.castling)
    moved, captured = piece_at(position.planes, origin), piece_at(position.planes, target)
    key = TURN_KEY ^ position.key ^ PASSANT_KEYS[position.passant]
    key ^= piece_key(moved, origin) ^ piece_key(moved, target) ^ piece_key(captured, target)
    lost = rights & (bit(origin) | bit(target) | _FORFEITS[moved])
    if lost:
        key ^= castling_key(position, lost)
        rights ^= lost
    resets_clock = (moved & KIND_MASK == PAWN) | (captured != NO_PIECE) & (flag != CASTLING)

    child.halfmove_clock = 0 if resets_clock else position.halfmove_clock + 1
    child.fullmove_number = position.fullmove_number + side
    child.key, child.castling, child.passant = unsigned(key), unsigned(rights), NO_PASSANT
    child.turn, child.chess960 = side ^ 1, position.chess960
    copy_planes(position.planes, child.planes)
    set_piece(child.planes, origin, NO_PIECE)
    set_piece(child.planes, target, moved)
    if flag == DOUBLE_PUSH:
        offer_passant(child, origin + target >> 1)
    elif flag != NORMAL:
        _play_rare(child, origin, target, flag)
