"""What to read, what to keep and what to compute."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from fastgen.analysis.columns import ABOUT_MOVES, DEFAULT_COLUMNS, expanded
from fastgen.games.pipeline import checked_reader
from fastgen.games.selection import GameFilter, checked_bounds, game_filter
from fastgen.runtime.entries import Part
from fastgen.runtime.parts.positions import CHILDREN, DESCRIPTIONS, FEATURES, ROWS
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.limits import checked_names

PathName = str | os.PathLike[str]
Names = str | Iterable[str]


@dataclass(frozen=True)
class Options:
    """All have been checked. They travel to Dask's workers."""

    columns: tuple[str, ...] = DEFAULT_COLUMNS
    game: str | None = None
    chess960: bool = False
    encoding: str | None = None
    fen_column: str | None = None
    movetext_column: str | None = None
    play: str | None = None
    headers: tuple[str, ...] = ()
    keeps_game: GameFilter | None = None
    min_ply: int = 0
    max_ply: int | None = None
    has_report: bool = False
    writes_fens: bool = True
    own_parts: tuple[Part, ...] = ()  # a book's, in place of those for columns

    @property
    def parts(self) -> tuple[Part, ...]:
        """Those that the columns need, so that they can be compiled side by side."""
        describes = not {*ABOUT_MOVES, "material_signature"}.isdisjoint(self.columns)
        plays = bool(self.play or "legal_moves" in self.columns)
        return self.own_parts or (FEATURES, *[DESCRIPTIONS] * describes, ROWS, *[CHILDREN] * plays)


def checked_name(option: str, value: Any) -> str | None:
    if value is not None and not (isinstance(value, str) and value):
        raise ArgumentError(f"{option} must be a name, not {quote(value)}")
    return value


def checked_options(given: Mapping[str, Any], *, writes_fens: bool) -> Options:
    """From the arguments of `analyze`, or those of them that `scan` and a book have."""
    reader = checked_reader(given["game"], given["chess960"], given["where"], given["encoding"])
    fens, movetext, play = (checked_name(name, given.get(name)) for name in ("fen_column", "movetext_column", "play"))
    if fens and movetext:
        raise ArgumentError("give a FEN column or a movetext column, not both")
    if given["progress"] is not None and not callable(given["progress"]):
        raise ArgumentError(f"progress must be a function, not {quote(given['progress'])}")
    names = checked_names("columns", given["columns"])
    min_ply, max_ply = checked_bounds("ply", given["min_ply"], given["max_ply"])
    return Options(
        columns=expanded(names),
        game=reader.game,
        chess960=reader.chess960,
        encoding=reader.encoding,
        fen_column=fens,
        movetext_column=movetext,
        play=play,
        headers=tuple(checked_names("headers", given.get("headers", ()))),
        keeps_game=game_filter(given["min_rating"], given["max_rating"], given["time_control"], given["where"]),
        min_ply=min_ply or 0,
        max_ply=max_ply,
        has_report=given.get("report") is not None,
        writes_fens=writes_fens or "fen" in map(str.lower, names),
    )
