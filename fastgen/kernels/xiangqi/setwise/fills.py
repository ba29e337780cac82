"""What whole sets of pieces attack, from shifts and masks alone. Our soldiers move north.

Here a mask is two words, one for each bank of the river. Each starts at its own back rank and
gives a rank ten bits, nine points and a guard that catches steps off the edge:

    home: bit 10 * rank + file, ranks 0-4        away: bit 10 * (9 - rank) + file, ranks 5-9

So passing the turn swaps the words, and generals, advisors and elephants never leave theirs.
"""

from typing import NamedTuple

from fastgen.compiler import Bitboard, inline, wordwise
from fastgen.spec.xiangqi import BANK_RANKS, FILES, PALACE_POINTS

ROW = FILES + 1
BACK_RANK = Bitboard((1 << FILES) - 1)
BANK = Bitboard(sum(int(BACK_RANK) << ROW * rank for rank in range(BANK_RANKS)))
RIVERSIDE = BACK_RANK << ROW * (BANK_RANKS - 1)
PALACE = Bitboard(sum(1 << ROW * rank + file for file, rank in PALACE_POINTS))
NORTH, SOUTH, EAST, WEST = range(4)
DIAGONAL, ANTIDIAGONAL = ROW + 1, ROW - 1  # within one bank


@wordwise
class Banks(NamedTuple):
    """Operators work on each word, and a single word meets both. `~` sets the guards too."""

    home: Bitboard
    away: Bitboard

    # Declared for type checkers. Kernels get them from `wordwise`, and Python has no use for them.
    def __and__(self, other: "Banks | int") -> "Banks": ...
    def __or__(self, other: "Banks | int") -> "Banks": ...
    def __xor__(self, other: "Banks | int") -> "Banks": ...
    def __lshift__(self, places: int) -> "Banks": ...
    def __rshift__(self, places: int) -> "Banks": ...
    def __invert__(self) -> "Banks": ...


@inline
def at_home(word: Bitboard) -> Banks:
    return Banks(word, word & 0)


@inline
def swap(mask: Banks) -> Banks:
    return Banks(mask.away, mask.home)


@inline
def reverse(direction: int) -> int:
    return direction ^ 1


@inline
def turn(direction: int) -> int:
    """One of the two directions at right angles."""
    return direction ^ 2


@inline
def step(mask: Banks, direction: int) -> Banks:
    if direction == NORTH:
        return Banks(mask.home << ROW & BANK, mask.away >> ROW | mask.home & RIVERSIDE)
    if direction == SOUTH:
        return Banks(mask.home >> ROW | mask.away & RIVERSIDE, mask.away << ROW & BANK)
    return (mask << 1 if direction == EAST else mask >> 1) & BANK


@inline
def _slide_north(pieces: Banks, empty: Banks) -> Banks:
    # Kogge-Stone, up to the river and then down the other word.
    near = pieces.home | empty.home & pieces.home << ROW
    near = (near | empty.home & empty.home << ROW & near << 2 * ROW) << ROW & BANK
    crossing = (pieces.home | near & empty.home) & RIVERSIDE
    far = pieces.away | crossing & empty.away
    far |= empty.away & far >> ROW
    return Banks(near, crossing | (far | empty.away & empty.away >> ROW & far >> 2 * ROW) >> ROW)


@inline
def slide(pieces: Banks, empty: Banks, direction: int) -> Banks:
    """The points up to and including the first piece. `empty` holds no `pieces` and no guards.

    Rays of different pieces in one direction never overlap, so one count covers them all.
    """
    if direction == NORTH:
        return _slide_north(pieces, empty)
    if direction == SOUTH:
        return swap(_slide_north(swap(pieces), swap(empty)))
    if direction == EAST:  # the carry of an addition runs along the empty points
        return (Banks(empty.home + (pieces.home << 1), empty.away + (pieces.away << 1)) ^ empty) & BANK
    pieces |= empty & pieces >> 1
    empty &= empty >> 1
    pieces |= empty & pieces >> 2
    return (pieces | empty & empty >> 2 & pieces >> 4) >> 1 & BANK


@inline
def whole_lines(mask: Banks, axis: int) -> Banks:
    """The files or ranks through these points."""
    rest = ~mask & BANK
    return mask | slide(mask, rest, axis) | slide(mask, rest, reverse(axis))


@inline
def horse_jumps(horses: Banks, empty: Banks, direction: int) -> tuple[Banks, Banks]:
    """The two jumps over the leg in this direction."""
    ahead = step(step(horses, direction) & empty, direction)
    return step(ahead, turn(direction)), step(ahead, reverse(turn(direction)))


@inline
def neighbours(word: Bitboard) -> Bitboard:
    """One step along a line, within the bank. Like the next, it may set guard bits."""
    return word << ROW | word >> ROW | word << 1 | word >> 1


@inline
def diagonal_neighbours(word: Bitboard) -> Bitboard:
    return word << DIAGONAL | word >> DIAGONAL | word << ANTIDIAGONAL | word >> ANTIDIAGONAL


@inline
def elephant_jumps(elephants: Bitboard, empty: Bitboard, axis: int) -> tuple[Bitboard, Bitboard]:
    """The elephants' jumps up and down one diagonal. It may set bits outside the bank."""
    return (elephants << axis & empty) << axis, (elephants >> axis & empty) >> axis
