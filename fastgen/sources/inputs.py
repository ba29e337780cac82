"""The input files. `analyze` opens each twice: to learn its columns, and to read it."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from fastgen.runtime.files import checked_path
from fastgen.sources.archives import GAME_SUFFIXES, POSITION_SUFFIXES, inner_suffix
from fastgen.sources.guard import Origin, identity_of
from fastgen.spec.errors import ArgumentError, FastgenError, MissingInputWarning, warn
from fastgen.spec.limits import is_iterable

_MOST_IN_MEMORY = 16 << 20
# What macOS, Windows, Git, Jupyter, Spark and a data set's publisher put beside the user's files.
_BOOKKEEPING = re.compile(
    r"\._.*|__MACOSX|Thumbs\.db|desktop\.ini|\.git|\.ipynb_checkpoints"
    r"|_SUCCESS|(_common)?_metadata|_(committed|started)_\d+|_delta_log"
    r"|(?i:README|LICENSE)(\.md|\.txt)?"
)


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

    def origin(self) -> Origin:
        return Origin(identity_of(self.pipe or self.path), self.is_in_folder)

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


def _files_in(folder: Path, visited: set[Path], is_hidden: bool = False) -> Iterator[Path]:
    """Links are followed, and each folder is read once. Hidden files are other programs' own, and often copies."""
    visited.add(folder.resolve())
    for entry in sorted(folder.iterdir()):
        hides = is_hidden or entry.name.startswith(".")
        if _BOOKKEEPING.fullmatch(entry.name):
            continue
        if entry.is_dir():
            yield from () if entry.resolve() in visited else _files_in(entry, visited, hides)
        elif entry.is_file() and not hides:
            yield entry
        elif not hides or inner_suffix(entry.name) in (*GAME_SUFFIXES, *POSITION_SUFFIXES, ".csv", ".parquet", ".zip"):
            cause = "it is hidden; name it to read it" if hides else "it is a broken link, a pipe or a device"
            warn(f"{entry} is passed over: {cause}", MissingInputWarning)


def inputs_of(sources: Any) -> list[Input]:
    """A folder stands for its files at any depth, in the order of their names."""
    sources = [sources] if isinstance(sources, str | bytes | os.PathLike) or not is_iterable(sources) else list(sources)
    if not sources or sum(isinstance(source, str) and source == "-" for source in sources) > 1:
        raise ArgumentError("give at least one input, and standard input at most once")
    found = []
    for source in sources:
        path = checked_path("an input", source)
        if source == "-":
            found.append(Input("<stdin>", None, 0, pipe=_Rewindable(sys.stdin.buffer)))
        elif path.is_dir():
            try:
                files = list(_files_in(path, set()))
            except OSError as error:
                raise FastgenError(f"{error.filename} cannot be read: {error.strerror}") from error
            if not files:
                raise FastgenError(f"the folder {path} has no files")
            found += [Input(str(file), file.absolute(), file.stat().st_size, is_in_folder=True) for file in files]
        elif path.is_file():
            found.append(Input(str(path), path.absolute(), path.stat().st_size))
        else:
            found.append(Input(str(path), None, 0, pipe=_Rewindable(_opened(path))))
    return found
