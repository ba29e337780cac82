"""From whatever a user gives as a source to inputs. `analyze` looks at each twice: for its columns, and to read it."""

import io
import os
import re
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeAlias
from urllib.parse import unquote

from fastgen.runtime.files import checked_path
from fastgen.sources.archives import (
    GAME_SUFFIXES,
    POSITION_SUFFIXES,
    Member,
    bytes_behind,
    encoded,
    file_errors,
    file_members,
    inner_suffix,
)
from fastgen.sources.guard import Origin, identity_of
from fastgen.sources.stream import Stream
from fastgen.spec.errors import ArgumentError, GameFileError, MissingInputWarning, quote, warn
from fastgen.spec.limits import is_iterable

_MOST_IN_MEMORY = 16 << 20
# What macOS, Windows, Git, Jupyter, Spark and a data set's publisher put beside the user's files.
_BOOKKEEPING = re.compile(
    r"\._.*|__MACOSX|Thumbs\.db|desktop\.ini|\.git|\.ipynb_checkpoints"
    r"|_SUCCESS|(_common)?_metadata|_(committed|started)_\d+|_delta_log"
    r"|(?i:README|LICENSE)(\.md|\.txt)?"
)


Sources: TypeAlias = Any  # a path, a folder, "-", an open file, a data frame, or a list of those


class _Rewindable:
    """The bytes of a pipe or an open file. What the first look reads is kept, and comes again in the second."""

    def __init__(self, name: str, file: Any) -> None:
        self._file, self._keeps, self.is_text = file, False, isinstance(file.read(0), str)
        self._chunks = encoded(name, file) if self.is_text else None
        self._kept = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115 (it lives as long as this)
        weakref.finalize(self, self._kept.close)

    def fileno(self) -> int:
        return int(self._file.fileno())

    def rewind(self, is_last_look: bool) -> None:
        self._keeps = not is_last_look
        self._kept.seek(0)

    def read(self, size: int) -> bytes:
        if data := self._kept.read(size):
            return data
        # `read1`, since `read` may miss a Ctrl-C and wait on
        data = next(self._chunks, b"") if self._chunks else getattr(self._file, "read1", self._file.read)(size)
        if self._keeps:
            self._kept.write(data)
        return data


@dataclass(frozen=True)
class Input:
    """One source: a path, a pipe, bytes in memory or an Arrow table."""

    name: str
    size: int = 0
    path: Path | None = None  # absolute
    pipe: _Rewindable | None = None
    data: bytes | None = None
    table: Any = None
    is_text: bool = False  # it came as str, and is UTF-8 now
    is_in_folder: bool = False
    partitions: dict[str, str] = field(default_factory=dict)  # from folders named as Hive does: year=2020

    @property
    def is_pipe(self) -> bool:
        """Whether it can be read only once."""
        return self.pipe is not None

    def origin(self) -> Origin:
        return Origin(identity_of(self.pipe or self.path), self.is_in_folder)

    @contextmanager
    def members(self, *, is_last_look: bool) -> Iterator[tuple[Iterator[Member], Callable[[], float]]]:
        """The input's files, and a function that tells the share of it that has been read."""
        if self.table is not None:
            yield iter([Member(Stream(self.name, ()), table=self.table)]), float
        elif self.pipe:
            self.pipe.rewind(is_last_look)
            yield file_members(self.name, self.pipe, False, self.is_text), float
        else:
            with io.BytesIO(self.data) if self.data is not None else _opened(self.path) as file:
                yield file_members(self.name, file, True, self.is_text), lambda: file.tell() / max(self.size, 1)


def _opened(path: Any) -> IO[bytes]:
    with file_errors(os.fsdecode(path)):
        return Path(path).open("rb")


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


def _in_folder(folder: Path) -> Iterator[Input]:
    try:
        files = list(_files_in(folder, set()))
    except OSError as error:
        raise GameFileError(f"{error.filename} cannot be read: {error.strerror}") from error
    if not files:
        raise GameFileError(f"the folder {folder} has no files")
    for file in files:
        pairs = (part.split("=", 1) for part in file.relative_to(folder).parts[:-1] if "=" in part[1:])
        partitions = {unquote(name): unquote(value) for name, value in pairs}
        yield Input(str(file), file.stat().st_size, file.absolute(), is_in_folder=True, partitions=partitions)


def _of_file(name: str, file: Any) -> Input:
    if getattr(file, "closed", False) or isinstance(file, io.IOBase) and not file.readable():
        raise ArgumentError(f"a source that is a file must be open for reading, not {quote(file)}")
    pipe = _Rewindable(name, bytes_behind(file))
    if type(file) in (io.BytesIO, io.StringIO):  # it is in memory anyway, and so can be read again
        data = b"".join(encoded(name, io.StringIO(file.read()))) if pipe.is_text else file.read()
        return Input(name, len(data), data=data, is_text=pipe.is_text)
    return Input(name, pipe=pipe, is_text=pipe.is_text)


def _of_frame(frame: Any) -> Input:
    import pyarrow as pa

    try:
        table = pa.table(frame)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise ArgumentError(f"the data frame cannot be made an Arrow table: {error}") from error
    return Input("<frame>", len(table), table=table)


def _is_frame(source: Any) -> bool:
    return hasattr(source, "__arrow_c_stream__") or type(source).__name__ == "DataFrame"


def _inputs_of_one(source: Any) -> Iterable[Input]:
    if _is_frame(source):
        return [_of_frame(source)]
    if hasattr(source, "read"):
        return [_of_file(source.name if isinstance(getattr(source, "name", None), str) else "<stream>", source)]
    if not isinstance(source, str | os.PathLike):
        raise ArgumentError(f"a source must be a path, '-', an open file or a data frame, not {quote(source)}")
    if source == "-":
        return [_of_file("<stdin>", sys.stdin)]
    with file_errors(name := os.fsdecode(source)):
        size = (path := Path(name)).stat().st_size
    checked_path("an input", source)
    if path.is_dir():
        return _in_folder(path)
    return [Input(name, size, path.absolute()) if path.is_file() else _of_file(name, _opened(path))]


def inputs_of(sources: Sources) -> list[Input]:
    """A folder stands for its files at any depth, in the order of their names."""
    is_one = isinstance(sources, str | bytes | os.PathLike) or hasattr(sources, "read") or _is_frame(sources)
    sources = [sources] if is_one or not is_iterable(sources) else list(sources)
    if not sources or sum(isinstance(source, str) and source == "-" for source in sources) > 1:
        raise ArgumentError("give at least one input, and standard input at most once")
    return [found for source in sources for found in _inputs_of_one(source)]
