"""Making a move on a position record."""

from fastgen.compiler import Bitboard, inline, signed, unsigned
from fastgen.kernels.common.placement import Effect, hand_over, move_piece, piece_at
from fastgen.kernels.xiangqi.keys import TURN_KEY, piece_key
from fastgen.kernels.xiangqi.position import decode
from fastgen.spec.records import KIND_MASK, NO_PIECE, Record


@inline
def key_after(position: Record, move: int) -> Bitboard:
    origin, target = decode(signed(move))
    moved, captured = piece_at(position.layers, origin), piece_at(position.layers, target)
    return TURN_KEY ^ position.key ^ piece_key(moved, origin) ^ piece_key(moved, target) ^ piece_key(captured, target)


@inline
def play(position: Record, move: int, child: Record) -> None:
    """Write the position after a legal move to `child`, which may be the same record."""
    origin, target = decode(signed(move))
    captured = piece_at(position.layers, target)
    child.key = unsigned(key_after(position, move))
    child.halfmove_clock = position.halfmove_clock + 1 & captured - 1 >> 63  # 0 after a capture, without a branch
    child.fullmove_number = position.fullmove_number + position.turn
    child.turn = position.turn ^ 1
    move_piece(position.layers, child.layers, origin, target)


@inline
def pass_turn(position: Record, child: Record) -> None:
    """The null move, for a side that is not in check."""
    child.key = unsigned(TURN_KEY ^ position.key)
    hand_over(position, child)


@inline
def effect_of(position: Record, move: int) -> Effect:
    origin, target = decode(signed(move))
    moved, captured = piece_at(position.layers, origin) & KIND_MASK, piece_at(position.layers, target) & KIND_MASK
    return Effect(origin, target, moved, captured, target, NO_PIECE)


@inline
def is_capture(position: Record, move: int) -> bool:
    return piece_at(position.layers, decode(signed(move))[1]) != NO_PIECE


@inline
def is_castling(position: Record, move: int) -> bool:
    return False


@inline
def castling_targets(position: Record, move: int) -> tuple[int, int]:
    return 0, 0


is_en_passant = is_castling
