"""Set-wise: what kinds of move a group holds, and which give check."""

from fastgen.compiler import Bitboard, count, flip, if_any, inline
from fastgen.kernels.chess.position import RANK_1, RANK_6, RANK_7, Pieces
from fastgen.kernels.chess.setwise.fills import (
    EAST,
    NORTH,
    NORTH_EAST,
    NORTH_WEST,
    Direction,
    beside,
    knight_attacks,
    reverse,
    slide,
)
from fastgen.kernels.chess.setwise.movegen import count_safe_moves, king_targets
from fastgen.kernels.chess.setwise.safety import safety_of
from fastgen.kernels.chess.setwise.view import BY_CASTLING, BY_EN_PASSANT, PUSH, View, pieces_in
from fastgen.kernels.common.groups import PLAIN, Group, Posts, suspects_of_piece
from fastgen.spec.chess import D1, F1, PAWN, ROOK

CASTLED_ROOKS = Bitboard(1 << D1 | 1 << F1)


@inline
def _ray(pieces: Pieces, sliders: Bitboard, direction: Direction) -> tuple[Bitboard, Bitboard]:
    """From their king, and our piece at its end if that hides one of `sliders`."""
    empty = ~(pieces.us | pieces.them)
    ray = slide(pieces.kings & pieces.them, empty, direction)
    shield = ray & pieces.us
    return ray, shield & if_any(slide(shield, empty, direction) & sliders) if shield else shield


@inline
def _rays(pieces: Pieces, sliders: Bitboard, first: Direction, second: Direction) -> tuple[Bitboard, Bitboard]:
    if not sliders | pieces.pawns & pieces.us & RANK_7:
        return sliders, sliders
    a, b = _ray(pieces, sliders, first), _ray(pieces, sliders, reverse(first))
    c, d = _ray(pieces, sliders, second), _ray(pieces, sliders, reverse(second))
    return a[0] | b[0] | c[0] | d[0], a[1] | b[1] | c[1] | d[1]


@inline
def check_posts(view: View) -> Posts[Bitboard]:
    pieces = pieces_in(view)
    king = pieces.kings & pieces.them
    straight, straight_shields = _rays(pieces, pieces.straight & pieces.us, NORTH, EAST)
    diagonal, diagonal_shields = _rays(pieces, pieces.diagonal & pieces.us, NORTH_EAST, NORTH_WEST)
    landing = (
        king & 0,
        diagonal,
        straight,
        diagonal | straight,
        beside(king) >> PUSH,
        knight_attacks(king),
        king & 0,
    )
    return Posts(landing, straight_shields | diagonal_shields)


@inline
def suspects(view: View, posts: Posts[Bitboard], group: Group[Bitboard]) -> Bitboard:
    """The targets that may give check. En passant is rare enough to try it always."""
    if group.manner == PLAIN:
        return suspects_of_piece(posts, group)
    if group.manner > PLAIN:  # a promoted piece may check through the square that its pawn has left
        leaving = posts.leaving if group.kind == PAWN else posts.leaving | posts.landing[group.kind]
        return group.targets & (posts.landing[group.kind] | leaving << group.manner)
    if group.manner == BY_CASTLING:
        pieces = pieces_in(view)
        return group.targets & if_any(posts.landing[ROOK] & CASTLED_ROOKS | pieces.kings & pieces.them & RANK_1)
    return group.targets


@inline
def count_kinds(view: View, group: Group[Bitboard]) -> tuple[int, int, int, int, int]:
    """The numbers of moves, captures, en passant captures, castlings and promotions."""
    moves, is_promotion = count(group.targets), group.manner > PLAIN and group.kind != PAWN
    en_passant, castlings = moves & -(group.manner == BY_EN_PASSANT), moves & -(group.manner == BY_CASTLING)
    captures = count(group.targets & pieces_in(view).them) + en_passant
    return moves, captures, en_passant, castlings, moves & -is_promotion


@inline
def arrival(view: View, group: Group[Bitboard], target: Bitboard) -> Bitboard:
    """Where the child sees what has moved. Only the rook can check by castling, so there any square will do."""
    return flip(target) | -(group.manner == BY_CASTLING)


@inline
def checkers_and_mates(view: View) -> tuple[Bitboard, Bitboard]:
    """The checkers, and a word of ones where they give mate."""
    pieces = pieces_in(view)
    safety = safety_of(pieces)
    mates = if_any(safety.checkers) & ~if_any(king_targets(pieces, safety))
    if mates:
        mates &= ~if_any(count_safe_moves(pieces, safety, view.rights & RANK_6))
    return safety.checkers, mates
