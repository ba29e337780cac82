"""The one list of formats, for games and tables alike. A new one is a file, and a line in `FORMATS`.

Content decides what a file is. Its name counts only where the content leaves that open.
"""

import codecs
import re
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias

from fastgen.formats import ccbridge, dhtmlxq, pasted, pgn, wxf, xqf
from fastgen.formats.layout import PICTURE, PROSE, Layout, Opened, PgnBlock, Reading, RowsBlock, wrong_kind
from fastgen.formats.pasted import ANY_MOVE, DPXQ_HEADER
from fastgen.formats.translation import EmbeddedPgn, Translation
from fastgen.sources.archives import GAME_SUFFIXES, Member, inner_suffix
from fastgen.sources.decoding import as_utf8, wide_encoding
from fastgen.sources.guard import Origin
from fastgen.sources.inputs import Input
from fastgen.sources.stream import HEAD_BYTES, Stream, located
from fastgen.spec.errors import GameFileError

Block: TypeAlias = PgnBlock | Translation | RowsBlock

# A numbered move of either game. A README's "1. Unzip the file" is none.
NUMBERED_MOVE = re.compile(
    r"(?:\A|\d ?[.\uff0e、]+)\s*(?:[NBRQK♔-♟]?[a-h]?x?[a-h][1-8]|[a-iA-I]\d-?[a-iA-I]\d|[A-Za-z]\d[-+=.]\d)\b"
    r"|\w\w[平进進退][\d一二三四五六七八九]"
)
_SIGNS_OF_XIANGQI = re.compile(rb"\[Red|(?i:chinese chess|xiangqi)|(?:/[0-9a-zA-Z]{1,9}){9} [wrb]\b")
_TAG = r'[ \t\xa0\ufeff]*\[[ \t]*\w[\w+#=:.-]*+\s*+"'
_BARE_MOVES = (
    r"\A\s*\[\w+\s|(?:\A|[\r\n}\]])[ \t\u3000]*\d{1,4} ?[.\uff0e、]+(?!\d{2})"
    rf"|\A\s*(?:[{{;%]|\Z|(?:\d{{1,4}} +)?{ANY_MOVE})"
)
_DPXQ_HEAD = rf"\A\s*+(?:[^\r\n]*+[\r\n]++){{0,3}}?(?:{DPXQ_HEADER}[^\r\n]*+[\r\n]++){{2}}"
# Within the first lines. An EPD operation would have a semicolon, a table a separator, and PGN a brace.
_MOVE_LINES = (
    r'(?i)\A\s*+(?:[^\r\n,;\t{]*+[\r\n]\s*+){0,20}?"?(?:position +)?(?:fen +)?'
    r"(?:startpos|(?:\w{1,9}/){7,9}\w+(?: +[\w-]+){0,5}?)"
    r" +moves(?: [^\r\n,;\t]*+)?(?:[\r\n]|\Z)"
)
# An object, or an array of objects or FENs. Remarks may come first.
_JSON = r'\A(?:\s*+(?:#|//)[^\r\n]*+)*+\s*+(?:(?:\[\s*+)?\{\s*+"[^"\n]*"\s*:|\[\s*+"(?:\w+/){7})'


class Format(NamedTuple):
    name: str
    sign: bytes | str | None  # a pattern that its first bytes, or its first text, must have
    blocks: Callable[[Opened, Layout], Iterator[Block | EmbeddedPgn]]
    is_xiangqi: bool = False
    layout: Callable[[Opened, str], Layout | None] | None = None  # of a table; None if the file is no such table


def _pgn(opened: Opened, _: Layout) -> Iterator[Block]:
    return pgn.blocks(opened.stream, opened.block_bytes)


def _as_pgn(translate: Callable[[Stream], Iterator[bytes]]) -> Callable[[Opened, Layout], Iterator[Block]]:
    return lambda opened, _: pgn.blocks(Stream(opened.stream.name, translate(opened.stream)), opened.block_bytes)


def _by_game(translate: Callable[[Stream], Iterator[Any]]) -> Callable[[Opened, Layout], Iterator[Any]]:
    return lambda opened, _: translate(opened.stream)


def _xqf(opened: Opened, _: Layout) -> Iterator[Block]:
    return xqf.translate(opened.stream, opened.reading.encoding, opened.origin)  # its text is scrambled


def _table(name: str, sign: bytes | str | None) -> Format:
    """Tables need pyarrow, which is imported only once a file may be one."""

    def late(function: str) -> Any:
        return lambda *arguments: getattr(import_module("fastgen.formats.tables"), function)(*arguments)

    return Format(name, sign, late("blocks"), layout=late("layout_of"))


# The first that fits decides.
FORMATS = (
    _table("Parquet", rb"PAR1"),
    _table("Arrow", rb"ARROW1"),
    _table("Arrow stream", rb"(?s)\xff\xff\xff\xff...\0"),
    Format("XQF", rb"(?s)XQ[\0-\x1f](?:[^\0]*\0|.{0,1020}\Z)|XQ\0", _xqf, True),
    Format("CCBridge", b"%s|%s" % (ccbridge.RECORD_MARK, ccbridge.LIBRARY_MARK), _by_game(ccbridge.translate), True),
    Format("PGN", rf"\A\s*+(?:\[pgn\]\s*)?{_TAG}", _pgn),
    Format("CBF", r"\A\s*(?:<[?!][^>]*>\s*)*<ChineseChessRecord", _by_game(ccbridge.translate_xml), True),
    _table("JSON", _JSON),
    Format(
        "DhtmlXQ", r"(?im)\A\s*<(?:!doctype html|html|head|body)|^[ \t]*\[DhtmlXQ", _by_game(dhtmlxq.translate), True
    ),
    Format("PGN", rf'\A(?!\s*<)(?s:.*?)[\r\n]{_TAG}(?!")|\A\s*+1\. ?{ANY_MOVE}[^,;\t]*+\Z', _pgn),
    Format("WXF", r"(?i)(?:\A|[\r\n])[ \t]*(?:FORMAT\s+WXF|START[ \t]*\{)", _as_pgn(wxf.translate), True),
    Format("dpxq.com's text", _DPXQ_HEAD, _as_pgn(pasted.translate_dpxq), True),
    Format("lines of a FEN and moves", _MOVE_LINES, _as_pgn(pasted.translate_lines)),
    _table("CSV", r"\A\s*+[^<[\s]"),
    Format("DhtmlXQ", r"\[DhtmlXQ[]_a-zA-Z]", _by_game(dhtmlxq.translate), True),
    _table("a list of positions (FEN or EPD)", r"\A\s*+[^<[\s]|\A\s*\Z"),
    Format("PGN", rf"\A(?!\s*<)(?s:.*?)[\r\n]{_TAG}", _pgn),
    _table("a data frame", None),
)
_BY_NAME = {each.name: each for each in FORMATS}

# Other files, by name, where `filetype` does not know them.
_SIGNATURES = {
    b"Scid.": "a Scid database (export it as PGN)",
    b"CCBridge": "an old CCBridge file (export it as PGN or XQF)",
    b"version https://git-lfs": "a Git LFS pointer (run git lfs pull)",
}
_ARCHIVES = {"7z": "a 7-Zip", "rar": "a RAR", "tar": "a tar"}
_PLAIN_START = re.compile(rb'[\s\xef\xbb\xbf]*(?:\[\w+ "|1\. |\{"|(?:\w+/){7})')
_CONTROLS = re.compile(rb"[\0-\x08\x0e-\x19\x1b-\x1f]")
_SEPARATED = re.compile(r"\A[^\r\n,;\t]*+[,;\t][^\r\n]*+[\r\n]++[^\r\n,;\t]*+[,;\t]")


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
        return PICTURE if found.mime.startswith("image/") else f"a {found.extension.upper()} file"
    is_chessbase = name.lower().endswith((".cbh", ".cbv", ".cbg", ".2cbh", ".2cbg"))
    return ("a ChessBase database (export it as PGN)" if is_chessbase else "a binary file") if is_binary else None


def _binary_format(member: Member) -> Format | None:
    head = member.stream.peek(HEAD_BYTES)
    fitting = (each for each in FORMATS if isinstance(each.sign, bytes) and re.match(each.sign, head))
    return FORMATS[-1] if member.table is not None else next(fitting, None)


def opened(member: Member, source: Input, reading: Reading, origin: Origin, block_bytes: int) -> Opened:
    """Raises if it is a binary file of another kind."""
    stream = member.stream
    if not _binary_format(member):
        if kind := _foreign_kind(stream.name, stream.peek(HEAD_BYTES)):
            raise wrong_kind(stream.name, kind)
        stream = Stream(stream.name, as_utf8(stream, "utf-8" if member.is_decoded else reading.encoding, origin))
        stream.read(len(codecs.BOM_UTF8) * (stream.peek(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8))
    is_named = inner_suffix(stream.name) in GAME_SUFFIXES
    is_one_of_many = (member.is_in_archive or source.is_in_folder) and not is_named
    return Opened(member, stream, reading, origin, is_one_of_many, block_bytes, source.partitions)


def _other_kind(head: str, needs_move: bool) -> str | None:
    """What the text is, or None for PGN without tags. A README among game files may well begin with "1."."""
    has_move = bool(NUMBERED_MOVE.search(head))
    if head.lstrip().startswith("<"):
        return "an XML or HTML document"
    if re.search(_BARE_MOVES, head):
        return None if has_move or not needs_move else PROSE
    return (
        "a table, such as CSV"
        if _SEPARATED.match(head)
        else "text with moves in it"
        if needs_move and has_move
        else PROSE
    )


def layout_of(file: Opened) -> Layout:
    """Raises WrongKindError if it holds nothing that is wanted. Only Parquet and Arrow are read from."""
    name, head = file.stream.name, file.stream.peek(HEAD_BYTES).decode(errors="ignore")
    binary = _binary_format(file.member) if file.stream is file.member.stream else None
    texts = (each for each in FORMATS if isinstance(each.sign, str) and re.search(each.sign, head))
    for found in [binary] if binary else texts:
        if layout := found.layout(file, found.name) if found.layout else Layout(name, found.name):
            if layout.format == "DhtmlXQ" and file.is_one_of_many and "DhtmlXQ" not in head and '[Event "' not in head:
                raise wrong_kind(name, "a web page")
            return layout
    if kind := _other_kind(head, file.is_one_of_many):
        advice = "; if a column holds them, name it with --fen-column or --movetext-column" * kind.startswith("a table")
        cause = f"this is {kind}, in which no FENs or games were found{advice}" * file.reading.takes_positions
        raise file.stream.error or wrong_kind(name, kind, cause)
    return Layout(name, "PGN")


def likely_game(file: Opened, layout: Layout) -> str:
    """A guess at the file's game, so that its parts compile early. Only the scanner can tell for sure."""
    is_xiangqi = _BY_NAME[layout.format].is_xiangqi or _SIGNS_OF_XIANGQI.search(file.stream.peek(HEAD_BYTES))
    return file.reading.game or layout.game or ("xiangqi" if is_xiangqi else "chess")


def blocks(file: Opened, layout: Layout) -> Iterator[Block]:
    found = _BY_NAME[layout.format]
    if found.name != "PGN":
        file.origin.lose(f"PGN cannot hold all of its {found.name}")
    for block in found.blocks(file, layout):
        if isinstance(block, EmbeddedPgn):
            yield from pgn.blocks(block.stream, file.block_bytes, block.line)
            continue
        if found.is_xiangqi and file.reading.game == "chess":
            raise located(
                GameFileError, layout.name, f"{found.name} is a xiangqi format, but the game is given as chess"
            )
        yield block


def size_of(block: Block | None) -> int:
    if isinstance(block, PgnBlock):
        return sum(map(len, block.parts))
    return block.size if isinstance(block, RowsBlock) else 0
