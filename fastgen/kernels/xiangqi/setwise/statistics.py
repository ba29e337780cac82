"""Set-wise: what kinds of move a group holds, which give check, and a forecast of the captures among the replies.

That forecast is for the moves that leave the possible checks as they are. As in `forecast.py`, its `us` is the side
that replies after a pass, and `them` the mover.
"""

from typing import NamedTuple

from fastgen.compiler import Bitboard, count, if_any, inline
from fastgen.kernels.common.forecast import Forecast, Tally, add_masks, narrowed, tally_of
from fastgen.kernels.common.groups import Group, Posts, suspects_of_piece
from fastgen.kernels.xiangqi.position import Pieces
from fastgen.kernels.xiangqi.setwise.fills import (
    ANTIDIAGONAL,
    DIAGONAL,
    EAST,
    NORTH,
    PALACE,
    ROW,
    SOUTH,
    WEST,
    Banks,
    at_home,
    diagonal_neighbours,
    elephant_jumps,
    horse_jumps,
    neighbours,
    reverse,
    slide,
    step,
    swap,
    whole_lines,
)
from fastgen.kernels.xiangqi.setwise.movegen import count_moves
from fastgen.kernels.xiangqi.setwise.safety import general_targets, safety_of, tied_movers
from fastgen.kernels.xiangqi.setwise.view import View, empty_points, passed, pieces_in
from fastgen.spec.xiangqi import CANNON, CHARIOT, SOLDIER


@inline
def _horse_posts(general: Bitboard, open_legs: Bitboard) -> Bitboard:
    north_east, north_west = general << DIAGONAL & open_legs, general << ANTIDIAGONAL & open_legs
    south_east, south_west = general >> ANTIDIAGONAL & open_legs, general >> DIAGONAL & open_legs
    along = (north_east | north_west) << ROW | (south_east | south_west) >> ROW
    return along | (north_east | south_east) << 1 | (north_west | south_west) >> 1


class _LinePosts(NamedTuple):
    """On the rays from our general: where their arrival may give check, and where any piece's leaving may."""

    chariots: Banks
    cannons: Banks
    screens: Banks
    leaving: Banks


@inline
def _add_ray(posts: _LinePosts, pieces: Pieces[Banks], direction: int) -> _LinePosts:
    empty, cannons = empty_points(pieces), pieces.cannons & pieces.them
    first = slide(at_home(pieces.generals.home), empty, direction)
    second = slide(first & ~empty, empty, direction)
    third = slide(second & ~empty, empty, direction)
    leaving = first & if_any(second & pieces.chariots & pieces.them) | (first | second) & if_any(third & cannons)
    unscreened = if_any(first & cannons)  # that cannon may also capture backwards, and so get a screen
    return _LinePosts(
        posts.chariots | first,
        posts.cannons | second | third & ~empty & unscreened,
        posts.screens | first & unscreened,
        posts.leaving | leaving,
    )


@inline
def check_posts(view: View) -> Posts[Banks]:
    pieces = pieces_in(passed(view))  # so that the general in question is at home
    general, nowhere = pieces.generals.home, pieces.us & 0
    lines = _add_ray(_add_ray(_LinePosts(nowhere, nowhere, nowhere, nowhere), pieces, NORTH), pieces, SOUTH)
    lines = _add_ray(_add_ray(lines, pieces, EAST), pieces, WEST)
    horse_posts, screens = _horse_posts(general, ~Bitboard(0)), swap(lines.screens)
    legs = diagonal_neighbours(general) & neighbours(horse_posts & pieces.horses.home & pieces.them.home)
    chariot, cannon = screens | swap(lines.chariots), screens | swap(lines.cannons)
    horse, soldier = screens | swap(at_home(horse_posts)), screens | swap(at_home(neighbours(general)))
    landing = (screens, chariot, cannon, horse, soldier, screens, screens, screens)
    return Posts(landing, swap(lines.leaving | at_home(legs)))


@inline
def suspects(view: View, posts: Posts[Banks], group: Group[Banks]) -> Banks:
    """The targets that may give check."""
    pieces = pieces_in(view)
    general, rolls = (
        pieces.generals & pieces.them,
        -((group.kind == CHARIOT) | (group.kind == CANNON) | (group.kind == SOLDIER)),
    )
    lines = whole_lines(general, NORTH) | whole_lines(general, EAST)
    # A piece that moves along the general's line without a capture uncovers nothing.
    staying = lines & empty_points(pieces) & ~posts.landing[group.kind] & (if_any(group.origins & lines) & rolls)
    return suspects_of_piece(posts, group) & ~staying


@inline
def count_kinds(view: View, group: Group[Banks]) -> tuple[int, int, int, int, int]:
    """The numbers of moves and captures, and three kinds that only chess has."""
    captures = count(group.targets & pieces_in(view).them)
    return count(group.targets), captures, captures & 0, captures & 0, captures & 0


@inline
def arrival(view: View, group: Group[Banks], target: Banks) -> Banks:
    """Where the child sees what has moved."""
    return swap(target)


@inline
def _line_checkers(pieces: Pieces[Banks], empty: Banks, direction: int) -> Banks:
    first = slide(at_home(pieces.generals.home), empty, direction)
    return first & pieces.chariots | slide(first & ~empty, empty, direction) & pieces.cannons


@inline
def checkers_in(view: View) -> Banks:
    pieces = pieces_in(view)
    empty, general = empty_points(pieces), pieces.generals.home
    soldiers = (general << ROW | general << 1 | general >> 1) & pieces.soldiers.home
    found = at_home(soldiers | _horse_posts(general, empty.home) & pieces.horses.home)
    found |= _line_checkers(pieces, empty, NORTH) | _line_checkers(pieces, empty, SOUTH)
    return (found | _line_checkers(pieces, empty, EAST) | _line_checkers(pieces, empty, WEST)) & pieces.them


@inline
def checkers_and_mates(view: View) -> tuple[Banks, Bitboard]:
    """The checkers, and a word of ones where they give mate."""
    pieces, checkers = pieces_in(view), checkers_in(view)
    mates = if_any(checkers)
    if mates:
        mates &= ~if_any(general_targets(pieces, empty_points(pieces)))
    if mates:
        mates &= ~if_any(mates & count_moves(view))
    return checkers, mates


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
