"""Set-wise: what kinds of move a group holds, and which give check."""

from fastgen.chess.fills import (
    EAST,
    NORTH,
    NORTH_EAST,
    NORTH_WEST,
    Direction,
    beside,
    knight_attacks,
    reverse,
    slide,
    slide_both_ways,
)
from fastgen.chess.position import Pieces
from fastgen.chess.safety import leaper_checks
from fastgen.chess.squares import PAWN
from fastgen.chess.view import CASTLING, EN_PASSANT, PUSH, View, pieces_in
from fastgen.common.checks import Posts, suspects_of_piece
from fastgen.common.groups import PLAIN, Group
from fastgen.compiler import Bitboard, count, flip, if_any, inline


@inline
def _ray(pieces: Pieces, sliders: Bitboard, direction: Direction) -> tuple[Bitboard, Bitboard]:
    """From their king, and our piece at its end if that hides one of `sliders`."""
    empty = ~(pieces.us | pieces.them)
    ray = slide(pieces.kings & pieces.them, empty, direction)
    shield = ray & pieces.us
    return ray, shield & if_any(slide(shield, empty, direction) & sliders) if shield else shield


@inline
def _rays(pieces: Pieces, sliders: Bitboard, first: Direction, second: Direction) -> tuple[Bitboard, Bitboard]:
    if not sliders:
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
    landing = (king & 0, diagonal, straight, diagonal | straight, beside(king) >> PUSH, knight_attacks(king), king & 0)
    return Posts(landing, straight_shields | diagonal_shields)


@inline
def suspects(view: View, posts: Posts[Bitboard], group: Group[Bitboard]) -> Bitboard:
    """The targets that may give check. Castling, en passant and promotions are rare enough to try them all."""
    if group.manner == PLAIN:
        return suspects_of_piece(posts, group)
    if group.manner > PLAIN and group.kind == PAWN:
        return group.targets & (posts.landing[PAWN] | posts.leaving << group.manner)
    return group.targets


@inline
def special_moves(view: View, group: Group[Bitboard]) -> tuple[int, int, int, int]:
    """The numbers of captures, en passant captures, castlings and promotions."""
    moves, is_promotion = count(group.targets), group.manner > PLAIN and group.kind != PAWN
    en_passant, castlings = moves & -(group.manner == EN_PASSANT), moves & -(group.manner == CASTLING)
    return count(group.targets & pieces_in(view).them) + en_passant, en_passant, castlings, moves & -is_promotion


@inline
def arrival(view: View, group: Group[Bitboard], target: Bitboard) -> Bitboard:
    """Where the child sees what has moved. Only the rook can check by castling, so there any square will do."""
    return flip(target) | -(group.manner == CASTLING)


@inline
def checkers_in(view: View) -> Bitboard:
    pieces = pieces_in(view)
    empty, king = ~(pieces.us | pieces.them), pieces.kings & pieces.us
    straight = slide_both_ways(king, empty, NORTH) | slide_both_ways(king, empty, EAST)
    diagonal = slide_both_ways(king, empty, NORTH_EAST) | slide_both_ways(king, empty, NORTH_WEST)
    return (straight & pieces.straight | diagonal & pieces.diagonal) & pieces.them | leaper_checks(pieces, king)
