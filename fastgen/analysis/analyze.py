"""`fastgen.analyze`."""

import os
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any

from fastgen.analysis.cluster import run_on_cluster
from fastgen.analysis.columns import expanded
from fastgen.analysis.local import run_here
from fastgen.analysis.options import Options
from fastgen.analysis.outputs import STANDARD_OUTPUT, format_of
from fastgen.analysis.report import new_figure, report_page
from fastgen.analysis.summary import Summary, Totals
from fastgen.gamefiles.filters import checked_bounds, game_filter
from fastgen.gamefiles.inputs import inputs_of
from fastgen.gamefiles.reader import checked_reader
from fastgen.runtime.files import checked_path, replacing
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.limits import checked_names, checked_threads

PathName = str | os.PathLike[str]
Names = str | Iterable[str]


def _text(option: str, value: Any) -> str | None:
    if value is not None and not (isinstance(value, str) and value):
        raise ArgumentError(f"{option} must be a name, not {quote(value)}")
    return value


def _warn_of_nothing(totals: Totals, options: Options) -> None:
    """A misspelt name matches nothing, and that is no error."""
    if not totals.counts["rows"]:
        if options.keeps_game and not totals.results:
            warnings.warn("no game passed the filters; one that lacks a header that they ask for fails", stacklevel=3)
        elif options.min_ply:
            warnings.warn(f"no game reaches ply {options.min_ply}", stacklevel=3)
    elif missing := [name for name in options.headers if not totals.headers[name]]:
        warnings.warn(f"no game has the header {' or '.join(map(quote, missing))}", stacklevel=3)


def analyze(
    inputs: PathName | Iterable[PathName],
    output: PathName | None = None,
    *,
    columns: Names = "default",
    fen_column: str | None = None,
    movetext_column: str | None = None,
    play: str | None = None,
    headers: Names = (),
    min_rating: int | None = None,
    max_rating: int | None = None,
    time_control: Names = (),
    where: Callable[[dict[str, str]], object] | None = None,
    min_ply: int | None = None,
    max_ply: int | None = None,
    game: str | None = None,
    chess960: bool = False,
    encoding: str | None = None,
    report: PathName | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[float, int], None] | None = None,
) -> Summary:
    """Stream files of positions or games into one table, with a row for each position. `docs/bulk.md` has the details.

    Args:
        inputs: Files, folders, or "-" for standard input.
        output: Its suffix picks Parquet, Arrow, CSV or JSON Lines. It appears only when complete. None: only a summary.
        columns: What to compute.
        fen_column: By default it is found by its name or content. `movetext_column` names a column of games instead.
        play: A column of moves. The first of each row is played before the position is analysed.
        headers: Those of each game to copy to its rows.
        min_rating: With `max_rating`, for both players. `time_control` and `where` choose games too.
        min_ply: With `max_ply`, which rows of a game to keep.
        game: With `chess960`, `encoding` and `where`, as for `read_games`.
        report: An HTML page to write.
        threads: By default, one for each core.
        scheduler: The address of a Dask scheduler. The output is then a folder of Parquet files.
        progress: Is called with the fraction done (0 if unknown) and the rows so far.
    """
    began, threads, reader = (
        time.perf_counter(),
        checked_threads(threads),
        checked_reader(game, chess960, where, encoding),
    )
    if _text("fen_column", fen_column) and _text("movetext_column", movetext_column):
        raise ArgumentError("give a FEN column or a movetext column, not both")
    if progress is not None and not callable(progress):
        raise ArgumentError(f"progress must be a function, not {quote(progress)}")
    keeps_game = game_filter(min_rating, max_rating, time_control, where)
    min_ply, max_ply = checked_bounds("ply", min_ply, max_ply)
    options = Options(
        columns=expanded(checked_names("columns", columns)),
        game=reader.game,
        chess960=reader.chess960,
        encoding=reader.encoding,
        fen_column=_text("fen_column", fen_column),
        movetext_column=_text("movetext_column", movetext_column),
        play=_text("play", play),
        headers=tuple(checked_names("headers", headers)),
        keeps_game=keeps_game,
        min_ply=min_ply or 0,
        max_ply=max_ply,
        has_report=report is not None,
    )
    table, page = (
        None if path is None else checked_path(name, path) for name, path in (("output", output), ("report", report))
    )
    if page:
        new_figure(1, 1)  # fail now, and not after the run
        if table and page.resolve() == table.resolve():
            raise ArgumentError("the output and the report are the same file")
    address, sources = (
        _text("scheduler", scheduler),
        inputs_of(inputs, [path for path in (table, page) if path and path != STANDARD_OUTPUT]),
    )
    if table and not address:
        format_of(table)
    elif table and (table == STANDARD_OUTPUT or table.suffix.lower() not in ("", ".parquet")):
        raise ArgumentError(f"with a scheduler the output is a folder of Parquet files, so it cannot be {table}")

    show = progress or (lambda *_: None)
    with replacing(page) if page else nullcontext() as file:
        totals = (
            run_on_cluster(sources, options, table, address, show)
            if address
            else run_here(sources, options, table, threads, show)
        )
        summary = totals.summary(time.perf_counter() - began)
        if file:
            file.write(report_page([source.name for source in sources], totals, summary))
    _warn_of_nothing(totals, options)
    totals.dropped.warn(options.chess960)
    return summary
