"""`fastgen.write_games`: games to a file, compressed or not, as PGN."""

import io
import os
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, cast

from fastgen.board.base import Board
from fastgen.board.origins import is_board_like
from fastgen.gamefiles.game import Game
from fastgen.gamefiles.pgn_text import pgn_text, styles_for
from fastgen.gamefiles.sources import COMPRESSIONS, GAME_SUFFIXES, Source, compressing
from fastgen.runtime.files import checked_path, replacing
from fastgen.spec.errors import ArgumentError, FastgenError, quote
from fastgen.spec.limits import is_iterable


@contextmanager
def writer(target: Source) -> Iterator[Callable[[bytes], object]]:
    if isinstance(target, str | os.PathLike) and target != "-":
        path = checked_path("the target", target)
        suffix = path.suffix.lower()
        if suffix in GAME_SUFFIXES and suffix != ".pgn":
            raise ArgumentError(f"fastgen writes PGN only, so it does not write {quote(path.name)}")
        with ExitStack() as cleanup:
            file = cleanup.enter_context(replacing(path))
            if suffix in COMPRESSIONS:
                file = cleanup.enter_context(compressing(file, suffix))
            elif suffix == ".zip":
                archive = cleanup.enter_context(zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED))
                file = cleanup.enter_context(
                    archive.open(f"{path.stem.removesuffix('.pgn')}.pgn", "w", force_zip64=True)
                )
            yield file.write
        return
    stream: Any = sys.stdout if isinstance(target, str) else target
    if (
        not hasattr(stream, "write")
        or getattr(stream, "closed", False)
        or isinstance(stream, io.IOBase)
        and not stream.writable()
    ):
        raise ArgumentError(f"the target must be a path, '-' or a file that is open for writing, not {quote(target)}")
    is_text = isinstance(stream, io.TextIOBase) or hasattr(stream, "encoding")
    yield (lambda data: stream.write(data.decode())) if is_text else stream.write


def write_games(
    target: Source,
    games: Iterable[Game | Board] | Game | Board,
    *,
    notation: str = "iccs",
    comments: bool = True,
    variations: bool = True,
) -> int:
    """Write games, or the moves of boards, as PGN in UTF-8. Returns their number.

    >>> import io
    >>> text = io.StringIO()
    >>> fastgen.write_games(text, [fastgen.ChessBoard("startpos moves e2e4")]), text.getvalue().split()[-3:]
    (1, ['1.', 'e4', '*'])

    Args:
        target: A path, an open file, or "-" for standard output. A path is compressed if it ends in .zst, .gz, .bz2,
            .xz or .zip. It is replaced only when all is written, so it may be the file being read.
        games: They are taken one at a time, so this may be `read_games` of a file of any size.
        notation: "san", "lan" or "uci" for chess; "iccs", "wxf" or "chinese" for xiangqi. If it does not fit a game,
            chess is written in SAN and xiangqi in ICCS.
        comments: If false, comments are left out, and so are the clocks and scores in them.
        variations: If false, only the main lines are written.

    Raises:
        FastgenError: The target cannot be written, or a game that you changed has an illegal move.
    """
    styles = styles_for(notation, comments, variations)
    if isinstance(games, Game) or is_board_like(games):
        games = [cast(Board, games)]
    if isinstance(games, str | bytes) or not is_iterable(games):
        raise ArgumentError(f"games must be Games or boards, not {quote(games)}; the target comes first")
    count = 0
    with writer(target) as write:
        for count, game in enumerate(games, start=1):
            try:
                whole = game if isinstance(game, Game) else Game(game)
                text = pgn_text(whole, styles[whole.game])
            except FastgenError as error:
                raise type(error)(f"game {count}: {error}") from error
            try:
                write(text)
            except UnicodeEncodeError as error:
                raise ArgumentError(f"game {count}: {error}; open the file as UTF-8") from error
    return count
