"""The file of packed positions: a header, then the rows."""

import struct
from pathlib import Path

import numpy as np

from fastgen.runtime.files import replacing
from fastgen.spec.errors import FastgenError, check_version
from fastgen.spec.game import GameSpec
from fastgen.spec.games import GAMES
from fastgen.spec.positions import Rows, row_dtype

FORMAT_VERSION = 1
_MARK = b"fastgen\x1a"
_HEADER = struct.Struct("<8sI4x8sQ32x")  # the mark, the version, the game and the number of rows


def save(path: Path, game: GameSpec, rows: Rows) -> None:
    with replacing(path) as file:
        file.write(_HEADER.pack(_MARK, FORMAT_VERSION, game.name.encode(), len(rows)))
        file.write(rows.view(np.uint8).data)


def load(path: Path, mmap: bool) -> tuple[GameSpec, Rows]:
    """The rows have not been checked."""
    try:
        with path.open("rb") as file:
            header, size = file.read(_HEADER.size), path.stat().st_size
            if len(header) < _HEADER.size or not header.startswith(_MARK):
                raise FastgenError(f"{path} is not a file from Positions.save")
            _, version, name, count = _HEADER.unpack(header)
            check_version(str(path), version, FORMAT_VERSION)
            game = GAMES.get(name.rstrip(b"\0").decode("latin-1"))
            if game is None or size != _HEADER.size + count * row_dtype(game).itemsize:
                raise FastgenError(f"{path} is damaged or cut off: its header does not fit its {size:,} bytes")
            if mmap and count:
                return game, np.asarray(np.memmap(file, row_dtype(game), "r", _HEADER.size, (count,)))
            return game, np.fromfile(file, row_dtype(game), count)
    except OSError as error:
        raise FastgenError(f"{path} cannot be read: {error.strerror}") from error
