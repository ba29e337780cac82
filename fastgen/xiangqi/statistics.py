"""Set-wise: what kinds of move a group holds, and which give check."""

from fastgen.common.checks import Posts, suspects_of_piece
from fastgen.common.groups import Group
from fastgen.compiler import Bitboard, count, if_any, inline
from fastgen.xiangqi.fills import (
    ANTIDIAGONAL,
    DIAGONAL,
    EAST,
    NORTH,
    ROW,
    SOUTH,
    WEST,
    Banks,
    at_home,
    diagonal_neighbours,
    neighbours,
    slide,
    swap,
)
from fastgen.xiangqi.position import Pieces
from fastgen.xiangqi.view import View, empty_points, passed, pieces_in


@inline
def _horse_posts(general: Bitboard, open_legs: Bitboard) -> Bitboard:
    north_east, north_west = general << DIAGONAL & open_legs, general << ANTIDIAGONAL & open_legs
    south_east, south_west = general >> ANTIDIAGONAL & open_legs, general >> DIAGONAL & open_legs
    along = (north_east | north_west) << ROW | (south_east | south_west) >> ROW
    return along | (north_east | south_east) << 1 | (north_west | south_west) >> 1


@inline
def _line_posts(pieces: Pieces[Banks], empty: Banks, direction: int) -> tuple[Banks, Banks, Banks, Banks]:
    """On a ray from our general: the posts for their chariots, cannons and screens, and whose leaving matters."""
    cannons, first = pieces.cannons & pieces.them, slide(at_home(pieces.generals.home), empty, direction)
    second = slide(first & ~empty, empty, direction)
    third = slide(second & ~empty, empty, direction)
    # A cannon that stands first may capture backwards, and so get a screen.
    leaving = first & (cannons | if_any(second & pieces.chariots & pieces.them))
    return first, second, first & if_any(first & cannons), leaving | (first | second) & if_any(third & cannons)


@inline
def check_posts(view: View) -> Posts[Banks]:
    pieces = pieces_in(passed(view))  # so that the general in question is at home
    empty, general = empty_points(pieces), pieces.generals.home
    a, b = _line_posts(pieces, empty, NORTH), _line_posts(pieces, empty, SOUTH)
    c, d = _line_posts(pieces, empty, EAST), _line_posts(pieces, empty, WEST)
    horse_posts, screens = _horse_posts(general, ~Bitboard(0)), swap(a[2] | b[2] | c[2] | d[2])
    legs = diagonal_neighbours(general) & neighbours(horse_posts & pieces.horses.home & pieces.them.home)
    chariot, cannon = screens | swap(a[0] | b[0] | c[0] | d[0]), screens | swap(a[1] | b[1] | c[1] | d[1])
    horse, soldier = screens | swap(at_home(horse_posts)), screens | swap(at_home(neighbours(general)))
    landing = (screens, chariot, cannon, horse, soldier, screens, screens, screens)
    return Posts(landing, swap(a[3] | b[3] | c[3] | d[3] | at_home(legs)))


@inline
def suspects(view: View, posts: Posts[Banks], group: Group[Banks]) -> Banks:
    """The targets that may give check."""
    return suspects_of_piece(posts, group)


@inline
def special_moves(view: View, group: Group[Banks]) -> tuple[int, int, int, int]:
    """The number of captures, and three kinds that only chess has."""
    captures = count(group.targets & pieces_in(view).them)
    return captures, captures & 0, captures & 0, captures & 0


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
