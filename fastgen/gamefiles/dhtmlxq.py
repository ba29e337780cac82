"""DhtmlXQ, the format of dpxq.com: fields such as [DhtmlXQ_red]...[/DhtmlXQ_red], as text or inside a web page."""

import re
import warnings
from collections.abc import Iterator

from fastgen.gamefiles.formats import wrong_kind
from fastgen.gamefiles.stream import CHUNK_BYTES, Stream, cut_off, located
from fastgen.gamefiles.translation import PIECES, Translation, fen_of, is_on_board, move_word, pgn_of
from fastgen.spec.errors import CutOffError, GameFileError, quote
from fastgen.spec.pgn import MAX_GAME_BYTES, MAX_TOKENS
from fastgen.spec.xiangqi import RANKS, Point

_FIRST_FIELD, _END = re.compile(rb"\[DhtmlXQ[]_]"), re.compile(rb"\[/DhtmlXQ\]|(?P<next>\[DhtmlXQ\])")
_FIELD = re.compile(r"\[DhtmlXQ_(\w{1,64})\]")
_PGN_TAG = re.compile(rb'\[(?:Event|Game|Red|White|FEN) "')
_UNFINISHED = CutOffError, "the next game begins before this one has ended"
_LONGEST_MARK = len("[/DhtmlXQ]")
_START = "0919293949596979891777062646668600102030405060708012720323436383"
_ABSENT, _NOWHERE = "99", (-1, -1)
_TAGS = {
    "place": "Site",
    "redteam": "RedTeam",
    "blackteam": "BlackTeam",
    "redrating": "RedElo",
    "blackrating": "BlackElo",
}
_TAGS |= {name: name.capitalize() for name in ("title", "event", "date", "round", "red", "black", "author", "remark")}
_TAGS |= {"open": "Opening", "timerule": "TimeRule"}
_RESULTS = {
    "[红紅][先方]?[胜勝]|黑[先方]?[负負]|1-0": "1-0",
    "黑[先方后後]?[胜勝]|[红紅][先方]?[负負]|0-1": "0-1",
    "和|1/2": "1/2-1/2",
}


def _line_ends(data: bytes) -> int:
    return data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")


def _point(digits: str) -> Point:
    """The file, then the row from the top."""
    return (int(digits[0]), RANKS - 1 - int(digits[1])) if re.fullmatch("[0-9]{2}", digits) else _NOWHERE


def _fen(fields: dict[str, str], first_origin: Point | None) -> str | None:
    if fields.get("fen"):
        return fields["fen"]
    squares = fields.get("binit") or _START
    if len(squares) == 2 * len(PIECES):
        points = [None if pair == _ABSENT else _point(pair) for pair in re.findall("..", squares, re.DOTALL)]
        if all(point is None or is_on_board(point) for point in points):
            return fen_of(points, first_origin)
    return f"binit:{quote(squares)}"  # the replay refuses it as a FEN


def _game(block: bytes, line: int) -> Translation:
    # Closing marks are sometimes misnamed, so any of them ends a value.
    names_and_values = _FIELD.split(block.decode(errors="replace"))[1:]
    values = (value.partition("[/DhtmlXQ")[0].strip() for value in names_and_values[1::2])
    fields = {name.lower(): value for name, value in zip(names_and_values[::2], values, strict=True) if value}
    groups = re.findall(".{1,4}", "".join(fields.get("movelist", "").split())[: 4 * (MAX_TOKENS + 1)])
    words = [move_word(_point(group[:2]), _point(group[2:]), group) for group in groups]
    headers: dict[str, str | None] = {tag: fields.get(name) for name, tag in _TAGS.items()}
    headers["Result"] = next(
        (pgn for pattern, pgn in _RESULTS.items() if re.search(pattern, fields.get("result", ""))), None
    )
    headers["FEN"] = _fen(fields, _point(groups[0][:2]) if groups else None)
    comments = {
        int(name[7:]): text.replace("||", "\n") for name, text in fields.items() if re.fullmatch("comment[0-9]+", name)
    }
    return Translation(
        pgn_of(headers, words, comments), line + _line_ends(block[: max(block.find(b"[DhtmlXQ_movelist]"), 0)])
    )


def translate(stream: Stream) -> Iterator[Translation]:
    line, games, has_pgn = 1, 0, False
    while ahead := stream.peek(CHUNK_BYTES):
        start = _FIRST_FIELD.search(ahead)
        if not start or start.start():  # skip the page around it, but not half of a mark or of a CRLF
            most = len(ahead) if len(ahead) < CHUNK_BYTES else len(ahead[:-_LONGEST_MARK].removesuffix(b"\r"))
            page = stream.read(start.start() if start else most)
            line, has_pgn = line + _line_ends(page), has_pgn or bool(_PGN_TAG.search(page))
            continue
        end = _END.search(ahead, 1) or _END.search(ahead := stream.peek(MAX_GAME_BYTES), 1)
        if not end and len(ahead) == MAX_GAME_BYTES:
            cause = f"the game is larger than the limit of {MAX_GAME_BYTES >> 20} MiB"
            raise located(GameFileError, stream.name, cause, line)
        if not end:
            raise stream.error or cut_off(stream.name)
        block = stream.read(end.start() if end["next"] else end.end())
        yield _game(block, line)._replace(problem=_UNFINISHED if end["next"] else None)
        line, games = line + _line_ends(block), games + 1
    stream.read()
    if not games:
        raise wrong_kind(stream.name, "a web page")
    if has_pgn:
        warnings.warn(f"{stream.name}: only its DhtmlXQ games were read; put its PGN in another file", stacklevel=2)
