"""From a file's bytes to UTF-8. Files are often joined from several, so a line that is UTF-8 stays as it is."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from fastgen.sources.guard import Origin
from fastgen.sources.stream import CHUNK_BYTES, HEAD_BYTES, Chunk, Stream, cut_off, located
from fastgen.spec.errors import ArgumentError, GameFileError, quote

WESTERN, CHINESE = "cp1252", "gb18030"
_USUAL_SCRIPTS, _RARE_SCRIPTS = (CHINESE, "big5hkscs", "cp1251", "cp1253"), ("shift_jis", "euc_kr")
_TELLS_RARE_SCRIPTS = 24  # bytes; a single Chinese name may pass for Japanese
_AS_WINDOWS_HAS_IT = {"big5hkscs": "cp950", "shift_jis_2004": "cp932", "euc_kr": "cp949"}
# Tags, moves and a few accents mislead chardet, so it sees only the words of other scripts.
_FOREIGN_WORD = re.compile(rb"(?<![A-Za-z\x80-\xff])(?:[\x81-\xfe][\x40-\x7e\x80-\xfe])++[\x80-\xff]?(?![A-Za-z])")
_XIANGQI_MOVE = re.compile("[平进進退＋－＝．][一二三四五六七八九１-９]")  # noqa: RUF001 (too repetitive for chardet)
_ASCII = rb"[^\r\n\x80-\xff]*+"
_CHARACTER = rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})[\x80-\xbf]"
_UTF8_LINE = re.compile(rb"([\r\n]%s(?:%s%s)++)(?![^\r\n])" % (_ASCII, _CHARACTER, _ASCII))
# A short name in GBK can be valid UTF-8 by chance, but it then looks like none of these.
_SURELY_UTF8 = re.compile("[\u0800-\uffff]{2}|[^\0-\x7f]{4}|(?<![^\0-\x7f])[A-Za-z][^\0-\x7f]|[\xc0-\xff][a-z]|½-½")
_QUICKLY_DECODED = 1 << 16  # a text that stays in the cache decodes several times as fast
_LONGEST_WORD, _EXCERPT = 32 << 20, 30
_BAD = "\udcff"  # stands for bytes that do not decode; no real text has it

_MARKING, _OR_WESTERN = "fastgen-mark", "fastgen-western"


def _mark(error: Any) -> tuple[str, int]:
    return _BAD, error.end


def _as_western(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode(WESTERN, _MARKING), error.end


codecs.register_error(_MARKING, _mark)
codecs.register_error(_OR_WESTERN, _as_western)


def checked_encoding(encoding: object) -> str | None:
    try:
        if encoding is not None:
            b"a".decode(encoding, _MARKING)  # type: ignore[arg-type]
    except (LookupError, TypeError, ValueError):
        raise ArgumentError(f"encoding must name a text encoding, not {quote(encoding)}") from None
    return None if encoding is None else str(encoding)


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32. Without a byte order mark, only if that gives text."""
    name = json.detect_encoding(head)
    is_text = name in ("utf-16", "utf-32") or "".join(head[:8].decode(name, "ignore").split()).isprintable()
    return name if is_text and not name.startswith("utf-8") else None


def _high_bytes(data: bytes) -> int:
    return len(data) - len(data.decode("ascii", "ignore"))


def encoding_of(data: bytes) -> str:
    """The encoding of those lines that are not UTF-8. It is UTF-8 after all if they are only damaged."""
    lines = b"\n".join(line for line in data.splitlines() if not line.isascii())
    sample = _UTF8_LINE.sub(b"", b"\n" + lines)[:HEAD_BYTES]
    if 5 * (len(sample) - len(sample.decode(errors="ignore").encode())) < _high_bytes(sample):
        return "utf-8"
    moves = {name: len(_XIANGQI_MOVE.findall(sample.decode(name, "ignore"))) for name in (CHINESE, "cp950")}
    if any(moves.values()):
        return max(moves, key=moves.__getitem__)
    words = [word for word in _FOREIGN_WORD.findall(sample) if _utf8_size(word) != len(word)]
    if 2 * sum(map(_high_bytes, words)) <= _high_bytes(sample):
        return WESTERN
    import chardet

    text = b"".join(words)
    scripts = _USUAL_SCRIPTS + _RARE_SCRIPTS * (len(text) >= _TELLS_RARE_SCRIPTS)
    name = chardet.detect(text, include_encodings=scripts, compat_names=False, no_match_encoding=CHINESE)
    return _AS_WINDOWS_HAS_IT.get(found := str(name["encoding"]), found)


def _doubtful_line(line: bytes, encoding: str) -> str:
    as_utf8, other = line.decode(errors=_MARKING), line.decode(encoding, _MARKING)
    return as_utf8 if _BAD not in as_utf8 and (_BAD in other or _SURELY_UTF8.search(as_utf8)) else other


def _mixed(data: bytes, encoding: str) -> str:
    if encoding == WESTERN:  # its accents are never valid UTF-8 by chance, so both may share a line
        return data.decode(errors=_OR_WESTERN)
    parts = enumerate(_UTF8_LINE.split(b"\n" + data))
    lines = (_doubtful_line(part, encoding) if at % 2 else part.decode(encoding, _MARKING) for at, part in parts)
    return "".join(lines)[1:]


def _checked(text: str, stream: Stream, encoding: str) -> Iterator[bytes]:
    """The text as UTF-8, up to any byte that did not decode, and then the error."""
    try:
        yield text.encode()
    except UnicodeEncodeError as error:
        yield text[: error.start].encode()
        if error.end == len(text) and not stream.peek(1):
            raise stream.error or cut_off(stream.name) from None
        cause = f"the bytes after {quote(text[: error.start][-_EXCERPT:])} are not {encoding}"
        advice = "name the right encoding with --encoding (in Python, encoding=), or mend the file if it is damaged"
        raise located(GameFileError, stream.name, f"{cause}: {advice}") from None


def _recoded(stream: Stream, encoding: str) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(stream.chunks(), encoding, _MARKING):
            yield from _checked(text, stream, encoding)
    except UnicodeError as error:
        raise located(GameFileError, stream.name, f"it is not {encoding} ({error}): check --encoding") from error


def _pieces(stream: Stream) -> Iterable[tuple[bytes, bytes]]:
    """The stream, cut after a line if possible and never inside a character. With each piece comes what was cut off."""
    rest = b""
    while stream.peek(1):
        data = rest + stream.read(max(CHUNK_BYTES, len(rest)))
        ends = (max(map(data.rfind, marks)) + 1 for marks in (b"\r\n", b' ",'))
        end = len(data) if data.isascii() or not stream.peek(1) else next(filter(None, ends), 0)
        yield data[:end], data[end:]
        if len(rest := data[end:]) > _LONGEST_WORD:
            raise located(GameFileError, stream.name, f"a word is longer than the limit of {_LONGEST_WORD >> 20} MiB")


def _utf8_size(data: bytes) -> int | None:
    """The data's length less any half character at its end, or None if it is not UTF-8."""
    try:
        return codecs.utf_8_decode(data, "strict", False)[1]
    except UnicodeDecodeError:
        return None


def as_utf8(stream: Stream, encoding: str | None, origin: Origin) -> Iterator[Chunk]:
    """The stream as UTF-8. Without an `encoding`, one is chosen at the first line that is not UTF-8."""
    if encoding := encoding or wide_encoding(stream.peek(HEAD_BYTES)):
        yield from _recoded(stream, encoding)
        return
    has_utf8 = False
    while lines := (data := stream.peek(_QUICKLY_DECODED)).rfind(b"\n") + 1:  # the quick way, while it is UTF-8
        if not data.isascii():
            if _utf8_size(data) is None:
                break
            has_utf8 = has_utf8 or not data[:lines].isascii()
        yield from stream.read_views(lines)
    for data, following in _pieces(stream):
        if data.isascii():
            yield data
            continue
        if encoding is None and (size := _utf8_size(data)) is not None:
            has_utf8 |= not data[:size].isascii()
            if size == len(data):
                yield data
                continue
            encoding = "utf-8" if has_utf8 or stream.error else None  # it is cut off inside a character
        if encoding is None:
            encoding = encoding_of(data + following)
            if encoding != "utf-8":
                origin.guess(stream.name, encoding)
        yield from _checked(_mixed(data, encoding), stream, encoding)
    stream.read()  # any error of the archive around it
