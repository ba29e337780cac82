"""The input files. `analyze` opens each twice: to learn its columns, and to read it."""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from fastgen.runtime.files import checked_path
from fastgen.spec.errors import ArgumentError, FastgenError, quote
from fastgen.spec.limits import is_iterable

_MOST_IN_MEMORY = 16 << 20


class _Rewindable:
    """A pipe. What the first look at it reads is kept, and comes again in the second."""

    def __init__(self, pipe: Any) -> None:
        self._pipe, self._looks = pipe, 0
        self._kept = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115 (it lives as long as this)

    def fileno(self) -> int:
        return int(self._pipe.fileno())

    def rewind(self, is_last: bool) -> None:
        self._looks += 1 + is_last
        self._kept.seek(0)

    def read(self, size: int) -> bytes:
        if data := self._kept.read(size):
            return data
        data = self._pipe.read1(size)  # `read` may miss a Ctrl-C, and wait on
        if self._looks == 1:
            self._kept.write(data)
        return data


@dataclass(frozen=True)
class Input:
    name: str
    path: Path | None  # absolute, for a cluster; None for a pipe
    size: int
    is_in_folder: bool = False
    pipe: _Rewindable | None = None

    def is_file(self, path: Path) -> bool:
        """Whether it is read from there, be it through a link or as standard input."""
        try:
            own = os.fstat(self.pipe.fileno()) if self.pipe else self.path.stat()  # type: ignore[union-attr]
            return os.path.samestat(path.stat(), own)
        except OSError:
            return False

    @contextmanager
    def opened(self, *, only_once: bool = False) -> Iterator[Any]:
        if self.pipe:
            self.pipe.rewind(only_once)
            yield self.pipe
            return
        assert self.path is not None
        with _opened(self.path) as file:
            yield file


def _opened(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise FastgenError(f"{path} cannot be read: {error.strerror}") from error


def _files_in(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if not entry.name.startswith((".", "_")):
            yield from _files_in(entry) if entry.is_dir() and not entry.is_symlink() else [entry] * entry.is_file()


def inputs_of(sources: Any, outputs: Iterable[Path]) -> list[Input]:
    """A folder stands for its files at any depth, in the order of their names, less the hidden ones and the outputs."""
    sources = [sources] if isinstance(sources, str | bytes | os.PathLike) or not is_iterable(sources) else list(sources)
    if not sources or sum(isinstance(source, str) and source == "-" for source in sources) > 1:
        raise ArgumentError("give at least one input, and standard input at most once")
    found, taken = [], {output.resolve() for output in outputs}
    for source in sources:
        path = checked_path("an input", source)
        if source == "-":
            found.append(Input("<stdin>", None, 0, pipe=_Rewindable(sys.stdin.buffer)))
        elif path.resolve() in taken:
            raise ArgumentError(f"{quote(str(path))} is both an input and an output")
        elif path.is_dir():
            files = [file for file in _files_in(path) if not taken & {file.resolve(), *file.resolve().parents}]
            if not files:
                raise FastgenError(f"the folder {path} has no files")
            found += [Input(str(file), file.absolute(), file.stat().st_size, is_in_folder=True) for file in files]
        elif path.is_file():
            found.append(Input(str(path), path.absolute(), path.stat().st_size))
        else:
            found.append(Input(str(path), None, 0, pipe=_Rewindable(_opened(path))))
    return found
