"""The part of `Positions` that behaves like an array, and its file: a header, then the rows."""

import operator
import os
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from fastgen.board.base import Board
from fastgen.board.boards import board_at
from fastgen.board.position import Position
from fastgen.runtime.files import checked_path, replacing
from fastgen.runtime.parts.positions import first_unsound, unpack_all
from fastgen.runtime.threads import in_blocks
from fastgen.spec.arrays import Records
from fastgen.spec.errors import ArgumentError, FastgenError, PositionError, check_version, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.games import GAMES, game_named
from fastgen.spec.limits import checked_flag, is_iterable
from fastgen.spec.positions import REASONS, VALID, Rows, row_dtype

FORMAT_VERSION = 1
_MARK = b"fastgen\x1a"
_HEADER = struct.Struct("<8sI4x8sQ32x")  # the mark, the version, the game and the number of rows


def _write_file(path: Path, game: GameSpec, rows: Rows) -> None:
    with replacing(path) as file:
        file.write(_HEADER.pack(_MARK, FORMAT_VERSION, game.name.encode(), len(rows)))
        file.write(rows.view(np.uint8).data)


def _read_file(path: Path, mmap: bool) -> tuple[GameSpec, Rows]:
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


class RowIndexError(ArgumentError, IndexError):
    pass


class PackedArray:
    __slots__ = ("_game", "_is_trusted", "_raw")
    _game: GameSpec
    _raw: Rows  # contiguous and read-only
    _is_trusted: bool  # rows from outside are checked when they are first used

    def __init__(self, *arguments: Any, **options: Any) -> None:
        raise ArgumentError("use Positions.from_fens, from_boards, from_games or load")

    @classmethod
    def _of(cls, game: GameSpec, rows: Rows, is_trusted: bool = True) -> Self:
        made = object.__new__(cls)
        made._game, made._raw, made._is_trusted = game, np.ascontiguousarray(rows).view(), is_trusted
        made._raw.flags.writeable = False
        return made

    @property
    def _rows(self) -> Rows:
        if not self._is_trusted:

            def check(block: slice) -> None:
                if (row := first_unsound[self._game](self._raw[block])) >= 0:
                    raise PositionError(f"row {block.start + row} of these positions is damaged")

            in_blocks(check, len(self), None)
            self._is_trusted = True
        return self._raw

    def _records(self) -> Records:
        """All rows must be valid."""
        records = np.zeros(len(self), self._game.dtype)
        unpack_all[self._game](self._rows, records)
        return records

    @property
    def game(self) -> str:
        """Either "chess" or "xiangqi"."""
        return self._game.name

    @property
    def valid(self) -> NDArray[np.bool_]:
        """False for each row that `errors="flag"` has flagged."""
        return self._rows["status"] == VALID

    @property
    def errors(self) -> NDArray[np.object_]:
        """For each row, the reason why it is not valid, or None."""
        return np.array(REASONS, object)[self._rows["status"]]

    def __len__(self) -> int:
        return len(self._raw)

    def __repr__(self) -> str:
        return f"<Positions: {len(self):,} of {self.game}>"

    @overload
    def __getitem__(self, index: int | np.integer) -> Board: ...
    @overload
    def __getitem__(self, index: slice | NDArray[Any] | list[Any]) -> Self: ...
    def __getitem__(self, index: Any) -> Any:
        """A number gives a board. A slice, a mask or a list of numbers gives positions."""
        is_number = isinstance(index, int | np.integer) and not isinstance(index, bool)
        try:
            chosen: Any = (
                [operator.index(index)]
                if is_number
                else index
                if isinstance(index, slice | list)
                else np.asarray(index)
            )
            rows = self._raw[chosen]
            if rows.ndim != 1 or rows.dtype != self._raw.dtype or isinstance(index, tuple):
                raise IndexError("it must be a number, a slice, a mask or a list of numbers")
        except (IndexError, KeyError, TypeError, ValueError, OverflowError) as error:
            raise RowIndexError(f"{quote(index)} is no index for {len(self):,} positions: {error}") from None
        part = self._of(self._game, rows, self._is_trusted)
        if is_number and not part.valid[0]:
            raise PositionError(f"row {index} has no board: {part.errors[0]}")
        return board_at(Position(self._game, part._records())) if is_number else part

    def __iter__(self) -> Iterator[Board]:
        return map(self.__getitem__, range(len(self)))

    @classmethod
    def concatenate(cls, parts: Iterable[Self]) -> Self:
        """`numpy.concatenate` does the same."""
        parts = list(parts) if is_iterable(parts) and not isinstance(parts, PackedArray) else []
        if not parts or not all(isinstance(part, PackedArray) for part in parts):
            raise ArgumentError("concatenate takes a list of at least one Positions")
        filled = [part for part in parts if len(part)] or parts[:1]
        if len({part._game for part in filled}) > 1:
            raise ArgumentError("chess and xiangqi positions cannot be in one array")
        rows = np.concatenate([part._raw for part in filled])
        return cls._of(filled[0]._game, rows, all(part._is_trusted for part in filled))

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        is_plain = (
            function is np.concatenate and len(arguments) == 1 and options.get("axis", 0) == 0 and "out" not in options
        )
        return self.concatenate(arguments[0]) if is_plain else NotImplemented

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Rows:
        """The packed rows, read-only unless copied."""
        return np.array(self._raw, dtype, copy=copy)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file for `load`. It gets its name only when it is complete."""
        _write_file(checked_path("path", path), self._game, self._raw)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, mmap: bool = True) -> Self:
        """With `mmap` only the rows that are used are read, and the file must not be edited meanwhile."""
        return cls._of(*_read_file(checked_path("path", path), checked_flag("mmap", mmap)), is_trusted=False)

    def __getstate__(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, "game": self.game, "rows": self._raw.tobytes()}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_version("a pickle of positions", saved["version"], FORMAT_VERSION)
        self._game, self._is_trusted = game_named(saved["game"]), False
        self._raw = np.frombuffer(saved["rows"], row_dtype(self._game))
