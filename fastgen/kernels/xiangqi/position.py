"""Masks of 90 points, move codes, and a position's pieces as masks."""

from collections.abc import Iterable
from typing import Generic, NamedTuple

from fastgen.compiler import AnyMask, WideBitboard, inline
from fastgen.kernels.common.placement import Facts, facts_of
from fastgen.spec.arrays import Words
from fastgen.spec.records import LAYERS, SECOND, Record
from fastgen.spec.xiangqi import (
    FILES,
    POINTS,
    RANKS,
    SQUARE_MASK,
    TARGET_SHIFT,
    XIANGQI,
    Point,
)


def mask_of(points: Iterable[Point]) -> WideBitboard:
    """Points off the board are left out."""
    return WideBitboard(
        sum(1 << FILES * rank + file for file, rank in set(points) if 0 <= file < FILES and 0 <= rank < RANKS)
    )


BOARD = mask_of(POINTS)


@inline
def encode(origin: int, target: int) -> int:
    return origin + (target << TARGET_SHIFT)


@inline
def decode(move: int) -> tuple[int, int]:
    """Origin and target."""
    return move & SQUARE_MASK, move >> TARGET_SHIFT & SQUARE_MASK


class Pieces(NamedTuple, Generic[AnyMask]):
    """`us` is the side to move. The masks of kinds hold both sides."""

    us: AnyMask
    them: AnyMask
    chariots: AnyMask
    cannons: AnyMask
    horses: AnyMask
    soldiers: AnyMask
    generals: AnyMask
    advisors: AnyMask
    elephants: AnyMask


@inline
def split_layers(us: AnyMask, low: AnyMask, middle: AnyMask, high: AnyMask) -> Pieces[AnyMask]:
    one, two, three = low & ~middle, middle & ~low, low & middle
    them = (low | middle | high) & ~us
    return Pieces(
        us, them, one & ~high, two & ~high, three & ~high, high & ~(low | middle), one & high, two & high, three & high
    )


@inline
def layer(layers: Words, number: int) -> WideBitboard:
    return WideBitboard(layers[LAYERS + number]) << 64 | layers[number]


@inline
def pieces_for(position: Record, side: int) -> Pieces[WideBitboard]:
    """The masks of the pieces, as if that side were to move."""
    layers = position.layers
    low, middle, high, black = layer(layers, 0), layer(layers, 1), layer(layers, 2), layer(layers, 3)
    return split_layers(black if side == SECOND else (low | middle | high) ^ black, low, middle, high)


_FACTS = facts_of(XIANGQI)


@inline
def facts(position: Record) -> Facts:
    return _FACTS
