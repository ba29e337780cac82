"""Undeclared text to UTF-8."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from fastgen.gamefiles.stream import CHUNK_BYTES, HEAD_BYTES, Stream
from fastgen.spec.errors import ArgumentError, GameFileError, quote

_NON_ASCII = re.compile(rb"[\x80-\xff]")
SIGNS_OF_XIANGQI = re.compile(
    rb"\[Red|(?i:chinese chess|xiangqi)|DhtmlXQ|ChineseChessRecord|dpxq\.com|START ?\{|(?:/[0-9a-zA-Z]{1,9}){9} [wrb]\b"
)
_MOVE_END = re.compile(r"[平进進退\N{FULLWIDTH EQUALS SIGN}\N{FULLWIDTH PLUS SIGN}][\d一二三四五六七八九]")
_CHINESE = ["gb18030", "cp950"]
# A Western accent stands among ASCII letters. Big5 read as GB18030 gives Greek, Cyrillic, kana and rare signs.
_CHINESE_WORD = re.compile(rb"(?<![A-Za-z\x80-\xff])(?:[\x81-\xfe][\x40-\x7e\x80-\xfe])++(?![A-Za-z])")
_NO_NAME = re.compile("[\u0370-\u04ff\u3040-\u312f\ufe30-\ufe6f]")
_TELLING_WORDS = 200
_WESTERN = [bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256)]  # Latin-1 as Windows has it
_OR_WESTERN = "fastgen-western"


def _as_western(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return _WESTERN[error.object[error.start]], error.start + 1


codecs.register_error(_OR_WESTERN, _as_western)


def checked_encoding(encoding: object) -> str | None:
    try:
        if encoding is not None:
            b"a".decode(encoding, "replace")  # type: ignore[arg-type]
    except (LookupError, TypeError, ValueError):
        raise ArgumentError(f"encoding must name a text encoding, not {quote(encoding)}") from None
    return None if encoding is None else str(encoding)


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32. Without a byte order mark, only if that gives text."""
    name = json.detect_encoding(head)
    is_text = name in ("utf-16", "utf-32") or "".join(head[:8].decode(name, "ignore").split()).isprintable()
    return name if is_text and not name.startswith("utf-8") else None


def _chinese_encoding(sample: bytes, is_xiangqi: bool) -> str | None:
    """Xiangqi's moves tell it best: charset-normalizer alone misreads full-width WXF, and files with a damaged byte."""
    as_utf8 = codecs.utf_8_decode(sample, "replace", False)[0]
    if not (broken := as_utf8.count("\N{REPLACEMENT CHARACTER}")):
        return None
    moves = {name: len(_MOVE_END.findall(sample.decode(name, "ignore"))) for name in ("utf-8", *_CHINESE)}
    best = max(moves, key=moves.__getitem__)
    if moves[best] > 0 if is_xiangqi else moves[best] > broken / 16:
        return None if best == "utf-8" else best
    words = _CHINESE_WORD.findall(sample)
    if not is_xiangqi or sum(map(len, words)) < broken or len(re.findall("[\u4e00-\u9fff]", as_utf8)) > broken:
        return None
    from charset_normalizer import from_bytes

    matches = from_bytes(b"".join(words[:_TELLING_WORDS]), cp_isolation=_CHINESE, threshold=1.0, enable_fallback=False)
    return min(matches, key=lambda match: len(_NO_NAME.findall(str(match)))).encoding if matches else None


def _recoded(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    try:
        yield from (text.encode(errors="replace") for text in codecs.iterdecode(chunks, encoding, "replace"))
    except UnicodeError as error:
        raise GameFileError(f"the text is not {encoding}: {error}") from error


def _mended(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """UTF-8 passes as it is, and each byte that is not is taken for Latin-1."""
    rest = b""
    for chunk in chain(chunks, [b""]):
        data = rest + chunk
        try:
            used = len(data) if data.isascii() else codecs.utf_8_decode(data, "strict", not chunk)[1]
            yield data[:used]
        except UnicodeDecodeError:
            text, used = codecs.utf_8_decode(data, _OR_WESTERN, not chunk)
            yield text.encode()
        rest = data[used:]


def as_utf8(stream: Stream, encoding: str | None, game: str | None) -> Iterator[bytes]:
    """The choice is made at the first byte that is not ASCII, however far in that is."""
    head = stream.peek(HEAD_BYTES)
    if encoding := encoding or wide_encoding(head):
        yield from _recoded(stream.chunks(), encoding)
        return
    while (chunk := stream.peek(CHUNK_BYTES)) and chunk.isascii():
        yield stream.read(len(chunk))
    if first := _NON_ASCII.search(chunk):
        yield stream.read(first.start())
    sample = stream.peek(HEAD_BYTES)
    if game != "chess" and not sample.startswith(codecs.BOM_UTF8):
        encoding = _chinese_encoding(sample, game == "xiangqi" or bool(SIGNS_OF_XIANGQI.search(head + sample)))
    yield from _recoded(stream.chunks(), encoding) if encoding else _mended(stream.chunks())
