"""Arrays that the caller supplies as `out`."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.spec.errors import ArgumentError, quote


def checked_dtype(dtype: Any, out: object, default: type) -> np.dtype[Any]:
    """The one asked for, else that of `out`, else the default."""
    if dtype is None:
        return out.dtype if isinstance(out, np.ndarray) else np.dtype(default)
    try:
        return np.dtype(dtype)
    except (TypeError, ValueError, SyntaxError):
        raise ArgumentError(f"dtype must be one of NumPy's, not {quote(dtype)}") from None


def buffer(out: object, shape: tuple[int, ...], dtype: Any, name: str = "out") -> NDArray[Any]:
    """`out` as a plain array that a kernel may fill, or an unfilled one if it is None."""
    if out is None:
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray):
        hint = "; for a tensor, pass tensor.numpy(), which shares its memory" * hasattr(out, "numpy")
        raise ArgumentError(f"{name} must be a NumPy array, not a {type(out).__name__}{hint}")
    if out.dtype != dtype:
        raise ArgumentError(f"{name} must have dtype {np.dtype(dtype)}, not {out.dtype}")
    if out.shape != shape:
        raise ArgumentError(f"{name} must have shape {shape}, not {out.shape}")
    if not out.flags.writeable:
        raise ArgumentError(f"{name} is read-only")
    if not (out.flags.c_contiguous and out.flags.aligned):
        raise ArgumentError(f"{name} must be contiguous, in C order and aligned")
    return np.asarray(out)


def several_buffers(out: object, names: Sequence[str]) -> Sequence[Any]:
    """The parts of `out`, or a None for each."""
    if out is None:
        return [None] * len(names)
    if not isinstance(out, tuple | list) or len(out) != len(names) or any(part is None for part in out):
        raise ArgumentError(f"out must be {len(names)} arrays: {', '.join(names)}")
    arrays = {name: part for name, part in zip(names, out, strict=True) if isinstance(part, np.ndarray)}
    for first, second in combinations(arrays, 2):
        if np.may_share_memory(arrays[first], arrays[second]):
            raise ArgumentError(f"{first} and {second} in out share memory")
    return out
