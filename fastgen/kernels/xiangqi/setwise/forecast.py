"""The weights and limits of `common/forecast.py` in xiangqi.

They are worked out after a pass, so here `us` is the side that replies and `them` the mover.
"""

from typing import NamedTuple

from fastgen.compiler import Bitboard, inline
from fastgen.kernels.common.forecast import Forecast, Tally, add, add_masks, add_run, foresee_piece, only, tally_of
from fastgen.kernels.common.groups import Group
from fastgen.kernels.xiangqi.position import Pieces
from fastgen.kernels.xiangqi.setwise.fills import (
    ANTIDIAGONAL,
    BANK,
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
    neighbours,
    reverse,
    slide,
    step,
    swap,
    turn,
    whole_lines,
)
from fastgen.kernels.xiangqi.setwise.movegen import count_safe_moves
from fastgen.kernels.xiangqi.setwise.safety import safety_of
from fastgen.kernels.xiangqi.setwise.view import View, empty_points, passed, pieces_in
from fastgen.spec.xiangqi import FILES, RANKS

# No weight is above this, so five digits hold it. Elephants' eyes give at most 2, and the legs of two horses 4.
# Beyond a point lie 8 empty ones on its file and 7 on its rank. Victims give 2 a direction, and 1 more a cannon.
MOST_WEIGHT = 2 + 4 + 8 + 7 + 4 * 2 + 2


@inline
def _weigh_ray(weights: Tally[Banks], pieces: Pieces[Banks], free: Banks, direction: int) -> tuple[Tally[Banks], Banks]:
    """The weights with our chariots and cannons added for one direction, and the points they rely on."""
    empty, back = empty_points(pieces), reverse(direction)
    rolls, aim = slide(pieces.chariots & free, empty, direction), slide(pieces.cannons & free, empty, direction)
    over_screen = slide(aim & ~empty, empty, direction)

    # For every point: how many empty ones follow, and whether the next two pieces can be taken.
    run = step(empty, back)
    lengths = tally_of(run)
    for length in range(2, (RANKS if direction in (NORTH, SOUTH) else FILES) - 1):
        run = step(run & empty, back)
        lengths = add_run(lengths, run, length)
    takes_first = slide(pieces.them, empty, back)
    takes_second = slide(takes_first & ~empty, empty, back)

    # A piece in a cannon's aim makes the first piece beyond it the victim, in place of the second.
    # One behind the screen is a victim itself: that lowers the weight, so raise all the others.
    weights = add(weights, only(lengths, rolls | aim), rolls & takes_first | aim & ~takes_first)
    return add_masks(weights, aim & takes_second, ~over_screen | takes_first), rolls | aim | over_screen


@inline
def _weigh_leg(weights: Tally[Banks], horses: Banks, allowed: Banks, direction: int) -> Tally[Banks]:
    legs, back = step(horses, direction), reverse(direction)
    left, right = step(allowed, turn(direction)), step(allowed, reverse(turn(direction)))
    return add_masks(weights, legs & step(left, back), legs & step(right, back))


@inline
def _open_eyes(elephants: Bitboard, allowed: Bitboard, axis: int) -> Banks:
    return at_home(elephants << axis & allowed >> axis | elephants >> axis & allowed << axis)


class _Watch(NamedTuple):
    """What the rays from the zone hold."""

    no_leaving: Banks
    no_landing: Banks
    chariot_posts: Banks  # from where one would attack the zone or tie a piece
    cannon_posts: Banks


@inline
def _watch_ray(watch: _Watch, pieces: Pieces[Banks], zone: Banks, direction: int) -> _Watch:
    empty, back = empty_points(pieces), reverse(direction)
    chariots, cannons = (pieces.chariots | pieces.generals) & pieces.them, pieces.cannons & pieces.them
    # Looking on from the general's first shield finds the pieces that tie it.
    to_shield = slide(at_home(pieces.generals.home), empty, direction)
    to_first = slide(zone | to_shield & ~empty, empty & ~zone, direction) | to_shield
    to_second = to_first | slide(to_first & ~empty, empty, direction)
    to_third = to_second | slide(to_second & ~empty, empty, direction)
    # An attack depends on its piece and all points before that. With a screen too many, it depends on the screens.
    attackers = to_first & chariots | to_second & cannons
    lurkers = attackers | to_second & chariots | to_third & cannons
    return _Watch(
        watch.no_leaving | attackers | slide(lurkers, ~lurkers & to_third, back) & to_third,
        watch.no_landing | slide(attackers, ~attackers & to_second, back) & to_second,
        watch.chariot_posts | to_first,
        watch.cannon_posts | to_second,
    )


@inline
def _horse_posts(zone: Bitboard) -> Bitboard:
    """The zone lies in the palace, too far from the edges for a jump to wrap."""
    near, far = zone << 1 | zone >> 1, zone << 2 | zone >> 2
    return near << 2 * ROW | near >> 2 * ROW | far << ROW | far >> ROW


@inline
def forecast_of(mover_view: View) -> Forecast[Banks]:
    pieces = pieces_in(passed(mover_view))
    safety = safety_of(pieces, empty_points(pieces))
    us, them, allowed = pieces.us, pieces.them, safety.allowed
    free, nowhere = us & ~safety.tied, us & 0

    # An elephant's eye serves one jump at a time: two elephants that share it block each other's target.
    elephants = pieces.elephants.home & free.home
    eyes = _open_eyes(elephants, allowed.home, DIAGONAL)
    weights = add_masks(tally_of(eyes), _open_eyes(elephants, allowed.home, ANTIDIAGONAL), nowhere)
    horses = pieces.horses & free
    if horses:
        weights = _weigh_leg(_weigh_leg(weights, horses, allowed, NORTH), horses, allowed, SOUTH)
        weights = _weigh_leg(_weigh_leg(weights, horses, allowed, EAST), horses, allowed, WEST)

    in_line = along_line = delicate = nowhere
    sliders = (pieces.chariots | pieces.cannons) & free
    if sliders:
        weights, north = _weigh_ray(weights, pieces, free, NORTH)
        weights, south = _weigh_ray(weights, pieces, free, SOUTH)
        weights, east = _weigh_ray(weights, pieces, free, EAST)
        weights, west = _weigh_ray(weights, pieces, free, WEST)
        straight_movers = them & ~(pieces.horses | pieces.advisors | pieces.elephants)
        on_file, on_rank = (north | south) & straight_movers, (east | west) & straight_movers
        in_line, along_line = on_file | on_rank, whole_lines(on_file, NORTH) | whole_lines(on_rank, EAST)
        # The weights take every empty point for a target, but those before a screenless cannon are none.
        gap = ~(allowed | us) & BANK
        if gap:
            delicate = whole_lines(gap, NORTH) & whole_lines(sliders, NORTH)
            delicate |= whole_lines(gap, EAST) & whole_lines(sliders, EAST)

    # The zone holds the points whose being attacked matters to our general.
    general = pieces.generals.home
    zone = general | neighbours(general) & PALACE & ~us.home
    watch = _Watch(nowhere, nowhere, nowhere, nowhere)
    watch = _watch_ray(_watch_ray(watch, pieces, at_home(zone), NORTH), pieces, at_home(zone), SOUTH)
    watch = _watch_ray(_watch_ray(watch, pieces, at_home(zone), EAST), pieces, at_home(zone), WEST)
    chariot_posts, cannon_posts = swap(watch.chariot_posts), swap(watch.cannon_posts)
    legs = diagonal_neighbours(zone)
    horse_posts = _horse_posts(zone)
    delicate |= at_home(legs & neighbours(horse_posts & pieces.horses.home & them.home))

    return Forecast(
        count_safe_moves(pieces, safety),
        Tally(
            swap(weights.ones), swap(weights.twos), swap(weights.fours), swap(weights.eights), swap(weights.sixteens)
        ),
        swap(delicate | watch.no_leaving),
        swap(delicate | watch.no_landing | us),
        (
            nowhere,
            chariot_posts,
            cannon_posts,
            swap(at_home(horse_posts)),
            swap(at_home(neighbours(zone))),  # for soldiers
            chariot_posts,  # for the general, which faces ours as a chariot would
            nowhere,  # advisors and elephants never come near
            nowhere,
        ),
        swap(in_line),
        swap(along_line),
    )


@inline
def foresee(view: View, forecast: Forecast[Banks], group: Group[Banks]) -> tuple[Banks, int]:
    """The targets for which the forecast holds, and the sum of those moves' origin weights."""
    return foresee_piece(forecast, group, forecast.watched[group.kind])
