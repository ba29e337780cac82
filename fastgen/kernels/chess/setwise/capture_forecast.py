"""A forecast of the captures among the replies, for the moves that leave the possible checks as they are.

As in `forecast.py`, `us` is the side that replies after a pass, and `them` the mover.
"""

from fastgen.compiler import Bitboard, flip, if_any, inline
from fastgen.kernels.chess.position import RANK_1, RANK_3, RANK_7, Pieces
from fastgen.kernels.chess.setwise.fills import (
    EAST,
    NORTH,
    NORTH_EAST,
    NORTH_WEST,
    Direction,
    beside,
    knight_sidesteps,
    reverse,
    slide,
    step,
)
from fastgen.kernels.chess.setwise.movegen import king_targets
from fastgen.kernels.chess.setwise.safety import Safety, safety_of
from fastgen.kernels.chess.setwise.statistics import CASTLED_ROOKS, check_posts
from fastgen.kernels.chess.setwise.view import PUSH, View, passed, pieces_in
from fastgen.kernels.common.forecast import Forecast, narrowed
from fastgen.kernels.common.groups import Posts
from fastgen.kernels.common.tally import Tally, add_masks, tally_of
from fastgen.spec.chess import BISHOP, PAWN, QUEEN, ROOK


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


@inline
def _approaches(pieces: Pieces, sliders: Bitboard, posts: Bitboard, axis: Direction) -> tuple[Bitboard, Bitboard]:
    """What sliders attack along one axis, and of that, the squares on their way to a post."""
    empty, back, posts = ~(pieces.us | pieces.them), reverse(axis), posts & ~pieces.us
    forward, backward = slide(sliders, empty, axis), slide(sliders, empty, back)
    ways = forward & slide(posts, empty & ~posts, back) | backward & slide(posts, empty & ~posts, axis)
    return forward | backward, ways


@inline
def _approaches_on(
    pieces: Pieces, sliders: Bitboard, posts: Bitboard, first: Direction, second: Direction
) -> tuple[Bitboard, Bitboard]:
    a, b = _approaches(pieces, sliders, posts, first), _approaches(pieces, sliders, posts, second)
    return a[0] | b[0], a[1] | b[1]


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
    rooks = _approaches_on(pieces, straight & ~diagonal, posts.landing[ROOK], NORTH, EAST)
    bishops = _approaches_on(pieces, diagonal & ~straight, posts.landing[BISHOP], NORTH_EAST, NORTH_WEST)
    a = _approaches_on(pieces, straight & diagonal, posts.landing[QUEEN], NORTH, EAST)
    b = _approaches_on(pieces, straight & diagonal, posts.landing[QUEEN], NORTH_EAST, NORTH_WEST)

    ahead = (pieces.pawns & us) << PUSH
    doubled = (ahead & RANK_3) << PUSH & posts.landing[PAWN]
    ways = (ahead | beside(ahead)) & posts.landing[PAWN] | doubled | doubled >> PUSH
    ways |= rooks[1] | bishops[1] | a[1] | b[1]

    promoting = pieces.pawns & us & RANK_7
    reach = (a[0] | b[0]) & ~us | promoting | (promoting | beside(promoting)) << PUSH
    guards = _guards_on(pieces, straight, reach | rooks[0] & ~us | if_any(rights & RANK_1) & CASTLED_ROOKS, NORTH, EAST)
    guards |= _guards_on(pieces, diagonal, reach | bishops[0] & ~us, NORTH_EAST, NORTH_WEST)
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
