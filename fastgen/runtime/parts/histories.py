"""A network's input, with history."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from fastgen.runtime.entries import EntryPoint, Part
from fastgen.spec.arrays import Array, Integers
from fastgen.spec.histories import CELL_TYPES, Drawing, Followed, Histories, Trails

HISTORIES = Part("histories", "fastgen.kernels.histories")


@HISTORIES.entry
def follow(histories: Histories, first: int, habit: int, followed: Followed) -> None:
    """Bring the trails up to the rows from `first` on. If all counts are 0, one line of keys can serve them all."""


def _draw_frames(dtype: type) -> EntryPoint[Callable[..., None]]:
    def draw_frames(
        trails: Trails,
        lengths: Integers,
        shown: Integers,
        drawing: Drawing,
        levels: Annotated[NDArray[Any], Array(dtype, 2)],
        one: Annotated[NDArray[Any], Array(dtype, least_length=1)],
        planes: Annotated[NDArray[Any], Array(dtype, 2)],
    ) -> None:
        """Fill each plane of a row with its level, then draw the pieces of the row's first `shown` frames."""

    return HISTORIES.entry(draw_frames)


DRAW_FRAMES = {np.dtype(dtype).itemsize: _draw_frames(dtype) for dtype in CELL_TYPES}
