"""Whether any number is the code of a legal move, without listing the moves."""

from fastgen.compiler import Bitboard, inline, kernel, lowest, rotate, signed
from fastgen.kernels.chess.attacks import attackers, attacks_from, bit
from fastgen.kernels.chess.movegen import can_castle, danger_squares, passant_capturers
from fastgen.kernels.chess.position import RANK_1, RANK_3, RANK_6, RANK_8, Pieces, decode, pawn_step, pieces_of
from fastgen.kernels.chess.rights import castling_pieces
from fastgen.kernels.chess.tables import PAWN_ATTACKS
from fastgen.spec.chess import (
    BISHOP,
    CASTLING,
    DOUBLE_PUSH,
    EN_PASSANT,
    KNIGHT,
    NORMAL,
    PROMOTION,
    QUEEN,
    ROOK,
    ChessRecord,
)
from fastgen.spec.records import SECOND


@inline
def _pawn_targets(pieces: Pieces, side: int, origin: int, flag: int) -> Bitboard:
    empty = ~(pieces.us | pieces.them)
    pushed = rotate(bit(origin), pawn_step(side)) & empty
    if flag == DOUBLE_PUSH:
        return rotate(pushed & (RANK_6 if side == SECOND else RANK_3), pawn_step(side)) & empty
    targets = pushed | pieces.them & PAWN_ATTACKS[side, origin]
    if flag - PROMOTION in (QUEEN, ROOK, BISHOP, KNIGHT):
        return targets & (RANK_1 | RANK_8)
    return targets & ~(RANK_1 | RANK_8) if flag == NORMAL else Bitboard(0)


@kernel
def is_legal(position: ChessRecord, move: int) -> bool:
    origin, target, flag = decode(move)
    pieces, side = pieces_of(position), signed(position.turn)
    occupied, king = pieces.us | pieces.them, lowest(pieces.kings & pieces.us)
    if flag == EN_PASSANT:
        return target == position.passant and bool(passant_capturers(position, pieces) & bit(origin))
    if flag == CASTLING:
        rooks = castling_pieces(Bitboard(position.castling), side) & ~pieces.kings
        if origin != king or not rooks & bit(target):
            return False
        return can_castle(pieces, danger_squares(pieces, side, occupied ^ bit(king)), king, target)
    if bit(origin) & pieces.pawns:
        targets = _pawn_targets(pieces, side, origin, flag)
    else:
        targets = attacks_from(position, origin) & ~pieces.us if flag == NORMAL else Bitboard(0)
    if not (bit(origin) & pieces.us and bit(target) & targets):
        return False
    checkers = attackers(pieces, side, target if origin == king else king, occupied ^ bit(origin) | bit(target))
    return not checkers & ~bit(target)
