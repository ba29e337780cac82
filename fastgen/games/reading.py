"""`fastgen.read_games`."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import TypeVar, Unpack

from fastgen.games.batch import GameBatch
from fastgen.games.game import Game
from fastgen.games.pipeline import Needs, Pipeline, warn_of_lost_games
from fastgen.games.selection import Choice, Selection, takes_choice
from fastgen.runtime.entries import Part
from fastgen.runtime.processes import across_forks
from fastgen.runtime.sharing import in_turns
from fastgen.sources.inputs import Input, Sources, inputs_of

Result = TypeVar("Result")


def each_batch(
    inputs: list[Input], selection: Selection, step: Callable[[GameBatch], Result], *parts: Part
) -> Generator[Result]:
    """What `step` makes of each batch of games, in order. It runs on any thread."""
    lost = 0
    with closing(Pipeline(inputs, selection, Needs(parts)).run(lambda batch: (step(batch), len(batch.lost)))) as blocks:
        for results, _ in blocks:
            lost += sum(more for _, more in results)
            yield from (result for result, _ in results)
    warn_of_lost_games(lost)


@takes_choice
def read_games(source: Sources, **choice: Unpack[Choice]) -> Iterator[Game]:
    """Read games one by one, from PGN, [xiangqi's formats or a table](../games.md#what-it-reads).

    A file may be compressed, and of any size. What is wrong with one game goes to its `errors`, and reading goes on.

    >>> import io
    >>> [game.final_board().is_checkmate() for game in fastgen.read_games(io.StringIO("1. f3 e5 2. g4 Qh4# 0-1"))]
    [True]

    Args:
        source: A path, a folder, an open file, a data frame, "-" for standard input, or a list of those. The content
            tells the format, not the name.
        **choice: [Which games to keep, and how to read them](../games.md#choosing-games): `player`, `where`,
            `min_rating`, `max_rating`, `time_control`, `min_length`, `max_length`, `fen`, `material`, `pattern`,
            `distinct`, `sample`, `seed`, `limit`, `numbers`, `movetext_column`, `game`, `chess960`, `encoding` and
            `threads`.

    Raises:
        CutOffError: A compressed file ends too early. Its whole games come first.
        GameFileError: The file is missing, damaged, of another kind, or past a limit.
    """
    inputs, selection = inputs_of(source), Selection(choice)

    def games() -> Generator[Game]:
        with closing(each_batch(inputs, selection, lambda batch: batch)) as batches:
            for batch in batches:
                yield from Game._of_batch(batch)

    return in_turns(across_forks(games, next((each.name for each in inputs if each.is_pipe), None)))
