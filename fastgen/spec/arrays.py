"""The arrays that Python hands to kernels."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Words: TypeAlias = NDArray[np.uint64]
_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array that starts a cache line and shares none: vectors that straddle two lines are slow."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + 2 * _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    return room[start : start + size].view(dtype).reshape(shape)


Moves: TypeAlias = NDArray[np.uint16]
Records: TypeAlias = NDArray[Any]


Text: TypeAlias = NDArray[np.uint8]


Integers = NDArray[np.int64]
