"""`fastgen.analyze`."""

import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path

from fastgen.analysis.charts import new_axes
from fastgen.analysis.cluster import run_on_cluster
from fastgen.analysis.options import Names, Options, PathName, checked_name, checked_options
from fastgen.analysis.outputs import STANDARD_OUTPUT, format_of, table_writer
from fastgen.analysis.pipeline import Pipeline, RowProgress
from fastgen.analysis.report import report_page
from fastgen.analysis.summary import Summary, Totals
from fastgen.gamefiles.inputs import inputs_of
from fastgen.runtime.files import checked_path, replacing
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.limits import checked_threads


def _warn_of_nothing(totals: Totals, options: Options) -> None:
    """A misspelt name matches nothing, and that is no error."""
    if not totals.counts["rows"]:
        if options.keeps_game and not totals.results:
            warnings.warn("no game passed the filters (a game without a filter's header is left out)", stacklevel=3)
        elif options.min_ply:
            warnings.warn(f"no game reaches ply {options.min_ply}", stacklevel=3)
    elif missing := [name for name in options.headers if not totals.headers[name]]:
        warnings.warn(f"no game has the header {' or '.join(map(quote, missing))}", stacklevel=3)


def _run_here(pipeline: Pipeline, output: Path | None) -> Totals:
    totals, finish = Totals(), partial(pipeline.plan.finish, needs_table=output is not None)
    with (
        table_writer(output, pipeline.plan.schema) if output else nullcontext() as write,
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
        FastgenError: An input cannot be read at all, the output cannot be written, or an option is wrong.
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
    sources = inputs_of(inputs, [path for path in (table, page) if path and path != STANDARD_OUTPUT])
    if table and not address:
        format_of(table)
    elif table and (table == STANDARD_OUTPUT or table.suffix.lower() not in ("", ".parquet")):
        raise ArgumentError(f"with a scheduler the output is a folder of Parquet files, so it cannot be {table}")

    show = progress or (lambda *_: None)
    with replacing(page) if page else nullcontext() as file:
        totals = (
            run_on_cluster(sources, options, table, address, show)
            if address
            else _run_here(Pipeline(sources, options, threads, show), table)
        )
        summary = totals.summary(time.perf_counter() - began)
        if file:
            file.write(report_page([source.name for source in sources], totals, summary))
    _warn_of_nothing(totals, options)
    totals.dropped.warn(options.chess960)
    return summary
