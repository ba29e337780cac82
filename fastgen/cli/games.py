"""The commands that read games: `fastgen games`, `analyze` and `book`."""

import time
from itertools import count
from typing import Annotated, Any, cast

from fastgen.cli.options import InputsArgument, flag, option, with_choice
from fastgen.cli.terminal import progress_bar, say, warnings_as_messages
from fastgen.spec.errors import FastgenError, plural

_MOST_ERRORS_SHOWN = 20


@with_choice
def games(
    inputs: InputsArgument,
    output: Annotated[
        str,
        option(
            "output",
            "FILE",
            "The PGN to write, compressed if it ends in .zst, .gz, .bz2, .xz or .zip. By default, standard output.",
            "-o",
        ),
    ] = "-",
    notation: Annotated[
        str | None,
        option(
            "notation",
            "NAME",
            "san (the default), lan or uci for chess; iccs (the default), wxf or chinese for xiangqi.",
        ),
    ] = None,
    no_comments: Annotated[bool, flag("no-comments", "Leave out comments, and the clocks and scores in them.")] = False,
    no_variations: Annotated[bool, flag("no-variations", "Write only the main lines.")] = False,
    keep_broken: Annotated[
        bool, flag("keep-broken", "Also copy the games with an error, as their text stands.")
    ] = False,
    **choice: Any,
) -> None:
    """Convert, merge, clean and filter game files into one PGN."""
    from fastgen.games.pgn_text import styles_for
    from fastgen.games.selection import Choice, Selection
    from fastgen.games.writing import extract
    from fastgen.sources.inputs import inputs_of

    began, shown = time.perf_counter(), count(1)

    def complain(error: FastgenError) -> None:
        if (number := next(shown)) <= _MOST_ERRORS_SHOWN + 1:
            say(f"fastgen: {error if number <= _MOST_ERRORS_SHOWN else 'further errors are only counted'}")

    with warnings_as_messages():
        selection, styles = Selection(cast(Choice, choice)), styles_for(notation, not no_comments, not no_variations)
        with progress_bar() as progress:
            counts = extract(inputs_of(inputs), output, selection, styles, keep_broken, complain, progress)
        details = f", {plural(counts['duplicates'], 'duplicate')} left out" * selection.distinct
        details += f", {plural(counts['bad_variations'], 'variation')} with a bad move" * bool(counts["bad_variations"])
        details += f", {plural(counts['cut_off'], 'file')} cut off" * bool(counts["cut_off"])
        summary = f"{plural(counts['read'], 'game')} read, {counts['kept']:,} kept"
        say(f"{summary}, {counts['unreadable']:,} could not be read{details}, in {time.perf_counter() - began:.1f} s")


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
        for reason, rows in summary.errors.items():
            say(f"{plural(rows, 'bad row')}: {reason}")
        games = f" from {plural(summary.games, 'game')} ({summary.bad_games:,} with an error)" * bool(summary.games)
        say(f"{plural(summary.rows, 'row')}{games}, {summary.bad_rows:,} bad, in {summary.seconds:.1f} s")


@with_choice
def book(
    inputs: InputsArgument,
    output: Annotated[str, option("output", "FILE", "The book to write: .parquet, or .bin for Polyglot.", "-o")],
    max_ply: Annotated[int | None, option("max-ply", "N", "Count only this many plies of each game.")] = None,
    min_games: Annotated[int, option("min-games", "N", "Leave out a move that was played in fewer games.")] = 1,
    **choice: Any,
) -> None:
    """Make an opening book from game files."""
    began = time.perf_counter()
    from fastgen.books.book import build
    from fastgen.games.selection import Choice, Selection

    with warnings_as_messages():
        with progress_bar() as progress:
            selection = Selection(cast(Choice, choice))
            counts = build(inputs, output, max_ply, min_games, selection, lambda done, _: progress(done))
        games = f"{plural(counts['games'], 'game')} ({counts['bad_games']:,} with an error)"
        say(f"{plural(counts['moves'], 'move')} from {games}, in {time.perf_counter() - began:.1f} s")
