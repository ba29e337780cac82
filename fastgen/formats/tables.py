"""Tables of every kind: finding their layout, and cutting them into blocks of rows."""

import csv
import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from fastgen.formats import delimited, dialects, fields, jsonlines
from fastgen.formats.dialects import distinct_names
from fastgen.formats.layout import FEN_COLUMN, Layout, Opened, Parsed, RowsBlock, wrong_kind
from fastgen.formats.texts import flattened, game_of_column, text_column
from fastgen.formats.values import with_leaves
from fastgen.sources.archives import GAME_SUFFIXES, POSITION_SUFFIXES, inner_suffix
from fastgen.sources.stream import HEAD_BYTES, Stream
from fastgen.spec.errors import CutOffError, FastgenError, GameFileError, quote

POSITIONS, CSV, JSON, PARQUET, ARROW = "a list of positions (FEN or EPD)", "CSV", "JSON", "Parquet", "Arrow"
MAX_COLUMNS = 10_000  # of a text table
_ROWS_AT_ONCE, _BYTES_AT_ONCE, _CELLS_AT_ONCE = 1 << 15, 4 << 20, 1 << 22
_FEW_COLUMNS, _FIRST_LINES, _GAMES_AT_ONCE = 64, 10, 1 << 11
_TWO_LINES, _LONGEST_HEAD = re.compile(rb"[^\r\n]*+[\r\n]++[^\r\n]++[\r\n]"), 1 << 20
_JSON_BLOCK_BYTES = 1 << 17  # small, since each of its rows may bring a new key, which all others then lack
_REMARKS, _JSON_LINE = re.compile(rb"(?:\s*+(?:#|//)[^\r\n]*+)*+\s*+"), re.compile(rb'\{[ \t]*"')
# An object's first keys, up to one that holds an array of objects.
_WRAPPER = re.compile(rb'\{\s*(?:"[^"]*"\s*:\s*(?:"[^"]*"|[\w.+-]+)\s*,\s*)*"[^"]*"\s*:\s*(?=\[\s*\{)')


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Arrow's complaints about a file, as fastgen's."""
    try:
        yield
    except (pa.ArrowException, csv.Error, OSError, UnicodeError) as error:
        raise GameFileError(f"{file} cannot be read: {error}") from error


def width_of(columns: Iterable[Any]) -> int:
    """Nested columns count by their parts."""
    return sum(width_of(map(each.type.field, range(each.type.num_fields))) or 1 for each in columns)


def _smaller_blocks(block: bytes, width: int, delimiter: str | None) -> Iterable[bytes]:
    """A cell that a row leaves out takes no text, but does take memory."""
    parts = 1 if width <= _FEW_COLUMNS else 1 + width * max(block.count(b"\n"), block.count(b"\r")) // _CELLS_AT_ONCE
    return [block] if parts == 1 else delimited.blocks(Stream("", [block]), delimiter, len(block) // parts + 1)


def _plain_type(kind: Any) -> Any:
    """One output cannot have a dictionary for each part, and few of Arrow's functions take views."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)


def _plain(column: Any, kind: Any) -> Any:
    """Arrow cannot decode a dictionary of views, as Polars writes them, without making the views plain first."""
    as_dictionaries = with_leaves(
        column.type,
        lambda leaf: pa.dictionary(leaf.index_type, _plain_type(leaf)) if pa.types.is_dictionary(leaf) else leaf,
    )
    return column if column.type == kind else column.cast(as_dictionaries).cast(kind)


def _not_too_wide(name: str, schema: Any) -> Any:
    if width_of(schema) > MAX_COLUMNS:
        raise FastgenError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns or keys")
    return schema


def _head(stream: Stream) -> bytes:
    """Whole lines where it can, and at least a header and a row."""
    size = HEAD_BYTES if _TWO_LINES.match(stream.peek(HEAD_BYTES)) else _LONGEST_HEAD
    data = stream.peek(size)
    is_whole = len(data) < size and not stream.error
    return data if is_whole else data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1] or data


def _texts(names: Iterable[str]) -> Any:
    return pa.schema((name, pa.string()) for name in names)


def _csv_layout(file: Opened, head: str) -> Layout | None:
    name = file.stream.name
    if not (dialect := dialects.dialect_of(head, inner_suffix(name), file.reading)):
        return None
    schema = _not_too_wide(name, _texts(dialect.names))
    return Layout(name, CSV, schema=schema, delimiter=dialect.delimiter, skip=dialect.skip)


def _list_layout(file: Opened, head: str) -> Layout | None:
    rows = [line.strip(" \t\0\x1a") for line in head.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    suffix = inner_suffix(file.stream.name)
    is_named = suffix in POSITION_SUFFIXES or not rows and suffix not in GAME_SUFFIXES
    if not (any(map(fields.FEN_START.match, rows[:_FIRST_LINES])) or is_named and file.reading.takes_positions):
        return None
    is_epd = suffix == ".epd" or any(
        fields.FEN_START.match(row) and not fields.WHOLE_FEN.fullmatch(row) for row in rows
    )
    schema = _texts((FEN_COLUMN, delimited.OPERATIONS)[: 1 + is_epd])
    return Layout(file.stream.name, POSITIONS, False, schema, FEN_COLUMN)


def _json_layout(file: Opened) -> Layout:
    data = file.stream.peek(_LONGEST_HEAD)
    skip = _REMARKS.match(data).end()  # type: ignore[union-attr]
    if (wrapper := _WRAPPER.match(data, skip)) and b"\n{" not in data[skip:].replace(b",\n{", b"").replace(
        b"[\n{", b""
    ):
        with suppress(ValueError, RecursionError):
            inner = json.JSONDecoder().raw_decode(data[wrapper.end() + 1 :].decode(errors="ignore").lstrip())[0]
            outer = re.findall(r'"([^"]*)"\s*:', wrapper[0].decode(errors="ignore"))[:-1]
            if dialects.names_a_source(inner, file.reading) and not dialects.names_a_source(outer, file.reading):
                return Layout(file.stream.name, JSON, skip=wrapper.end())
    return Layout(file.stream.name, JSON, skip=skip, is_json_lines=bool(_JSON_LINE.match(data, skip)))


def _row_stream(stream: Stream, layout: Layout) -> Stream:
    stream.read(layout.skip)
    is_lines = layout.format != JSON or layout.is_json_lines
    return stream if is_lines else Stream(stream.name, jsonlines.as_lines(stream))


def _parse(layout: Layout, block: bytes) -> Parsed:
    schema = layout.schema and pa.schema(each for each in layout.schema if each.name not in layout.constants)
    with naming(layout.name):
        if layout.format == POSITIONS:
            table, errors = delimited.read_positions(block, delimited.OPERATIONS in schema.names)
        elif layout.format == CSV:
            table, errors = delimited.read_csv(block, schema, layout.delimiter or ",")
        else:
            table, errors = jsonlines.read_json(block, schema)
    return _with_constants(layout, table, errors)


def _with_constants(layout: Layout, table: Any, errors: dict[int, str]) -> Parsed:
    for name, value in layout.constants.items():
        table = table if name in table.column_names else table.append_column(name, pa.repeat(value, len(table)))
    return table, errors


def _reader(file: Opened, kind: str) -> Any:
    """Parquet and Arrow have their index at the end, so a stream of them goes to a temporary file."""
    if file.member.table is not None:
        return file.member.table.to_reader()
    if file.member.file is None and file.copy is None:
        file.copy = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as `file`)
        shutil.copyfileobj(file.stream, file.copy)
    with naming(file.stream.name):
        (data := file.member.file or file.copy).seek(0)
        if kind == PARQUET:
            return pq.ParquetFile(data, pre_buffer=False, buffer_size=1 << 20)
        return pa.ipc.open_file(data) if kind == ARROW else pa.ipc.open_stream(data)


def _batches(reader: Any, most_rows: int) -> Iterator[Any]:
    if not isinstance(reader, pq.ParquetFile):
        is_stream = isinstance(reader, pa.RecordBatchReader)
        for batch in reader if is_stream else map(reader.get_batch, range(reader.num_record_batches)):
            size = max(min(most_rows, _BYTES_AT_ONCE * len(batch) // max(batch.get_total_buffer_size(), 1)), 1)
            yield from (batch.slice(start, size) for start in range(0, len(batch), size))
        return
    for index in range(reader.num_row_groups):
        group = reader.metadata.row_group(index)
        size = max(min(most_rows, _BYTES_AT_ONCE * group.num_rows // max(group.total_byte_size, 1)), 1)
        yield from reader.iter_batches(size, [index], use_threads=False)


def _binary_schema(reader: Any) -> Any:
    schema = reader.schema_arrow if isinstance(reader, pq.ParquetFile) else reader.schema
    kinds = (with_leaves(kind, _plain_type) for kind in schema.types)
    return pa.schema(zip(distinct_names(schema.names), kinds, strict=True))


def _binary_tables(name: str, reader: Any, most_rows: int) -> Iterator[Any]:
    schema = _binary_schema(reader)
    with naming(name):
        for batch in _batches(reader, most_rows):
            yield pa.table(list(map(_plain, batch.columns, schema.types)), schema=schema)


def _text_sample(file: Opened, layout: Layout) -> Any:
    """The first rows, without taking them from the stream."""
    if layout.format == JSON and not layout.is_json_lines:
        rows = next(jsonlines.as_lines(Stream(layout.name, [file.stream.peek(_LONGEST_HEAD)[layout.skip :]])))
    else:
        rows = _head(file.stream)[layout.skip :]
    return _parse(layout, rows)[0] if rows.strip() else (layout.schema or pa.schema([])).empty_table()


def _with_source(file: Opened, layout: Layout, sample: Any) -> Layout:
    if not layout.source:
        if not (source := dialects.source_column(sample, layout.name, file.reading)):
            advice = "name one with " + "--fen-column or " * file.reading.takes_positions + "--movetext-column"
            wanted = "FENs" if file.reading.takes_positions else "games"
            cause = f"none of its columns {quote(sample.column_names)} holds {wanted}; {advice}"
            raise wrong_kind(layout.name, layout.format, f"this is a table ({layout.format}), and {cause}")
        layout = replace(layout, source=source[0], has_games=source[1])
    if layout.has_games:
        return layout
    if not file.reading.takes_positions:
        raise wrong_kind(layout.name, POSITIONS if layout.format == POSITIONS else f"a {layout.format} table of FENs")
    sample = flattened(sample)
    fens = text_column(layout.source, sample[layout.source])
    if layout.format != POSITIONS:
        first = sample.slice(0, dialects.TELLING_ROWS)
        layout = replace(
            layout, fields=fields.field_columns(first, layout.source, dialects.first_texts(fens), layout.name)
        )
    return replace(layout, game=file.reading.game or game_of_column(fens).name)


def _whole_json_schema(file: Opened, layout: Layout) -> Any:
    """The columns of a whole JSON stream, which this uses up. A key may first turn up in the last line."""
    schema = pa.schema([])
    with suppress(CutOffError), naming(layout.name):
        found = filter(bytes.strip, delimited.blocks(_row_stream(file.stream, layout), None, _JSON_BLOCK_BYTES))
        for schema in jsonlines.growing_schemas(found):
            _not_too_wide(layout.name, schema)
    return schema


def layout_of(file: Opened, kind: str) -> Layout | None:
    """Where positions are taken too, the result is a table, so JSON is read to its end for its columns."""
    name, layout = file.stream.name, None
    if kind == JSON:
        sample = _text_sample(file, layout := _json_layout(file))
        if file.reading.takes_positions:
            layout = replace(layout, schema=_whole_json_schema(file, layout))
            for column in (each for each in layout.schema if each.name not in sample.column_names):
                sample = sample.append_column(column, pa.nulls(len(sample), column.type))
    elif kind in (CSV, POSITIONS):
        if not (
            layout := (_csv_layout if kind == CSV else _list_layout)(file, _head(file.stream).decode(errors="ignore"))
        ):
            return None
        sample = _text_sample(file, layout)
    else:
        layout = Layout(name, kind, schema=_binary_schema(reader := _reader(file, kind)))
        sample = next(_binary_tables(name, reader, _ROWS_AT_ONCE), layout.schema.empty_table())
    layout = _with_source(file, layout, sample)
    own = sample.column_names if layout.schema is None else layout.schema.names
    constants = {key: value for key, value in file.partitions.items() if key not in own}
    return replace(
        layout, constants=constants, schema=layout.schema and pa.schema([*layout.schema, *_texts(constants)])
    )


def blocks(file: Opened, layout: Layout) -> Iterator[RowsBlock]:
    if layout.format in (CSV, JSON, POSITIONS):
        width = width_of(layout.schema or ())
        for block in delimited.blocks(_row_stream(file.stream, layout), layout.delimiter, file.block_bytes):
            for part in filter(bytes.strip, _smaller_blocks(block, width, layout.delimiter)):
                yield RowsBlock(layout, partial(_parse, layout, part), len(part))
        return
    reader, done = _reader(file, layout.format), 0
    total = reader.metadata.num_rows if layout.format == PARQUET and file.member.file else len(file.member.table or ())
    for table in _binary_tables(layout.name, reader, _GAMES_AT_ONCE if layout.has_games else _ROWS_AT_ONCE):
        done += len(table)
        file.fraction = done / total if total else None
        yield RowsBlock(layout, partial(_with_constants, layout, table, {}), table.get_total_buffer_size())
