"""Polyglot books: entries of 16 bytes, big-endian, in the order of their keys.

A move has its target in bits 0-5, its origin in bits 6-11 and a promotion in bits 12-14.
To castle, the king takes its rook.
"""

import bisect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from fastgen.board.base import Board
from fastgen.board.move import Move
from fastgen.spec import chess
from fastgen.spec.book import Entries
from fastgen.spec.errors import ArgumentError, FastgenError
from fastgen.spec.pieces import PieceType

_ENTRY = np.dtype([("key", ">u8"), ("move", ">u2"), ("weight", ">u2"), ("learn", ">u4")])
_HEAVIEST, _SAMPLES = 0xFFFF, 256
_PROMOTIONS = None, PieceType.KNIGHT, PieceType.BISHOP, PieceType.ROOK, PieceType.QUEEN
_PROMOTION_BITS = np.zeros(16, np.int64)  # by the flag of a code
_PROMOTION_BITS[[chess.PROMOTION + chess.CHESS.kinds[each] for each in _PROMOTIONS if each]] = 1, 2, 3, 4
ONLY_CHESS = "Polyglot books are for chess only: use a .parquet book for xiangqi"


def weight_of(wins: Any, draws: Any) -> Any:
    """Polyglot's usual weight, of numbers or arrays. Readers skip a weight of 0, so a move that only lost gets 1."""
    return np.maximum(2 * wins + draws, 1)


def write(file: IO[bytes], totals: Iterable[Entries]) -> None:
    for entries in filter(len, totals):
        keys, codes, weights = entries["key"], entries["code"], weight_of(entries["wins"], entries["draws"])
        is_first = np.concatenate(([True], keys[1:] != keys[:-1]))
        owners = is_first.cumsum() - 1
        heaviest = np.maximum.reduceat(weights, is_first.nonzero()[0]).clip(_HEAVIEST)[owners]
        out = np.zeros(len(entries), _ENTRY)
        out["key"], out["weight"] = keys, (weights := (weights * _HEAVIEST // heaviest).clip(1))
        squares = (codes & chess.SQUARE_MASK) << chess.TARGET_SHIFT | codes >> chess.TARGET_SHIFT & chess.SQUARE_MASK
        out["move"] = squares | _PROMOTION_BITS[codes >> chess.FLAG_SHIFT] << chess.FLAG_SHIFT
        file.write(out[(owners << 32 | _HEAVIEST - weights << 16 | out["move"]).argsort()].data)


class PolyglotFile:
    """A Polyglot book. Only the entries that are asked for are read."""

    def __init__(self, path: Path) -> None:
        self._path, (self.size, rest) = path, divmod(path.stat().st_size, _ENTRY.itemsize)
        with path.open("rb", 0) as file:
            keys = [self._entry(file, index)[0] for index in range(0, self.size, self.size // _SAMPLES + 1)]
        if rest or keys != sorted(keys):
            cause = "its size is no multiple of 16 bytes" if rest else "its entries are not in the order of their keys"
            raise FastgenError(f"{path} is neither a Parquet book nor a Polyglot book: {cause}")

    def _entry(self, file: IO[bytes], index: int) -> tuple[int, ...]:
        file.seek(index * _ENTRY.itemsize)
        if len(data := file.read(_ENTRY.itemsize)) < _ENTRY.itemsize:
            raise FastgenError(f"{self._path} has changed since it was opened")
        return tuple(np.frombuffer(data, _ENTRY).item())

    def moves(self, board: Board) -> Iterator[tuple[Move, int]]:
        """The book's moves with their weights. An illegal one is for another position with the same key."""
        if board.game != "chess":
            raise ArgumentError(ONLY_CHESS)
        with self._path.open("rb", 0) as file:
            first = bisect.bisect_left(range(self.size), board.key, key=lambda index: self._entry(file, index)[0])
            for index in range(first, self.size):
                key, move, weight, _ = self._entry(file, index)
                if key != board.key:
                    return
                origin, target = move >> chess.TARGET_SHIFT & chess.SQUARE_MASK, move & chess.SQUARE_MASK
                with suppress(FastgenError, IndexError):
                    yield board.find_move(origin, target, _PROMOTIONS[move >> chess.FLAG_SHIFT & 7]), weight
