"""Bytes with a name, a look ahead, and errors that wait until all that came before them has been read."""

import codecs
import io
from collections.abc import Iterable, Iterator
from typing import TypeVar

from fastgen.spec.errors import CutOffError, GameFileError
from fastgen.spec.pgn import MAX_GAME_BYTES, MAX_NESTING

CHUNK_BYTES = 1 << 20
HEAD_BYTES = 1 << 16  # what a file is judged by

TOO_LARGE = f"the game is larger than the limit of {MAX_GAME_BYTES >> 20} MiB"
TOO_DEEP = f"variations are nested deeper than the limit of {MAX_NESTING:,}"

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
    def __init__(self, name: str, chunks: Iterable[bytes]) -> None:
        self.name, self._chunks, self._ahead = name, iter(chunks), b""
        self.error: GameFileError | None = None

    def readable(self) -> bool:
        return True

    def peek(self, size: int) -> bytes:
        """Fewer bytes only at the end, or before an error."""
        parts, found = [self._ahead], len(self._ahead)
        try:
            while found < size and self.error is None and (chunk := next(self._chunks, None)) is not None:
                parts.append(chunk)
                found += len(chunk)
        except GameFileError as error:
            self.error = error
        self._ahead = b"".join(filter(None, parts))
        return self._ahead[:size]

    def read(self, size: int = CHUNK_BYTES) -> bytes:
        data = self.peek(size)
        self._ahead = self._ahead[size:]
        if size and not data and self.error:
            raise self.error
        return data

    def chunks(self) -> Iterator[bytes]:
        return iter(self.read, b"")

    def lines(self) -> Iterator[str]:
        """Of UTF-8, with their ends. A line past the limit comes in parts, and the scanner then refuses its game."""
        rest, decoder = b"", codecs.getincrementaldecoder("utf-8")()
        for chunk in self.chunks():
            *lines, rest = (rest + chunk).splitlines(keepends=True)
            if len(rest) > MAX_GAME_BYTES or rest.endswith(b"\n"):
                lines, rest = [*lines, rest], b""
            yield from map(decoder.decode, lines)
        yield decoder.decode(rest)
