"""`fastgen analyze`."""

from typing import Annotated, Any

from fastgen.cli.options import InputsArgument, flag, option, with_choice
from fastgen.cli.terminal import progress_bar, say, warnings_as_messages
from fastgen.spec.errors import plural


@with_choice
def analyze(
    inputs: InputsArgument,
    output: Annotated[
        str | None,
        option(
            "output",
            "FILE",
            "The table to write: .parquet, .arrow, .csv, .tsv or .jsonl. By default, only a summary.",
            "-o",
        ),
    ] = None,
    columns: Annotated[
        str, option("columns", "A,B", "The columns to compute, such as default,material,san,ratings or all.")
    ] = "default",
    no_fen: Annotated[bool, flag("no-fen", "Leave out the column fen, which takes most of the room.")] = False,
    per: Annotated[
        str, option("per", "WHAT", "position (the default), or game for only the last row of each.")
    ] = "position",
    fen_column: Annotated[
        str | None,
        option(
            "fen-column",
            "NAME",
            "The column of an input table that holds FENs. By default it is found by name or content.",
        ),
    ] = None,
    play: Annotated[
        str | None,
        option(
            "play", "COLUMN", "Play the first move in this column before analysing, such as Moves in Lichess's puzzles."
        ),
    ] = None,
    headers: Annotated[
        str, option("headers", "A,B", "Copy these tags of each game to its rows, such as WhiteElo,ECO.")
    ] = "",
    min_ply: Annotated[int | None, option("min-ply", "N", "Keep a game's rows from this ply on.")] = None,
    max_ply: Annotated[int | None, option("max-ply", "N", "Keep a game's rows up to this ply.")] = None,
    report: Annotated[str | None, option("report", "FILE.html", "Also write a page with charts.")] = None,
    scheduler: Annotated[
        str | None, option("scheduler", "ADDRESS", "Run on this Dask cluster, and write a folder of Parquet files.")
    ] = None,
    **choice: Any,
) -> None:
    """Turn games or FENs into a table with a row for each position."""
    from fastgen.analysis import analyze
    from fastgen.analysis import report as page

    with warnings_as_messages():
        with progress_bar() as progress:
            summary = analyze.analyze(
                inputs,
                output,
                columns=columns,
                with_fen=not no_fen,
                per=per,
                fen_column=fen_column,
                play=play,
                headers=headers,
                min_ply=min_ply,
                max_ply=max_ply,
                report=report,
                scheduler=scheduler,
                progress=progress,
                **choice,
            )
        if output is None:
            results = ((f"Result {result}", count) for result, count in summary.results.items())
            print("\n".join(f"{name:<20}{value:>16,}" for name, value in (*page.overview(summary), *results)))
        for reason, count in summary.errors.items():
            say(f"{plural(count, 'bad row')}: {reason}")
        games = f" from {plural(summary.games, 'game')} ({summary.bad_games:,} with an error)" * bool(summary.games)
        say(f"{plural(summary.rows, 'row')}{games}, {summary.bad_rows:,} bad, in {summary.seconds:.1f} s")
