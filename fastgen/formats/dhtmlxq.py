"""DhtmlXQ, the format of dpxq.com: fields such as [DhtmlXQ_red]...[/DhtmlXQ_red], as text or inside a web page."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial

from fastgen.formats.layout import wrong_kind
from fastgen.formats.translation import (
    PIECES,
    EmbeddedPgn,
    Line,
    Translation,
    bad_word,
    fen_of,
    is_on_board,
    move_word,
    pgn_of,
    result_of,
)
from fastgen.sources.stream import CHUNK_BYTES, TOO_LARGE, Stream, cut_off, located
from fastgen.spec.errors import CutOffError, GameFileError, quote
from fastgen.spec.pgn import MAX_GAME_BYTES, MAX_TOKENS
from fastgen.spec.xiangqi import RANKS, Point

_WRAPPER = rb"DhtmlXQ(?:iFrame|HTML)?\]"
_FIRST_FIELD, _END = (
    re.compile(rb"\[(?!(?<=['\x22]\[)DhtmlXQ_movelist)(?:DhtmlXQ_|%s)" % _WRAPPER),  # not a script's text
    re.compile(rb"\[/%s|(?P<next>\[%s)" % (_WRAPPER, _WRAPPER)),
)
_OPENINGS = re.compile(rb"(?:\[%s\s*)*" % _WRAPPER)
# dpxq.com's own pages keep the moves in a script, with a mark around the main line and around each variation.
_SCRIPT = re.compile(rb"DhtmlXQ_movelist\s*=\s*['\"]([^'\"]*)")
_IN_SCRIPT = re.compile(r"\[(?:DhtmlXQ_move_|DhtmlXQ_)?([0-9]+_[0-9]+_[0-9]+|movelist)\]([0-9]*)")
_FIELD = re.compile(r"\[DhtmlXQ_(\w{1,64})\]")
_PGN_TAG = re.compile(rb'\[(?:Event|Game|Red|White|FEN) "')
_UNFINISHED = CutOffError, "the next game begins before this one has ended"
_LONGEST_MARK = len("[/DhtmlXQiFrame]")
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
_VARIATION = re.compile(r"move_([0-9]{1,9})_([0-9]{1,9})_([0-9]{1,9})")  # its parent, its first ply and its number
_COMMENT = re.compile(r"comment(?:([0-9]{1,9})_)?([0-9]{1,9})")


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


@lru_cache(1 << 14)
def _word(digits: str) -> str:
    return move_word(_point(digits[:2]), _point(digits[2:]), digits)


def _line(moves: str) -> Line:
    return Line(list(map(_word, re.findall(".{1,4}", "".join(moves.split())[: 4 * (MAX_TOKENS + 1)]))))


def _pgn(headers: dict[str, str | None], fields: dict[str, str]) -> bytes:
    """The fields count plies from the start of the game, and give a parent a lower number."""
    lines = {0: (_line(fields.get("movelist", "")), 0)}  # each with the plies before it
    found = (match for name in fields if (match := _VARIATION.fullmatch(name)))
    for match in sorted(found, key=lambda match: int(match[3])):
        (parent, ply, number), line = map(int, match.groups()), _line(fields[match[0]])
        owner, before = lines.get(parent, (Line(), 0))
        if 0 < ply - before <= len(owner.words) and number not in lines:
            owner.variations.setdefault(ply - before, []).append(line)
            lines[number] = line, ply - 1
        else:  # it branches off nowhere, and becomes a variation with an error
            lines[0][0].variations.setdefault(1, []).append(Line([bad_word(match[0]), *line.words]))
    for name, text in fields.items():
        if (comment := _COMMENT.fullmatch(name)) and (number := int(comment[1] or 0)) in lines:
            lines[number][0].comments[int(comment[2]) - lines[number][1]] = text.replace("||", "\n")
    return pgn_of(headers, lines[0][0])


def _moves_in_script(script: str) -> dict[str, str]:
    found = _IN_SCRIPT.findall(script) or [("movelist", script)]
    return {"movelist" if name in ("0_1_0", "movelist") else f"move_{name}": moves for name, moves in found}


def _game(block: bytes, line: int, script: bytes) -> Translation:
    # Closing marks are sometimes misnamed, so any of them ends a value.
    names_and_values = _FIELD.split(block.decode())[1:]
    values = (value.partition("[/DhtmlXQ")[0].strip() for value in names_and_values[1::2])
    fields = {name.lower(): value for name, value in zip(names_and_values[::2], values, strict=True) if value}
    fields |= {} if "movelist" in fields or not script else _moves_in_script(script.decode())
    first = "".join(fields.get("movelist", "").split())[:2]
    headers: dict[str, str | None] = {tag: fields.get(name) for name, tag in _TAGS.items()}
    headers["Result"], headers["FEN"] = result_of(fields.get("result", "")), _fen(fields, _point(first))
    line += _line_ends(block[: max(block.find(b"[DhtmlXQ_movelist]"), 0)])
    main = {name: value for name, value in fields.items() if "_" not in name}
    return Translation(_pgn(headers, main), line, None, partial(_pgn, headers, fields) if main != fields else None)


def _page(stream: Stream, *ends: re.Pattern[bytes]) -> Iterator[bytes]:
    """Read the text around the games, up to the first of the `ends`."""
    while ahead := stream.peek(CHUNK_BYTES):
        if starts := [found.start() for end in ends if (found := end.search(ahead))]:
            yield stream.read(min(starts))
            return
        # Half of a mark or of a CRLF stays for the next look.
        yield stream.read(len(ahead) if len(ahead) < CHUNK_BYTES else len(ahead[:-_LONGEST_MARK].removesuffix(b"\r")))


def translate(stream: Stream) -> Iterator[Translation | EmbeddedPgn]:
    """Read each EmbeddedPgn to its end before taking the next item."""
    line, games, script = 1, 0, b""

    def counted(chunks: Iterator[bytes]) -> Iterator[bytes]:
        nonlocal line
        for chunk in chunks:
            line += _line_ends(chunk)
            yield chunk

    while ahead := stream.peek(CHUNK_BYTES):
        if _PGN_TAG.match(ahead):
            yield EmbeddedPgn(Stream(stream.name, counted(_page(stream, _FIRST_FIELD))), line)
            games += 1
            continue
        if not _FIRST_FIELD.match(ahead):
            for text in _page(stream, _FIRST_FIELD, _PGN_TAG):
                line, script = line + _line_ends(text), next(reversed(_SCRIPT.findall(text)), script)
            continue
        inside = max(_OPENINGS.match(ahead).end(), 1)  # type: ignore[union-attr]
        end = _END.search(ahead, inside) or _END.search(ahead := stream.peek(MAX_GAME_BYTES), inside)
        if not end and len(ahead) == MAX_GAME_BYTES:
            raise located(GameFileError, stream.name, TOO_LARGE, line)
        if not end:
            raise stream.error or cut_off(stream.name)
        block = stream.read(end.start() if end["next"] else end.end())
        if not script and (later := _SCRIPT.search(_FIRST_FIELD.split(ahead[end.end() :], 1)[0])) and not games:
            script = later[1]
        yield _game(block, line, script)._replace(problem=_UNFINISHED if end["next"] else None)
        line, games, script = line + _line_ends(block), games + 1, b""
    stream.read()
    if not games:
        raise wrong_kind(stream.name, "a web page")
