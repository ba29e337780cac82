"""The output's columns, and turning a chunk into its rows."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastgen.analysis import columns
from fastgen.analysis.chunks import Chunk
from fastgen.analysis.options import Options
from fastgen.analysis.summary import Totals
from fastgen.formats.dialects import column_named
from fastgen.formats.tables import Layout, naming
from fastgen.formats.values import common_type
from fastgen.spec.errors import ArgumentError, FastgenError
from fastgen.spec.positions import STATUS_TEXTS

CLASH_PREFIX = "input_"


def _types(found: dict[str, columns.Column]) -> dict[str, Any]:
    return {name: kind for name, (kind, _) in found.items()}


def _as_type(column: Any, kind: Any, size: int) -> Any:
    return pa.nulls(size, kind) if column is None else column if column.type == kind else column.cast(kind)


def _check_options(layouts: list[Layout], options: Options) -> None:
    has_games = any(layout.has_games for layout in layouts)
    if not has_games and (about_games := [name for name in options.columns if name in columns.ABOUT_GAMES]):
        warnings.warn(f"no input holds games, so these columns are null: {', '.join(about_games)}", stacklevel=2)
    for layout in layouts:
        if options.own_parts and not layout.has_games:
            raise ArgumentError(f"a book is made from games, but {layout.name} holds positions")
        if options.play and layout.has_games:
            raise ArgumentError(f"--play is for a table of FENs, but {layout.name} holds games")
        if options.play:
            column_named(options.play, [column.name for column in layout.passed_on], layout.name)
        is_filtered = options.keeps_game or options.min_ply or options.max_ply is not None
        if not layout.has_games and (is_filtered or options.headers and not has_games):
            raise ArgumentError(f"headers and filters are for games, but {layout.name} holds positions")
        if options.chess960 and layout.game == "xiangqi":
            raise ArgumentError(f"chess960 is a form of chess, but {layout.name} holds xiangqi positions")


@dataclass(frozen=True)
class Plan:
    options: Options
    schema: Any
    origins: dict[str, str]  # for each output column that comes from the input, its name there

    @classmethod
    def of(cls, surveys: Iterable[list[Layout | None]], options: Options) -> Self:
        layouts = [layout for survey in surveys for layout in survey if layout]
        if not layouts:
            raise FastgenError("none of the files holds FENs or games")
        _check_options(layouts, options)
        has_games = any(layout.has_games for layout in layouts)
        own = {"file": pa.string()} if len(layouts) > 1 else {}
        own |= (_types(columns.PLACE) if has_games else {}) | {"fen": pa.string()}
        own |= {name: columns.computed_column(name)[0] for name in options.columns}
        own |= (_types(columns.REMARKS) if has_games else {}) | {"error": pa.string()}
        given: dict[str, Any] = {}
        for column in (column for layout in layouts for column in layout.passed_on):
            given[column.name] = common_type(column.name, given.get(column.name, column.type), column.type)
        given = {name: given.get(name, pa.string()) for name in options.headers} | given
        origins: dict[str, str] = {}
        for origin in given:
            name = origin
            while name.strip().lower() in own or name != origin and name.lower() in map(str.lower, (*given, *origins)):
                name = CLASH_PREFIX + name
            origins[name] = origin
        own = {name: kind for name, kind in own.items() if name != "fen" or options.writes_fens}
        return cls(options, pa.schema(own | {name: given[origin] for name, origin in origins.items()}), origins)

    def finish(self, chunk: Chunk, needs_table: bool) -> tuple[Any, Totals]:
        """For `analyze`: any table, and what the chunk adds to the summary."""
        features = columns.Features(chunk.positions, chunk.played, self.options.columns)
        totals = Totals.of(chunk, features, self.options.has_report)
        for name in self.options.headers:
            totals.headers[name] = len(chunk.given[name]) - chunk.given[name].null_count if name in chunk.given else 0
        return self.table(chunk, features) if needs_table else None, totals

    def table(self, chunk: Chunk, features: columns.Features | None = None) -> Any:
        features = features or columns.Features(chunk.positions, chunk.played, self.options.columns)
        status = chunk.positions._rows["status"]
        is_bad, size = status.astype(bool) if status.any() else None, len(status)
        names = *self.options.columns, *((*columns.PLACE, *columns.REMARKS) if chunk.played else ())
        found = {name: columns.computed(name, features, is_bad) for name in names}
        if self.options.writes_fens:
            fens = chunk.positions._fen_column(1)
            found["fen"] = fens if is_bad is None or chunk.texts is None else pc.coalesce(fens, chunk.texts)
        if is_bad is not None:
            found["error"] = pa.array(STATUS_TEXTS, pa.string()).take(status)
        if chunk.errors:
            errors = np.full(size, None, object)
            errors[list(chunk.errors)] = list(chunk.errors.values())
            found["error"] = pc.coalesce(pa.array(errors, pa.string()), found.get("error", pa.nulls(size, pa.string())))
        if "file" in self.schema.names and "file" not in self.origins:
            found["file"] = pa.repeat(chunk.file.encode(errors="replace").decode(), size)
        found |= {name: chunk.given[origin] for name, origin in self.origins.items() if origin in chunk.given}
        with naming(chunk.file):
            cells = [_as_type(found.get(each.name), each.type, size) for each in self.schema]
        return pa.table(cells, schema=self.schema)
