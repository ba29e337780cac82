"""`fastgen book`."""

import time
import warnings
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
    wanted_headers,
)
from fastgen.cli.terminal import progress_bar, say
from fastgen.spec.errors import plural


def book(
    inputs: InputsArgument,
    output: Annotated[str, option("output", "FILE", ".parquet, or .bin for a Polyglot book.", "-o")],
    max_ply: Annotated[int | None, option("max-ply", "N", "Count only so many plies of each game.")] = None,
    min_games: Annotated[int, option("min-games", "N", "Leave out a move that fewer games have.")] = 1,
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
    """Make an opening book: the games and results for each position and move."""
    options, began = {**locals(), "where": wanted_headers(where or [])}, time.perf_counter()
    from fastgen.books.book import Book, build

    with warnings.catch_warnings(), progress_bar() as progress:
        warnings.showwarning = lambda message, *_: say(f"fastgen: {message}")
        counts = build(options | {"progress": lambda fraction, _: progress(fraction)})
    games = f"{plural(counts['games'], 'game')} ({counts['bad_games']:,} with an error)"
    say(f"{plural(len(Book(output)), 'move')} from {games}, in {time.perf_counter() - began:.1f} s")
