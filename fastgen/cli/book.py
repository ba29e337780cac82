"""`fastgen book`."""

import time
from typing import Annotated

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


def book(
    inputs: InputsArgument,
    output: Annotated[str, option("output", "FILE", "The book to write: .parquet, or .bin for Polyglot.", "-o")],
    max_ply: Annotated[int | None, option("max-ply", "N", "Count only this many plies of each game.")] = None,
    min_games: Annotated[int, option("min-games", "N", "Leave out a move that was played in fewer games.")] = 1,
    movetext_column: MovetextOption = None,
    min_rating: MinRatingOption = None,
    max_rating: MaxRatingOption = None,
    time_control: TimeControlOption = "",
    where: WhereOption = None,
    game: GameOption = None,
    chess960: Chess960Option = False,
    encoding: EncodingOption = None,
    threads: ThreadsOption = None,
) -> None:
    """Make an opening book from game files."""
    options, began = dict(locals()), time.perf_counter()
    from fastgen.books.book import build
    from fastgen.games.selection import TagValues

    with warnings_as_messages():
        with progress_bar() as progress:
            counts = build(options | {"where": TagValues.of(where or []), "progress": lambda done, _: progress(done)})
        games = f"{plural(counts['games'], 'game')} ({counts['bad_games']:,} with an error)"
        say(f"{plural(counts['moves'], 'move')} from {games}, in {time.perf_counter() - began:.1f} s")
