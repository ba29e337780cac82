"""A first look at each input, since the output's columns must be known before its first row."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa

from fastgen.analysis.options import Options
from fastgen.formats import dialects as sniffing
from fastgen.formats import fields, jsonlines, lines, tables
from fastgen.formats import registry as formats
from fastgen.formats.tables import Layout, naming
from fastgen.formats.texts import text_column
from fastgen.positions.making import game_of_column
from fastgen.sources.archives import (
    GAME_SUFFIXES,
    INPUT_SUFFIXES,
    POSITION_SUFFIXES,
    Member,
    file_members,
    inner_suffix,
)
from fastgen.sources.guard import Origin
from fastgen.sources.inputs import Input
from fastgen.sources.stream import HEAD_BYTES, Stream
from fastgen.spec.errors import CutOffError, FastgenError, MissingInputWarning, quote, warn

_JSON_OBJECT, _TAGS = re.compile(r'\s*\{\s*"[^"\n]*"\s*:'), re.compile(r"(?m)\A\s*\[|^[ \t]*\[DhtmlXQ|^\[\w+ \"[^\"]")
# An array of objects or FENs, or an object that spans lines.
_JSON_ITEMS = re.compile(r'\s*(?:\[\s*(?:\{\s*"|"(?:\w+/){7})|\{\s*[\r\n]\s*"[^"\n]*"\s*:)')
_REMARKS_BEFORE_JSON = re.compile(rb'(?:\s*+(?:#|//)[^\r\n]*+)+(?=[\s[]*+\{\s*+"[^"\n]*"\s*:)')
_FIRST_LINES, _XML_HEAD = 10, 200
_TWO_LINES, _LONGEST_HEAD = re.compile(rb"[^\r\n]*+[\r\n]++[^\r\n]++[\r\n]"), 1 << 20
_ADVICE = {formats.TABLE: "; if a column holds them, name it with --fen-column or --movetext-column"}
_JSON_BLOCK_BYTES = 1 << 17  # small, since each of its rows may bring a new key, which all others then lack


class _NoPositionsError(FastgenError):
    pass


def _with_source(layout: Layout, sample: Any, options: Options) -> Layout:
    if not (source := sniffing.source_column(sample, layout.name, options)):
        cause = f"none of its columns {quote(sample.column_names)} holds FENs"
        raise _NoPositionsError(f"{layout.name}: {cause}; name one with --fen-column or --movetext-column")
    return replace(layout, source=source[0], has_games=source[1])


def _not_too_wide(name: str, schema: Any) -> Any:
    if tables.width_of(schema) > tables.MAX_COLUMNS:
        raise FastgenError(f"{name} has more than the limit of {tables.MAX_COLUMNS:,} columns or keys")
    return schema


def _json_schema(stream: Stream) -> Any:
    """From all of it, since a key may first turn up in the last line."""
    schema = pa.schema([])
    with suppress(CutOffError), naming(stream.name):
        for schema in jsonlines.growing_schemas(filter(bytes.strip, lines.blocks(stream, None, _JSON_BLOCK_BYTES))):
            _not_too_wide(stream.name, schema)
    return schema


def _head(stream: Stream) -> bytes:
    """Whole lines where it can, and at least a header and a row."""
    size = HEAD_BYTES if _TWO_LINES.match(stream.peek(HEAD_BYTES)) else _LONGEST_HEAD
    data = stream.peek(size)
    is_whole = len(data) < size and not stream.error
    return data if is_whole else data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1] or data


def _text_layout(stream: Stream, mark: int, options: Options, is_one_of_many: bool) -> tuple[Layout, bytes]:
    """Find a text file's layout, and return it with some sample rows."""
    name, suffix, data = stream.name, inner_suffix(stream.name), _head(stream)
    if remarks := _REMARKS_BEFORE_JSON.match(data, mark):
        mark = remarks.end()
    stream.read(mark)
    head = data[mark:].decode(errors="ignore")
    if _JSON_ITEMS.match(head):
        with naming(name):
            data = _head(stream := Stream(name, jsonlines.as_lines(stream)))
        return Layout(name, tables.JSON, _json_schema(stream), skip=mark), data
    if _JSON_OBJECT.match(head):
        return Layout(name, tables.JSON_LINES, _json_schema(stream), skip=mark), data[mark:]
    if formats.is_plain_text_of_games(head) or "<ChineseChessRecord" in head[:_XML_HEAD]:
        return Layout(name, tables.GAMES, has_games=True), b""
    dialect = (
        None
        if suffix in POSITION_SUFFIXES or head.lstrip().startswith("[")
        else sniffing.dialect_of(head, suffix, options)
    )
    if dialect and (dialect.has_header and len(dialect.names) > 1 or not _TAGS.search(head)):
        schema = _not_too_wide(name, pa.schema((column, pa.string()) for column in dialect.names))
        skip = mark + dialect.skip
        return Layout(name, tables.CSV, schema, delimiter=dialect.delimiter, skip=skip), data[skip:]
    rows = [line.strip(" \t\0\x1a") for line in head.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    has_fens = any(map(fields.FEN_START.match, rows[:_FIRST_LINES])) and not _TAGS.search(head)
    if has_fens or suffix in POSITION_SUFFIXES or not rows and suffix not in GAME_SUFFIXES:
        is_epd = suffix == ".epd" or any(
            fields.FEN_START.match(row) and not fields.WHOLE_FEN.fullmatch(row) for row in rows
        )
        schema = pa.schema((column, pa.string()) for column in (lines.FEN, lines.OPERATIONS)[: 1 + is_epd])
        return Layout(name, tables.POSITIONS, schema, lines.FEN, skip=mark), data[mark:]
    formats.text_format(stream, is_one_of_many and suffix not in GAME_SUFFIXES)
    if is_one_of_many and re.match(r"\s*<", head) and "DhtmlXQ" not in head and not _TAGS.search(head):
        raise formats.wrong_kind(name, "a web page")
    return Layout(name, tables.GAMES, has_games=True), b""


def _layout(member: Member, options: Options, is_one_of_many: bool) -> Layout:
    name = member.stream.name
    if kind := next((kind for mark, kind in tables.BINARY.items() if member.stream.peek(len(mark)) == mark), None):
        with tables.opened_binary(member, kind) as reader:
            layout = Layout(name, kind, tables.binary_schema(reader))
            sample = next(tables.binary_tables(name, reader), layout.schema.empty_table())
    elif formats.binary_format(member.stream):
        return Layout(name, tables.GAMES, has_games=True)
    else:
        layout, first_rows = _text_layout(*tables.decoded(member, options.encoding, Origin()), options, is_one_of_many)
        if layout.kind == tables.GAMES:
            return layout
        sample = tables.parse(layout, first_rows)[0] if first_rows.strip() else layout.schema.empty_table()
    layout = layout if layout.source else _with_source(layout, sample, options)
    if layout.has_games:
        return layout
    fens = text_column(layout.source, sample[layout.source])
    if layout.kind != tables.POSITIONS:
        first = sample.slice(0, sniffing.TELLING_ROWS)
        layout = replace(layout, fields=fields.field_columns(first, layout.source, sniffing.first_texts(fens), name))
    return replace(layout, game=options.game or game_of_column(fens).name)


def survey(source: Input, options: Options) -> list[Layout | None]:
    """One for each file in it. In a folder or archive, one without positions is None, unless its name promises some."""
    layouts: list[Layout | None] = []
    with source.opened() as file:
        try:
            for member in file_members(source.name, file, source.path is not None):
                try:
                    layouts.append(_layout(member, options, source.is_in_folder or member.is_in_archive))
                except (formats.WrongKindError, _NoPositionsError) as error:
                    kind = getattr(error, "kind", None)
                    cause = (
                        f"{member.stream.name}: this is {kind}, in which no FENs or games were found"
                        if kind
                        else str(error)
                    )
                    if (
                        not (source.is_in_folder or member.is_in_archive)
                        or inner_suffix(member.stream.name) in INPUT_SUFFIXES
                    ):
                        raise FastgenError(cause + _ADVICE.get(kind or "", "")) from error
                    is_readme = member.is_in_archive and not getattr(error, "may_hold_games", True)
                    warn(f"{cause}; it is passed over", UserWarning if is_readme else MissingInputWarning)
                    layouts.append(None)
        except CutOffError:
            if not layouts:
                raise
    return layouts
