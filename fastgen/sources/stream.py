"""Bytes with a name, a look ahead, and errors that wait until all that came before them has been read."""

import codecs
import io
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TypeVar

from fastgen.spec.errors import CutOffError, GameFileError
from fastgen.spec.pgn import MAX_GAME_BYTES, MAX_NESTING

CHUNK_BYTES = 1 << 20
HEAD_BYTES = 1 << 16  # what a file is judged by

TOO_LARGE = f"the game is larger than the limit of {MAX_GAME_BYTES >> 20} MiB"
TOO_DEEP = f"variations are nested deeper than the limit of {MAX_NESTING:,}"

Chunk = bytes | memoryview
Problem = tuple[type[GameFileError], str]
Error = TypeVar("Error", bound=GameFileError)


def located(
    kind: type[Error],
    file: str,
    cause: str,
    line: int | None = None,
    number: int | None = None,
    token: str | None = None,
) -> Error:
    place = [file, *[f"line {line}"] * (line is not None), *[f"game {number}"] * (number is not None)]
    error = kind(f"{', '.join(place)}: {cause}")
    error.file, error.line, error.game_number, error.token = file, line, number, token
    return error


def cut_off(file: str) -> CutOffError:
    return located(CutOffError, file, "the file is cut off; all whole games before that have been read")


class Stream(io.RawIOBase):
    """Chunks of bytes, passed on without copying where possible, since no other thread can help with that."""

    def __init__(self, name: str, chunks: Iterable[Chunk]) -> None:
        self.name, self._chunks, self._ahead, self._size = name, iter(chunks), deque[memoryview](), 0
        self.error: GameFileError | None = None

    def readable(self) -> bool:
        return True

    def _views(self, size: int) -> list[memoryview]:
        try:
            while self._size < size and self.error is None and (chunk := next(self._chunks, None)) is not None:
                self._ahead.extend([memoryview(chunk)] * bool(chunk))
                self._size += len(chunk)
        except GameFileError as error:
            self.error = error
        views = []
        for view in self._ahead:
            if size <= 0:
                break
            views.append(view[:size])
            size -= len(view)
        return views

    def peek(self, size: int) -> bytes:
        """Fewer bytes only at the end, or before an error."""
        return b"".join(self._views(size))

    def read_views(self, size: int) -> list[memoryview]:
        if not (views := self._views(size)) and size and self.error:
            raise self.error
        for view in views:
            rest, self._size = self._ahead.popleft()[len(view) :], self._size - len(view)
            self._ahead.extendleft([rest] * bool(rest))
        return views

    def read(self, size: int = CHUNK_BYTES) -> bytes:
        return b"".join(self.read_views(size))

    def chunks(self) -> Iterator[bytes]:
        return iter(self.read, b"")

    def lines(self) -> Iterator[str]:
        """The lines of UTF-8, with their ends. One past the limit comes in parts, and the scanner refuses its game."""
        rest, decoder = b"", codecs.getincrementaldecoder("utf-8")()
        for chunk in self.chunks():
            *lines, rest = (rest + chunk).splitlines(keepends=True)
            if len(rest) > MAX_GAME_BYTES or rest.endswith(b"\n"):
                lines, rest = [*lines, rest], b""
            yield from map(decoder.decode, lines)
        yield decoder.decode(rest)
