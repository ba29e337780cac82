"""A forecast of the captures among the replies, for the moves that leave the possible checks as they are.

As in `forecast.py`, `us` is the side that replies after a pass, and `them` the mover.
"""

from fastgen.compiler import if_any, inline
from fastgen.kernels.common.forecast import Forecast, narrowed
from fastgen.kernels.common.groups import Posts
from fastgen.kernels.common.tally import Tally, add_masks, tally_of
from fastgen.kernels.xiangqi.position import Pieces
from fastgen.kernels.xiangqi.setwise.fills import (
    ANTIDIAGONAL,
    DIAGONAL,
    EAST,
    NORTH,
    PALACE,
    SOUTH,
    WEST,
    Banks,
    at_home,
    diagonal_neighbours,
    elephant_jumps,
    horse_jumps,
    reverse,
    slide,
    step,
    swap,
    whole_lines,
)
from fastgen.kernels.xiangqi.setwise.safety import general_targets, safety_of, tied_movers
from fastgen.kernels.xiangqi.setwise.statistics import check_posts, checkers_in
from fastgen.kernels.xiangqi.setwise.view import View, empty_points, passed, pieces_in
from fastgen.spec.xiangqi import CANNON, CHARIOT


@inline
def _weigh_direction(gains: Tally[Banks], pieces: Pieces[Banks], free: Banks, direction: int) -> Tally[Banks]:
    """For chariots, cannons and horses. One victim fewer is counted as one more on all other points."""
    empty, back = empty_points(pieces), reverse(direction)
    rolls, aim = slide(pieces.chariots & free, empty, direction), slide(pieces.cannons & free, empty, direction)
    takes_first = slide(pieces.them, empty, back)
    takes_second = slide(takes_first & ~empty, empty, back)
    gains = add_masks(gains, rolls & ~takes_first | aim & takes_first, ~(aim & takes_second))
    left, right = horse_jumps(pieces.horses & free, empty, direction)
    return add_masks(add_masks(gains, left, right), slide(aim & ~empty, empty, direction) & ~takes_first, free & 0)


@inline
def _weigh_diagonal(gains: Tally[Banks], pieces: Pieces[Banks], free: Banks, axis: int) -> Tally[Banks]:
    advisors = pieces.advisors.home & free.home
    up, down = elephant_jumps(pieces.elephants.home & free.home, empty_points(pieces).home, axis)
    return add_masks(gains, at_home(up | advisors << axis & PALACE), at_home(down | advisors >> axis & PALACE))


@inline
def _gains(pieces: Pieces[Banks], free: Banks) -> Tally[Banks]:
    """For each point, the captures that we have more if one of their pieces stands on it."""
    soldiers = pieces.soldiers & free
    gains = tally_of(Banks(general_targets(pieces, empty_points(pieces)), soldiers.away << 1))
    gains = add_masks(gains, step(soldiers, NORTH), Banks(soldiers.home & 0, soldiers.away >> 1))
    gains = _weigh_diagonal(_weigh_diagonal(gains, pieces, free, DIAGONAL), pieces, free, ANTIDIAGONAL)
    gains = _weigh_direction(_weigh_direction(gains, pieces, free, NORTH), pieces, free, SOUTH)
    return _weigh_direction(_weigh_direction(gains, pieces, free, EAST), pieces, free, WEST)


@inline
def _bearing_on_checks(pieces: Pieces[Banks], posts: Posts[Banks], direction: int) -> Banks:
    """The points that decide on our sliders' moves to posts, on the posts themselves, and on our horses' jumps."""
    empty, back, cannons = empty_points(pieces), reverse(direction), pieces.cannons & pieces.us
    for_chariots, for_cannons = posts.landing[CHARIOT] & ~pieces.us, posts.landing[CANNON] & ~pieces.us
    points = slide(pieces.chariots & pieces.us, empty, direction) & slide(for_chariots, empty & ~for_chariots, back)
    aim, before_victim = slide(cannons, empty, direction), slide(for_cannons & pieces.them, empty, back)
    points |= aim & (slide(for_cannons, empty & ~for_cannons, back) | slide(before_victim & ~empty, empty, back))
    points |= slide(aim & ~empty, empty, direction) & before_victim

    first = slide(pieces.generals & pieces.them, empty, direction)
    second = slide(first & ~empty, empty, direction)
    third = slide(second & ~empty, empty, direction)
    points |= first | second | third & if_any((first | slide(third & ~empty, empty, direction)) & cannons)
    return points | step(pieces.horses & pieces.us, direction)


@inline
def capture_forecast(mover_view: View, forecast: Forecast[Banks]) -> Forecast[Banks]:
    view = passed(mover_view)
    pieces, posts = pieces_in(view), check_posts(view)
    safety = safety_of(pieces, empty_points(pieces))
    gains = _gains(pieces, pieces.us & ~safety.tied)
    # Tied pieces have no weights, and any move of a piece that uncovers a check may be one.
    special = tied_movers(pieces, safety) | posts.leaving & pieces.us & (pieces.chariots | pieces.cannons)
    delicate = at_home(diagonal_neighbours(pieces.elephants.home & pieces.us.home))
    if special:
        delicate |= whole_lines(special, NORTH) | whole_lines(special, EAST)
    delicate |= _bearing_on_checks(pieces, posts, NORTH) | _bearing_on_checks(pieces, posts, SOUTH)
    delicate |= _bearing_on_checks(pieces, posts, EAST) | _bearing_on_checks(pieces, posts, WEST)
    return narrowed(
        forecast,
        Tally(swap(gains.ones), swap(gains.twos), swap(gains.fours), swap(gains.eights), swap(gains.sixteens)),
        swap(delicate | pieces.generals) | if_any(checkers_in(mover_view)),
        swap(delicate),
    )
