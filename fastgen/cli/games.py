"""`fastgen games`."""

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
        str,
        option(
            "notation",
            "NAME",
            "san (the default), lan or uci for chess; iccs (the default), wxf or chinese for xiangqi.",
        ),
    ] = "san",
    no_comments: Annotated[bool, flag("no-comments", "Leave out comments, and the clocks and scores in them.")] = False,
    no_variations: Annotated[bool, flag("no-variations", "Write only the main lines.")] = False,
    keep_broken: Annotated[
        bool, flag("keep-broken", "Also copy the games with an error, as their text stands.")
    ] = False,
    **choice: Any,
) -> None:
    """Convert, merge, clean and filter game files into one PGN."""
    from fastgen.games.extracting import extract
    from fastgen.games.pgn_text import styles_for
    from fastgen.games.selection import Choice, Selection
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
