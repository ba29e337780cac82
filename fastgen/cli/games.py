"""`fastgen games`."""

import time
from itertools import count
from typing import Annotated

import typer

from fastgen.cli.options import (
    Chess960Option,
    EncodingOption,
    GameOption,
    InputsArgument,
    MaxRatingOption,
    MinRatingOption,
    TimeControlOption,
    WhereOption,
    option,
)
from fastgen.cli.terminal import progress_bar, say, warnings_as_messages
from fastgen.spec.errors import FastgenError, plural

_MOST_ERRORS_SHOWN = 20


def _flag(name: str, description: str) -> object:
    return typer.Option(f"--{name}", help=description)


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
    fen: Annotated[
        list[str] | None, option("fen", "FEN", "Keep games that reach this position. It may be repeated.")
    ] = None,
    material: Annotated[
        list[str] | None,
        option(
            "material",
            "PIECES",
            "Keep games that reach this material: KRPvKR for either side, or KRPkr with White in capitals.",
        ),
    ] = None,
    distinct: Annotated[bool, _flag("distinct", "Leave out a game with the same moves as an earlier one.")] = False,
    min_rating: MinRatingOption = None,
    max_rating: MaxRatingOption = None,
    time_control: TimeControlOption = "",
    where: WhereOption = None,
    min_ply: Annotated[int | None, option("min-ply", "N", "Keep games with at least this many plies.")] = None,
    max_ply: Annotated[int | None, option("max-ply", "N", "Keep games with at most this many plies.")] = None,
    notation: Annotated[
        str,
        option(
            "notation",
            "NAME",
            "san (the default), lan or uci for chess; iccs (the default), wxf or chinese for xiangqi.",
        ),
    ] = "san",
    no_comments: Annotated[
        bool, _flag("no-comments", "Leave out comments, and the clocks and scores in them.")
    ] = False,
    no_variations: Annotated[bool, _flag("no-variations", "Write only the main lines.")] = False,
    keep_broken: Annotated[
        bool, _flag("keep-broken", "Also copy the games with an error, as their text stands.")
    ] = False,
    game: GameOption = None,
    chess960: Chess960Option = False,
    encoding: EncodingOption = None,
) -> None:
    """Convert, merge, clean and filter game files into one PGN."""
    from fastgen.games.extracting import Extraction, wanted_material, wanted_positions
    from fastgen.games.pgn_text import styles_for
    from fastgen.games.pipeline import checked_reader
    from fastgen.games.selection import TagValues, checked_bounds, game_filter
    from fastgen.sources.inputs import inputs_of

    began, shown = time.perf_counter(), count(1)

    def complain(error: FastgenError) -> None:
        if (number := next(shown)) <= _MOST_ERRORS_SHOWN + 1:
            say(f"fastgen: {error if number <= _MOST_ERRORS_SHOWN else 'further errors are only counted'}")

    with warnings_as_messages():
        keeps = game_filter(min_rating, max_rating, time_control, TagValues.of(where or []))
        reader, (least, most) = checked_reader(game, chess960, keeps, encoding), checked_bounds("ply", min_ply, max_ply)
        styles = styles_for(notation, not no_comments, not no_variations)
        materials = list(map(wanted_material, material or []))
        sources = inputs_of(inputs)
        positions = [found for each in fen or [] for found in wanted_positions(each, game, chess960)]
        job = Extraction(reader, styles, positions, materials, least or 0, most, distinct, keep_broken, complain)
        with progress_bar() as progress:
            job.run(sources, output, progress)
        counts = job.counts
        details = f", {plural(counts['duplicates'], 'duplicate')} left out" * distinct
        details += f", {plural(counts['bad_variations'], 'variation')} with a bad move" * bool(counts["bad_variations"])
        details += f", {plural(counts['cut_off'], 'file')} cut off" * bool(counts["cut_off"])
        summary = f"{plural(reader.count, 'game')} read, {counts['kept']:,} kept"
        say(f"{summary}, {counts['unreadable']:,} could not be read{details}, in {time.perf_counter() - began:.1f} s")
