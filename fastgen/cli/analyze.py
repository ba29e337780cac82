"""`fastgen analyze`."""

from typing import Annotated, Any

from fastgen.cli.options import (
    Chess960Option,
    EncodingOption,
    GameOption,
    InputsArgument,
    MaxRatingOption,
    MinRatingOption,
    MovetextOption,
    ThreadsOption,
    TimeControlOption,
    WhereOption,
    option,
)
from fastgen.cli.terminal import progress_bar, say, warnings_as_messages
from fastgen.spec.errors import plural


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
    fen_column: Annotated[
        str | None,
        option(
            "fen-column",
            "NAME",
            "The column of an input table that holds FENs. By default it is found by name or content.",
        ),
    ] = None,
    movetext_column: MovetextOption = None,
    play: Annotated[
        str | None,
        option(
            "play", "COLUMN", "Play the first move in this column before analysing, such as Moves in Lichess's puzzles."
        ),
    ] = None,
    headers: Annotated[
        str, option("headers", "A,B", "Copy these tags of each game to its rows, such as WhiteElo,ECO.")
    ] = "",
    min_rating: MinRatingOption = None,
    max_rating: MaxRatingOption = None,
    time_control: TimeControlOption = "",
    where: WhereOption = None,
    min_ply: Annotated[int | None, option("min-ply", "N", "Keep a game's rows from this ply on.")] = None,
    max_ply: Annotated[int | None, option("max-ply", "N", "Keep a game's rows up to this ply.")] = None,
    game: GameOption = None,
    chess960: Chess960Option = False,
    encoding: EncodingOption = None,
    report: Annotated[str | None, option("report", "FILE.html", "Also write a page with charts.")] = None,
    threads: ThreadsOption = None,
    scheduler: Annotated[
        str | None, option("scheduler", "ADDRESS", "Run on this Dask cluster, and write a folder of Parquet files.")
    ] = None,
) -> None:
    """Turn games or FENs into a table with a row for each position."""
    options: dict[str, Any] = dict(locals())
    from fastgen.analysis import analyze
    from fastgen.analysis import report as page
    from fastgen.games.selection import TagValues

    with warnings_as_messages():
        options["where"] = TagValues.of(where or [])
        with progress_bar() as progress:
            summary = analyze.analyze(**options, progress=progress)
        if output is None:
            results = ((f"Result {result}", count) for result, count in summary.results.items())
            print("\n".join(f"{name:<20}{value:>16,}" for name, value in (*page.overview(summary), *results)))
        for reason, count in summary.errors.items():
            say(f"{plural(count, 'bad row')}: {reason}")
        games = f" from {plural(summary.games, 'game')} ({summary.bad_games:,} with an error)" * bool(summary.games)
        say(f"{plural(summary.rows, 'row')}{games}, {summary.bad_rows:,} bad, in {summary.seconds:.1f} s")
