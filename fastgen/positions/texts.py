"""Columns of text, in and out. Arrow's layout, bytes and offsets, is what the kernels read and write."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fastgen.board.origins import is_board_like
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.limits import is_iterable

_TEXT_TYPES = pa.string(), pa.large_string(), pa.binary(), pa.large_binary()
_OTHER_TEXT_TYPES = pa.string_view(), pa.binary_view(), pa.null()


class Texts(NamedTuple):
    data: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    is_missing: NDArray[np.bool_]


def _bytes_of(value: object) -> bytes | None:
    if isinstance(value, bytes):
        return value
    if not isinstance(value, str) and is_board_like(value):
        raise ArgumentError(f"{quote(value)} is a board, not text: Positions.from_boards takes those")
    is_missing = value is None or isinstance(value, float) and value != value or type(value).__name__ == "NAType"
    return None if is_missing else str(value).encode(errors="backslashreplace")


def text_column(name: str, values: Any) -> Any:
    """A chunked Arrow array. What is no text becomes its `str`, and is then refused row by row."""
    is_table = getattr(values, "ndim", 1) != 1 or hasattr(values, "columns") or hasattr(values, "column_names")
    is_arrow = isinstance(values, pa.Array | pa.ChunkedArray)
    if is_table or isinstance(values, str | bytes | dict | set) or not (is_arrow or is_iterable(values)):
        raise ArgumentError(f"{name} must be a list or one column of strings, not {quote(values)}")
    if not is_arrow and not hasattr(values, "__len__"):
        values = list(values)
    try:
        if is_arrow or hasattr(values, "__arrow_c_stream__"):
            column = pa.chunked_array([values] if isinstance(values, pa.Array) else values)
        else:
            column = pa.array(values, from_pandas=True)
            column = column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        column = None
    if column is not None and pa.types.is_dictionary(column.type):
        chunks = [chunk.dictionary.cast(pa.large_string()).take(chunk.indices) for chunk in column.chunks]
        column = pa.chunked_array(chunks, pa.large_string())
    if column is None or column.type not in (*_TEXT_TYPES, *_OTHER_TEXT_TYPES):
        return pa.chunked_array([pa.array(map(_bytes_of, column.to_pylist() if column else values), pa.large_binary())])
    return column if column.type in _TEXT_TYPES else column.cast(pa.large_binary())


def chunks_of(column: Any) -> Iterator[tuple[int, Texts]]:
    """Each chunk, with the number of its first row. The bytes are not copied."""
    start = 0
    for chunk in filter(len, column.chunks):
        _, offsets, data = chunk.buffers()
        width = np.int32 if chunk.type in (pa.string(), pa.binary()) else np.int64
        offsets = np.frombuffer(offsets, width, chunk.offset + len(chunk) + 1)[chunk.offset :].astype(np.int64)
        is_missing = chunk.is_null().to_numpy(zero_copy_only=False) if chunk.null_count else np.zeros(len(chunk), bool)
        yield start, Texts(np.frombuffer(data or b"", np.uint8), offsets, is_missing)
        start += len(chunk)


def text_at(column: Any, row: int) -> str | None:
    value = column.slice(row, 1).cast(pa.large_binary())[0].as_py()
    return None if value is None else value.decode(errors="replace")


def arrow_of(data: NDArray[np.uint8], offsets: NDArray[np.int32], is_valid: NDArray[np.bool_]) -> Any:
    validity = None if is_valid.all() else pa.py_buffer(np.packbits(is_valid, bitorder="little"))
    return pa.StringArray.from_buffers(
        len(is_valid), pa.py_buffer(offsets), pa.py_buffer(data[: offsets[-1]].copy()), validity
    )
