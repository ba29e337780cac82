"""The weights and limits of `common/forecast.py` in chess.

They are worked out after a pass, so here `us` is the side that replies and `them` the mover.
"""

from typing import NamedTuple

from fastgen.compiler import Bitboard, flip, if_any, inline
from fastgen.kernels.chess.position import RANK_1, RANK_3, RANK_5, RANK_8, Pieces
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
    king_attacks,
    knight_attacks,
    reverse,
    slide,
    slide_both_ways,
    step,
)
from fastgen.kernels.chess.setwise.movegen import count_safe_moves
from fastgen.kernels.chess.setwise.safety import safety_of
from fastgen.kernels.chess.setwise.view import LONG_PUSH, PUSH, View, castling_paths, passed, pieces_in
from fastgen.kernels.common.forecast import (
    Forecast,
    Tally,
    add,
    add_masks,
    add_run,
    foresee_piece,
    only,
    sum_over,
    tally_of,
)
from fastgen.kernels.common.groups import PLAIN, Group
from fastgen.spec.chess import FILES, PAWN

# No weight is above this, so five digits hold it. Pawns give at most 2 for pushes and 2 for captures. On each of the
# four axes a line has at most 6 squares besides this one and a slider's.
MOST_WEIGHT = 2 + 2 + 4 * 6


@inline
def _moves_beyond(pieces: Pieces, ray: Bitboard, direction: Direction) -> Tally[Bitboard]:
    """For each square of our rays, the moves that pass through it when it is empty."""
    back = reverse(direction)
    passable, run = step(~(pieces.us | pieces.them), back), step(~pieces.us, back)
    lengths = tally_of(run)
    for length in range(2, FILES - 1):
        run = passable & step(run, back)
        lengths = add_run(lengths, run, length)
    return only(lengths, ray)


@inline
def _weigh_axis(
    weights: Tally[Bitboard], pieces: Pieces, sliders: Bitboard, axis: Direction
) -> tuple[Tally[Bitboard], Bitboard]:
    """The weights with our sliders on one axis added, and the squares that those attack."""
    empty, back = ~(pieces.us | pieces.them), reverse(axis)
    forward, backward = slide(sliders, empty, axis), slide(sliders, empty, back)
    both = add(_moves_beyond(pieces, forward, axis), _moves_beyond(pieces, backward, back), sliders & 0)
    # A line has eight squares, so the sum has three digits.
    short = Tally(both.ones, both.twos, both.fours, sliders & 0, sliders & 0)
    return add(weights, short, sliders & 0), forward | backward


@inline
def _lines_through(pieces: Pieces, movers: Bitboard, axis: Direction) -> Bitboard:
    return slide_both_ways(movers, ~(pieces.us | pieces.them), axis) if movers else movers


class _Watch(NamedTuple):
    """What their sliders of one sort mean to our king."""

    posts: Bitboard  # from where one would attack the zone, or pin
    lines: Bitboard  # where any piece's coming or going alters what they do now


@inline
def _watch_ray(watch: _Watch, pieces: Pieces, zone: Bitboard, sliders: Bitboard, direction: Direction) -> _Watch:
    empty, king = ~(pieces.us | pieces.them), pieces.kings & pieces.us
    to_shield = slide(king, ~pieces.us, direction)
    shield = to_shield & pieces.us
    outward, inward = slide(zone | shield, empty & ~zone, direction), slide(sliders, empty, reverse(direction))
    return _Watch(
        watch.posts | outward,
        watch.lines | outward & inward | to_shield & if_any(shield & inward),
    )


@inline
def _watch_axes(pieces: Pieces, zone: Bitboard, sliders: Bitboard, axes: Axes) -> _Watch:
    watch = _Watch(zone & 0, zone & 0)
    if sliders:
        watch = _watch_ray(watch, pieces, zone, sliders, axes[0])
        watch = _watch_ray(watch, pieces, zone, sliders, reverse(axes[0]))
        watch = _watch_ray(watch, pieces, zone, sliders, axes[1])
        watch = _watch_ray(watch, pieces, zone, sliders, reverse(axes[1]))
    return watch


@inline
def _castling_squares(pieces: Pieces, rights: Bitboard) -> Bitboard:
    """The squares that decide on each castling which our own pieces do not block."""
    rooks, king = rights & RANK_1, pieces.kings & pieces.us
    squares = rooks & 0
    if rooks:
        for rook in (rooks & king - 1, rooks & ~(king - 1)):
            safe, empty = castling_paths(king, rook)
            squares |= (safe | empty) & if_any(rook) & ~if_any(empty & pieces.us)
    return squares


@inline
def forecast_of(mover_view: View) -> Forecast[Bitboard]:
    view = passed(mover_view)
    pieces = pieces_in(view)
    safety, us, them = safety_of(pieces), pieces.us, pieces.them
    empty, king = ~(us | them), pieces.kings & us

    # A piece before a pawn takes its pushes away, and one beside that gives it a capture.
    ahead = (pieces.pawns & safety.on_file) << PUSH
    first_of_two = ahead & RANK_3
    west, east = (
        step(pieces.pawns & safety.on_antidiagonal, NORTH_WEST),
        step(pieces.pawns & safety.on_diagonal, NORTH_EAST),
    )
    weights = add_masks(tally_of(ahead), first_of_two & empty >> PUSH | (first_of_two & empty) << PUSH, ~west)
    weights = add_masks(weights, ~east, us & 0)
    promotions = (ahead | west | east) & RANK_8

    on_file = first_of_two | first_of_two << PUSH
    on_rank = on_diagonal = on_antidiagonal = us & 0
    if pieces.straight & us:
        weights, attacked = _weigh_axis(weights, pieces, pieces.straight & safety.on_file, NORTH)
        weights, on_rank = _weigh_axis(weights, pieces, pieces.straight & safety.on_rank, EAST)
        on_file |= attacked
    if pieces.diagonal & us:
        weights, on_diagonal = _weigh_axis(weights, pieces, pieces.diagonal & safety.on_diagonal, NORTH_EAST)
        weights, on_antidiagonal = _weigh_axis(weights, pieces, pieces.diagonal & safety.on_antidiagonal, NORTH_WEST)

    # The mover's pieces that stand on one of those lines and can move along it.
    straight, diagonal = (pieces.straight | pieces.kings) & them, (pieces.diagonal | pieces.kings) & them
    on_file, on_rank = on_file & (straight | pieces.pawns & them), on_rank & straight
    on_diagonal, on_antidiagonal = on_diagonal & diagonal, on_antidiagonal & diagonal
    in_line = on_file & ~pieces.pawns | on_rank | on_diagonal | on_antidiagonal
    along_line = _lines_through(pieces, on_file & ~pieces.pawns, NORTH) | _lines_through(pieces, on_rank, EAST)
    along_line |= _lines_through(pieces, on_diagonal, NORTH_EAST) | _lines_through(pieces, on_antidiagonal, NORTH_WEST)

    # The zone holds the squares whose being attacked matters to our king.
    castling = _castling_squares(pieces, view.rights)
    zone = king | king_attacks(king) & ~us | castling
    rooks = _watch_axes(pieces, zone, pieces.straight & them, STRAIGHT)
    bishops = _watch_axes(pieces, zone, pieces.diagonal & them, DIAGONAL)
    pawn_posts = beside(zone) << PUSH | beside(pieces.pawns & us) & RANK_5  # the latter allow en passant
    delicate, bishop, rook = rooks.lines | bishops.lines | castling | promotions, flip(bishops.posts), flip(rooks.posts)
    return Forecast(
        count_safe_moves(pieces, safety, view.rights),
        Tally(
            flip(weights.ones), flip(weights.twos), flip(weights.fours), flip(weights.eights), flip(weights.sixteens)
        ),
        flip(delicate | on_file & pieces.pawns),
        flip(delicate | us),
        (zone & 0, bishop, rook, bishop | rook, flip(pawn_posts), flip(knight_attacks(zone)), flip(king_attacks(zone))),
        flip(in_line),
        flip(along_line),
    )


@inline
def foresee(view: View, forecast: Forecast[Bitboard], group: Group[Bitboard]) -> tuple[Bitboard, int]:
    """The targets for which the forecast holds, and the sum of those moves' origin weights."""
    if group.manner == PLAIN:
        return foresee_piece(forecast, group, forecast.watched[group.kind])
    if group.kind != PAWN or group.manner not in (PUSH, LONG_PUSH):
        return group.targets & 0, 0
    watched = forecast.watched[PAWN]
    foreseen = group.targets & ~(forecast.no_landing | watched | (forecast.no_leaving | watched) << group.manner)
    return foreseen, sum_over(forecast.weights, foreseen >> group.manner)
