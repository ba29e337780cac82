"""Making a move on a position record."""

from fastgen.chess.attacks import bit
from fastgen.chess.keys import PASSANT_KEYS, PIECE_KEYS, TURN_KEY, castling_key
from fastgen.chess.move import CASTLING, DOUBLE_PUSH, EN_PASSANT, NORMAL, PROMOTION, decode
from fastgen.chess.movegen import castled_squares
from fastgen.chess.position import NO_PASSANT, Position, back_rank, pawn_step, pieces_of
from fastgen.chess.squares import KING, PAWN, ROOK
from fastgen.chess.tables import PAWN_ATTACKS
from fastgen.common.planes import KIND_MASK, NO_PIECE, copy_planes, piece_at, piece_of, set_piece
from fastgen.compiler import Bitboard, inline, signed, unsigned


@inline
def _replace(position: Position, square: int, piece: int) -> None:
    change = Bitboard(PIECE_KEYS[piece_at(position.planes, square), square]) ^ PIECE_KEYS[piece, square]
    position.key = unsigned(change ^ position.key)
    set_piece(position.planes, square, piece)


@inline
def offer_passant(position: Position, square: int) -> None:
    """Record the square that a pawn has skipped, if a pawn of the side to move attacks it."""
    pieces = pieces_of(position)
    if pieces.pawns & pieces.us & PAWN_ATTACKS[position.turn ^ 1, square]:
        position.passant = square
        position.key = unsigned(Bitboard(position.key) ^ PASSANT_KEYS[square])


@inline
def _finish_special(child: Position, side: int, origin: int, target: int, flag: int) -> None:
    """Whatever is left to do once the piece has moved to its target."""
    if flag == DOUBLE_PUSH:
        offer_passant(child, target - pawn_step(side))
    elif flag == EN_PASSANT:
        _replace(child, target - pawn_step(side), NO_PIECE)
    elif flag == CASTLING:
        king_target, rook_target = castled_squares(origin, target)
        _replace(child, target, NO_PIECE)
        _replace(child, king_target, piece_of(KING, side))
        _replace(child, rook_target, piece_of(ROOK, side))
    else:
        _replace(child, target, piece_of(flag - PROMOTION, side))


@inline
def play(position: Position, move: int, child: Position) -> None:
    """Write the position after a legal move to `child`, which may be the same record."""
    origin, target, flag = decode(signed(move))
    side, rights = signed(position.turn), Bitboard(position.castling)
    moved, captured = piece_at(position.planes, origin), piece_at(position.planes, target)
    key = TURN_KEY ^ position.key ^ PASSANT_KEYS[position.passant]
    key ^= Bitboard(PIECE_KEYS[moved, origin]) ^ PIECE_KEYS[moved, target] ^ PIECE_KEYS[captured, target]

    lost = rights & (bit(origin) | bit(target) | (back_rank(side) if moved & KIND_MASK == KING else 0))
    if lost:
        key ^= castling_key(lost, pieces_of(position).kings, Bitboard(position.planes[3]))
    resets_clock = (moved & KIND_MASK == PAWN) | (captured != NO_PIECE) & (flag != CASTLING)

    child.halfmove_clock = 0 if resets_clock else position.halfmove_clock + 1
    child.fullmove_number = position.fullmove_number + side
    child.key, child.castling, child.passant = unsigned(key), unsigned(rights ^ lost), NO_PASSANT
    child.turn, child.chess960 = side ^ 1, position.chess960
    copy_planes(position.planes, child.planes)
    set_piece(child.planes, origin, NO_PIECE)
    set_piece(child.planes, target, moved)
    if flag != NORMAL:
        _finish_special(child, side, origin, target, flag)
