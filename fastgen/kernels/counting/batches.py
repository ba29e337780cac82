"""The bit-sliced counter. It is a part of its own, so that it compiles beside the walk that calls it."""

from fastgen.compiler import by_game, kernel, put
from fastgen.kernels.common.slices import COUNTS, Counts
from fastgen.kernels.setwise import View, view_of
from fastgen.spec.arrays import Records, Words


@by_game("sliced")
def count_sliced(like: View, views: Words, start: int, cells: Words) -> Counts:
    """`like` only picks the game."""


@kernel
def count_batch(like: Records, views: Words, start: int, cells: Words) -> None:
    counts = count_sliced(view_of(like[0]), views, start, cells)
    for digit in range(len(counts)):
        put(cells, COUNTS + digit, counts[digit])
