"""`fastgen.analyze`."""

import sys
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from fastgen.analysis.charts import new_axes
from fastgen.analysis.cluster import run_on_cluster
from fastgen.analysis.options import Names, Options, PathName, checked_name, checked_options
from fastgen.analysis.outputs import STANDARD_OUTPUT, format_of, table_writer
from fastgen.analysis.pipeline import Pipeline, RowProgress
from fastgen.analysis.report import report_page
from fastgen.analysis.summary import Summary, Totals
from fastgen.runtime.files import checked_path
from fastgen.sources.guard import guarded
from fastgen.sources.inputs import inputs_of
from fastgen.spec.errors import ArgumentError, quote, warn
from fastgen.spec.limits import checked_threads


def _warn_of_nothing(totals: Totals, options: Options) -> None:
    """A misspelt name matches nothing, and that is no error."""
    if not totals.counts["rows"]:
        if options.keeps_game and not totals.results:
            warn(options.keeps_game.why_none_passed())
        elif options.min_ply:
            warn(f"no game reaches ply {options.min_ply}")
    elif missing := [name for name in options.headers if not totals.headers[name]]:
        warn(f"no game has the header {' or '.join(map(quote, missing))}")


def _run_here(pipeline: Pipeline, file: Any, path: Path | None) -> Totals:
    totals, finish = Totals(), partial(pipeline.plan.finish, needs_table=path is not None)
    with (
        table_writer(file, path, pipeline.plan.schema) if path else nullcontext() as write,
        closing(pipeline.finished(finish)) as chunks,
    ):
        for table, more in chunks:
            totals.add(more)
            if write:
                write(table)
    return totals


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
    progress: RowProgress | None = None,
) -> Summary:
    """Stream files of positions or games into one table, with a row for each position.

    [Bulk analysis](../bulk.md#analyze) describes the inputs and the columns. A bad row or game raises nothing: its
    reason is in the column `error`.

    Args:
        inputs: Files, folders, or "-" for standard input.
        output: [The table](../bulk.md#the-table) to write, such as a .parquet or .csv.gz file, or "-" for CSV on
            standard output. None gives only the summary.
        columns: The columns to compute, as a list or as names with commas between them.
        fen_column: The column of an input table that holds FENs. By default it is found by its name or content.
        movetext_column: The column of an input table that holds games.
        play: A column of moves. The first move in each row is played before the position is analysed.
        headers: The tags of each game to copy to its rows, as text.
        min_rating: Keep games in which both players have at least this rating.
        max_rating: Keep games in which both players have at most this rating.
        time_control: Keep games at these time controls, such as "600+0" or "blitz".
        where: A function of a game's headers. Keep the games for which it returns true.
        min_ply: Keep a game's rows from this ply on.
        max_ply: Keep a game's rows up to this ply.
        game: As for `read_games`.
        chess960: As for `read_games`.
        encoding: As for `read_games`.
        report: An HTML page with charts to write. It needs the extra `plot`.
        threads: By default, one for each core.
        scheduler: The address of a Dask scheduler. The output is then a folder of Parquet files.
        progress: Is called with the fraction done (0 if unknown) and the number of rows so far.

    Raises:
        FastgenError: An input cannot be read at all, or an option is wrong. Or the output cannot be written, is one
            of the inputs, or would replace a file with an empty table.
    """
    options = checked_options(locals(), writes_fens=True)
    began, threads = time.perf_counter(), checked_threads(threads)
    table, page = (
        None if path is None else checked_path(name, path) for name, path in (("output", output), ("report", report))
    )
    if page:
        new_axes("")  # fail now, and not after the run
        if table and page.resolve() == table.resolve():
            raise ArgumentError("the output and the report are the same file")
    address = checked_name("scheduler", scheduler)
    sources = inputs_of(inputs)
    if table and not address:
        format_of(table)
    elif table and (table == STANDARD_OUTPUT or table.suffix.lower() not in ("", ".parquet")):
        raise ArgumentError(f"with a scheduler the output is a folder of Parquet files, so it cannot be {table}")

    show, origins = progress or (lambda *_: None), [source.origin() for source in sources]
    with ExitStack() as cleanup:
        page_output, table_output = (
            cleanup.enter_context(guarded(sys.stdout.buffer if path == STANDARD_OUTPUT else path, origins))
            if path
            else None
            for path in (page, None if address else table)
        )
        totals = (
            run_on_cluster(sources, options, table, address, show)
            if address
            else _run_here(Pipeline(sources, options, threads, show), table_output and table_output.file, table)
        )
        summary = totals.summary(time.perf_counter() - began)
        _warn_of_nothing(totals, options)
        if page_output:
            page_output.file.write(report_page([source.name for source in sources], totals, summary))
        for each in filter(None, (page_output, table_output)):
            each.is_empty = not summary.rows
    return summary
