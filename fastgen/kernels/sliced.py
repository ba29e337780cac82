"""The rules for a bit-sliced batch, under the same names in both games. `rules.py` explains `@by_game`."""

from typing import Any

from fastgen.compiler import Cell, Number, by_game
from fastgen.kernels.common.groups import Group
from fastgen.kernels.common.slices import Batch, Move
from fastgen.kernels.setwise import Mask
from fastgen.spec.arrays import Words
from fastgen.spec.records import Record


@by_game("sliced.batch")
def batch_in(like: Record, memory: Words) -> Any:
    """The game's own kind of `Batch`."""


@by_game("sliced.batch")
def fill(batch: Batch, views: Words, start: int) -> None:
    """Slice a BATCH of views, from the column `start` on."""


@by_game("sliced.batch")
def play(batch: Batch, move: Move, where: Cell) -> Mask:
    """Play one of the mover's moves in some of the positions that have it. Returns the squares that it touched."""


@by_game("sliced.batch")
def take_back(batch: Batch, touched: Mask) -> None:
    """Undo all moves. `anywhere` is left as it is."""


@by_game("sliced.batch")
def group_of(batch: Batch, move: Move) -> Group[Mask]:
    """The move as the set-wise rules play it."""


@by_game("sliced.movegen")
def generate(batch: Batch, side: int, lists: bool) -> int:
    """`note` each legal move of that side, and return the size of the list."""


@by_game("sliced.forecast")
def prepare_forecast(batch: Batch, size: int) -> None:
    """Weigh the squares for the `size` listed moves. The replies to a pass have just been counted."""


@by_game("sliced.forecast")
def foresee(batch: Batch, move: Move) -> tuple[Cell, Number]:
    """The positions in which the move must be played, and for the others its replies less those to a pass."""


@by_game("sliced.forecast")
def mark_checks(batch: Batch) -> None:
    """Mark where a piece's coming or going may give check."""


@by_game("sliced.forecast")
def sift(batch: Batch, move: Move) -> Cell:
    """Where the move may give check. A special move is also added to its columns of `kinds`."""
