"""CCBridge's formats: CBR is one binary record, CBL a library of those, and CBF a record in XML.

A record has a header of fixed size, then four bytes for each move: flags, a spare byte, origin and target. A comment
follows its move, after its length. The first entry has no move, and holds the comment before the game.
"""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

from fastgen.formats.translation import Line, Translation, TreeBuilder, fen_of_pieces, move_word, pgn_of
from fastgen.sources.stream import CHUNK_BYTES, TOO_LARGE, Stream, cut_off, located
from fastgen.spec.errors import CutOffError, GameFileError
from fastgen.spec.pgn import MAX_GAME_BYTES
from fastgen.spec.xiangqi import FILES, RANKS, SQUARES, Point

RECORD_MARK, LIBRARY_MARK = b"CCBridge Record\0", b"CCBridgeLibrary\0"
_RECORD_VERSION, _LIBRARY_VERSION = (19, 2), (16, 3)  # offset and value
_RESULT, _TURN, _BOARD, _MOVES = 2076, 2112, 2120, 2214
_ENTRY_BYTES = _LENGTH_BYTES = 4
_IS_LAST, _HAS_ALTERNATIVE, _HAS_COMMENT = 1, 2, 4
_BLACK_TO_MOVE = 2
_PIECES = {
    first + kind: letter for first, set_ in ((0x11, "RNBAKCP"), (0x21, "rnbakcp")) for kind, letter in enumerate(set_)
}
_RESULTS = {1: "1-0", 2: "0-1", 3: "1/2-1/2"}
# For each tag: the offset and room of its UTF-16 in CBR, and its element in CBF.
_TEXTS = {
    "Title": (180, 128, "Name"),
    "Event": (692, 64, "Contest"),
    "Round": (756, 64, "Round"),
    "Group": (820, 32, "Group"),
    "Board": (852, 32, "Table"),
    "Date": (884, 64, "Date"),
    "Site": (948, 64, "Site"),
    "TimeRule": (1012, 64, "TimeRule"),
    "Red": (1076, 64, "Red"),
    "RedTeam": (1140, 64, "RedTeam"),
    "RedTime": (1204, 64, "RedTime"),
    "RedElo": (1268, 32, "RedRating"),
    "Black": (1300, 64, "Black"),
    "BlackTeam": (1364, 64, "BlackTeam"),
    "BlackTime": (1428, 64, "BlackTime"),
    "BlackElo": (1492, 32, "BlackRating"),
    "Annotator": (1652, 64, "Commentator"),
    "Author": (1780, 64, "Creator"),
}
_DAMAGED = CutOffError, "the record is cut off or damaged inside its tree of moves"
_BAD_TEXT = GameFileError, "the record is damaged: its text is not UTF-16"
_STRAY_MOVES = GameFileError, "moves follow the end of the game, and nothing says where they branch off"


def _text(data: bytes) -> str:
    """Raises UnicodeError if it is damaged. What follows a zero is left over from other text."""
    text = data[: len(data) & ~1].decode("utf-16-le", "surrogatepass").partition("\0")[0]
    return text.encode().decode().strip()


def _point(square: int) -> Point:
    """Squares count from Black's back rank."""
    return square % FILES, RANKS - 1 - square // FILES


def _entries(data: bytes) -> Iterator[tuple[int, int, int, str]]:
    """Flags, origin, target and comment. It ends where the data does."""
    at = _MOVES
    while at + _ENTRY_BYTES <= len(data):
        (flags, _, origin, target), at, length = data[at : at + _ENTRY_BYTES], at + _ENTRY_BYTES, 0
        if flags & _HAS_COMMENT:
            length, at = int.from_bytes(data[at : at + _LENGTH_BYTES], "little"), at + _LENGTH_BYTES
        if at + length > len(data):
            return
        yield flags, origin, target, _text(data[at : at + length])
        at += length


def _record(data: bytes) -> Translation:
    entries, tree, first_origin = _entries(data), TreeBuilder(), None
    flags, _, _, tree.main.comments[0] = next(entries, (0, 0, 0, ""))
    is_whole = bool(flags & _IS_LAST)
    for flags, origin, target, comment in () if is_whole else entries:
        if origin == target:  # the zeros that fill a library's block
            break
        first_origin, word = (
            first_origin or _point(origin),
            move_word(_point(origin), _point(target), f"{origin}to{target}"),
        )
        tree.add(word, comment, not flags & _IS_LAST, bool(flags & _HAS_ALTERNATIVE))
        if is_whole := tree.is_complete:
            break
    squares = enumerate(data[_BOARD : _BOARD + SQUARES])
    pieces = ((_point(square), _PIECES.get(code, "?")) for square, code in squares if code)
    headers: dict[str, str | None] = {tag: _text(data[at : at + room]) for tag, (at, room, _) in _TEXTS.items()}
    is_empty = not any(data[_BOARD : _BOARD + SQUARES]) and not tree.main.words  # a page of text, such as a preface
    headers["Result"] = _RESULTS.get(data[_RESULT])
    headers["FEN"] = None if is_empty else fen_of_pieces(pieces, first_origin, data[_TURN] == _BLACK_TO_MOVE)
    return Translation(pgn_of(headers, tree.main), None, None if is_whole else _DAMAGED)


def _check_version(name: str, data: bytes, place: tuple[int, int]) -> None:
    if len(data) > place[0] and data[place[0]] > place[1]:
        raise located(GameFileError, name, f"CCBridge version {data[place[0]]} is unknown: the newest is {place[1]}")


def translate(stream: Stream) -> Iterator[Translation]:
    """CBR or CBL. Records are found by their mark, which a damaged index cannot hide."""
    head = stream.peek(_MOVES)
    _check_version(stream.name, head, _LIBRARY_VERSION if head.startswith(LIBRARY_MARK) else _RECORD_VERSION)
    rest, records = b"", 0
    while rest or stream.peek(1):
        chunk = stream.read(CHUNK_BYTES) if stream.peek(1) else b""
        before, *found = re.split(b"(?=%s)" % RECORD_MARK, rest + chunk)
        rest = b"" if not chunk else found.pop() if found else before[-len(RECORD_MARK) :]
        for data in found:
            if data[_RECORD_VERSION[0] :][:1] == b"\1":  # its players and result lie elsewhere, and would be lost
                cause = "a CCBridge record of version 1 has another layout: open it in CCBridge, and save it again"
                raise located(GameFileError, stream.name, cause)
            if len(data) < _MOVES:
                raise stream.error or cut_off(stream.name)
            try:
                yield _record(data)
            except UnicodeError:
                yield Translation(pgn_of({}, Line()), None, _BAD_TEXT)
            records += 1
        if len(rest) > MAX_GAME_BYTES:
            raise located(GameFileError, stream.name, TOO_LARGE)
    stream.read()  # any error of the archive around it
    if not records:
        raise located(
            GameFileError, stream.name, "this CCBridge library holds no record, or is cut off before the first"
        )


def _xml_point(digits: str) -> Point:
    return int(digits[0]), RANKS - 1 - int(digits[1])


def translate_xml(stream: Stream) -> Iterator[Translation]:
    """CBF. The stream is UTF-8, whatever its declaration says."""
    text = stream.read(MAX_GAME_BYTES + 1).decode(errors="ignore").lstrip()
    if stream.peek(1):
        raise located(GameFileError, stream.name, TOO_LARGE)
    if "<!DOCTYPE" in text.partition("<ChineseChessRecord")[0]:  # its entities could grow without limit
        raise located(GameFileError, stream.name, "a CBF file must not have a DOCTYPE")
    try:
        root = ElementTree.fromstring(re.sub(r"\A<\?xml.*?\?>|[\0-\x08\x0b\x0c\x0e-\x1f]", "", text))
    except ElementTree.ParseError as error:
        is_cut = "</ChineseChessRecord>" not in text
        raise cut_off(stream.name) if is_cut else located(GameFileError, stream.name, f"bad XML: {error}") from None
    tree, problem = TreeBuilder(), None
    for number, move in enumerate(root.iterfind("MoveList/Move")):
        value, comment = move.get("value", "").strip(), (move.text or "").strip()
        if number == 0 and value == "00-00":
            tree.main.comments[0] = comment
            continue
        if tree.is_complete:
            problem = _STRAY_MOVES
            break
        points = map(_xml_point, value.split("-")) if re.fullmatch("[0-9]{2}-[0-9]{2}", value) else [(-1, -1)] * 2
        branches = any(name not in ("value", "end") and flag == "1" for name, flag in move.items())
        tree.add(move_word(*points, value), comment, move.get("end") != "1", branches)  # type: ignore[call-arg]
    names = {tag: name for tag, (_, _, name) in _TEXTS.items()} | {
        "ECCO": "ECCO",
        "FEN": "FEN",
        "Result": "RecordResult",
    }
    headers: dict[str, str | None] = {tag: root.findtext(f"Head/{name}", "").strip() for tag, name in names.items()}
    headers["Result"] = {str(number): result for number, result in _RESULTS.items()}.get(headers["Result"] or "")
    yield Translation(pgn_of(headers, tree.main), None, problem)
    stream.read()
