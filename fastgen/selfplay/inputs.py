"""What each program puts into its network's input planes. `docs/selfplay.md` has the same in a table.

The kernel draws the pieces. An input's `levels` fills in the planes that are the same on every square, and says how
many frames each row shows. Its `touch_up` then changes single cells, which it indexes by row, plane, rank and file.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgen.board.position import Position
from fastgen.spec.arrays import Flags, Integers, Records
from fastgen.spec.chess import CHESS, FILES, NO_PASSANT, RANKS, SQUARES
from fastgen.spec.game import GameSpec
from fastgen.spec.histories import AS_LC0, AS_PGX, AS_PX0, BY_THE_RULES, FRAMES, Past
from fastgen.spec.positions import RIGHTS
from fastgen.spec.xiangqi import XIANGQI

Array = NDArray[Any]
_SHORT_FIRST, _LONG_FIRST = 1 << np.arange(RIGHTS), 1 << (np.arange(RIGHTS) ^ 1)
_OTHERS_PAWNS = 6  # their plane within a frame
_PGX_PLY, _PGX_TICK = np.float32(1 / 512), np.float32(1 / 100)  # JAX multiplies; dividing can differ in the last bit


class Seen(NamedTuple):
    """Rows as the kernel has recalled them."""

    game: GameSpec
    past: Past
    lengths: Integers  # the moves since each root
    plies: Integers
    is_black: Flags

    @property
    def oldest(self) -> Records:
        """The root, if the frames reach back to it."""
        return self.past.frames[FRAMES - 1 :: FRAMES]

    def castling(self, order: Array) -> Array:
        return self.past.castling[:, None] & order != 0


class Input(NamedTuple):
    game: GameSpec
    channels: int
    pieces: str  # the order of a side's planes in a frame; the other side's follow
    frame_planes: int
    levels: Callable[[Seen, Array], Any]
    touch_up: Callable[[Seen, Array], None] | None = None
    habit: int | None = None  # of counting repetitions. None if there is no history
    first_frame: int = 0  # the planes before it
    channels_last: bool = False
    far_rank_first: bool = False
    turns_for_black: bool = True
    dtype: type = np.float32


@cache
def _usual_key(game: GameSpec) -> int:
    return int(Position.from_fen(game=game.name).records["key"][0])


def _leelas_frames(seen: Seen) -> Array:
    """Before the usual start the frames are empty. Before any other root they repeat it."""
    return np.where(seen.oldest["key"] == np.uint64(_usual_key(seen.game)), (seen.lengths + 1).clip(max=FRAMES), FRAMES)


def _lc0(seen: Seen, levels: Array) -> Array:
    levels[:, 12:104:13], levels[:, 104:108] = seen.past.is_repeated, seen.castling(_LONG_FIRST)
    levels[:, 108], levels[:, 109], levels[:, 111] = seen.is_black, seen.past.clocks, 1
    return _leelas_frames(seen)


def _take_back_double_step(seen: Seen, planes: Array) -> None:
    """If the root has an en passant square, the frames before it show that pawn at home."""
    for row in np.flatnonzero((seen.oldest["passant"] != NO_PASSANT) & (seen.lengths < FRAMES - 1)):
        length, file = seen.lengths[row], seen.oldest["passant"][row] % FILES
        plane, home, arrival = (0, 1, 3) if length % 2 else (_OTHERS_PAWNS, RANKS - 2, RANKS - 4)
        earlier = planes[row, 13 * (length + 1) + plane : 104 : 13]
        earlier[:, home, file], earlier[:, arrival, file] = 1, 0


def _px0(seen: Seen, levels: Array) -> Array:
    levels[:, 14:120:15] = seen.past.is_repeated
    levels[:, 120], levels[:, 121], levels[:, 123] = seen.is_black, seen.past.clocks, 1
    return _leelas_frames(seen)


def _pgx(seen: Seen, levels: Array) -> Array:
    levels[:, 12:112:14], levels[:, 13:112:14] = ~seen.past.is_repeated, seen.past.is_repeated
    levels[:, 112], levels[:, 114:118] = seen.is_black, seen.castling(_LONG_FIRST)
    levels[:, 113], levels[:, 118] = seen.plies * _PGX_PLY, seen.past.clocks.astype(np.float32) * _PGX_TICK
    return (seen.lengths + 1).clip(max=FRAMES)


def _pettingzoo(seen: Seen, levels: Array) -> Array:
    """It never draws the root, so a game without a move has no pieces."""
    levels[:, :4], levels[:, 4], levels[:, 6] = seen.castling(_SHORT_FIRST), seen.is_black, 1
    levels[:, 19::13] = seen.past.is_repeated
    return seen.lengths.clip(max=FRAMES)


def _mark_clock_and_double_steps(seen: Seen, planes: Array) -> None:
    """Half the clock is the number of a square. A pawn that has just made a double step is drawn on its back rank."""
    rows = np.flatnonzero(seen.past.clocks < 2 * SQUARES)
    ranks, files = np.divmod(seen.past.clocks[rows] // 2, FILES)
    planes[rows, 5, np.where(seen.is_black[rows], ranks, RANKS - 1 - ranks), files] = 1
    rows, frames = seen.past.double_steps.nonzero()
    files, is_own = seen.past.double_steps[rows, frames] % FILES, frames % 2 == 1
    pawns = 7 + 13 * frames + np.where(is_own, 0, _OTHERS_PAWNS)
    planes[rows, pawns, np.where(is_own, RANKS - 4, 3), files] = 0
    planes[rows, pawns, np.where(is_own, RANKS - 1, 0), files] = 1


def _openspiel(seen: Seen, levels: Array) -> int:
    levels[:, 14] = ~seen.is_black
    return 1


INPUTS = {
    "lc0": Input(CHESS, 112, "pnbrqk", 13, _lc0, _take_back_double_step, AS_LC0),
    "pgx": Input(CHESS, 119, "pnbrqk", 14, _pgx, habit=AS_PGX, channels_last=True, far_rank_first=True),
    "pettingzoo": Input(
        CHESS,
        111,
        "pnbrqk",
        13,
        _pettingzoo,
        _mark_clock_and_double_steps,
        BY_THE_RULES,
        first_frame=7,
        channels_last=True,
        far_rank_first=True,
        dtype=np.bool_,
    ),
    "px0": Input(XIANGQI, 124, "racpnbk", 15, _px0, habit=AS_PX0),
    "openspiel-xiangqi": Input(XIANGQI, 15, "kabnrcp", 14, _openspiel, far_rank_first=True, turns_for_black=False),
}
