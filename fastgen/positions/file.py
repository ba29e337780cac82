"""The file of `Positions.save`: a header, then the rows. `docs/formats.md` defines it."""

import mmap
import os
import struct
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np

from fastgen.runtime.files import replacing
from fastgen.spec.errors import FastgenError, check_version
from fastgen.spec.game import GameSpec
from fastgen.spec.games import GAMES
from fastgen.spec.positions import Rows, row_dtype

FORMAT_VERSION = 1
# A smaller file is read as quickly, and then nothing can happen to its rows. Windows lets nobody replace or delete a
# mapped file, so there only one that would take long to read is mapped.
LEAST_MAPPED_BYTES = 1 << 30 if os.name == "nt" else 1 << 20
_MARK = b"fastgen\x1a"
_HEADER = struct.Struct("<8sI4x8sQ32x")  # the mark, the version, the game and the number of rows


class MappedFile:
    """Touching a mapped page that has been cut off kills the process, and kernels trust rows that were checked once."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self._path, self._loaded = path.resolve(), os.fstat(file.fileno())
        self.memory = mmap.mmap(file.fileno(), self._loaded.st_size, access=mmap.ACCESS_READ)

    def check(self) -> None:
        """Before each use. A file that was deleted, or replaced as `save` does, keeps its mapped rows."""
        is_changed = self.memory.size() != self._loaded.st_size
        with suppress(OSError):
            now = self._path.stat()
            is_changed |= os.path.samestat(now, self._loaded) and now.st_mtime_ns != self._loaded.st_mtime_ns
        if is_changed:
            raise FastgenError(f"{self._path} has changed since it was loaded: load it again, or with mmap=False")


def write_file(path: Path, game: GameSpec, rows: Rows) -> None:
    with replacing(path) as file:
        file.write(_HEADER.pack(_MARK, FORMAT_VERSION, game.name.encode(), len(rows)))
        file.write(rows.view(np.uint8).data)


def read_file(path: Path, may_map: bool) -> tuple[GameSpec, Rows, MappedFile | None]:
    """The rows have not been checked."""
    try:
        with path.open("rb") as file:
            header, size = file.read(_HEADER.size), os.fstat(file.fileno()).st_size
            if len(header) < _HEADER.size or not header.startswith(_MARK):
                raise FastgenError(f"{path} is not a file from Positions.save")
            _, version, name, count = _HEADER.unpack(header)
            check_version(str(path), version, FORMAT_VERSION)
            game = GAMES.get(name.rstrip(b"\0").decode("latin-1"))
            if game is None or size != _HEADER.size + count * row_dtype(game).itemsize:
                raise FastgenError(f"{path} is damaged or cut off: its header does not fit its {size:,} bytes")
            if not may_map or size < LEAST_MAPPED_BYTES:
                return game, np.fromfile(file, row_dtype(game), count), None
            mapped = MappedFile(path, file)
            return game, np.frombuffer(mapped.memory, row_dtype(game), count, _HEADER.size), mapped
    except OSError as error:
        raise FastgenError(f"{path} cannot be read: {error.strerror}") from error
