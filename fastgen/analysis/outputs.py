"""Writing tables as Parquet, Arrow, CSV or JSON Lines."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from fastgen.formats.parquet_groups import MOST_THREADS, GroupWriter
from fastgen.formats.values import (
    EXACT_IN_FLOAT,
    NULLABLE_IN_PANDAS,
    python_rows,
    python_values,
    whole_in_pandas,
    with_whole_keys,
)
from fastgen.runtime.threads import Workers
from fastgen.sources.archives import COMPRESSIONS, compressing
from fastgen.spec.errors import ArgumentError, quote

Write = Callable[[Any], None]
STANDARD_OUTPUT = Path("-")
_GROUP_ROWS, _GROUP_BYTES, _BATCH_ROWS = 1 << 18, 32 << 20, 1 << 13
_PAGE_BYTES = 1 << 18  # a page is compressed while it is still in the cache
_INFINITE_IN_JSON = 1e308
_FORMULA, _NUMBER = r"^(?:\s*[=+\-@]|[\t\r])", r"^\s*[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?\s*$"


def _would_be_rounded(column: Any) -> bool:
    """Whether pandas would round this column if it had a null."""
    bounds = pc.min_max(column).as_py().values()
    return any(abs(bound or 0) > EXACT_IN_FLOAT for bound in bounds)


@contextmanager
def _parquet_writer(file: IO[bytes], schema: Any, threads: int = 1) -> Iterator[Write]:
    as_dictionary = [name for name in schema.names if name not in ("fen", "key", "game_number", "ply")]
    integers = [column.name for column in schema if column.type in NULLABLE_IN_PANDAS]
    held, rows, size, with_nulls, large = list[Any](), 0, 0, set[str](), set[str]()

    def flush() -> None:
        nonlocal rows, size
        writer.write(group := pa.concat_tables(held))
        with_nulls.update(name for name in integers if group[name].null_count)
        large.update(name for name in integers if name not in large and _would_be_rounded(group[name]))
        held.clear()
        rows = size = 0

    def write(table: Any) -> None:
        nonlocal rows, size
        held.append(table)
        rows, size = rows + len(table), size + table.get_total_buffer_size()
        if rows >= _GROUP_ROWS or size >= _GROUP_BYTES:
            flush()

    numbers = [column.name for column in schema if pa.types.is_primitive(column.type) and column.name != "key"]
    options = {"use_dictionary": as_dictionary, "write_statistics": numbers, "write_batch_size": _BATCH_ROWS}
    with Workers(threads := min(threads, MOST_THREADS)) as workers:
        writer = GroupWriter(file, workers, threads, data_page_size=_PAGE_BYTES, **options)
        yield write
        if held:
            flush()
        writer.finish(schema if schema.metadata else whole_in_pandas(schema, sorted(with_nulls & large)))


@contextmanager
def _arrow_writer(file: IO[bytes], schema: Any) -> Iterator[Write]:
    with pa.ipc.new_file(file, with_whole_keys(schema)) as writer:
        yield writer.write_table


def _plain(value: Any) -> Any:
    """A value as JSON can hold it. JSON has no infinity, and a null would make a mate look like a missing score."""
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else math.copysign(_INFINITE_IN_JSON, value)
    return value


def _json(value: Any) -> str:
    options: Any = {
        "ensure_ascii": False,
        "default": lambda other: other.hex() if isinstance(other, bytes) else str(other),
    }
    try:
        return json.dumps(value, allow_nan=False, **options)
    except ValueError:
        return json.dumps(_plain(value), **options)


@contextmanager
def _json_writer(file: IO[bytes], schema: Any) -> Iterator[Write]:
    def write(table: Any) -> None:
        for batch in table.to_batches(1 << 12):
            file.write("".join(f"{_json(row)}\n" for row in python_rows(batch)).encode())

    yield write


def _harmless(text: Any) -> Any:
    """A spreadsheet runs a cell that begins with = + - or @, unless a quote comes first."""
    is_formula = pc.match_substring_regex(text, _FORMULA)
    if not pc.any(is_formula).as_py():
        return text
    is_formula = pc.and_not(is_formula, pc.match_substring_regex(text, _NUMBER))
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)


def _csv_cells(column: Any) -> Any:
    """Quoted only where they must be, for the sake of `cut` and `grep`. Arrow's writer would quote all text."""
    kind = column.type
    if pa.types.is_primitive(kind) or pa.types.is_decimal(kind):
        return column.cast(pa.string())
    if not (pa.types.is_string(kind) or pa.types.is_large_string(kind)):
        column = pa.array([None if cell is None else _json(cell) for cell in python_values(column)], pa.string())
    text = _harmless(column.cast(pa.string()))
    needs_quotes = pc.match_substring_regex(text, r'^$|[",;\t\r\n]')
    if not pc.any(needs_quotes).as_py():
        return text
    return pc.if_else(
        needs_quotes, pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', ""), text
    )


@contextmanager
def _csv_writer(file: IO[bytes], schema: Any, delimiter: str = ",") -> Iterator[Write]:
    def write(table: Any) -> None:
        for batch in table.to_batches(_BATCH_ROWS):
            cells = map(_csv_cells, batch.columns)
            lines = pc.binary_join_element_wise(*cells, delimiter, null_handling="replace")
            file.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer())
            file.write(b"\n" * bool(len(lines)))

    write(pa.table([[name] for name in schema.names], schema.names))
    yield write


_BINARY: dict[str, Any] = {".parquet": _parquet_writer, ".arrow": _arrow_writer, ".feather": _arrow_writer}
_TEXT: dict[str, Any] = {
    ".csv": _csv_writer,
    ".tsv": partial(_csv_writer, delimiter="\t"),
    ".jsonl": _json_writer,
    ".ndjson": _json_writer,
}


def format_of(path: Path) -> tuple[Any, str | None]:
    """The writer for a path's suffix, and any compression."""
    suffix = ".csv" if path == STANDARD_OUTPUT else path.suffix.lower()
    if suffix in COMPRESSIONS and (inner := path.with_suffix("").suffix.lower()) in _TEXT:
        return _TEXT[inner], suffix
    if suffix not in _BINARY | _TEXT:
        raise ArgumentError(
            f"the output's suffix must be one of {' '.join(_BINARY | _TEXT)}, but its name is {quote(path.name)}"
        )
    return (_BINARY | _TEXT)[suffix], None


@contextmanager
def table_writer(file: IO[bytes], path: Path, schema: Any, threads: int = 1) -> Iterator[Write]:
    """The suffix of `path` picks the format."""
    writer, compression = format_of(path)
    writer = partial(writer, threads=threads) if writer is _parquet_writer else writer
    with ExitStack() as cleanup:
        if compression:
            file = cleanup.enter_context(compressing(file, compression))
        try:
            with writer(file, schema) as write:
                yield write
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid) as error:
            raise ArgumentError(f"{path} cannot hold these columns: {error}") from error
