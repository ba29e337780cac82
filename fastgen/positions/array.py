"""The part of `Positions` that behaves like an array."""

import operator
import os
from collections.abc import Iterable, Iterator
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from fastgen.board.base import Board
from fastgen.board.boards import board_at
from fastgen.board.position import Position
from fastgen.positions.file import FORMAT_VERSION, MappedFile, read_file, write_file
from fastgen.runtime.files import checked_path
from fastgen.runtime.parts.positions import first_unsound, unpack_all
from fastgen.runtime.pickling import added_attributes, adopt
from fastgen.runtime.threads import in_blocks
from fastgen.spec.arrays import Records, aligned_zeros
from fastgen.spec.errors import ArgumentError, PositionError, check_version, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.games import game_named
from fastgen.spec.limits import checked_flag, is_iterable
from fastgen.spec.positions import STATUS_TEXTS, VALID, Rows, row_dtype


class RowIndexError(ArgumentError, IndexError):
    pass


class PackedArray:
    __slots__ = ("_game", "_is_trusted", "_mapped", "_stored")
    _game: GameSpec
    _stored: Rows  # contiguous and read-only
    _mapped: MappedFile | None  # the file that they lie in
    _is_trusted: bool  # rows from outside are checked when they are first used

    def __init__(self, *arguments: Any, **options: Any) -> None:
        raise ArgumentError("use Positions.from_fens, from_boards, from_games, from_records or load")

    @classmethod
    def _of(cls, game: GameSpec, rows: Rows, is_trusted: bool = True, mapped: MappedFile | None = None) -> Self:
        made = object.__new__(cls)
        made._game, made._stored, made._is_trusted = game, np.ascontiguousarray(rows).view(), is_trusted
        made._stored.flags.writeable, made._mapped = False, mapped
        return made

    @property
    def _raw(self) -> Rows:
        """The rows as they are held. They may be copied, but have perhaps not been checked for a kernel."""
        if self._mapped:
            self._mapped.check()
        return self._stored

    @property
    def _rows(self) -> Rows:
        if not self._is_trusted:

            def check(block: slice) -> None:
                if (row := first_unsound[self._game](self._raw[block])) >= 0:
                    raise PositionError(f"row {block.start + row} of these positions is damaged")

            in_blocks(check, len(self), None)
            self._is_trusted = True
        return self._raw

    def records(self, *, threads: int | None = None) -> Records:
        """A new array with a position record for each row, for `fastgen.jit`.

        Raises:
            PositionError: A row is not `valid`.
        """
        game, rows, records = self._game, self._rows, aligned_zeros((len(self),), self._game.dtype)
        if rows["status"].any():
            row = int(rows["status"].astype(bool).argmax())
            advice = "choose positions[positions.valid] first"
            raise PositionError(f"row {row} has no record: {STATUS_TEXTS[rows['status'][row]]}; {advice}")
        in_blocks(lambda block: unpack_all[game](rows[block], records[block]), len(self), threads)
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
        return np.array(STATUS_TEXTS, object)[self._rows["status"]]

    def __len__(self) -> int:
        return len(self._stored)

    def __repr__(self) -> str:
        return f"<Positions: {len(self):,} of {self.game}>"

    @overload
    def __getitem__(self, index: int | np.integer) -> Board: ...
    @overload
    def __getitem__(self, index: slice | NDArray[Any] | list[Any]) -> Self: ...
    def __getitem__(self, index: Any) -> Any:
        """A number gives a board. A slice, a mask or a list of numbers gives positions."""
        is_number, raw = isinstance(index, int | np.integer) and not isinstance(index, bool), self._raw
        try:
            chosen: Any = (
                [operator.index(index)]
                if is_number
                else index
                if isinstance(index, slice | list)
                else np.asarray(index)
            )
            rows = raw[chosen]
            if rows.ndim != 1 or rows.dtype != raw.dtype or isinstance(index, tuple):
                raise IndexError("it must be a number, a slice, a mask or a list of numbers")
        except (IndexError, KeyError, TypeError, ValueError, OverflowError) as error:
            raise RowIndexError(f"{quote(index)} is no index for {len(self):,} positions: {error}") from None
        is_view = isinstance(index, slice) and rows.flags.c_contiguous
        part = self._of(self._game, rows, self._is_trusted, self._mapped if is_view else None)
        if is_number and not part.valid[0]:
            raise PositionError(f"row {index} has no board: {part.errors[0]}")
        return board_at(Position(self._game, part.records(threads=1))) if is_number else part

    def __iter__(self) -> Iterator[Board]:
        return map(self.__getitem__, range(len(self)))

    @classmethod
    def concatenate(cls, parts: Iterable[Self]) -> Self:
        """Join several `Positions` of one game, as `numpy.concatenate` also does."""
        parts = list(parts) if is_iterable(parts) and not isinstance(parts, PackedArray) else []
        if not parts or not all(isinstance(part, PackedArray) for part in parts):
            raise ArgumentError("concatenate takes a list of at least one Positions")
        filled = [part for part in parts if len(part)] or parts[:1]
        if len({part._game for part in filled}) > 1:
            raise ArgumentError("chess and xiangqi positions cannot be in one array")
        dtype = filled[0]._raw.dtype  # NumPy would copy it field by field
        rows = np.concatenate([part._raw.view(f"V{dtype.itemsize}") for part in filled]).view(dtype)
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
        """Write [a file](../formats.md#saved-positions) for `load`. It gets its name only when it is complete."""
        write_file(checked_path("path", path), self._game, self._raw)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, mmap: bool = False) -> Self:
        """Open a file that `save` wrote. Its rows are checked when they are first used.

        With `mmap=True`, a file of 1 MiB or more (on Windows, 1 GiB) is mapped into memory, so that only the rows in
        use are read. You may still delete it, or `save` over it. But no program may write into it meanwhile: between
        calls that raises an error, and during one it can end the process.

        Raises:
            FastgenError: The file is missing, damaged, of another kind, or from a newer release.
        """
        game, rows, mapped = read_file(checked_path("path", path), checked_flag("mmap", mmap))
        return cls._of(game, rows, False, mapped)

    def __getstate__(self) -> dict[str, Any]:
        attributes = added_attributes(self, PackedArray.__slots__)
        return {"version": FORMAT_VERSION, "game": self.game, "rows": self._raw.tobytes(), "attributes": attributes}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_version("a pickle of positions", saved["version"], FORMAT_VERSION)
        self._game, self._is_trusted, self._mapped = game_named(saved["game"]), False, None
        self._stored = np.frombuffer(saved["rows"], row_dtype(self._game))
        adopt(self, saved.get("attributes", {}))
