"""Games in PGN's export format. Kernels write the moves; this mends the tags, and lists what a user has changed."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import starmap
from numbers import Real
from typing import Any

import numpy as np

from fastgen.board.base import Board
from fastgen.board.position import Position
from fastgen.formats.escapes import comment_text, read_headers, read_tags, tag_text, tags_text
from fastgen.games.batch import BAD_TAG_CAUSE, GameBatch, decided
from fastgen.games.game import Game
from fastgen.games.movetext import new_tree
from fastgen.runtime.parts.gamefiles import write_batch, write_items, write_movetext
from fastgen.sources.stream import TOO_DEEP
from fastgen.spec import board as questions
from fastgen.spec import pgn
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, FastgenError, GameFileError, quote
from fastgen.spec.limits import checked_flag, is_iterable, whole_number
from fastgen.spec.pgn import MAX_GAME_BYTES, MAX_NESTING, MAX_TAG_BYTES, MAX_TAGS, MAX_TOKENS, Style

_NOTATIONS = {
    "chess": {"san": questions.SAN, "lan": questions.LAN, "uci": questions.UCI},
    "xiangqi": {"iccs": questions.ICCS, "wxf": questions.WXF, "chinese": questions.CHINESE},
}
_LARGEST_NAG, _LARGEST_NUMBER = 999, 10**8
_DERIVED = "fen", "setup", "variant", "ranks"
_NOTATION_NAMES = [name.lower() for name in pgn.FORMATS]
_CLOCK = re.compile(r"\[%clkc?\s[^]]*\]\s*")
_SCORE = re.compile(r"\[%eval\s[^]]*\]\s*|^(?:\(\S+\)\s+)?[-+]?M?[\d.,]+/\d+\s*|\bwv=[^,\s]*,?\s*")
_STRUCTURE = re.compile(rb"(\{[^}]*\}?|;[^\r\n]*|[()])")
_PLAIN_NAMES = re.compile(rf"(?:[A-Za-z0-9]\w{{0,{pgn.LONGEST_NAME - 1}}}\n)*", re.ASCII)
_GROWTH = 3  # the text of a batch is nearly always less than this many times as long as its source
_PAST_LIMITS = "the game or one of its tags is past the limits of read_games, which could not read it back"
Item = tuple[int, int | str]  # a kind, and a move, a NAG or a comment


def styles_for(notation: str | None, comments: bool, variations: bool) -> dict[str, Style]:
    """How to write each game. A notation of the other game leaves the usual one."""
    names = [name for names in _NOTATIONS.values() for name in names]
    if notation is not None and (not isinstance(notation, str) or notation.lower() not in names):
        raise ArgumentError(
            f"notation must be 'iccs', 'wxf' or 'chinese', or 'san', 'lan' or 'uci', not {quote(notation)}"
        )
    flags = checked_flag("comments", comments), checked_flag("variations", variations)
    return {
        game: Style(own.get(str(notation).lower(), next(iter(own.values()))), *flags)
        for game, own in _NOTATIONS.items()
    }


def _tag_name(name: object) -> str:
    """A tag's name in the characters that the standard allows."""
    plain = re.sub(r"(?a)\W", lambda mark: "_" if mark[0].isascii() else f"u{ord(mark[0]):04X}", str(name))
    plain = plain if plain[:1].isalnum() else f"X{plain}"
    if len(plain) > pgn.LONGEST_NAME:
        raise ArgumentError(f"the name of a tag is too long: {quote(name)}")
    return plain


def _fen(root: Position, given: str) -> str:
    """A castling field with a right that was dropped stays as it was given, as long as it means the same."""
    fields = root.exact_fen().split()
    rights = "".join(given.split()[2:3])
    if root.game is CHESS and rights.isalpha() and len(rights) > len(fields[2].strip("-")):
        with suppress(FastgenError):
            fen = " ".join([*fields[:2], rights, *fields[3:]])
            if Position.from_fen(fen, chess960=root.chess960).records.tobytes() == root.records.tobytes():
                return fen
    return " ".join(fields)


def _derived_tags(game: Game, given: dict[str, str], as_read: dict[str, str]) -> dict[str, str]:
    """The tags that say where the moves start. They are made from the board, so they cannot be stale."""
    root, variant, tags = game._root, given.get("Variant"), {}
    assert not isinstance(root, GameFileError)
    if root and root.chess960:
        tags["Variant"] = "Chess960"
    elif variant and (variant == as_read.get("Variant") or variant in ("Standard", "From Position")):
        tags["Variant"] = variant
    if root and (root.chess960 or root.fen() != root.game.start_fen):
        tags |= {"SetUp": "1", "FEN": _fen(root, given.get("FEN", ""))}
    return tags


def _values_by_name(game: Game, as_read: list[tuple[str, str]]) -> dict[str, list[str]]:
    """The game's headers under names that PGN allows. A tag that the file repeated has all its values."""
    given = {str(name): [str(value)] for name, value in game.headers.items() if value is not None}
    if len(last := dict(as_read)) < len(as_read):
        kept = {name for name, value in last.items() if given.get(name) == [value]}
        given |= {name: [value for each, value in as_read if each == name] for name in kept}
    names = "\n".join([*given, ""])
    if names.count("\n") == len(given) and _PLAIN_NAMES.fullmatch(names):
        return given
    renamed: dict[str, list[str]] = {}
    for name, values in given.items():
        renamed.setdefault(_tag_name(name), []).extend(values)
    return renamed


def _tags(game: Game, style: Style) -> list[tuple[str, str]]:
    """The seven standard tags come first."""
    is_chess, as_read = game.game == CHESS.name, list(read_tags(game._header_lines))
    given = _values_by_name(game, as_read)
    last = {name: values[-1] for name, values in given.items()}
    first = "White" if is_chess or "White" in given and "Red" not in given else "Red"
    roster = {"Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?", first: "?", "Black": "?", "Result": "*"}
    tags = {name: [value] for name, value in (({} if is_chess else {"Game": "Chinese Chess"}) | roster).items()} | given
    if not isinstance(game._root, GameFileError):
        tags = {name: values for name, values in tags.items() if name.lower() not in _DERIVED}
        if decided(result := tags["Result"][-1]) or result.strip() in ("", "*", "?"):  # else it is a forfeit, say
            tags["Result"] = [*tags["Result"][:-1], game.result]
        tags |= {name: [value] for name, value in _derived_tags(game, last, dict(as_read)).items()}
    pairs = [(name, value) for name, values in tags.items() for value in values]
    if is_chess or isinstance(game._root, GameFileError):
        return pairs
    others = [pair for pair in pairs if pair[0].lower() != "format" or pair[1].lower() not in _NOTATION_NAMES]
    return [*others, ("Format", pgn.FORMATS[style.notation])]


def _checked_number(name: str, value: Any, least: float) -> float:
    if not isinstance(value, Real) or not least <= float(value) < _LARGEST_NUMBER:
        raise ArgumentError(f"{name} must be a number from {least:,.0f} to {_LARGEST_NUMBER:,}, not {quote(value)}")
    return round(float(value), 3)


def _clock_command(seconds: Any) -> str:
    minutes, rest = divmod(_checked_number("a clock", seconds, 0), 60)
    return f"[%clk {minutes // 60:.0f}:{minutes % 60:02.0f}:{f'{rest:06.3f}'.rstrip('0').rstrip('.')}]"


def _score_command(score: Any, mate: Any, is_new_mate: bool) -> str:
    """Empty if the user has taken the score away."""
    if mate is not None and (is_new_mate or score in (math.inf, -math.inf)):
        return f"[%eval #{whole_number('a mate', mate, -_LARGEST_NUMBER, _LARGEST_NUMBER)}]"
    if score is None or is_new_mate and score in (math.inf, -math.inf):
        return ""
    return f"[%eval {_checked_number('a score that is not in `mates`', score, -_LARGEST_NUMBER)}]"


def _comments(line: Game) -> dict[int, str]:
    """PGN keeps clocks and scores in the comments, so the user's changes to them go there."""
    comments = dict(line.comments)

    def changed(name: str) -> set[int]:
        now, read = getattr(line, name), line._as_read(name)
        return {ply for ply in (*now, *read) if now.get(ply) != read.get(ply)}

    def put(ply: int, old: re.Pattern[str], command: str) -> None:
        comments[ply] = f"{command} {old.sub('', str(comments.get(ply) or ''))}".strip()

    for ply in changed("clocks"):
        put(ply, _CLOCK, "" if line.clocks.get(ply) is None else _clock_command(line.clocks[ply]))
    for ply in changed("evals") | (new_mates := changed("mates")):
        put(ply, _SCORE, _score_command(line.evals.get(ply), line.mates.get(ply), ply in new_mates))
    return comments


def _remarks(line: Game, style: Style) -> dict[int, list[Item]]:
    """The NAGs and comment of each ply. Those that were read for moves that the user has taken away go with them."""
    found, plies = dict[int, list[Item]](), range(len(line.moves) + 1)
    for name, by_ply in (("nags", line.nags), ("comments", _comments(line) if style.has_comments else {})):
        read = line._as_read(name) if any(ply not in plies for ply in by_ply) else {}
        for ply, value in by_ply.items():
            if ply not in plies and value and ply not in read:
                raise ArgumentError(f"a comment or NAG is for ply {quote(ply)}, but the game has {plies[-1]} plies")
            if name == "nags":
                nags = value if is_iterable(value) else [value]
                found[ply] = [(pgn.NAG, whole_number("a NAG", nag, 0, _LARGEST_NAG)) for nag in nags]
            elif value:
                found.setdefault(ply, []).append((pgn.COMMENT, str(value)))
    return found


def _check_whole(line: Game) -> None:
    if line.errors:
        cause = f"it was not read whole, so it can only be copied unchanged ({line.errors[0]})"
        raise ArgumentError(f"{cause}. To write just what was read, clear the `errors` of that game or variation")


def _line_items(line: Game, board: Board, style: Style, is_main: bool) -> Iterator[Item | Game]:
    """A variation comes as a Game, while the board stands before the move that it replaces."""
    _check_whole(line)
    moves, remarks = line.moves, _remarks(line, style)
    variations = line._fitting_variations() if style.has_variations else {}
    if stray := [ply for ply, lines in variations.items() if lines and ply not in range(1, max(len(moves), 1) + 1)]:
        raise ArgumentError(f"a variation is for ply {quote(stray[0])}, but the game has plies 1 to {len(moves)}")
    yield from [] if is_main else [(pgn.OPEN, 0)]
    yield from remarks.get(0, ())
    for ply, given in enumerate(moves, start=1):
        move = board._legal(given)
        yield pgn.WORD, move.code
        yield from remarks.get(ply, ())
        yield from variations.get(ply, ())
        board.push(move)
    if not is_main:
        for _ in moves:
            board.pop()
        yield pgn.CLOSE, 0
        yield from () if moves else variations.get(1, ())  # they replace the same move as this one


def _items(game: Game, style: Style) -> Iterator[Item]:
    if isinstance(game._root, GameFileError):
        _check_whole(game)
        yield from _remarks(game, style).get(0, ())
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


def _unchanged_movetext(game: Game, style: Style) -> bytes | None:
    """Straight from the source's tokens. None if they hold something unusual, such as a bad move."""
    source, root = game._whole_source() if style.has_variations else game._source, game._start()
    if source is None or game.errors:
        return None
    size, result = len(source.text), pgn.RESULTS.index(game.result)
    tree, out = new_tree(root.game, 2 * size, size * source.has_variations), np.empty(_GROWTH * size + 4096, np.uint8)
    arguments = source.padded(), *source[1:4], root.records, source.first_rank, result, style, tree, out, 0
    return None if (end := write_movetext[root.game](*arguments)) == pgn.UNUSUAL else out[:end].tobytes()


def _without_unwanted(moves: bytes, style: Style) -> Iterator[bytes]:
    """The text of moves that cannot be read, less the comments or variations that are to be left out."""
    depth = 0
    for part in _STRUCTURE.split(moves):
        depth += part == b"("
        is_unwanted = depth and not style.has_variations or part.startswith((b"{", b";")) and not style.has_comments
        yield b" " * (part == b"(" or not depth) if is_unwanted else part
        depth -= part == b")" and depth > 0


def _copied(game: Game, tags: bytes, moves: bytes, style: Style) -> bytes:
    """A game that was not read whole, as its text stood. Only its tags may have been changed."""
    if game.headers != read_headers(game._header_lines):
        if any(BAD_TAG_CAUSE in str(error) for error in game.errors):
            _check_whole(game)
        given = _values_by_name(game, list(read_tags(game._header_lines)))
        tags = "\n".join(tag_text(name, value) for name, values in given.items() for value in values).encode()
        moves = b"\n\n" + moves.lstrip()
    moves = b"".join(_without_unwanted(moves, style)).rstrip()
    return tags + (moves or b"\n\n*") + b"\n\n"  # without a result, its tags could run into the next game's


def pgn_text(game: Game, style: Style) -> bytes:
    """Comments keep their own line ends, so only they make a line long."""
    is_changed = game._is_changed()
    moves = None if is_changed else _unchanged_movetext(game, style)
    try:
        if not (moves or is_changed) and (broken := game._text_if_broken(style.has_variations)):
            return _copied(game, *broken, style)
        tags = _tags(game, style)
        is_repeated = len(by_name := dict(tags)) < len(tags)
        head = ("\n".join(starmap(tag_text, tags)) if is_repeated else tags_text(by_name)).encode() + b"\n"
        text = head + (moves or _changed_movetext(game, game._start(), pgn.RESULTS.index(game.result), style))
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
