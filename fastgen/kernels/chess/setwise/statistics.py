"""Set-wise: what kinds of move a group holds, which give check, and a forecast of the captures among the replies.

That forecast is for the moves that leave the possible checks as they are. As in `forecast.py`, its `us` is the side
that replies after a pass, and `them` the mover.
"""

from typing import NamedTuple

from fastgen.compiler import Bitboard, count, flip, if_any, inline
from fastgen.kernels.chess.position import RANK_1, RANK_3, RANK_6, RANK_7, Pieces
from fastgen.kernels.chess.setwise.fills import (
    DIAGONAL,
    EAST,
    NORTH,
    NORTH_EAST,
    NORTH_WEST,
    STRAIGHT,
    Axes,
    Direction,
    beside,
    knight_attacks,
    knight_sidesteps,
    reverse,
    slide,
    step,
)
from fastgen.kernels.chess.setwise.movegen import count_safe_moves, king_targets
from fastgen.kernels.chess.setwise.safety import Safety, safety_of
from fastgen.kernels.chess.setwise.view import BY_CASTLING, BY_EN_PASSANT, PUSH, View, passed, pieces_in
from fastgen.kernels.common.forecast import Forecast, Tally, add_masks, narrowed, tally_of
from fastgen.kernels.common.groups import PLAIN, Group, Posts, suspects_of_piece
from fastgen.spec.chess import BISHOP, D1, F1, PAWN, QUEEN, ROOK

CASTLED_ROOKS = Bitboard(1 << D1 | 1 << F1)


class _Rays(NamedTuple):
    """From their king."""

    squares: Bitboard
    shields: Bitboard  # our pieces at their ends that hide one of our sliders


@inline
def _add_ray(rays: _Rays, pieces: Pieces, sliders: Bitboard, direction: Direction) -> _Rays:
    empty = ~(pieces.us | pieces.them)
    ray = slide(pieces.kings & pieces.them, empty, direction)
    shield = ray & pieces.us
    if shield:
        shield &= if_any(slide(shield, empty, direction) & sliders)
    return _Rays(rays.squares | ray, rays.shields | shield)


@inline
def _rays(pieces: Pieces, sliders: Bitboard, first: Direction, second: Direction) -> _Rays:
    rays = _Rays(sliders & 0, sliders & 0)
    if sliders | pieces.pawns & pieces.us & RANK_7:
        rays = _add_ray(_add_ray(rays, pieces, sliders, first), pieces, sliders, reverse(first))
        rays = _add_ray(_add_ray(rays, pieces, sliders, second), pieces, sliders, reverse(second))
    return rays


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
        mates &= ~if_any(mates & count_safe_moves(pieces, safety, view.rights & RANK_6))
    return safety.checkers, mates


@inline
def _weigh_axis(gains: Tally[Bitboard], pieces: Pieces, sliders: Bitboard, axis: Direction) -> Tally[Bitboard]:
    """A piece on a ray is one more victim, unless it hides another."""
    empty, back = ~(pieces.us | pieces.them), reverse(axis)
    forward = slide(sliders, empty, axis) & ~slide(pieces.them, empty, back)
    return add_masks(gains, forward, slide(sliders, empty, back) & ~slide(pieces.them, empty, axis))


@inline
def _weigh_jumps(gains: Tally[Bitboard], sidestepped: Bitboard, distance: int) -> Tally[Bitboard]:
    return add_masks(gains, sidestepped << distance, sidestepped >> distance)


@inline
def _gains(pieces: Pieces, safety: Safety) -> Tally[Bitboard]:
    """For each square, the captures that we have more if one of their pieces stands on it."""
    gains = add_masks(
        tally_of(king_targets(pieces, safety)),
        step(pieces.pawns & safety.on_antidiagonal, NORTH_WEST),
        step(pieces.pawns & safety.on_diagonal, NORTH_EAST),
    )
    west, east, far_west, far_east = knight_sidesteps(pieces.knights & safety.unpinned)
    gains = _weigh_jumps(_weigh_jumps(gains, west, 2 * PUSH), east, 2 * PUSH)
    gains = _weigh_jumps(_weigh_jumps(gains, far_west, PUSH), far_east, PUSH)
    gains = _weigh_axis(gains, pieces, pieces.straight & safety.on_file, NORTH)
    gains = _weigh_axis(gains, pieces, pieces.straight & safety.on_rank, EAST)
    gains = _weigh_axis(gains, pieces, pieces.diagonal & safety.on_diagonal, NORTH_EAST)
    return _weigh_axis(gains, pieces, pieces.diagonal & safety.on_antidiagonal, NORTH_WEST)


class _Approaches(NamedTuple):
    attacks: Bitboard  # of some sliders
    ways: Bitboard  # of those, the squares on their way to a post


@inline
def _add_axis(found: _Approaches, pieces: Pieces, sliders: Bitboard, posts: Bitboard, axis: Direction) -> _Approaches:
    empty, back, posts = ~(pieces.us | pieces.them), reverse(axis), posts & ~pieces.us
    forward, backward = slide(sliders, empty, axis), slide(sliders, empty, back)
    ways = forward & slide(posts, empty & ~posts, back) | backward & slide(posts, empty & ~posts, axis)
    return _Approaches(found.attacks | forward | backward, found.ways | ways)


@inline
def _add_axes(found: _Approaches, pieces: Pieces, sliders: Bitboard, posts: Bitboard, axes: Axes) -> _Approaches:
    return _add_axis(_add_axis(found, pieces, sliders, posts, axes[0]), pieces, sliders, posts, axes[1])


@inline
def _guards(pieces: Pieces, sliders: Bitboard, reach: Bitboard, direction: Direction) -> Bitboard:
    """On a ray from their king: the pieces that stand before one of `sliders`, or first before a square in `reach`."""
    empty, king = ~(pieces.us | pieces.them), pieces.kings & pieces.them
    first, line = slide(king, empty, direction) & pieces.them, slide(king, ~(sliders | king), direction)
    return first & if_any(slide(first, empty, direction) & reach) | line & if_any(line & sliders)


@inline
def _guards_on(pieces: Pieces, sliders: Bitboard, reach: Bitboard, first: Direction, second: Direction) -> Bitboard:
    guards = _guards(pieces, sliders, reach, first) | _guards(pieces, sliders, reach, reverse(first))
    return guards | _guards(pieces, sliders, reach, second) | _guards(pieces, sliders, reach, reverse(second))


@inline
def _bearing_on_checks(pieces: Pieces, posts: Posts[Bitboard], rights: Bitboard) -> tuple[Bitboard, Bitboard]:
    """The squares whose being left, and those whose being filled, may add a check or bar a move that may be one."""
    us, straight, diagonal = pieces.us, pieces.straight & pieces.us, pieces.diagonal & pieces.us
    nothing = _Approaches(us & 0, us & 0)
    rooks = _add_axes(nothing, pieces, straight & ~diagonal, posts.landing[ROOK], STRAIGHT)
    bishops = _add_axes(nothing, pieces, diagonal & ~straight, posts.landing[BISHOP], DIAGONAL)
    queens = _add_axes(nothing, pieces, straight & diagonal, posts.landing[QUEEN], STRAIGHT)
    queens = _add_axes(queens, pieces, straight & diagonal, posts.landing[QUEEN], DIAGONAL)

    ahead = (pieces.pawns & us) << PUSH
    doubled = (ahead & RANK_3) << PUSH & posts.landing[PAWN]
    ways = (ahead | beside(ahead)) & posts.landing[PAWN] | doubled | doubled >> PUSH
    ways |= rooks.ways | bishops.ways | queens.ways

    promoting = pieces.pawns & us & RANK_7
    reach = queens.attacks & ~us | promoting | (promoting | beside(promoting)) << PUSH
    castled = if_any(rights & RANK_1) & CASTLED_ROOKS
    guards = _guards_on(pieces, straight, reach | rooks.attacks & ~us | castled, NORTH, EAST)
    guards |= _guards_on(pieces, diagonal, reach | bishops.attacks & ~us, NORTH_EAST, NORTH_WEST)
    return ways | guards | pieces.kings | if_any(posts.leaving), ways


@inline
def capture_forecast(mover_view: View, forecast: Forecast[Bitboard]) -> Forecast[Bitboard]:
    view = passed(mover_view)
    pieces = pieces_in(view)
    gains = _gains(pieces, safety_of(pieces))
    no_leaving, no_landing = _bearing_on_checks(pieces, check_posts(view), view.rights)
    return narrowed(
        forecast,
        Tally(flip(gains.ones), flip(gains.twos), flip(gains.fours), flip(gains.eights), flip(gains.sixteens)),
        flip(no_leaving) | if_any(safety_of(pieces_in(mover_view)).checkers),
        flip(no_landing),
    )
