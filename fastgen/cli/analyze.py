"""`fastgen analyze`."""

import warnings
from typing import Annotated, Any

import typer

from fastgen.cli.options import Chess960Option, GameOption, ThreadsOption
from fastgen.cli.terminal import plural, progress_bar, say
from fastgen.spec.errors import ArgumentError, quote


def _option(name: str, metavar: str, description: str, *aliases: str) -> Any:
    return typer.Option(f"--{name}", *aliases, metavar=metavar, help=description, show_default=False)


def _wanted_headers(conditions: list[str]) -> Any:
    if malformed := [condition for condition in conditions if "=" not in condition]:
        raise ArgumentError(f"--where takes NAME=VALUE, not {quote(malformed[0])}")
    wanted: dict[str, set[str]] = {}
    for name, _, value in (condition.partition("=") for condition in conditions):
        wanted.setdefault(name.strip().lower(), set()).add(value)

    def fits(headers: dict[str, str]) -> bool:
        known = {name.lower(): value for name, value in headers.items()}
        return all(known.get(name) in values for name, values in wanted.items())

    return fits if wanted else None


def analyze(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="Files, folders, or - for standard input.")],
    output: Annotated[
        str | None, _option("output", "FILE", ".parquet, .arrow, .csv or .jsonl. Without it, a summary.", "-o")
    ] = None,
    columns: Annotated[
        str, _option("columns", "A,B", "What to compute, such as default,material,pinned or all.")
    ] = "default",
    fen_column: Annotated[
        str | None, _option("fen-column", "NAME", "By default it is found by name or content.")
    ] = None,
    movetext_column: Annotated[str | None, _option("movetext-column", "NAME", "A column of games.")] = None,
    play: Annotated[
        str | None, _option("play", "COLUMN", "First play the first move in this column: Moves for Lichess puzzles.")
    ] = None,
    headers: Annotated[str, _option("headers", "A,B", "Copy these headers of each game to its rows.")] = "",
    min_rating: Annotated[
        int | None, _option("min-rating", "N", "Keep games in which both players have at least this.")
    ] = None,
    max_rating: Annotated[int | None, _option("max-rating", "N", "The same for at most.")] = None,
    time_control: Annotated[str, _option("time-control", "A,B", "Keep games at these, such as 600+0 or blitz.")] = "",
    where: Annotated[
        list[str] | None, _option("where", "NAME=VALUE", "Keep games with this header. It may be repeated.")
    ] = None,
    min_ply: Annotated[int | None, _option("min-ply", "N", "Keep a game's rows from this ply on.")] = None,
    max_ply: Annotated[int | None, _option("max-ply", "N", "Keep them up to this ply.")] = None,
    game: GameOption = None,
    chess960: Chess960Option = False,
    encoding: Annotated[str | None, _option("encoding", "NAME", "By default it is recognised.")] = None,
    report: Annotated[str | None, _option("report", "FILE.html", "Also write a page with charts.")] = None,
    threads: ThreadsOption = None,
    scheduler: Annotated[
        str | None, _option("scheduler", "ADDRESS", "Run on this Dask cluster, and write a folder of Parquet files.")
    ] = None,
) -> None:
    """Turn files of positions or games into one table, with a row for each position."""
    options = {**locals(), "where": _wanted_headers(where or [])}
    from fastgen.analysis import analyze
    from fastgen.analysis import report as page

    with warnings.catch_warnings(), progress_bar() as progress:
        warnings.showwarning = lambda message, *_: say(f"fastgen: {message}")
        summary = analyze.analyze(**options, progress=progress)
    if output is None:
        rows = [*page.overview(summary), *((f"Result {result}", count) for result, count in summary.results.items())]
        print("\n".join(f"{name:<20}{value:>16,}" for name, value in rows))
    for reason, count in summary.errors.items():
        say(f"{plural(count, 'bad row')}: {reason}")
    games = f" from {plural(summary.games, 'game')} ({summary.bad_games:,} with an error)" * bool(summary.games)
    say(f"{plural(summary.rows, 'row')}{games}, {summary.bad_rows:,} bad, in {summary.seconds:.1f} s")
