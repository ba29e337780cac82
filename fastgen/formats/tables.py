"""Reading a table of any kind, in parts."""

import codecs
import csv
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from fastgen.formats import jsonlines, lines
from fastgen.formats.dialects import distinct_names
from fastgen.formats.lines import Parsed
from fastgen.formats.values import with_leaves
from fastgen.sources.archives import Member
from fastgen.sources.decoding import as_utf8
from fastgen.sources.guard import Origin
from fastgen.sources.stream import Stream
from fastgen.spec.errors import FastgenError

GAMES, POSITIONS, CSV, JSON_LINES, JSON = "games", "positions", "CSV", "JSON Lines", "JSON"
PARQUET, ARROW, ARROW_STREAM = "Parquet", "Arrow", "Arrow stream"
BINARY = {b"PAR1": PARQUET, b"ARROW1": ARROW, b"\xff\xff\xff\xff": ARROW_STREAM}  # by their first bytes
MAX_COLUMNS = 10_000  # of a text table
_ROWS_AT_ONCE, _BYTES_AT_ONCE, _CELLS_AT_ONCE = 1 << 15, 4 << 20, 1 << 22
_FEW_COLUMNS = 64


@dataclass(frozen=True)
class Layout:
    """How to read a file, or one file of an archive."""

    name: str
    kind: str
    schema: Any = field(default_factory=lambda: pa.schema([]))
    source: str = ""  # the column of positions or games
    has_games: bool = False
    game: str | None = None
    delimiter: str | None = None
    skip: int = 0  # bytes of UTF-8 before the first row
    fields: dict[str, str] = field(default_factory=dict)  # the columns that hold fields of the FEN, by field

    @property
    def passed_on(self) -> list[Any]:
        """Movetext would be repeated for each ply."""
        is_left_out = self.has_games or self.source == lines.FEN
        return [column for column in self.schema if not (is_left_out and column.name == self.source)]


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Arrow's complaints about a file, as fastgen's."""
    try:
        yield
    except (pa.ArrowException, csv.Error, OSError, UnicodeError) as error:
        raise FastgenError(f"{file} cannot be read: {error}") from error


def decoded(member: Member, encoding: str | None, origin: Origin) -> tuple[Stream, int]:
    """The file as UTF-8, and the length of its byte order mark."""
    stream = Stream(member.stream.name, as_utf8(member.stream, encoding, origin))
    return stream, len(codecs.BOM_UTF8) * (stream.peek(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8)


def parse(layout: Layout, block: bytes) -> Parsed:
    with naming(layout.name):
        if layout.kind == POSITIONS:
            return lines.read_positions(block, lines.OPERATIONS in layout.schema.names)
        if layout.kind == CSV:
            return lines.read_csv(block, layout.schema, layout.delimiter or ",")
        return jsonlines.read_json(block, layout.schema)


def width_of(columns: Iterable[Any]) -> int:
    """Nested columns count by their parts."""
    return sum(width_of(map(each.type.field, range(each.type.num_fields))) or 1 for each in columns)


def _smaller_blocks(block: bytes, width: int, delimiter: str | None) -> Iterable[bytes]:
    """A cell that a row leaves out takes no text, but does take memory."""
    parts = 1 if width <= _FEW_COLUMNS else 1 + width * max(block.count(b"\n"), block.count(b"\r")) // _CELLS_AT_ONCE
    return [block] if parts == 1 else lines.blocks(Stream("", [block]), delimiter, len(block) // parts + 1)


def text_parts(layout: Layout, stream: Stream) -> Iterator[Callable[[], Parsed]]:
    """The stream is at a row. Any thread may then parse each part."""
    width = width_of(layout.schema)
    if layout.kind == JSON:
        stream = Stream(stream.name, jsonlines.as_lines(stream))
    for block in lines.blocks(stream, layout.delimiter):
        for part in filter(bytes.strip, _smaller_blocks(block, width, layout.delimiter)):
            yield partial(parse, layout, part)


@contextmanager
def opened_binary(member: Member, kind: str) -> Iterator[Any]:
    """Parquet and Arrow have their index at the end, so a stream of them goes to a temporary file."""
    with ExitStack() as cleanup:
        file: Any = member.file
        if file is None:
            file = cleanup.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(member.stream, file)
        with naming(member.stream.name):
            file.seek(0)
            if kind == PARQUET:
                reader = pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20)
            else:
                reader = pa.ipc.open_file(file) if kind == ARROW else pa.ipc.open_stream(file)
        yield reader


def _batches(reader: Any, groups: range | None) -> Iterator[Any]:
    if not isinstance(reader, pq.ParquetFile):
        is_stream = isinstance(reader, pa.RecordBatchReader)
        for batch in reader if is_stream else map(reader.get_batch, range(reader.num_record_batches)):
            size = max(min(_ROWS_AT_ONCE, _BYTES_AT_ONCE * len(batch) // max(batch.get_total_buffer_size(), 1)), 1)
            yield from (batch.slice(start, size) for start in range(0, len(batch), size))
        return
    for index in range(reader.num_row_groups) if groups is None else groups:
        group = reader.metadata.row_group(index)
        size = max(min(_ROWS_AT_ONCE, _BYTES_AT_ONCE * group.num_rows // max(group.total_byte_size, 1)), 1)
        yield from reader.iter_batches(size, [index], use_threads=False)


def binary_schema(reader: Any) -> Any:
    schema = reader.schema_arrow if isinstance(reader, pq.ParquetFile) else reader.schema
    return pa.schema(
        zip(distinct_names(schema.names), (with_leaves(kind, _plain_type) for kind in schema.types), strict=True)
    )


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


def binary_tables(name: str, reader: Any, groups: range | None = None) -> Iterator[Any]:
    schema = binary_schema(reader)
    with naming(name):
        for batch in _batches(reader, groups):
            yield pa.table(list(map(_plain, batch.columns, schema.types)), schema=schema)
