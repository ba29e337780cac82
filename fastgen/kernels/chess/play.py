"""Making a move on a position record."""

import numpy as np

from fastgen.compiler import Bitboard, inline, local_array, rarely, signed, unsigned
from fastgen.kernels.chess.keys import PASSANT_KEYS, TURN_KEY, castling_key, piece_key
from fastgen.kernels.chess.movegen import castled_squares
from fastgen.kernels.chess.position import EVERYWHERE, decode, pawn_step, pieces_of
from fastgen.kernels.chess.rights import touched_by, without
from fastgen.kernels.chess.tables import KING_ATTACKS, PAWN_ATTACKS, RANK_LINES
from fastgen.kernels.common.placement import Effect, hand_over, move_piece, piece_at, piece_of, set_piece
from fastgen.spec.chess import (
    CASTLING,
    DOUBLE_PUSH,
    EN_PASSANT,
    KING,
    NO_PASSANT,
    NORMAL,
    PAWN,
    PROMOTION,
    ROOK,
    SQUARES,
    TARGET_SHIFT,
    ChessRecord,
)
from fastgen.spec.records import BLACK_PIECE, KIND_MASK, NO_PIECE, PIECE_CODES

# Tables stand in for branches here, which would be hard to predict.
_NEXT_TURN_KEYS = PASSANT_KEYS ^ np.uint64(int(TURN_KEY))
# By the pieces on origin and target. In castling both are ours.
_CLOCK_RUNS = np.array(
    [
        [
            moved & KIND_MASK != PAWN and (captured == NO_PIECE or (moved ^ captured) & BLACK_PIECE == 0)
            for captured in range(PIECE_CODES)
        ]
        for moved in range(PIECE_CODES)
    ],
    np.uint8,
)
# By flag and target: a move needs `_finish_special` if a pawn, knight or king stands on one of these.
_NEIGHBOURS = {NORMAL: np.zeros(SQUARES, np.uint64), DOUBLE_PUSH: KING_ATTACKS & RANK_LINES}
_ALWAYS = np.full(SQUARES, int(EVERYWHERE), np.uint64)
_SPECIAL_IF_ON = np.concatenate([_NEIGHBOURS.get(flag, _ALWAYS) for flag in range(PROMOTION + KING)])


@inline
def _replace(position: ChessRecord, square: int, piece: int) -> None:
    change = piece_key(piece_at(position.layers, square), square) ^ piece_key(piece, square)
    position.key = unsigned(change ^ position.key)
    set_piece(position.layers, square, piece)


@inline
def offer_passant(position: ChessRecord, square: int) -> None:
    """Record the square that a pawn has skipped, if a pawn of the side to move attacks it."""
    pieces = pieces_of(position)
    if pieces.pawns & pieces.us & PAWN_ATTACKS[position.turn ^ 1, square]:
        position.passant = square
        position.key = unsigned(Bitboard(position.key) ^ PASSANT_KEYS[square])


@inline
def _finish_special(position: ChessRecord, move: int) -> None:
    """What only a few moves need, once the piece stands on its target."""
    origin, target, flag = decode(move)
    side = signed(position.turn) ^ 1
    if flag == DOUBLE_PUSH:
        offer_passant(position, origin + target >> 1)
    elif flag == EN_PASSANT:
        _replace(position, target - pawn_step(side), NO_PIECE)
    elif flag == CASTLING:
        king_target, rook_target = castled_squares(origin, target)
        _replace(position, target, NO_PIECE)
        _replace(position, king_target, piece_of(KING, side))
        _replace(position, rook_target, piece_of(ROOK, side))
    else:
        _replace(position, target, piece_of(flag - PROMOTION, side))


@inline
def _moved_key(position: ChessRecord, origin: int, target: int, moved: int, captured: int) -> Bitboard:
    key = Bitboard(position.key) ^ _NEXT_TURN_KEYS[position.passant]
    return key ^ piece_key(moved, origin) ^ piece_key(moved, target) ^ piece_key(captured, target)


@inline
def _is_special(position: ChessRecord, move: int) -> Bitboard:
    return Bitboard(position.layers[2]) & _SPECIAL_IF_ON[signed(move) >> TARGET_SHIFT]


@inline
def play(position: ChessRecord, move: int, child: ChessRecord) -> None:
    """Write the position after a legal move to `child`, which may be the same record."""
    origin, target, _ = decode(signed(move))
    side, rights = signed(position.turn), Bitboard(position.castling)
    moved, captured = piece_at(position.layers, origin), piece_at(position.layers, target)
    key, special = _moved_key(position, origin, target, moved, captured), _is_special(position, move)

    move_piece(position.layers, child.layers, origin, target)
    child.halfmove_clock = (position.halfmove_clock + 1) * _CLOCK_RUNS[moved, captured]
    child.fullmove_number = position.fullmove_number + side
    child.key, child.castling, child.passant = unsigned(key), unsigned(rights), NO_PASSANT
    child.turn, child.chess960 = side ^ 1, position.chess960
    lost = rights & (touched_by(origin) | touched_by(target))
    if rarely(lost | special != 0):
        child.key, child.castling = unsigned(key ^ castling_key(lost)), unsigned(without(rights, lost))
        if special:
            _finish_special(child, signed(move))


@inline
def key_after(position: ChessRecord, move: int) -> Bitboard:
    origin, target, _ = decode(signed(move))
    if rarely(_is_special(position, move) | (touched_by(origin) | touched_by(target)) & position.castling != 0):
        child = local_array(position, 1)
        play(position, move, child[0])
        return Bitboard(child[0].key)
    return _moved_key(position, origin, target, piece_at(position.layers, origin), piece_at(position.layers, target))


@inline
def pass_turn(position: ChessRecord, child: ChessRecord) -> None:
    """The null move, for a side that is not in check."""
    child.key = unsigned(Bitboard(position.key) ^ _NEXT_TURN_KEYS[position.passant])
    child.castling, child.chess960, child.passant = position.castling, position.chess960, NO_PASSANT
    hand_over(position, child)


@inline
def effect_of(position: ChessRecord, move: int) -> Effect:
    origin, target, flag = decode(signed(move))
    moved, captured = piece_at(position.layers, origin) & KIND_MASK, piece_at(position.layers, target) & KIND_MASK
    if rarely(flag == EN_PASSANT):
        return Effect(origin, target, PAWN, PAWN, target - pawn_step(signed(position.turn)), NO_PIECE)
    if rarely(flag == CASTLING):
        return Effect(
            origin,
            target if position.chess960 else castled_squares(origin, target)[0],
            KING,
            NO_PIECE,
            target,
            NO_PIECE,
        )
    return Effect(origin, target, moved, captured, target, max(flag - PROMOTION, NO_PIECE))


@inline
def is_capture(position: ChessRecord, move: int) -> bool:
    return effect_of(position, move).captured != NO_PIECE


@inline
def is_castling(position: ChessRecord, move: int) -> bool:
    return decode(move)[2] == CASTLING


@inline
def castling_targets(position: ChessRecord, move: int) -> tuple[int, int]:
    king, rook, _ = decode(move)
    return castled_squares(king, rook)


@inline
def is_en_passant(position: ChessRecord, move: int) -> bool:
    return decode(move)[2] == EN_PASSANT
