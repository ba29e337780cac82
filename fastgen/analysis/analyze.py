"""`fastgen.analyze`."""

import os
import sys
import time
from contextlib import ExitStack, closing, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from fastgen.analysis.cluster import run_on_cluster
from fastgen.analysis.outputs import STANDARD_OUTPUT, format_of, table_writer
from fastgen.analysis.plan import Plan, checked_options, checked_progress
from fastgen.analysis.report import new_axes, report_page
from fastgen.analysis.summary import Summary, Totals
from fastgen.games.pipeline import Pipeline, RowProgress
from fastgen.games.selection import Choice, Selection, Texts, checked_name, takes_choice
from fastgen.runtime.files import checked_path
from fastgen.sources.guard import guarded
from fastgen.sources.inputs import Sources, inputs_of
from fastgen.spec.errors import ArgumentError, quote, warn
from fastgen.spec.limits import checked_flag


def _warn_of_nothing(totals: Totals, plan: Plan, pipeline: Pipeline) -> None:
    """A misspelt name matches nothing, and that is no error."""
    options = plan.options
    if not totals.counts["rows"]:
        if pipeline.games and not options.selection.is_empty and not totals.results:
            warn(pipeline.why_none_passed())
        elif options.min_ply:
            warn(f"no game reaches ply {options.min_ply}")
    elif missing := [name for name in options.headers if not totals.headers[name]]:
        warn(f"no game has the header {' or '.join(map(quote, missing))}")


def _run_here(plan: Plan, pipeline: Pipeline, file: Any, path: Path | None, progress: RowProgress) -> Totals:
    totals, finish = Totals(), partial(plan.finish, needs_table=path is not None)
    with (
        table_writer(file, path, plan.schema, plan.options.selection.threads) if path else nullcontext() as write,
        closing(plan.finished(pipeline, finish, progress)) as chunks,
    ):
        for table, more in chunks:
            totals.add(more)
            if write:
                write(table)
    return totals


@takes_choice
def analyze(
    inputs: Sources,
    output: str | os.PathLike[str] | None = None,
    *,
    columns: Texts = "default",
    with_fen: bool = True,
    per: str = "position",
    fen_column: str | None = None,
    play: str | None = None,
    headers: Texts = (),
    min_ply: int | None = None,
    max_ply: int | None = None,
    report: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
    progress: RowProgress | None = None,
    **choice: Unpack[Choice],
) -> Summary:
    """Stream files of positions or games into one table, with a row for each position.

    [Bulk analysis](../bulk.md#analyze) describes the inputs and the columns. A bad row or game raises nothing: its
    reason is in the column `error`.

    Args:
        inputs: As the source of `read_games`.
        output: [The table](../bulk.md#the-table) to write, such as a .parquet or .csv.gz file, or "-" for CSV on
            standard output. None gives only the summary.
        columns: The columns to compute, as a list or as names with commas between them.
        with_fen: If false, the column `fen` is left out. It takes most of the room.
        per: "game" keeps only the last row of each game, so that its `ply` is the game's length.
        fen_column: The column of an input table that holds FENs. By default it is found by its name or content.
        play: A column of moves. The first move in each row is played before the position is analysed.
        headers: The tags of each game to copy to its rows, as text.
        min_ply: Keep a game's rows from this ply on.
        max_ply: Keep a game's rows up to this ply.
        report: An HTML page with charts to write. It needs the extra `plot`.
        scheduler: The address of a Dask scheduler. The output is then a folder of Parquet files.
        progress: Is called with the fraction done (0 if unknown) and the number of rows so far.
        **choice: As for `read_games`. Here `fen`, `material` and `pattern` keep the rows that are such a position.

    Raises:
        FastgenError: An input cannot be read at all, or an option is wrong. Or the output cannot be written, is one
            of the inputs, or would replace a file with an empty table.
    """
    began, show, with_fen = time.perf_counter(), checked_progress(progress), checked_flag("with_fen", with_fen)
    selection, plies = Selection(choice, fen_column=fen_column, takes_positions=True), (min_ply, max_ply)
    options = checked_options(
        selection, columns, play, headers, plies, per, has_report=report is not None, writes_fens=with_fen
    )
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
    elif table and any(source.path and source.path.resolve().is_relative_to(table.resolve()) for source in sources):
        raise ArgumentError(f"{table} holds one of the inputs: delete it first, or write to another folder")

    origins = [source.origin() for source in sources]
    with ExitStack() as cleanup:
        page_output, table_output = (
            cleanup.enter_context(guarded(sys.stdout.buffer if path == STANDARD_OUTPUT else path, origins))
            if path
            else None
            for path in (page, None if address else table)
        )
        plan = Plan.of(sources, options)
        pipeline = plan.pipeline(sources)
        if address:
            totals = run_on_cluster(plan, pipeline, table, address, show)
        else:
            totals = _run_here(plan, pipeline, table_output and table_output.file, table, show)
        summary = totals.summary(time.perf_counter() - began)
        _warn_of_nothing(totals, plan, pipeline)
        if page_output:
            page_output.file.write(report_page([source.name for source in sources], totals, summary))
        for each in filter(None, (page_output, table_output)):
            each.is_empty = not summary.rows
    return summary
