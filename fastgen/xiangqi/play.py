"""Making a move on a position record."""

from fastgen.common.planes import NO_PIECE, copy_planes, piece_at, set_piece
from fastgen.compiler import inline, signed, unsigned
from fastgen.xiangqi.keys import TURN_KEY, piece_key
from fastgen.xiangqi.move import decode
from fastgen.xiangqi.position import Position


@inline
def play(position: Position, move: int, child: Position) -> None:
    """Write the position after a legal move to `child`, which may be the same record."""
    origin, target = decode(signed(move))
    moved, captured = piece_at(position.planes, origin), piece_at(position.planes, target)
    key = TURN_KEY ^ position.key ^ piece_key(moved, origin) ^ piece_key(moved, target) ^ piece_key(captured, target)
    child.key = unsigned(key)
    child.halfmove_clock = position.halfmove_clock + 1 if captured == NO_PIECE else 0
    child.fullmove_number = position.fullmove_number + position.turn
    child.turn = position.turn ^ 1
    copy_planes(position.planes, child.planes)
    set_piece(child.planes, origin, NO_PIECE)
    set_piece(child.planes, target, moved)
