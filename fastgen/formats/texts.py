"""Columns, in and out. Arrow's layout, bytes and offsets, is what the kernels read and write."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fastgen.board.move import move_table
from fastgen.board.origins import is_board_like
from fastgen.runtime.parts.positions import join_words
from fastgen.runtime.threads import BLOCK_ROWS
from fastgen.spec.arrays import Flags, Moves
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.games import game_of_fen
from fastgen.spec.limits import is_iterable
from fastgen.spec.positions import MOVE_TEXT_BYTES
from fastgen.spec.records import MOVE_CODES

_TELLING_ROWS = 101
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


def as_text(name: str, column: Any) -> Any:
    """A chunked array of strings. Bytes that are no UTF-8 are replaced."""
    if not column.type.num_fields and "binary" not in str(column.type):
        with suppress(pa.ArrowException):
            return (
                pa.chunked_array([column]).cast(pa.string())
                if isinstance(column, pa.Array)
                else column.cast(pa.string())
            )
    column = text_column(name, column)
    try:
        return column.cast(pa.string())
    except pa.ArrowInvalid:
        return pa.chunked_array([[cell and cell.decode(errors="replace") for cell in column.to_pylist()]], pa.string())


def flattened(table: Any) -> Any:
    """The table with a column such as `players.white.rating` for each value inside an object."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def game_of_column(column: Any) -> GameSpec:
    """The game that most of a column's first FENs belong to."""
    votes = Counter[GameSpec]()
    for start in range(0, len(column), BLOCK_ROWS):
        part = column.slice(start, BLOCK_ROWS).drop_null()
        texts = (text_at(part, row) or "" for row in range(min(len(part), _TELLING_ROWS)))
        votes.update(game_of_fen(text) for text in texts if "/" in text)
        if votes:
            return votes.most_common(1)[0][0]
    return CHESS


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


def _bits(flags: NDArray[np.bool_]) -> Any:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def arrow_of(data: NDArray[np.uint8], offsets: NDArray[np.int32], is_valid: NDArray[np.bool_]) -> Any:
    text = pa.py_buffer(data[: offsets[-1]].copy())
    return pa.StringArray.from_buffers(
        len(is_valid), pa.py_buffer(offsets), text, None if is_valid.all() else _bits(is_valid)
    )


def arrow_of_numbers(values: NDArray[Any], is_valid: NDArray[np.bool_] | None = None) -> Any:
    """Several times as fast as `pa.array`, which packs flags and nulls one by one."""
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    validity = None if is_valid is None or is_valid.all() else _bits(is_valid)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def short_texts(texts: Iterable[str | None]) -> NDArray[np.uint64]:
    """A table for `looked_up`, of ASCII texts with up to eight letters."""
    return np.array([text or "" for text in texts], f"S{MOVE_TEXT_BYTES}").view(np.uint64)


def looked_up(
    game: GameSpec, table: NDArray[np.uint64], indices: NDArray[np.int32], is_valid: NDArray[np.bool_]
) -> Any:
    """The texts at these indices, as Arrow's `take` gives them, but with one store for each."""
    data, offsets = np.empty(MOVE_TEXT_BYTES * len(indices), np.uint8), np.zeros(len(indices) + 1, np.int32)
    join_words[game](table.take(indices) * is_valid, data, offsets)
    return arrow_of(data, offsets, is_valid)


@cache
def _coordinates(game: GameSpec) -> tuple[NDArray[Any], NDArray[np.uint64]]:
    """The text of each move by its code, then again for Chess960: as strs, and as `short_texts`."""
    texts = [None if move is None else move.uci() for each in (False, game is CHESS) for move in move_table(game, each)]
    return np.array(texts, object), short_texts(texts)


def move_strings(game: GameSpec, codes: Moves, chess960: NDArray[np.uint8]) -> NDArray[Any]:
    return _coordinates(game)[0][codes + MOVE_CODES * chess960.astype(np.int32)]


def move_texts(game: GameSpec, codes: Moves, chess960: NDArray[np.uint8], is_valid: Flags | None = None) -> Any:
    """An Arrow column."""
    is_valid = np.ones(len(codes), bool) if is_valid is None else is_valid
    return looked_up(game, _coordinates(game)[1], codes + MOVE_CODES * chess960.astype(np.int32), is_valid)
