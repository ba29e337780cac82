"""The lean position that the set-wise kernels work on, one in each lane."""

from typing import NamedTuple

from fastgen.compiler import Bitboard, flip, if_any, inline
from fastgen.kernels.chess.attacks import bit
from fastgen.kernels.chess.movegen import span
from fastgen.kernels.chess.position import RANK_1, RANK_8, Pieces, pieces_of, split_layers
from fastgen.kernels.chess.rights import rooks_with_rights
from fastgen.kernels.chess.setwise.fills import beside
from fastgen.kernels.common.groups import PLAIN, Group
from fastgen.kernels.common.placement import layer_bit
from fastgen.spec.chess import C1, CHESS, D1, F1, G1, KING, NO_PASSANT, ChessRecord
from fastgen.spec.records import SECOND

# How a group's moves are played. For pawns it is the distance from origin to target.
BY_CASTLING, BY_EN_PASSANT = -1, -2
PUSH, LONG_PUSH, WEST_CAPTURE, EAST_CAPTURE = 8, 16, 7, 9


class View(NamedTuple):
    """Seen from the side to move, which plays north. All zero is a position without moves."""

    us: Bitboard
    low: Bitboard  # the three layers of piece kinds
    middle: Bitboard
    high: Bitboard
    rights: Bitboard  # the rooks that may castle, and the en passant square


assert len(View._fields) == CHESS.view_words


@inline
def _flipped(view: View) -> View:
    return View(flip(view.us), flip(view.low), flip(view.middle), flip(view.high), flip(view.rights))


@inline
def view_of(position: ChessRecord) -> View:
    pieces, layers, rights = pieces_of(position), position.layers, rooks_with_rights(position)
    if position.passant != NO_PASSANT:
        rights |= bit(position.passant)
    view = View(pieces.us, Bitboard(layers[0]), Bitboard(layers[1]), Bitboard(layers[2]), rights)
    return _flipped(view) if position.turn == SECOND else view


@inline
def pieces_in(view: View) -> Pieces:
    return split_layers(view.us, view.low, view.middle, view.high)


@inline
def passed(view: View) -> View:
    """The same placement with the other side to move."""
    return _flipped(View(pieces_in(view).them, view.low, view.middle, view.high, view.rights & (RANK_1 | RANK_8)))


@inline
def castled_bits(king: Bitboard, rook: Bitboard) -> tuple[Bitboard, Bitboard]:
    """Where our king and that rook stand after castling."""
    is_long = if_any(rook & king - 1)
    return bit(G1) ^ is_long & (bit(G1) | bit(C1)), bit(F1) ^ is_long & (bit(F1) | bit(D1))


@inline
def castling_paths(king: Bitboard, rook: Bitboard) -> tuple[Bitboard, Bitboard]:
    """The squares that must be safe, and those that must be empty."""
    king_target, rook_target = castled_bits(king, rook)
    king_path = span(king, king_target)
    return king_path, (king_path | span(rook, rook_target)) & ~(king | rook)


@inline
def child_view(view: View, group: Group[Bitboard], target: Bitboard) -> View:
    """The position after the group's move to `target`, which is one square a lane."""
    pieces, origin = pieces_in(view), group.origins
    rights = view.rights & (RANK_8 if group.kind == KING else RANK_1 | RANK_8)
    rook = captured = target & 0
    if group.manner > PLAIN:
        origin = target >> group.manner
        if group.manner == LONG_PUSH:
            rights |= (target & beside(pieces.pawns & pieces.them)) >> PUSH
    elif group.manner == BY_EN_PASSANT:
        captured = target >> PUSH
    elif group.manner == BY_CASTLING:
        captured = target
        target, rook = castled_bits(origin, target)
    kept = ~(origin | target | captured)
    low = view.low & kept | target & layer_bit(group.kind, 0)
    middle = view.middle & kept | target & layer_bit(group.kind, 1) | rook
    high = view.high & kept | target & layer_bit(group.kind, 2)
    return _flipped(View(pieces.them & kept, low, middle, high, rights & kept))


@inline
def arrival(view: View, group: Group[Bitboard], target: Bitboard) -> Bitboard:
    """Where the child sees what has moved. Only the rook can check by castling, so there any square will do."""
    return flip(target) | -(group.manner == BY_CASTLING)
