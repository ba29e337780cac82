"""The legal moves of many rows, as masks and indices, and back. Nothing here knows a game's rules."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import kernel, signed
from fastgen.kernels.common.record import Moves
from fastgen.positions.buffers import buffer, checked_dtype, several_buffers
from fastgen.runtime.threads import in_shares
from fastgen.selfplay.table import NO_INDEX, Table
from fastgen.spec.errors import ArgumentError, quote

Integers = NDArray[np.int64]
INDEX_TYPES = (np.int16, np.int32, np.int64)


class MoveLists(NamedTuple):
    """Row i has `codes[starts[i] :][: counts[i]]`, whose indices are in `table[lines[i]]`."""

    table: Table
    lines: NDArray[np.uint8]
    starts: Integers
    counts: Integers
    codes: Moves


@kernel
def _fill_mask(lists: MoveLists, first: int, stop: int, mask: NDArray[np.bool_]) -> None:
    for row in range(first, stop):
        line, flags = lists.table[lists.lines[row]], mask[row]
        flags.fill(False)
        for code in lists.codes[lists.starts[row] :][: lists.counts[row]]:
            flags[line[code]] = True


@kernel
def _fill_indices(lists: MoveLists, first: int, stop: int, offsets: Integers, indices: NDArray[Any]) -> None:
    for row in range(first, stop):
        line, codes, own = lists.table[lists.lines[row]], lists.codes[lists.starts[row] :], indices[offsets[row] :]
        for number in range(lists.counts[row]):
            own[number] = line[codes[number]]


@kernel
def _find_codes(lists: MoveLists, first: int, stop: int, indices: Integers, found: Moves) -> None:
    for row in range(first, stop):
        line, codes = lists.table[lists.lines[row]], lists.codes[lists.starts[row] :]
        found[row] = 0
        for number in range(lists.counts[row]):
            if signed(line[codes[number]]) == indices[row] != NO_INDEX:
                found[row] = codes[number]
                break


def _run(work: Callable[..., object], lists: MoveLists, threads: int | None, *arrays: NDArray[Any]) -> None:
    in_shares(lambda share: work(lists, share.start, share.stop, *arrays), len(lists.counts), threads)


def as_mask(lists: MoveLists, width: int, out: Any, threads: int | None) -> NDArray[np.bool_]:
    """Every move must have an index."""
    mask = buffer(out, (len(lists.counts), width), np.bool_)
    _run(_fill_mask, lists, threads, mask)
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
    _run(_fill_indices, lists, threads, own_offsets, indices)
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
    _run(_find_codes, lists, threads, indices.astype(np.int64), codes)
    return codes
