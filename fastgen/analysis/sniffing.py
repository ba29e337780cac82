"""Finding a text table's delimiter and header, and any table's column of positions."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any, NamedTuple

from fastgen.analysis.options import Options
from fastgen.positions.texts import text_at, text_column
from fastgen.spec.errors import ArgumentError, quote

_PLACEMENT = r"\s*(?:[0-9A-Za-z]{1,9}/){7,9}[0-9A-Za-z]{1,9}(?:\[\])?"
FEN_START, WHOLE_FEN = (
    re.compile(_PLACEMENT),
    re.compile(
        _PLACEMENT + r"(?:[\s_]+[wbr](?:[\s_]+(?:[KQkqA-Ha-h]+|-)(?:[\s_]+(?:[a-h][36]|-))?)?(?:[\s_]+\d+){0,2})?\s*"
    ),
)
_DELIMITERS = ",;\t|"
# In the order of preference, and whether it holds games.
_KNOWN_COLUMNS = {"movetext": True, "fen": False, "epd": False, "pgn": True}
_TELLING_ROWS = 200


class Dialect(NamedTuple):
    delimiter: str
    names: list[str]
    skip: int  # the bytes before the first row
    has_header: bool


def distinct_names(names: Sequence[str]) -> list[str]:
    found: dict[str, None] = {}
    for number, name in enumerate(names, start=1):
        name = name or f"column_{number}"
        while name in found:
            name = f"{name}_{number}"
        found[name] = None
    return list(found)


def _dialect(head: str, delimiter: str, known: set[str]) -> Dialect | None:
    text, rows = io.StringIO(head, newline=""), []
    with suppress(csv.Error):
        start = 0
        for cells in islice(csv.reader(iter(text.readline, ""), delimiter=delimiter), _TELLING_ROWS):
            if filled := sum(bool(cell.strip()) for cell in cells):
                rows.append((cells, filled, start, text.tell()))
            start = text.tell()
    first_fen = next((index for index, row in enumerate(rows) if any(map(WHOLE_FEN.fullmatch, row[0]))), None)
    width = Counter(len(row[0]) for row in rows[first_fen or 0 :]).most_common(1)[0][0] if rows else 0
    above = [
        row
        for row in takewhile(lambda row: not FEN_START.match(row[0][0]), rows[:first_fen])
        if 2 * row[1] > width or row[1] > 1 or len(row[0]) == width and row is rows[(first_fen or 1) - 1]
    ]
    named = [row for row in above if known & {cell.strip().lower() for cell in row[0]}]
    # A title has fewer cells than the header. In a single column, the header is the nearest row.
    unnamed = [row for row in above if len(row[0]) >= width and not row[0][0].startswith("# ")] if first_fen else []
    header = named[0] if named else max(unnamed[:: -1 if width == 1 else 1], key=lambda row: row[1], default=None)
    if header:
        return Dialect(delimiter, distinct_names(header[0]), len(head[: header[3]].encode()), True)
    if first_fen is None:
        return None
    return Dialect(delimiter, distinct_names([""] * width), len(head[: rows[first_fen][2]].encode()), False)


def dialect_of(head: str, suffix: str, options: Options) -> Dialect | None:
    """None unless it is a table with positions or games."""
    known = {*_KNOWN_COLUMNS, *(name.lower() for name in (options.fen_column, options.movetext_column) if name)}
    dialects = [dialect for delimiter in _DELIMITERS if (dialect := _dialect(head, delimiter, known))]
    best = max(dialects, key=lambda dialect: len(dialect.names), default=None)
    if best is None or suffix in (".csv", ".tsv") or known & {name.strip().lower() for name in best.names}:
        return best
    is_list = len(best.names) == 1 or best.delimiter == ";" and not best.has_header  # EPD has semicolons too
    return None if is_list else best


def column_named(name: str, names: Sequence[str], file: str) -> str:
    """In any letter case, unless one fits exactly."""
    found = [name] if name in names else [each for each in names if each.strip().lower() == name.lower()]
    if not found:
        raise ArgumentError(f"{file} has no column {quote(name)}, only {quote(list(names))}")
    return found[0]


def _holds_fens(column: Any) -> bool:
    if not any(word in str(column.type) for word in ("string", "binary")) or column.type.num_fields:
        return False
    sample = text_column("a column", column.drop_null().slice(0, _TELLING_ROWS))
    return any(WHOLE_FEN.fullmatch(text_at(sample, row) or "") for row in range(len(sample)))


def source_column(sample: Any, file: str, options: Options) -> tuple[str, bool] | None:
    """Its name, and whether it holds games."""
    if given := options.fen_column or options.movetext_column:
        return column_named(given, sample.column_names, file), options.fen_column is None
    for name, has_games in _KNOWN_COLUMNS.items():
        with suppress(ArgumentError):
            return column_named(name, sample.column_names, file), has_games
    found = [name for name in sample.column_names if _holds_fens(sample[name])]
    if len(found) > 1:
        raise ArgumentError(f"{file} has FENs in the columns {quote(found)}: choose one with --fen-column")
    return (found[0], False) if found else None
