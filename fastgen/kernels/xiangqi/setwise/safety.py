"""Set-wise: which moves leave the general safe.

Legality is one question: on which points may one of our pieces land? The answer is the same for
all pieces but the few that are tied to the general's lines or to a horse's leg. For each of those
it is asked again with that piece lifted off the board.
"""

from typing import NamedTuple

from fastgen.compiler import Bitboard, if_any, inline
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
    horse_jumps,
    neighbours,
    slide,
    step,
)


class Safety(NamedTuple):
    allowed: Banks  # where a piece may land
    tied: Banks  # the pieces whose leaving changes that
    in_check: Bitboard  # all ones or zero


@inline
def _both(first: Safety, second: Safety) -> Safety:
    return Safety(first.allowed & second.allowed, first.tied | second.tied, first.in_check | second.in_check)


@inline
def _line_safety(pieces: Pieces[Banks], empty: Banks, direction: int) -> Safety:
    """On one ray from the general, which its first three pieces cut into three stretches."""
    general, cannons = at_home(pieces.generals.home), pieces.cannons & pieces.them
    # The generals may not face each other, so theirs counts as a chariot.
    chariots = (pieces.chariots | pieces.generals) & pieces.them
    first = slide(general, empty, direction)
    second = slide(first & ~empty, empty, direction)
    third = slide(second & ~empty, empty, direction)
    adjacent = step(general, direction) & pieces.soldiers & pieces.them
    direct = if_any(first & chariots if direction == SOUTH else first & chariots | adjacent)
    screened = if_any(second & cannons)
    allowed = (
        first & empty & ~if_any(first & cannons)  # block, unless that gives a cannon its screen
        | first & ~empty & ~screened  # take the first piece, unless that makes us the screen
        | second & ~direct  # add a second screen, or take the cannon
        | ~first & ~(direct | screened)
    )
    tied = first & (screened | if_any(second & chariots)) | (first | second) & if_any(third & cannons)
    return Safety(allowed, tied, direct | screened)


@inline
def _leg_safety(pieces: Pieces[Banks], empty: Banks, leg: Bitboard, posts: Bitboard) -> Safety:
    """The checks and ties from the horses on the two `posts` that share a leg."""
    horses = posts & pieces.horses.home & pieces.them.home
    checking = horses & if_any(leg & empty.home)
    in_check = if_any(checking)
    allowed = Banks(~in_check | leg | checking & ~if_any(checking & checking - 1), ~in_check)
    return Safety(allowed, at_home(leg & if_any(horses)), in_check)


@inline
def safety_of(pieces: Pieces[Banks], empty: Banks) -> Safety:
    """`empty` may include a lifted piece."""
    general, invaders = pieces.generals.home, pieces.them.home
    safety = _line_safety(pieces, empty, NORTH)
    if invaders & ~pieces.horses.home:
        safety = _both(safety, _line_safety(pieces, empty, SOUTH))
        safety = _both(safety, _both(_line_safety(pieces, empty, EAST), _line_safety(pieces, empty, WEST)))
    if invaders & pieces.horses.home:
        leg = general << DIAGONAL
        safety = _both(safety, _leg_safety(pieces, empty, leg, leg << ROW | leg << 1))
        leg = general << ANTIDIAGONAL
        safety = _both(safety, _leg_safety(pieces, empty, leg, leg << ROW | leg >> 1))
        leg = general >> ANTIDIAGONAL
        safety = _both(safety, _leg_safety(pieces, empty, leg, leg >> ROW | leg << 1))
        leg = general >> DIAGONAL
        safety = _both(safety, _leg_safety(pieces, empty, leg, leg >> ROW | leg >> 1))
    return Safety(safety.allowed & ~pieces.us & BANK, safety.tied & pieces.us, safety.in_check)


@inline
def tied_movers(pieces: Pieces[Banks], safety: Safety) -> Banks:
    """The tied pieces that may have a move. Those that must leave the line can only parry a check."""
    return safety.tied & (pieces.chariots | pieces.cannons | pieces.soldiers | safety.in_check)


@inline
def _shots(pieces: Pieces[Banks], empty: Banks, direction: int) -> Bitboard:
    screens = slide(pieces.cannons & pieces.them, empty, direction) & ~empty
    return slide((pieces.chariots | pieces.generals) & pieces.them | screens, empty, direction).home


@inline
def _jumps(horses: Bitboard, empty: Banks, direction: int) -> Bitboard:
    left, right = horse_jumps(at_home(horses), empty, direction)
    return left.home | right.home


@inline
def general_targets(pieces: Pieces[Banks], empty: Banks) -> Bitboard:
    general, invaders = pieces.generals.home, pieces.them.home
    empty |= at_home(general)  # it shields nothing from a chariot, and screens no cannon
    danger = _shots(pieces, empty, SOUTH)
    if invaders & ~pieces.horses.home:
        soldiers = pieces.soldiers.home & invaders
        danger |= _shots(pieces, empty, NORTH) | _shots(pieces, empty, EAST) | _shots(pieces, empty, WEST)
        danger |= soldiers >> ROW | soldiers << 1 | soldiers >> 1
    horses = invaders & pieces.horses.home
    if horses:
        danger |= _jumps(horses, empty, NORTH) | _jumps(horses, empty, SOUTH)
        danger |= _jumps(horses, empty, EAST) | _jumps(horses, empty, WEST)
    return neighbours(general) & PALACE & ~(pieces.us.home | danger)
