"""Telling from its first bytes what a file is."""

import re

from fastgen.formats.ccbridge import LIBRARY_MARK, RECORD_MARK
from fastgen.formats.pasted import ANY_MOVE, DPXQ_HEADER
from fastgen.sources.decoding import wide_encoding
from fastgen.sources.stream import HEAD_BYTES, Stream, located
from fastgen.spec.errors import GameFileError

PGN, WXF, DHTMLXQ, XQF, CCBRIDGE, CBF = "PGN", "WXF", "DhtmlXQ", "XQF", "CCBridge", "CBF"
DPXQ, MOVE_LINES = "dpxq.com's text", "lines of a FEN and moves"
TABLE = "a table, such as CSV"

# Those that `filetype` does not know.
_SIGNATURES = {
    b"PAR1": "a Parquet table",
    b"ARROW1": "an Arrow table",
    b"\xff\xff\xff\xff": "an Arrow table",
    b"Scid.": "a Scid database (export it as PGN)",
    b"CCBridge": "an old CCBridge file (export it as PGN or XQF)",
    b"version https://git-lfs": "a Git LFS pointer (run git lfs pull)",
}
_ARCHIVES = {"7z": "a 7-Zip", "rar": "a RAR", "tar": "a tar"}
_PLAIN_START = re.compile(rb'[\s\xef\xbb\xbf]*(?:\[\w+ "|1\. |\{"|(?:\w+/){7})')
_CONTROLS = re.compile(rb"[\0-\x08\x0e-\x19\x1b-\x1f]")
FIRST_MOVE = re.compile(rf"\s*(?:1\s*\.\s*)?{ANY_MOVE}")
# A numbered move of either game. A README's "1. Unzip the file" is none.
NUMBERED_MOVE = re.compile(
    r"(?:\A|\d ?[.\uff0e、]+)\s*(?:[NBRQK♔-♟]?[a-h]?x?[a-h][1-8]|[a-iA-I]\d-?[a-iA-I]\d|[A-Za-z]\d[-+=.]\d)\b"
    r"|\w\w[平进進退][\d一二三四五六七八九]"
)
SIGNS_OF_XIANGQI = re.compile(
    rb"\[Red|(?i:chinese chess|xiangqi)|DhtmlXQ|ChineseChessRecord|dpxq\.com|START ?\{|(?:/[0-9a-zA-Z]{1,9}){9} [wrb]\b"
)
_UNTAGGED, _PROSE, _PICTURE = "text without tags", "text without tags or moves", "a picture"
_TAG = r'[ \t\xa0\ufeff]*\[[ \t]*\w[\w+#=:.-]*+\s*+"'
_BARE_MOVES = (
    r"(?:\A|[\r\n}])[ \t\u3000]*\d{1,4} ?[.\uff0e、]+(?!\d{2})|\A\s*(?:[{;%]|\Z|(?:\d{1,4} +)?" + ANY_MOVE + ")"
)
_DPXQ_HEAD = rf"\A\s*+(?:[^\r\n]*+[\r\n]++){{0,3}}?(?:{DPXQ_HEADER}[^\r\n]*+[\r\n]++){{2}}"
# Within the first lines. An EPD operation would have a semicolon, a table a separator, and PGN a brace.
_MOVE_LINES = (
    r'(?i)\A\s*+(?:[^\r\n,;\t{]*+[\r\n]\s*+){0,20}?"?(?:position +)?(?:fen +)?'
    r"(?:startpos|(?:\w{1,9}/){7,9}\w+(?: +[\w-]+){0,5}?)"
    r" +moves(?: [^\r\n,;\t]*+)?(?:[\r\n]|\Z)"
)
# The first that fits decides.
_TEXT = [
    (rf"\A\s*+(?:\[pgn\]\s*)?{_TAG}", PGN),
    (r"\A\s*(?:<[?!][^>]*>\s*)*<ChineseChessRecord", CBF),
    (r"\[DhtmlXQ[]_]", DHTMLXQ),
    (r"(?i)\A\s*<(?:!doctype html|html|head|body)", DHTMLXQ),  # its games may come much later
    (r"\A\s*<", "an XML or HTML document"),
    (r'\A\s*+(?:\[\s*+)?\{\s*+"[^"\n]*"\s*:', "JSON"),
    (r'[,;\t]"\[\w+ ""[^]]', TABLE),
    (rf"[\r\n]{_TAG}", PGN),
    (r"(?i)(?:\A|[\r\n])[ \t]*(?:FORMAT\s+WXF|START[ \t]*\{)", WXF),
    (_DPXQ_HEAD, DPXQ),
    (_MOVE_LINES, MOVE_LINES),
    (r"\A\s*+(?:#[^\r\n]*+\s*+)*+(?:\w{1,9}/){7,9}\w", "a list of positions (FEN or EPD)"),
    (rf"\A\s*\[\w+\s|{_BARE_MOVES}", _UNTAGGED),
    (r"\A[^\r\n,;\t]*+[,;\t][^\r\n]*+[\r\n]++[^\r\n,;\t]*+[,;\t]", TABLE),
]
_GAME_FORMATS = PGN, WXF, DHTMLXQ, CBF, DPXQ, MOVE_LINES


class WrongKindError(GameFileError):
    kind: str

    @property
    def may_hold_games(self) -> bool:
        return self.kind not in (_PROSE, _PICTURE)


def wrong_kind(file: str, kind: str) -> WrongKindError:
    error = located(
        WrongKindError, file, f"this is {kind}, not a game file in PGN, WXF, XQF, DhtmlXQ or CCBridge's formats"
    )
    error.kind = kind
    return error


def _foreign_kind(name: str, head: bytes) -> str | None:
    """What a file that is no plain text is instead."""
    if own := next((kind for mark, kind in _SIGNATURES.items() if head.startswith(mark)), None):
        return own
    body = head.rstrip(b"\0")  # a download that reserved its room ends in zeros
    is_binary = 32 * len(_CONTROLS.findall(body)) > len(body) + 32
    if wide_encoding(head) or _PLAIN_START.match(head) and not is_binary:
        return None
    import filetype

    found = filetype.guess(head)
    if found and found.extension in _ARCHIVES:
        return f"{_ARCHIVES[found.extension]} archive (unpack it first)"
    # Some signatures are two letters, with which a title may begin as well.
    if found and (is_binary or found.extension in ("pdf", "rtf", "png", "jpg")):
        is_picture = found.mime.startswith("image/")
        return _PICTURE if is_picture else f"a {found.extension.upper()} file"
    is_chessbase = name.lower().endswith((".cbh", ".cbv", ".cbg", ".2cbh", ".2cbg"))
    return ("a ChessBase database (export it as PGN)" if is_chessbase else "a binary file") if is_binary else None


def binary_format(stream: Stream) -> str | None:
    """None for text. Raises if it is another binary file."""
    head = stream.peek(HEAD_BYTES)
    if re.match(rb"XQ[\0-\x1f]", head) and (b"\0" in head or len(head) < 1024):
        return XQF
    if head.startswith((RECORD_MARK, LIBRARY_MARK)):
        return CCBRIDGE
    if kind := _foreign_kind(stream.name, head):
        raise wrong_kind(stream.name, kind)
    return None


def is_plain_text_of_games(head: str) -> bool:
    """For the formats that could pass for a table or a list of positions."""
    return any(re.search(pattern, head) for pattern in (_DPXQ_HEAD, _MOVE_LINES))


def text_format(stream: Stream, needs_move: bool) -> str:
    """Of a stream in UTF-8. Raises if it holds no games. A README among game files may well begin with "1."."""
    head = stream.peek(HEAD_BYTES).decode(errors="ignore")
    kind = next((kind for pattern, kind in _TEXT if re.search(pattern, head)), _PROSE)
    if kind == _PROSE and needs_move and NUMBERED_MOVE.search(head):
        kind = "text with moves in it"
    if kind == _UNTAGGED:
        kind = PGN if not needs_move or NUMBERED_MOVE.search(head) else _PROSE
    if kind not in _GAME_FORMATS:
        raise stream.error or wrong_kind(stream.name, kind)
    return kind
