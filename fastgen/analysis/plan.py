"""The output's columns, which a first look at each input settles, and turning the pipeline's blocks into rows."""

import warnings
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastgen.analysis import columns
from fastgen.analysis.chunks import Chunk, Options, chunk_of, chunk_of_rows, error_chunks
from fastgen.analysis.summary import Totals
from fastgen.formats import registry
from fastgen.formats.dialects import column_named
from fastgen.formats.layout import Layout, WrongKindError
from fastgen.formats.tables import naming
from fastgen.formats.texts import flattened
from fastgen.formats.values import common_type
from fastgen.games.pipeline import BLOCK_BYTES, Needs, Pipeline, RowProgress, passed_over, warn_of_lost_games
from fastgen.games.selection import Selection, Texts, checked_bounds, checked_name
from fastgen.runtime.parts.positions import CHILDREN, DESCRIPTIONS, FEATURES, ROWS
from fastgen.sources.guard import Origin
from fastgen.sources.inputs import Input
from fastgen.spec.errors import ArgumentError, CutOffError, FastgenError, MissingInputWarning, quote, warn
from fastgen.spec.limits import checked_names
from fastgen.spec.positions import STATUS_TEXTS

CLASH_PREFIX = "input_"
Result = TypeVar("Result")
Survey = list[list[Layout | None]]  # for each input, the layout of each file in it; None for one that is passed over


def checked_options(
    selection: Selection,
    wanted: Texts,
    play: str | None,
    headers: Texts,
    plies: tuple[int | None, int | None],
    per: str,
    *,
    has_report: bool = False,
    writes_fens: bool = False,
) -> Options:
    if not isinstance(per, str) or per not in ("position", "game"):
        raise ArgumentError(f"per must be 'position' or 'game', not {quote(per)}")
    names, (min_ply, max_ply) = checked_names("columns", wanted), checked_bounds("ply", *plies)
    copied, writes_fens = tuple(checked_names("headers", headers)), writes_fens or "fen" in map(str.lower, names)
    play, per_game = checked_name("play", play), per == "game"
    return Options(
        selection, columns.expanded(names), play, copied, min_ply or 0, max_ply, per_game, has_report, writes_fens
    )


def checked_progress(progress: RowProgress | None) -> RowProgress:
    if progress is not None and not callable(progress):
        raise ArgumentError(f"progress must be a function, not {quote(progress)}")
    return progress or (lambda *_: None)


def _layouts_in(source: Input, selection: Selection) -> list[Layout | None]:
    layouts, origin = list[Layout | None](), Origin()
    try:
        with source.members(is_last_look=False) as (members, _):
            for member in members:
                try:
                    opened = registry.opened(member, source, selection.reading, Origin(), BLOCK_BYTES)
                    layouts.append(registry.layout_of(opened))
                except WrongKindError as error:
                    passed_over(error, member, source, origin)
                    layouts.append(None)
    except CutOffError:
        if not layouts:
            raise
    for notice in origin.take_notices():
        notice()
    return layouts


def _types(found: dict[str, columns.Column]) -> dict[str, Any]:
    return {name: kind for name, (kind, _) in found.items()}


def _as_type(column: Any, kind: Any, size: int) -> Any:
    return pa.nulls(size, kind) if column is None else column if column.type == kind else column.cast(kind)


def _check_options(layouts: list[Layout], options: Options) -> None:
    has_games = any(layout.has_games for layout in layouts)
    about_games = [name for name in options.columns if name in columns.ABOUT_GAMES]
    if not has_games and about_games:
        warnings.warn(f"no input holds games, so these columns are null: {', '.join(about_games)}", stacklevel=2)
    for layout in layouts:
        if options.play and layout.has_games:
            raise ArgumentError(f"--play is for a table of FENs, but {layout.name} holds games")
        if options.play:
            column_named(options.play, flattened(pa.schema(layout.passed_on).empty_table()).column_names, layout.name)
        is_filtered = (
            options.selection.needs_games or options.per_game or options.min_ply or options.max_ply is not None
        )
        if not layout.has_games and (is_filtered or options.headers and not has_games):
            raise ArgumentError(f"headers and filters are for games, but {layout.name} holds positions")
        if options.selection.reading.chess960 and layout.game == "xiangqi":
            raise ArgumentError(f"chess960 is a form of chess, but {layout.name} holds xiangqi positions")


@dataclass(frozen=True)
class Plan:
    options: Options
    survey: Survey
    schema: Any
    origins: dict[str, str]  # for each output column that comes from the input, its name there

    @classmethod
    def of(cls, inputs: list[Input], options: Options) -> Self:
        surveys = [_layouts_in(source, options.selection) for source in inputs]
        layouts = [layout for survey in surveys for layout in survey if layout]
        if not layouts:
            raise FastgenError("none of the files holds FENs or games")
        has_games = any(layout.has_games for layout in layouts)
        if not has_games and {*columns.ABOUT_GAMES} <= {*options.columns}:  # `all` is all that the input can give
            options = replace(
                options, columns=tuple(each for each in options.columns if each not in columns.ABOUT_GAMES)
            )
        _check_options(layouts, options)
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
        return cls(
            options, surveys, pa.schema(own | {name: given[origin] for name, origin in origins.items()}), origins
        )

    def pipeline(self, inputs: list[Input]) -> Pipeline:
        options = self.options
        describes = options.has_report or not {*columns.DESCRIBED}.isdisjoint(options.columns)
        plays = bool(options.play or "legal_moves" in options.columns)
        parts = FEATURES, *[DESCRIPTIONS] * describes, ROWS, *[CHILDREN] * plays
        needs = Needs(parts, by_row=True, after_cut=error_chunks, positions=partial(chunk_of_rows, options))
        return Pipeline(inputs, options.selection, needs, self.survey)

    def finished(
        self, pipeline: Pipeline, finish: Callable[[Chunk], Result], progress: RowProgress
    ) -> Generator[Result]:
        """What `finish` makes of each chunk, in order. It runs on any thread. Closing this stops the threads."""

        def run(items: Any) -> tuple[Result, int, int, list[str]]:
            return finish(chunk := chunk_of(items, self.options)), len(chunk), chunk.lost_games, chunk.cut_off

        rows = lost = 0
        with closing(pipeline.run(run)) as blocks:
            for results, fraction in blocks:
                progress(fraction, rows := rows + sum(result[1] for result in results))
                for result, _, more_lost, cut_off in results:
                    lost += more_lost
                    for message in cut_off:
                        warn(message, MissingInputWarning)
                    yield result
        warn_of_lost_games(lost)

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
