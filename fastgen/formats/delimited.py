"""Cutting text into blocks of whole rows, and a block into an Arrow table."""

import csv
import io
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fastgen.formats.fields import split_epd
from fastgen.formats.layout import FEN_COLUMN, Parsed
from fastgen.sources.stream import Stream
from fastgen.spec.errors import FastgenError

MAX_ROW_BYTES = 32 << 20
OPERATIONS = "operations"  # a column of a list of positions
_LINE_FEED, _RETURN = b"\n\r"


@cache
def _whole_rows(delimiter: str) -> re.Pattern[bytes]:
    """Find the end of the last whole row of CSV, in which only a quote at the start of a cell opens it."""
    in_cell, plain = rf"[^{re.escape(delimiter)}\n]", r'[^"\n]*+'
    quoted, stray_quote = rf'(?<!{in_cell})(?:"[^"]*+")+(?!")', f'(?<={in_cell})"'
    return re.compile(rf"(?>{plain}(?:(?:{quoted}|{stray_quote}){plain})*\n++)*".encode())


def _block_end(data: bytes, delimiter: str | None) -> int:
    if delimiter and b'"' in data:
        return _whole_rows(delimiter).match(data.replace(b"\r", b"\n")).end()  # type: ignore[union-attr]
    return max(data.rfind(b"\n"), data.rfind(b"\r")) + 1


def blocks(stream: Stream, delimiter: str | None, size: int) -> Iterator[bytes]:
    """Cut a stream into blocks of whole rows. If it is cut off, its last part of a row is left out."""
    rest = b""
    while stream.peek(1):
        data = rest + stream.read(max(size, len(rest)))
        end = _block_end(data, delimiter)
        if end:
            yield data[:end]
        if len(rest := data[end:]) > MAX_ROW_BYTES:
            raise FastgenError(
                f"{stream.name}: a row is longer than {MAX_ROW_BYTES >> 20} MiB; is a quote never closed?"
            )
    if stream.error:
        raise stream.error
    if rest and not _block_end(rest + b"\n", delimiter):
        raise FastgenError(
            f"{stream.name}: a quote is never closed, in the row that begins {rest[:60].decode(errors='ignore')!r}"
        )
    if rest:
        yield rest


def read_positions(block: bytes, has_operations: bool) -> Parsed:
    """Blank lines and those that begin with # are no rows."""
    data = np.frombuffer(block + b"\n", np.uint8)
    offsets = np.concatenate(([0], ((data == _LINE_FEED) | (data == _RETURN)).nonzero()[0] + 1)).astype(np.int32)
    lines = pc.utf8_trim(
        pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data)), " \t\r\n\0\x1a\ufeff"
    )
    lines = lines.filter(pc.and_(pc.not_equal(lines, ""), pc.invert(pc.starts_with(lines, "#"))))
    if not has_operations:
        return pa.table({FEN_COLUMN: lines}), {}
    fens, operations = split_epd(lines)
    return pa.table({FEN_COLUMN: fens, OPERATIONS: operations}), {}


def _ragged_csv(block: bytes, schema: Any, delimiter: str) -> Parsed:
    """A short row is filled up. A long one keeps its surplus in its last cell, and is an error."""
    rows, errors, width = list[list[Any]](), {}, len(schema)
    for row in csv.reader(io.StringIO(block.decode(), newline=""), delimiter=delimiter):
        if any(cell.strip() for cell in row):
            if any(row[width:]):
                errors[len(rows)] = "the row has more cells than the header"
                row[width - 1] = delimiter.join(row[width - 1 :])
            rows.append((row + [None] * width)[:width])
    return pa.table([[row[index] for row in rows] for index in range(width)], schema=schema), errors


def read_csv(block: bytes, schema: Any, delimiter: str) -> Parsed:
    """Every cell stays text. A row of empty cells is no row."""
    try:
        table = pa.csv.read_csv(
            pa.py_buffer(block),
            pa.csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=schema.names),
            pa.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            pa.csv.ConvertOptions(column_types=schema),
        )
    except pa.ArrowInvalid:
        return _ragged_csv(block, schema, delimiter)
    is_filled = np.zeros(len(table), bool)
    for column in table.columns:
        if not is_filled.all():
            is_filled |= pc.match_substring_regex(column, r"\S").to_numpy()
    return table if is_filled.all() else table.filter(is_filled), {}
