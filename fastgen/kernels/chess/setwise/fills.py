"""What whole sets of pieces attack, from shifts and masks alone. Our pawns move north."""

from typing import NamedTuple

from fastgen.compiler import Bitboard, inline
from fastgen.kernels.chess.position import EVERYWHERE, FILE_A, FILE_B, FILE_G, FILE_H


class Direction(NamedTuple):
    offset: int
    origins: Bitboard  # where a step can start without wrapping round the board,
    targets: Bitboard  # and where it can end


NORTH = Direction(8, EVERYWHERE, EVERYWHERE)
EAST = Direction(1, ~FILE_H, ~FILE_A)
NORTH_EAST = Direction(9, ~FILE_H, ~FILE_A)
NORTH_WEST = Direction(7, ~FILE_A, ~FILE_H)
Axes = tuple[Direction, Direction]
STRAIGHT, DIAGONAL = (NORTH, EAST), (NORTH_EAST, NORTH_WEST)


@inline
def reverse(direction: Direction) -> Direction:
    return Direction(-direction.offset, direction.targets, direction.origins)


@inline
def _shift(mask: Bitboard, offset: int) -> Bitboard:
    return mask << offset if offset > 0 else mask >> -offset


@inline
def step(mask: Bitboard, direction: Direction) -> Bitboard:
    return _shift(mask, direction.offset) & direction.targets


@inline
def slide(pieces: Bitboard, empty: Bitboard, direction: Direction) -> Bitboard:
    """The squares up to and including the first piece. `pieces` must not be in `empty`.

    Rays of different pieces in one direction never overlap, so one count covers them all.
    """
    offset = direction.offset
    if offset == EAST.offset:  # the carry of an addition runs along the empty squares
        runway = empty & direction.origins
        return (runway + step(pieces, direction)) ^ runway
    # Kogge-Stone: each round doubles the distance covered.
    runway = empty & direction.targets
    pieces |= runway & _shift(pieces, offset)
    runway &= _shift(runway, offset)
    pieces |= runway & _shift(pieces, 2 * offset)
    runway &= _shift(runway, 2 * offset)
    return step(pieces | runway & _shift(pieces, 4 * offset), direction)


@inline
def slide_both_ways(pieces: Bitboard, empty: Bitboard, axis: Direction) -> Bitboard:
    return slide(pieces, empty, axis) | slide(pieces, empty, reverse(axis))


@inline
def beside(mask: Bitboard) -> Bitboard:
    return step(mask, EAST) | step(mask, reverse(EAST))


@inline
def knight_sidesteps(knights: Bitboard) -> tuple[Bitboard, Bitboard, Bitboard, Bitboard]:
    """The knights shifted one file west, one east, two west and two east."""
    return (
        knights >> 1 & ~FILE_H,
        knights << 1 & ~FILE_A,
        knights >> 2 & ~(FILE_G | FILE_H),
        knights << 2 & ~(FILE_A | FILE_B),
    )


@inline
def knight_attacks(knights: Bitboard) -> Bitboard:
    west, east, far_west, far_east = knight_sidesteps(knights)
    near, far = west | east, far_west | far_east
    return near << 16 | near >> 16 | far << 8 | far >> 8


@inline
def king_attacks(kings: Bitboard) -> Bitboard:
    sides = beside(kings)
    return sides | (sides | kings) << 8 | (sides | kings) >> 8
