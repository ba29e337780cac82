"""Games in PGN's export format. Kernels write the moves; this mends the tags, and lists what a user has changed."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastgen.board.base import Board
from fastgen.board.position import Position
from fastgen.gamefiles.batch import GameBatch
from fastgen.gamefiles.escapes import comment_text, tags_text
from fastgen.gamefiles.game import Game
from fastgen.gamefiles.stream import TOO_DEEP
from fastgen.gamefiles.variations import new_tree
from fastgen.runtime.parts.gamefiles import write_batch, write_items, write_movetext
from fastgen.spec import board as questions
from fastgen.spec import pgn
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, GameFileError, quote
from fastgen.spec.limits import checked_flag, is_iterable, whole_number
from fastgen.spec.pgn import MAX_GAME_BYTES, MAX_NESTING, MAX_TAG_BYTES, MAX_TAGS, MAX_TOKENS, Style

_NOTATIONS = {
    "chess": {"san": questions.SAN, "lan": questions.LAN, "uci": questions.UCI},
    "xiangqi": {"iccs": questions.ICCS, "wxf": questions.WXF, "chinese": questions.CHINESE},
}
_LARGEST_NAG = 999
_DERIVED = "fen", "setup", "variant", "format", "ranks", "result"
_EDITABLE = {"moves", "comments", "nags", "variations"}
_PLAIN_NAMES = re.compile(rf"(?:[A-Za-z0-9]\w{{0,{pgn.LONGEST_NAME - 1}}}\n)*", re.ASCII)
_GROWTH = 3  # the text of a batch is nearly always less than this many times as long as its source
_PAST_LIMITS = "the game or one of its tags is past the limits of read_games, which could not read it back"
Item = tuple[int, int | str]  # a kind, and a move, a NAG or a comment


def styles_for(notation: str, comments: bool, variations: bool) -> dict[str, Style]:
    """By game. A notation of the other game leaves the usual one."""
    names = [name for names in _NOTATIONS.values() for name in names]
    if not isinstance(notation, str) or notation.lower() not in names:
        raise ArgumentError(
            f"notation must be 'iccs', 'wxf' or 'chinese', or 'san', 'lan' or 'uci', not {quote(notation)}"
        )
    flags = checked_flag("comments", comments), checked_flag("variations", variations)
    return {
        game: Style(own.get(notation.lower(), next(iter(own.values()))), *flags) for game, own in _NOTATIONS.items()
    }


def _tag_name(name: object) -> str:
    """In the characters that the standard allows."""
    plain = re.sub(r"(?a)\W", lambda mark: "_" if mark[0].isascii() else f"u{ord(mark[0]):04X}", str(name))
    plain = plain if plain[:1].isalnum() else f"X{plain}"
    if len(plain) > pgn.LONGEST_NAME:
        raise ArgumentError(f"the name of a tag is too long: {quote(name)}")
    return plain


def _tags(game: Game, style: Style) -> dict[str, str]:
    """Those that say how to read the moves are made from the board, so that they cannot be stale."""
    is_chess, root = game.game == CHESS.name, game._root
    given = {str(name): str(value) for name, value in game.headers.items() if value is not None}
    names = "\n".join([*given, ""])
    if names.count("\n") > len(given) or not _PLAIN_NAMES.fullmatch(names):
        given = {_tag_name(name): value for name, value in given.items()}
    first = "White" if is_chess or "White" in given and "Red" not in given else "Red"
    roster = {"Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?", first: "?", "Black": "?", "Result": "*"}
    tags = ({} if is_chess else {"Game": "Chinese Chess"}) | roster
    if isinstance(root, GameFileError):
        return tags | given
    tags |= {name: value for name, value in given.items() if name.lower() not in _DERIVED} | {"Result": game.result}
    if root and root.chess960:
        tags["Variant"] = "Chess960"
    elif is_chess and given.get("Variant") in ("Standard", "From Position"):
        tags["Variant"] = given["Variant"]
    if root and (root.chess960 or root.fen() != root.game.start_fen):
        tags |= {"SetUp": "1", "FEN": root.exact_fen()}
    return tags if is_chess else tags | {"Game": "Chinese Chess", "Format": pgn.FORMATS[style.notation]}


def _remarks(line: Game, ply: int, style: Style) -> Iterator[Item]:
    nags: Any = line.nags.get(ply, ())
    for nag in nags if is_iterable(nags) else [nags]:
        yield pgn.NAG, whole_number("a NAG", nag, 0, _LARGEST_NAG)
    if style.has_comments and line.comments.get(ply):
        yield pgn.COMMENT, str(line.comments[ply])


def _variations(line: Game, style: Style) -> dict[int, list[Game]]:
    found: Any = line._fitting_variations() if style.has_variations else {}
    if not isinstance(found, dict) or not all(
        isinstance(lines, list | tuple) and all(isinstance(each, Game) for each in lines) for lines in found.values()
    ):
        raise ArgumentError(f"variations must be a dict from plies to lists of Games, not {quote(found)}")
    return found


def _line_items(line: Game, board: Board, style: Style, is_main: bool) -> Iterator[Item | Game]:
    """A variation comes as a Game, while the board stands before the move that it replaces."""
    moves, variations = line.moves, _variations(line, style)
    if stray := [ply for ply in (*line.comments, *line.nags) if ply not in range(len(moves) + 1)]:
        raise ArgumentError(f"a comment or NAG is for ply {quote(stray[0])}, but the game has {len(moves)} plies")
    if stray := [ply for ply, lines in variations.items() if lines and ply not in range(1, max(len(moves), 1) + 1)]:
        raise ArgumentError(f"a variation is for ply {quote(stray[0])}, but the game has plies 1 to {len(moves)}")
    yield from [] if is_main else [(pgn.OPEN, 0)]
    yield from _remarks(line, 0, style)
    for ply, given in enumerate(moves, start=1):
        move = board._legal(given)
        yield pgn.WORD, move.code
        yield from _remarks(line, ply, style)
        yield from variations.get(ply, ())
        board.push(move)
    for error in line.errors:  # moves may be missing
        yield pgn.COMMENT, f"Error in the source: {error}{getattr(error, '_unread', '') * style.has_comments}"
    if not is_main:
        for _ in moves:
            board.pop()
        yield pgn.CLOSE, 0
        yield from () if moves else variations.get(1, ())  # they replace the same move as this one


def _items(game: Game, style: Style) -> Iterator[Item]:
    if isinstance(game._root, GameFileError):
        yield from _remarks(game, 0, style)
        yield from ((pgn.COMMENT, f"Error in the source: {error}") for error in game.errors)
        return
    board = game.board()
    open_lines = [_line_items(game, board, style, True)]
    while open_lines:
        item = next(open_lines[-1], None)
        if item is None:
            open_lines.pop()
        elif not isinstance(item, Game):
            yield item
        elif len(open_lines) > MAX_NESTING:
            raise ArgumentError(TOO_DEEP)
        else:
            open_lines.append(_line_items(item, board, style, False))


def _room(items: int, text: int) -> Any:
    return np.empty(pgn.ITEM_BYTES * (items + 2) + pgn.ESCAPED_BYTES * text, np.uint8)


def _changed_movetext(game: Game, root: Position, result: int, style: Style) -> bytes:
    text, items, depth, in_main_line = bytearray(), list[tuple[int, int, int, int]](), 0, 0
    for kind, value in _items(game, style):
        start = len(text)
        text += comment_text(value).encode() if isinstance(value, str) else b""
        items.append((kind, start, len(text), 0 if isinstance(value, str) else value))
        depth += (kind == pgn.OPEN) - (kind == pgn.CLOSE)
        in_main_line += depth == 0
        if max(len(text), len(items)) > MAX_GAME_BYTES or in_main_line > MAX_TOKENS:
            raise ArgumentError(_PAST_LIMITS)
    tree, out = new_tree(root.game, len(items), len(items) - in_main_line), _room(len(items), len(text))
    tree.items[: len(items)] = items
    padded = np.frombuffer(text + pgn.PADDING, np.uint8)
    return out[: write_items[root.game](padded, root.records, len(items), result, style, tree, out, 0)].tobytes()


def _movetext(game: Game, style: Style) -> bytes:
    root, result, source = (
        game._start(),
        pgn.RESULTS.index(game.result),
        game._whole_source() if style.has_variations else game._source,
    )
    if source and not game.errors and _EDITABLE.isdisjoint(vars(game)):
        size = len(source.text)
        tree, out = (
            new_tree(root.game, 2 * size, size * source.has_variations),
            np.empty(_GROWTH * size + 4096, np.uint8),
        )
        arguments = source.padded(), *source[1:4], root.records, source.first_rank, result, style, tree, out, 0
        if (end := write_movetext[root.game](*arguments)) != pgn.UNUSUAL:
            return out[:end].tobytes()
    return _changed_movetext(game, root, result, style)


def pgn_text(game: Game, style: Style) -> bytes:
    """Comments keep their own line ends, so only they make a line long."""
    tags = _tags(game, style)
    try:
        head = f"{tags_text(tags)}\n".encode()
        text = head + _movetext(game, style)
    except UnicodeEncodeError as error:
        raise ArgumentError(f"a header or comment is not valid Unicode: {quote(error.object[error.start])}") from None
    has_long_tag = len(head) > MAX_TAG_BYTES and max(map(len, head.splitlines())) > MAX_TAG_BYTES
    if len(text) > MAX_GAME_BYTES or len(tags) > MAX_TAGS or has_long_tag:
        raise ArgumentError(_PAST_LIMITS)
    return text


def batch_text(batch: GameBatch, style: Style) -> Iterator[bytes | Game]:
    """The text of the games, and in its place each game that needs `pgn_text`."""
    games, text = batch.games.copy(), np.frombuffer(batch.page.text, np.uint8)
    games["fault"] |= np.isin(batch.numbers, list(batch.problems))  # the kernel leaves a game with an error
    sizes = games["stop"] - games["start"]
    tree, ends = new_tree(batch.spec, 2 * int(sizes.max()), int(sizes.max())), np.empty(len(games), np.int64)
    out = np.empty(_GROWTH * int(sizes.sum()) + pgn.TAGS_BYTES * (len(games) + 8), np.uint8)
    arrays = text, batch.headers, games, batch.tokens, batch.rows, batch.positions
    write_batch[batch.spec](*arrays, style, tree, out, ends)
    left, start = np.diff(ends, prepend=0) == 0, 0
    for end, game in zip(ends[left].tolist(), Game._of_batch(batch.only(left)), strict=True):
        yield from (out[start:end].tobytes(), game)
        start = end
    yield out[start : ends[-1]].tobytes()
