"""The columns that can be computed from a position, or from the game and the move played in it."""

import re
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastgen.analysis.played import Played, endings_of
from fastgen.formats.texts import arrow_of, arrow_of_numbers, move_texts
from fastgen.positions.positions import Positions
from fastgen.runtime.parts.positions import write_signatures
from fastgen.spec.endings import REASONS
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.lazy import cached_property
from fastgen.spec.pieces import Side
from fastgen.spec.positions import SIGNATURE_BYTES

DEFAULT_COLUMNS = "move_count", "check", "checkmate", "stalemate", "key"
_SIGNATURE_ORDER = {"chess": "KQRBNP", "xiangqi": "KRCNABP"}
_PERFT = re.compile(r"perft([1-9])")


class Features:
    """What the columns of one chunk are computed from. Many threads each have one, so it starts none."""

    def __init__(self, positions: Positions, played: Played | None, wanted: Collection[str]) -> None:
        self.positions, self.played, self._wanted = positions, played, wanted

    def keys(self) -> Any:
        known = None if self.played is None else self.played.keys  # a replay keeps them up to date
        return self.positions.keys(threads=1) if known is None else np.ascontiguousarray(known)

    @cached_property
    def move_facts(self) -> dict[str, Any]:
        assert self.played is not None
        return self.played.move_facts("see" in self._wanted, "san" in self._wanted)

    def endings(self) -> Any:
        if self.played:
            found = self.played.endings[self.played.kept]
        else:
            found, valid = np.zeros(len(self.positions), np.uint8), self.positions.valid
            records = self.positions[valid].records(threads=1)
            found[valid] = endings_of(self.positions._game, records, np.zeros(len(records), np.uint16))
        return pa.array(REASONS, pa.string()).take(found)

    def signatures(self) -> Any:
        game, rows = self.positions._game, self.positions._rows
        letters, codes = _SIGNATURE_ORDER[game.name], game.codes
        order = np.array([codes[letter] for letter in letters], np.int64), np.frombuffer(letters.encode(), np.uint8)
        data, offsets = np.empty(len(rows) * SIGNATURE_BYTES, np.uint8), np.zeros(len(rows) + 1, np.int32)
        write_signatures[game](rows, *order, data, offsets)
        return arrow_of(data, offsets, self.positions.valid)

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


Column = tuple[Any, Callable[[Any], Any]]  # its type, and how to get it from Features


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
_GROUPS = {"default": DEFAULT_COLUMNS, "times": ("clock_before", "time_spent")}
_GROUPS |= {name: (f"white_{name}", f"black_{name}") for name in _for_side(Side.WHITE)}
_GROUPS["ratings"] = "white_rating", "black_rating"


def _fact(name: str, kind: Any) -> dict[str, Column]:
    return {name: (kind, lambda of: of.move_facts[name])}


def _rating(is_white: bool) -> Column:
    return pa.int16(), lambda of: of.played.of_games(pa.array(of.played.ratings(is_white), pa.int16()))


# These are null in rows that come from no game. A table of games always has the first two sets.
PLACE: dict[str, Column] = {
    "game_number": (pa.int64(), lambda of: of.played.game_numbers()),
    "ply": (pa.int32(), lambda of: of.played.plies),
    "move": (pa.string(), lambda of: of.played.moves()),
}
REMARKS: dict[str, Column] = {
    "clock": (pa.float64(), lambda of: of.played.remark("clock")),
    "eval": (pa.float64(), lambda of: of.played.remark("eval")),
    "mate": (pa.int32(), lambda of: of.played.mates()),
}
ABOUT_MOVES = _fact("san", pa.string()) | _fact("piece", pa.int8()) | _fact("captured", pa.int8())
ABOUT_MOVES |= _fact("gives_check", pa.bool_()) | _fact("see", pa.int32())
ABOUT_GAMES: dict[str, Column] = {
    **ABOUT_MOVES,
    "chinese": (pa.string(), lambda of: of.played.chinese()),
    "result": (pa.string(), lambda of: of.played.result_column()),
    "white_rating": _rating(True),
    "black_rating": _rating(False),
    "clock_before": (pa.float64(), lambda of: of.played.times[0]),
    "time_spent": (pa.float64(), lambda of: of.played.times[1]),
    "eval_after": (pa.float64(), lambda of: of.played.evals_after()),
}
_COLUMNS |= {"material_signature": (pa.string(), Features.signatures), "ending": (pa.string(), Features.endings)}
_COLUMNS |= ABOUT_GAMES
_GROUPS["all"] = tuple(_COLUMNS)
DESCRIBED = *ABOUT_MOVES, "chinese", "material_signature", "ending"  # these need the part DESCRIPTIONS
_OF_GAMES = PLACE | REMARKS | ABOUT_GAMES
_ALWAYS_THERE = "fen", "error", "file", *PLACE, *REMARKS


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


def computed_column(name: str) -> Column:
    perft = _PERFT.fullmatch(name)
    return (pa.int64(), lambda of: of.positions.perft(int(perft[1]), threads=1)) if perft else _COLUMNS[name]


def computed(name: str, features: Features, is_bad: Any) -> Any:
    """What is about the position is null in the bad rows. `is_bad` is None if there are none."""
    kind, compute = _OF_GAMES.get(name) or computed_column(name)
    if name in _OF_GAMES and features.played is None:
        return pa.nulls(len(features.positions), kind)
    values, is_bad = compute(features), None if name in _OF_GAMES else is_bad
    if isinstance(values, np.ndarray):
        return arrow_of_numbers(values.astype(str(kind), copy=False), None if is_bad is None else ~is_bad)
    return values if is_bad is None else pc.if_else(is_bad, None, values)
