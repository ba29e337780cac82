"""What to read, what to keep and what to compute."""

from dataclasses import dataclass

from fastgen.analysis.columns import DEFAULT_COLUMNS
from fastgen.gamefiles.filters import GameFilter
from fastgen.runtime.entries import Part
from fastgen.runtime.parts.positions import CHILDREN, FEATURES, ROWS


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

    @property
    def parts(self) -> tuple[Part, ...]:
        """Those that the columns need, so that they can be compiled side by side."""
        return FEATURES, ROWS, *[CHILDREN] * bool(self.play or "legal_moves" in self.columns)
