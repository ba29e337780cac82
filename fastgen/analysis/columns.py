"""The columns that can be computed from a position."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastgen.positions.positions import Positions, move_texts
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.pieces import Side

DEFAULT_COLUMNS = "move_count", "check", "checkmate", "stalemate", "key"
_PERFT = re.compile(r"perft([1-9])")


class Features:
    """Of one chunk of the input. It runs in one of many threads, so it starts none."""

    def __init__(self, positions: Positions, known_keys: Any) -> None:
        self.positions, self._known_keys = positions, known_keys

    def keys(self) -> Any:
        return self.positions.keys(threads=1) if self._known_keys is None else self._known_keys

    @cached_property
    def counts(self) -> Any:
        return self.positions.count_moves(threads=1)

    @cached_property
    def checks(self) -> Any:
        return self.positions.is_check(threads=1)

    def legal_moves(self) -> Any:
        (codes, offsets), chess960 = self.positions.legal_moves(threads=1), self.positions._rows["chess960"]
        return _joined(move_texts(self.positions._game, codes, chess960.repeat(np.diff(offsets))), offsets)

    def square_names(self, chosen: Any) -> Any:
        names = pa.array(list(self.positions._game.squares)).take(chosen.nonzero()[1])
        return _joined(names, np.concatenate(([0], chosen.sum(axis=1).cumsum())))


def _joined(words: Any, offsets: Any) -> Any:
    return pc.binary_join(pa.ListArray.from_arrays(offsets.astype(np.int32), words), " ")


Column = tuple[Any, Callable[[Features], Any]]


def _for_side(side: Side) -> dict[str, Column]:
    return {
        "material": (pa.int32(), lambda of: of.positions.material(side, threads=1)),
        "pieces": (pa.int16(), lambda of: of.positions.piece_counts(side, threads=1).sum(axis=1, dtype=np.int16)),
        "mobility": (pa.int16(), lambda of: of.positions.mobility(side, threads=1)),
        "attacks": (pa.int16(), lambda of: (of.positions.attacks(side, threads=1) > 0).sum(axis=1, dtype=np.int16)),
    }


_COLUMNS: dict[str, Column] = {
    "move_count": (pa.int16(), lambda of: of.counts),
    "check": (pa.bool_(), lambda of: of.checks),
    "checkmate": (pa.bool_(), lambda of: (of.counts == 0) & of.checks),
    "stalemate": (pa.bool_(), lambda of: (of.counts == 0) & ~of.checks),
    "key": (pa.uint64(), Features.keys),
    "game": (pa.string(), lambda of: pa.repeat(of.positions.game, len(of.positions))),
    "white_to_move": (pa.bool_(), lambda of: of.positions.turns()),
    "insufficient_material": (pa.bool_(), lambda of: of.positions.is_insufficient_material(threads=1)),
    "mate_in_one": (pa.bool_(), lambda of: of.positions.has_mate_in_one(threads=1)),
    "legal_moves": (pa.string(), Features.legal_moves),
    "checkers": (pa.string(), lambda of: of.square_names(of.positions.checkers(threads=1))),
    "pinned": (pa.string(), lambda of: of.square_names(of.positions.pinned(threads=1))),
    **{f"{side.name.lower()}_{name}": each for side in reversed(Side) for name, each in _for_side(side).items()},
}
_GROUPS = {"default": DEFAULT_COLUMNS, "all": tuple(_COLUMNS)}
_GROUPS |= {name: (f"white_{name}", f"black_{name}") for name in _for_side(Side.WHITE)}
_ALWAYS_THERE = "fen", "error", "file", "game_number", "ply", "move", "clock", "eval", "mate"


def expanded(names: list[str]) -> tuple[str, ...]:
    chosen = [
        each for name in map(str.lower, names) for each in _GROUPS.get(name, (name,)) if each not in _ALWAYS_THERE
    ]
    for name in chosen:
        if name not in _COLUMNS and not _PERFT.fullmatch(name):
            raise ArgumentError(
                f"there is no column {quote(name)}: choose from {', '.join([*_GROUPS, *_COLUMNS])}, perft2..."
            )
    return tuple(dict.fromkeys(chosen))


def column_named(name: str) -> Column:
    perft = _PERFT.fullmatch(name)
    return (pa.int64(), lambda of: of.positions.perft(int(perft[1]), threads=1)) if perft else _COLUMNS[name]


def computed(name: str, features: Features, is_bad: Any) -> Any:
    """Null in the bad rows. `is_bad` is None if there are none."""
    kind, compute = column_named(name)
    values = compute(features)
    if isinstance(values, np.ndarray):
        return pa.array(values, kind, mask=is_bad)
    return values if is_bad is None else pc.if_else(is_bad, None, values)
