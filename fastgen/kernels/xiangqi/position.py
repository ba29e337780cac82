"""The position record, and its pieces as 90-point masks."""

from typing import Generic, NamedTuple

from fastgen.compiler import AnyMask, WideBitboard, Words, inline
from fastgen.kernels.common.placement import LAYERS, SECOND
from fastgen.kernels.common.record import Record, record_dtype

RECORD = record_dtype(2 * LAYERS)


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
    """As if that side were to move."""
    layers = position.layers
    low, middle, high, black = layer(layers, 0), layer(layers, 1), layer(layers, 2), layer(layers, 3)
    return split_layers(black if side == SECOND else (low | middle | high) ^ black, low, middle, high)
