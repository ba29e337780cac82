"""The fields that the position records of both games have."""

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import Words

Moves: TypeAlias = NDArray[np.uint16]
Records: TypeAlias = NDArray[Any]

# Clocks have 32 bits. This leaves room to play on for longer than any game could last.
MAX_CLOCK = 999_999_999


class Record(Protocol):
    """One position, as kernels see it. The layout is internal."""

    planes: Words
    key: int
    halfmove_clock: int
    fullmove_number: int
    turn: int


def record_dtype(plane_words: int, *own_fields: tuple[str, type]) -> np.dtype[Any]:
    shared = [("key", np.uint64), ("halfmove_clock", np.uint32), ("fullmove_number", np.uint32), ("turn", np.uint8)]
    return np.dtype([("planes", np.uint64, plane_words), *shared, *own_fields], align=True)
