"""The position record, and its pieces as 90-point masks."""

from typing import Generic, NamedTuple, TypeAlias

from fastgen.compiler import AnyMask, WideBitboard, Words, inline
from fastgen.kernels.common.placement import BLACK, PLANES
from fastgen.kernels.common.record import Record, record_dtype

Position: TypeAlias = Record
POSITION = record_dtype(2 * PLANES)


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
def split_planes(us: AnyMask, low: AnyMask, middle: AnyMask, high: AnyMask) -> Pieces[AnyMask]:
    one, two, three = low & ~middle, middle & ~low, low & middle
    them = (low | middle | high) & ~us
    return Pieces(
        us, them, one & ~high, two & ~high, three & ~high, high & ~(low | middle), one & high, two & high, three & high
    )


@inline
def plane(planes: Words, number: int) -> WideBitboard:
    return WideBitboard(planes[PLANES + number]) << 64 | planes[number]


@inline
def pieces_for(position: Position, side: int) -> Pieces[WideBitboard]:
    """As if that side were to move."""
    planes = position.planes
    low, middle, high, black = plane(planes, 0), plane(planes, 1), plane(planes, 2), plane(planes, 3)
    return split_planes(black if side == BLACK else (low | middle | high) ^ black, low, middle, high)
