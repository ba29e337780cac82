"""Set-wise: counting and listing the legal moves of a position in each lane.

No look-up depends on a lane, and branches only skip work that no lane needs.
"""

from collections.abc import MutableSequence

from fastgen.compiler import Bitboard, count, if_any, inline, lowest_bit
from fastgen.kernels.common.groups import PLAIN, Group, add_group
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
    slide,
    step,
)
from fastgen.kernels.xiangqi.setwise.safety import Safety, general_targets, safety_of, tied_movers
from fastgen.kernels.xiangqi.setwise.view import View, empty_points, pieces_in
from fastgen.spec.xiangqi import ADVISOR, CANNON, CHARIOT, ELEPHANT, GENERAL, HORSE, SOLDIER


@inline
def _line_targets(chariots: Banks, cannons: Banks, empty: Banks, direction: int) -> tuple[Banks, Banks]:
    """Rolls with the chariots' captures, and the cannons' captures."""
    aim = slide(cannons, empty, direction)
    return slide(chariots, empty, direction) | aim & empty, slide(aim & ~empty, empty, direction) & ~empty


@inline
def _count_lines(chariots: Banks, cannons: Banks, empty: Banks, allowed: Banks, direction: int) -> int:
    rolls, shots = _line_targets(chariots, cannons, empty, direction)
    return count(rolls & allowed) + count(shots & allowed)


@inline
def _count_jumps(horses: Banks, empty: Banks, allowed: Banks, direction: int) -> int:
    left, right = horse_jumps(horses, empty, direction)
    return count(left & allowed) + count(right & allowed)


@inline
def _count_diagonal(pieces: Pieces[Banks], movers: Banks, empty: Banks, allowed: Banks, axis: int) -> int:
    advisors = pieces.advisors.home & movers.home
    up, down = elephant_jumps(pieces.elephants.home & movers.home, empty.home, axis)
    return count((up | advisors << axis & PALACE) & allowed.home) + count(
        (down | advisors >> axis & PALACE) & allowed.home
    )


@inline
def _count_pieces(pieces: Pieces[Banks], movers: Banks, empty: Banks, allowed: Banks) -> int:
    """The moves of `movers` to `allowed`, the general's aside."""
    soldiers = pieces.soldiers & movers
    moves = count(step(soldiers, NORTH) & allowed)
    if soldiers.away:
        moves += count(soldiers.away << 1 & allowed.away) + count(soldiers.away >> 1 & allowed.away)
    chariots, cannons = pieces.chariots & movers, pieces.cannons & movers
    if chariots | cannons:
        moves += _count_lines(chariots, cannons, empty, allowed, NORTH) + _count_lines(
            chariots, cannons, empty, allowed, SOUTH
        )
        moves += _count_lines(chariots, cannons, empty, allowed, EAST) + _count_lines(
            chariots, cannons, empty, allowed, WEST
        )
    horses = pieces.horses & movers
    if horses:
        moves += _count_jumps(horses, empty, allowed, NORTH) + _count_jumps(horses, empty, allowed, SOUTH)
        moves += _count_jumps(horses, empty, allowed, EAST) + _count_jumps(horses, empty, allowed, WEST)
    if (pieces.advisors.home | pieces.elephants.home) & movers.home:
        moves += _count_diagonal(pieces, movers, empty, allowed, DIAGONAL)
        moves += _count_diagonal(pieces, movers, empty, allowed, ANTIDIAGONAL)
    return moves


@inline
def count_safe_moves(pieces: Pieces[Banks], safety: Safety) -> int:
    empty, tied = empty_points(pieces), tied_movers(pieces, safety)
    moves = count(general_targets(pieces, empty))
    movers, allowed = pieces.us & ~safety.tied, safety.allowed
    while True:
        moves += _count_pieces(pieces, movers, empty, allowed)
        if not tied:
            return moves
        movers = lowest_bit(tied)
        tied ^= movers
        allowed = safety_of(pieces, empty | movers).allowed


@inline
def count_moves(view: View) -> int:
    """The number of legal moves in each lane."""
    pieces = pieces_in(view)
    return count_safe_moves(pieces, safety_of(pieces, empty_points(pieces)))


@inline
def _reach_one_way(kind: int, origin: Banks, empty: Banks, direction: int) -> Banks:
    if kind == HORSE:
        left, right = horse_jumps(origin, empty, direction)
        return left | right
    rolls, shots = _line_targets(origin & -(kind == CHARIOT), origin & -(kind == CANNON), empty, direction)
    return rolls | shots


@inline
def _reach_all_ways(kind: int, origin: Banks, empty: Banks) -> Banks:
    along_file = _reach_one_way(kind, origin, empty, NORTH) | _reach_one_way(kind, origin, empty, SOUTH)
    return along_file | _reach_one_way(kind, origin, empty, EAST) | _reach_one_way(kind, origin, empty, WEST)


@inline
def _reach(kind: int, origin: Banks, empty: Banks) -> Banks:
    """The targets of one piece, whoever stands there. It may set bits outside the board."""
    if kind == SOLDIER:
        return step(origin, NORTH) | Banks(origin.home & 0, origin.away << 1 | origin.away >> 1)
    if kind == ADVISOR:
        return at_home(diagonal_neighbours(origin.home) & PALACE)
    if kind == ELEPHANT:
        first, second = elephant_jumps(origin.home, empty.home, DIAGONAL)
        third, fourth = elephant_jumps(origin.home, empty.home, ANTIDIAGONAL)
        return at_home(first | second | third | fourth)
    if kind == HORSE:
        return _reach_all_ways(HORSE, origin, empty)
    return _reach_all_ways(CHARIOT, origin, empty) if kind == CHARIOT else _reach_all_ways(CANNON, origin, empty)


@inline
def list_groups(view: View, groups: MutableSequence[Group[Banks]]) -> int:
    """Fill `groups`, which has room for MAX_GROUPS, with every legal move; return their number."""
    pieces = pieces_in(view)
    empty = empty_points(pieces)
    safety = safety_of(pieces, empty)
    size = add_group(
        groups, 0, Group(GENERAL, PLAIN, at_home(pieces.generals.home), at_home(general_targets(pieces, empty)))
    )
    movable = pieces.us & ~safety.tied | tied_movers(pieces, safety)
    for kind, movers in (
        (CHARIOT, pieces.chariots),
        (CANNON, pieces.cannons),
        (HORSE, pieces.horses),
        (SOLDIER, pieces.soldiers),
        (ADVISOR, pieces.advisors),
        (ELEPHANT, pieces.elephants),
    ):
        rest = movers & movable
        while rest:
            origin = lowest_bit(rest)
            rest ^= origin
            allowed = safety_of(pieces, empty | origin).allowed if origin & safety.tied else safety.allowed
            size = add_group(groups, size, Group(kind, PLAIN, origin, _reach(kind, origin, empty) & allowed))
    return size


@inline
def _horse_posts(general: Bitboard, open_legs: Bitboard) -> Bitboard:
    north_east, north_west = general << DIAGONAL & open_legs, general << ANTIDIAGONAL & open_legs
    south_east, south_west = general >> ANTIDIAGONAL & open_legs, general >> DIAGONAL & open_legs
    along = (north_east | north_west) << ROW | (south_east | south_west) >> ROW
    return along | (north_east | south_east) << 1 | (north_west | south_west) >> 1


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
