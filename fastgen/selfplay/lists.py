"""The legal moves of many rows, as masks and indices, and back. Nothing here knows a game's rules."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.positions.buffers import buffer, checked_dtype, several_buffers
from fastgen.runtime.entries import ANY_GAME
from fastgen.runtime.parts.selfplay import FILL_INDICES, fill_mask, find_codes
from fastgen.runtime.threads import in_shares
from fastgen.spec.arrays import Integers, Moves
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.selfplay import INDEX_TYPES, MoveLists


def _run(work: Callable[..., object], lists: MoveLists, threads: int | None, *arrays: NDArray[Any]) -> None:
    in_shares(lambda share: work(lists, share.start, share.stop, *arrays), len(lists.counts), threads)


def as_mask(lists: MoveLists, width: int, out: Any, threads: int | None) -> NDArray[np.bool_]:
    """Every move must have an index."""
    mask = buffer(out, (len(lists.counts), width), np.bool_)
    _run(fill_mask[ANY_GAME], lists, threads, mask)
    return mask if out is None else out


def as_indices(lists: MoveLists, dtype: Any, out: Any, threads: int | None) -> tuple[NDArray[Any], Integers]:
    given, given_offsets = several_buffers(out, ("indices", "offsets"))
    dtype, own_offsets = checked_dtype(dtype, given, np.int32), np.zeros(len(lists.counts) + 1, np.int64)
    if dtype not in INDEX_TYPES:
        raise ArgumentError(f"indices must have dtype int16, int32 or int64, not {dtype}")
    np.cumsum(lists.counts, out=own_offsets[1:])  # the kernel must not follow offsets that the caller can change
    total = int(own_offsets[-1])
    room = max(total, len(given) if isinstance(given, np.ndarray) and given.ndim == 1 else 0)
    indices = buffer(given, (room,), dtype, f"the buffer for {total:,} indices")
    if out is not None:
        buffer(given_offsets, own_offsets.shape, np.int64, "the buffer for offsets")[:] = own_offsets
    _run(FILL_INDICES[dtype][ANY_GAME], lists, threads, own_offsets, indices)
    return indices[:total], own_offsets if out is None else given_offsets


def one_a_row(name: str, indices: Any, rows: int) -> NDArray[Any]:
    try:
        array = np.asarray(indices)
    except (TypeError, ValueError, RuntimeError) as error:  # such as a tensor on a GPU
        raise ArgumentError(f"{name} must be an array of integers: {error}") from None
    if array.size and (array.dtype.kind not in "iu" or np.ma.is_masked(indices)):
        raise ArgumentError(f"{name} must be integers, not {quote(indices)}")
    if array.shape != (rows,):
        raise ArgumentError(f"{name} must have shape ({rows},), one for each row, not {array.shape}")
    return array


def codes_of(lists: MoveLists, indices: NDArray[Any], threads: int | None) -> Moves:
    """The legal move with each row's index, or 0."""
    codes = np.empty(len(indices), np.uint16)
    _run(find_codes[ANY_GAME], lists, threads, indices.astype(np.int64), codes)
    return codes
