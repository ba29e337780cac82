"""`fastgen.read_games`."""

from collections.abc import Callable, Iterator
from typing import Any

from fastgen.gamefiles.decoding import checked_encoding
from fastgen.gamefiles.game import Game
from fastgen.gamefiles.reader import Reader
from fastgen.gamefiles.sources import Source, check_source
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.games import CHESS, game_named
from fastgen.spec.limits import checked_flag


def checked_reader(game: str | None, chess960: bool, where: Any, encoding: str | None) -> Reader:
    name, chess960 = None if game is None else game_named(game).name, checked_flag("chess960", chess960)
    if chess960 and name not in (None, CHESS.name):
        raise ArgumentError(f"chess960 is a form of chess, but the game is {name}")
    if where is not None and not callable(where):
        raise ArgumentError(f"where must be a function of the headers, not {quote(where)}")
    return Reader(name, chess960, checked_encoding(encoding), where)


def read_games(
    source: Source,
    *,
    game: str | None = None,
    chess960: bool = False,
    where: Callable[[dict[str, str]], object] | None = None,
    encoding: str | None = None,
) -> Iterator[Game]:
    """The games of a file in PGN, WXF, XQF or DhtmlXQ, one by one. It may be compressed, and of any size.

    What is wrong with one game goes to its `errors`, and reading goes on.

    >>> import io
    >>> [game.final_board().is_checkmate() for game in read_games(io.StringIO("1. f3 e5 2. g4 Qh4# 0-1"))]
    [True]

    Args:
        source: A path, an open file, or "-" for standard input.
        game: "chess" or "xiangqi". By default each game's tags and moves decide.
        chess960: Take every chess game for Chess960, even without a Variant tag.
        where: Gets each game's headers. If it returns false, the game is skipped and its moves are not played.
        encoding: By default it is recognised.

    Raises:
        CutOffError: A compressed file ends too early. Its whole games come first.
        GameFileError: The file is missing, damaged, of another kind, or past a limit. Also the base of the other.
    """
    check_source(source)
    reader = checked_reader(game, chess960, where, encoding)
    return (each for batch in reader.batches(source) for each in Game._of_batch(batch))
