"""fastgen's own books: a Parquet table in the order of its keys, which `docs/formats.md` defines."""

import bisect
import threading
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fastgen.board.base import Board
from fastgen.board.move import Move
from fastgen.formats.parquet_groups import MOST_THREADS, GroupWriter
from fastgen.runtime.threads import Workers
from fastgen.spec.book import COUNTS, IN_XIANGQI, Entries
from fastgen.spec.chess import CASTLING, CHESS, E1, FILES, FLAG_SHIFT, H1, TARGET_SHIFT
from fastgen.spec.errors import FastgenError, check_version
from fastgen.spec.xiangqi import XIANGQI

VERSION = 1
_VERSION_KEY = b"fastgen.book"
_COLUMNS = {"key": pa.uint64(), "move": pa.string(), "code": pa.uint16()} | dict.fromkeys(COUNTS, pa.int64())
_SCHEMA = pa.schema(_COLUMNS, {_VERSION_KEY: str(VERSION)})
_GROUP_ROWS, _GROUPS_KEPT = 1 << 15, 32


def _text(code: int) -> str:
    """A castling that only Chess960 has is written as there."""
    if code >= IN_XIANGQI:
        return XIANGQI.move_text(code - IN_XIANGQI, False)
    is_usual = code % FILES == E1 and (code >> TARGET_SHIFT) % FILES in (0, H1)
    return CHESS.move_text(code, code >> FLAG_SHIFT == CASTLING and not is_usual)


def write(file: IO[bytes], totals: Iterable[Entries], threads: int) -> None:
    options = {"use_dictionary": [name for name in _COLUMNS if name != "key"], "write_statistics": ["key"]}
    sizes = {"write_batch_size": _GROUP_ROWS, "row_group_size": _GROUP_ROWS}
    with Workers(threads := min(threads, MOST_THREADS)) as workers:
        writer = GroupWriter(file, workers, threads, write_page_checksum=True, **options, **sizes)
        for entries in filter(len, totals):
            codes = pa.array(entries["code"]).dictionary_encode()
            moves = pa.array(map(_text, codes.dictionary.to_pylist())).take(codes.indices)
            columns = entries["key"], moves, entries["code"].astype(np.uint16), *(entries[name] for name in COUNTS)
            writer.write(pa.table(list(columns), schema=_SCHEMA))
        writer.finish(_SCHEMA)


class ParquetFile:
    """A book in Parquet. A group of rows is read when a key in it is asked for."""

    def __init__(self, path: Path) -> None:
        self._file = pq.ParquetFile(path, page_checksum_verification=True)
        details, version = self._file.metadata, (self._file.schema_arrow.metadata or {}).get(_VERSION_KEY, b"")
        if not version.isdigit():
            raise FastgenError(f"{path} is a Parquet table, but not a book: make one with `fastgen book`")
        check_version(f"the book {path}", int(version), VERSION)
        groups = [details.row_group(index) for index in range(details.num_row_groups)]
        keys = [group.column(0).statistics for group in groups if group.num_rows]
        bounds = [bound for each in keys if each and each.has_min_max for bound in (each.min, each.max)]
        if not self._file.schema_arrow.equals(_SCHEMA) or len(bounds) != 2 * len(keys) or bounds != sorted(bounds):
            raise FastgenError(f"{path} has been changed: its columns are not a book's, or its keys are not sorted")
        self._path, self._bounds, self.size = path, bounds, details.num_rows
        self._group, self._lock = lru_cache(_GROUPS_KEPT)(self._read_group), threading.Lock()

    def _read_group(self, index: int) -> list[Any]:
        with self._lock:  # Arrow's reader serves one thread at a time
            table = self._file.read_row_group(index, ["key", "code", *COUNTS], use_threads=False)
        columns = [column.to_numpy() for column in table.columns]
        if (columns[0][1:] < columns[0][:-1]).any():
            raise FastgenError(f"{self._path} has been changed: a book must be sorted by key")
        return columns

    def moves(self, board: Board) -> Iterator[tuple[Move, list[int]]]:
        """The book's legal moves for a board, each with its COUNTS."""
        key, legal = board.key, {move.code: move for move in board.legal_moves}
        first, stop = bisect.bisect_left(self._bounds, key) // 2, (bisect.bisect_right(self._bounds, key) + 1) // 2
        for index in range(first, stop):
            keys, codes, *counts = self._group(index)
            for row in range(*(keys.searchsorted(np.uint64(key), side) for side in ("left", "right"))):
                if codes[row] in legal:
                    yield legal[codes[row]], [int(column[row]) for column in counts]
