"""The arrays that Python hands to kernels.

An alias such as `Words` tells type checkers the dtype. Its `Array` tells the compiler what an entry point accepts.
"""

import math
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

CACHE_LINE = 64


class OfGame(NamedTuple):
    """A value that differs between the games. `get` takes it from a GameSpec."""

    get: Callable[[Any], Any]


class Array(NamedTuple):
    """A contiguous, aligned NumPy array."""

    dtype: DTypeLike | OfGame
    dimensions: int = 1
    least_length: int | OfGame = 0
    is_written: bool = True  # if not, it may be read-only, and a kernel that assigns to it does not compile


GAME_RECORD = OfGame(attrgetter("dtype"))

Words: TypeAlias = Annotated[NDArray[np.uint64], Array(np.uint64)]
WordTable: TypeAlias = Annotated[NDArray[np.uint64], Array(np.uint64, 2)]
Integers: TypeAlias = Annotated[NDArray[np.int64], Array(np.int64)]
Counter: TypeAlias = Annotated[NDArray[np.int64], Array(np.int64, least_length=1)]  # threads share its first item
Floats: TypeAlias = Annotated[NDArray[np.float64], Array(np.float64)]
Flags: TypeAlias = Annotated[NDArray[np.bool_], Array(np.bool_)]
Bytes: TypeAlias = Annotated[NDArray[np.uint8], Array(np.uint8)]
ByteTable: TypeAlias = Annotated[NDArray[np.uint8], Array(np.uint8, 2)]
Text: TypeAlias = Annotated[NDArray[np.uint8], Array(np.uint8, is_written=False)]  # in UTF-8
Moves: TypeAlias = Annotated[NDArray[np.uint16], Array(np.uint16)]
MoveBuffer: TypeAlias = Annotated[NDArray[np.uint16], Array(np.uint16, least_length=OfGame(attrgetter("max_moves")))]
Records: TypeAlias = Annotated[NDArray[Any], Array(GAME_RECORD)]
OneRecord: TypeAlias = Annotated[NDArray[Any], Array(GAME_RECORD, least_length=1)]


def _aligned(new: Callable[..., NDArray[Any]], shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = new(size + 2 * CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    return room[start : start + size].view(dtype).reshape(shape)


# Arrays that start a cache line and share none: vectors that straddle two lines are slow.
aligned_zeros, aligned_empty = partial(_aligned, np.zeros), partial(_aligned, np.empty)
