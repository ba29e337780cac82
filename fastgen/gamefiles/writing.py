"""`fastgen.write_games`: games as PGN text in the standard's export format."""

import io
import os
import re
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, cast

from fastgen.board.base import Board
from fastgen.board.chess_board import ChessBoard
from fastgen.board.move import Move
from fastgen.board.origins import is_board_like
from fastgen.gamefiles.escapes import comment_text, tag_text
from fastgen.gamefiles.game import Game
from fastgen.gamefiles.sources import COMPRESSIONS, Source, compressing
from fastgen.runtime.files import checked_path, replacing
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, FastgenError, GameFileError, quote
from fastgen.spec.games import GAMES
from fastgen.spec.limits import is_iterable, whole_number
from fastgen.spec.pgn import LONGEST_NAME, MAX_GAME_BYTES, MAX_TAG_BYTES, MAX_TAGS, MAX_TOKENS

# For xiangqi: the Format tag, and the text of a move.
NOTATIONS: dict[str, tuple[str, Callable[[Any, Move], str]]] = {
    "iccs": ("ICCS", lambda _, move: f"{move.uci()[:2]}-{move.uci()[2:]}".upper() if move else "--"),
    "wxf": ("WXF", lambda board, move: board.wxf(move)),
    "chinese": ("Chinese", lambda board, move: board.chinese(move)),
}
_COLUMNS, _LARGEST_NAG = 79, 999
_DERIVED = "fen", "setup", "variant", "format", "result"


def _tag_name(name: object) -> str:
    """In the characters that the standard allows."""
    plain = re.sub(r"(?a)\W", lambda mark: "_" if mark[0].isascii() else f"u{ord(mark[0]):04X}", str(name))
    plain = plain if plain[:1].isalnum() else f"X{plain}"
    if len(plain) > LONGEST_NAME:
        raise ArgumentError(f"the name of a tag is too long: {quote(name)}")
    return plain


def _tags(game: Game, board: Board | None, notation: str) -> dict[str, str]:
    """Those that say how to read the moves are made from the board, so that they cannot be stale."""
    is_chess = game.game == CHESS.name
    given = {_tag_name(name): str(value) for name, value in game.headers.items() if value is not None}
    first = "White" if is_chess or "White" in given and "Red" not in given else "Red"
    roster = {"Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?", first: "?", "Black": "?", "Result": "*"}
    tags = ({} if is_chess else {"Game": "Chinese Chess"}) | roster
    if board is None:
        return tags | given
    tags |= {name: value for name, value in given.items() if name.lower() not in _DERIVED} | {"Result": game.result}
    is_chess960 = isinstance(board, ChessBoard) and board.chess960
    if is_chess960:
        tags["Variant"] = "Chess960"
    elif is_chess and given.get("Variant") in ("Standard", "From Position"):
        tags["Variant"] = given["Variant"]
    if is_chess960 or board.fen() != GAMES[game.game].start_fen:
        tags |= {"SetUp": "1", "FEN": board._position().exact_fen()}
    return tags if is_chess else tags | {"Game": "Chinese Chess", "Format": NOTATIONS[notation][0]}


def _remarks(game: Game, ply: int) -> Iterator[str]:
    nags: Any = game.nags.get(ply, ())
    yield from (f"${whole_number('a NAG', nag, 0, _LARGEST_NAG)}" for nag in (nags if is_iterable(nags) else [nags]))
    if game.comments.get(ply):
        yield comment_text(str(game.comments[ply]))


def _words(game: Game, board: Board | None, notation: str) -> Iterator[str]:
    if stray := [ply for ply in (*game.comments, *game.nags) if ply not in range(len(game.moves) + 1)]:
        raise ArgumentError(f"a comment or NAG is for ply {quote(stray[0])}, but the game has {len(game.moves)} plies")
    yield from _remarks(game, 0)
    needs_number = True
    for ply, given in enumerate(game.moves if board else (), start=1):
        assert board is not None
        move = board._legal(given)
        text = board.san(move) if isinstance(board, ChessBoard) else NOTATIONS[notation][1](board, move)
        number = f"{board.fullmove_number}. " if board.turn else f"{board.fullmove_number}... " * needs_number
        board.push(move)
        remarks = list(_remarks(game, ply))
        needs_number = bool(remarks)
        yield from (number + text, *remarks)
    yield from (comment_text(f"Error in the source: {error}") for error in game.errors)  # moves may be missing
    yield game.result


def pgn_text(game: Game, notation: str) -> bytes:
    """Comments keep their own line ends, so only they make a line long."""
    board = None if isinstance(game._root, GameFileError) else game.board()
    tags, lines = [tag_text(name, value) for name, value in _tags(game, board, notation).items()], [""]
    words = list(_words(game, board, notation))
    for word in words:
        if lines[-1] and len(lines[-1]) + 1 + len(word) > _COLUMNS:
            lines.append("")
        lines[-1] += " " * bool(lines[-1]) + word
    try:
        text = "\n".join([*tags, "", *lines, "", ""]).encode()
    except UnicodeEncodeError as error:
        raise ArgumentError(f"a header or comment is not valid Unicode: {quote(error.object[error.start])}") from None
    is_too_large = len(text) > MAX_GAME_BYTES or len(words) > MAX_TOKENS or len(tags) > MAX_TAGS
    if is_too_large or max(len(tag.encode()) for tag in tags) > MAX_TAG_BYTES:
        raise ArgumentError(
            "the game or one of its tags is past the limits of read_games, which could not read it back"
        )
    return text


_OTHER_FORMATS = ".xqf", ".wxf", ".ubb", ".cbr"


@contextmanager
def _writer(target: Source) -> Iterator[Callable[[bytes], object]]:
    if isinstance(target, str | os.PathLike) and target != "-":
        path = checked_path("the target", target)
        suffix = path.suffix.lower()
        if suffix in _OTHER_FORMATS:
            raise ArgumentError(f"write_games writes PGN only, so it does not write {quote(path.name)}")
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


def write_games(target: Source, games: Iterable[Game | Board] | Game | Board, *, notation: str = "iccs") -> int:
    """Write games, or the moves of boards, as PGN in UTF-8. Returns their number.

    >>> import io, fastgen
    >>> board, text = fastgen.ChessBoard(), io.StringIO()
    >>> board.push("e4")
    >>> write_games(text, [board]), text.getvalue().split()[-3:]
    (1, ['1.', 'e4', '*'])

    Args:
        target: A path, an open file, or "-" for standard output. A path is replaced only once all is written,
            and compressed if it ends in .zst, .gz, .bz2, .xz or .zip.
        games: Read one at a time, so it may be `read_games` of any file.
        notation: For xiangqi: "iccs", "wxf" or "chinese". Chess is always in SAN.
    """
    if not isinstance(notation, str) or notation.lower() not in NOTATIONS:
        raise ArgumentError(f"notation must be 'iccs', 'wxf' or 'chinese', not {quote(notation)}")
    if isinstance(games, Game) or is_board_like(games):
        games = [cast(Board, games)]
    if isinstance(games, str | bytes) or not is_iterable(games):
        raise ArgumentError(f"games must be Games or boards, not {quote(games)}; the target comes first")
    count = 0
    with _writer(target) as write:
        for count, game in enumerate(games, start=1):
            try:
                text = pgn_text(game if isinstance(game, Game) else Game(game), notation.lower())
            except FastgenError as error:
                raise type(error)(f"game {count}: {error}") from error
            try:
                write(text)
            except UnicodeEncodeError as error:
                raise ArgumentError(f"game {count}: {error}; open the file as UTF-8") from error
    return count
