"""WXF text, as PlayOK saves it: header lines, then the moves between START{ and }END. Its PGN keeps the lines."""

import re
from collections.abc import Iterator

from fastgen.gamefiles.escapes import tags_text
from fastgen.gamefiles.stream import Stream, cut_off
from fastgen.spec.pgn import MAX_GAME_BYTES

_START, _END = re.compile(r"(?i)\bSTART[ \t]*\{"), re.compile(r"(?i)\}[ \t]*END\b")
_HEADER = re.compile(r"[\s\ufeff]*+([A-Za-z]++)(?:\s++|$)(.*)")
_NAMES = {"FEN": "FEN", "ECCO": "ECCO", "GAME": "Title", "PLACE": "Site"}


def _lines(stream: Stream) -> Iterator[str]:
    """A line past the limit comes in parts, and the scanner then refuses its game."""
    rest = b""
    for chunk in stream.chunks():
        *lines, rest = (rest + chunk).splitlines(keepends=True)
        if len(rest) > MAX_GAME_BYTES or rest.endswith(b"\n"):
            lines, rest = [*lines, rest], b""
        yield from (line.decode(errors="replace") for line in lines)
    yield rest.decode(errors="replace")


def _tags(line: str) -> str:
    header = _HEADER.fullmatch(line)
    if not header or not (
        header[1].isupper() or header[1].upper() in ("FORMAT", "RED", "BLACK", "RESULT", "DATE", "EVENT", "FEN")
    ):
        return line
    name, value = _NAMES.get(header[1].upper(), header[1].capitalize()), header[2].strip()
    if name not in ("Red", "Black"):
        return tags_text({name: value})
    player, rating, *_ = (part.strip() for part in f"{value};".split(";"))
    return tags_text({name: player} | ({f"{name}Elo": rating} if rating else {}), " ")


def translate(stream: Stream) -> Iterator[bytes]:
    is_in_moves = False
    for line in _lines(stream):
        text = line.rstrip("\r\n")
        ending = line[len(text) :]
        if not is_in_moves and (start := _START.search(text)):
            text, is_in_moves = f'{_tags(text[: start.start()])}[Game "Chinese Chess"] {text[start.end() :]}', True
        elif not is_in_moves:
            text = _tags(text)
        if is_in_moves and (end := _END.search(text)):
            text, is_in_moves = f"{text[: end.start()]} * {text[end.end() :]}", False
        yield (text + ending).encode()
    if is_in_moves:
        raise cut_off(stream.name)
