"""Cutting PGN into blocks. This is the part of reading that only one thread can do, so it only guesses."""

import re
from collections.abc import Iterator

from fastgen.formats.layout import PgnBlock
from fastgen.sources.stream import Stream
from fastgen.spec.pgn import LOOKAHEAD

_BEFORE_TAGS = re.compile(rb'(?:\n\r?\n|\r\r|(?:1-0|0-1|1/2|\*)\r?\n)(?=\[\w+ ")')
_SEARCHED_BYTES = 1 << 16


def blocks(stream: Stream, size: int, line: int | None = 1) -> Iterator[PgnBlock]:
    """Blocks of about `size` bytes, each of which ends before a line that seems to begin a game's tags."""
    may_begin_game = True
    while True:
        data = stream.read_views(size) if stream.peek(1) else []
        ahead = stream.peek(min(size, _SEARCHED_BYTES) + LOOKAHEAD)
        if len(ahead) <= LOOKAHEAD:
            yield PgnBlock((*data, stream.read(len(ahead))), None, may_begin_game, line, stream.error)
            break
        found = _BEFORE_TAGS.search(ahead, 0, len(ahead) - LOOKAHEAD)
        more = stream.read(found.end()) if found else b""
        yield PgnBlock((*data, more), ahead[len(more) :][:LOOKAHEAD], may_begin_game, line)
        may_begin_game, line = bool(found), None
    if stream.error:
        raise stream.error
