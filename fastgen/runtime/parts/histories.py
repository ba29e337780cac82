"""A network's input, with history."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from fastgen.runtime.entries import EntryPoint, Part
from fastgen.spec.arrays import Array, Integers, OneRecord, Words
from fastgen.spec.histories import CELL_TYPES, Drawing, Histories, Past

HISTORIES = Part("histories", "fastgen.kernels.histories")


@HISTORIES.entry
def recall(histories: Histories, first: int, stop: int, habit: int, keys: Words, past: Past) -> None:
    """Fill `past` from its start. `keys` is working memory, longer than any of the rows' games."""


def _draw_frames(dtype: type) -> EntryPoint[Callable[..., None]]:
    def draw_frames(
        frames: OneRecord,
        shown: Integers,
        drawing: Drawing,
        levels: Annotated[NDArray[Any], Array(dtype, 2)],
        one: Annotated[NDArray[Any], Array(dtype, least_length=1)],
        planes: Annotated[NDArray[Any], Array(dtype, 2)],
    ) -> None:
        """Fill each plane of a row with its level, then draw the pieces of the row's first `shown` frames."""

    return HISTORIES.entry(draw_frames)


DRAW_FRAMES = {np.dtype(dtype).itemsize: _draw_frames(dtype) for dtype in CELL_TYPES}
