"""`fastgen book`."""

import time
from typing import Annotated, Any, cast

from fastgen.cli.options import InputsArgument, option, with_choice
from fastgen.cli.terminal import progress_bar, say, warnings_as_messages
from fastgen.spec.errors import plural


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
