"""WXF text, as PlayOK saves it: header lines, then the moves between START{ and }END. Its PGN keeps the lines."""

import re
from collections.abc import Iterator

from fastgen.formats.escapes import comment_text, tags_text
from fastgen.sources.stream import Stream, cut_off, located
from fastgen.spec.errors import GameFileError

_START, _END = re.compile(r"(?i)\bSTART[ \t]*\{"), re.compile(r"(?i)\}[ \t]*END\b")
_HEADER = re.compile(r"[\s\ufeff]*+([A-Za-z]++)(?:\s++|$)(.*)")
_REMARK_SIGN = re.compile(r"(/\*|\*/)")
_MOST_REMARKS = 1000
_NAMES = {"FEN": "FEN", "ECCO": "ECCO", "GAME": "Title", "PLACE": "Site"}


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


def _split_remarks(text: str, is_open: bool) -> tuple[list[tuple[str, bool]], bool]:
    """The parts of a line, each with whether it is inside /* and */; and whether the next line begins so."""
    parts = [("", is_open)]
    for piece in _REMARK_SIGN.split(text):
        if piece == ("*/" if is_open else "/*"):
            parts.append(("", is_open := not is_open))
        else:
            parts[-1] = parts[-1][0] + piece, is_open
    return parts, is_open


def translate(stream: Stream) -> Iterator[bytes]:
    """A remark among the headers would end the game's tags, so it waits for the start of the moves."""
    is_in_moves, is_in_remark, has_headers, waiting = False, False, False, list[str]()
    for line in stream.lines():
        text = line.rstrip("\r\n")
        parts, is_in_remark = _split_remarks(text, is_in_remark)
        for part, is_remark in parts:
            before, start = part, None
            if is_remark and is_in_moves:
                part = comment_text(part) if part.strip() else ""
            elif not is_in_moves:
                if not is_remark and (start := _START.search(part)):
                    before = part[: start.start()]
                tags = before if is_remark else _tags(before)
                has_headers |= tags != before
                if is_remark or has_headers and tags == before and not tags.lstrip().startswith("["):
                    waiting += [before.strip()] * bool(before.strip())
                    tags = ""
                if start:
                    tags += f'[Game "Chinese Chess"] {"".join(map(comment_text, waiting))} {part[start.end() :]}'
                    is_in_moves, has_headers, waiting = True, False, []
                part = tags
            if is_in_moves and not is_remark and (end := _END.search(part)):
                part, is_in_moves = f"{part[: end.start()]} * {part[end.end() :]}", False
            yield part.encode()
        yield line[len(text) :].encode()
        if len(waiting) > _MOST_REMARKS:
            raise located(GameFileError, stream.name, f"no START{{ follows the headers within {_MOST_REMARKS:,} lines")
    if is_in_moves or is_in_remark or waiting and has_headers:
        raise cut_off(stream.name)
