"""What each program puts into its network's input planes. `docs/selfplay.md` has the same in a table.

The kernel draws the pieces. An input's `levels` fills in the planes that are the same on every square. Its
`touch_up` then changes single cells, which it indexes by row, plane, rank and file.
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
from fastgen.spec.histories import AS_LC0, AS_PGX, AS_PX0, BY_THE_RULES, FRAMES, NO_GAME, Trails
from fastgen.spec.positions import RIGHTS
from fastgen.spec.xiangqi import XIANGQI

_SHORT_FIRST, _LONG_FIRST = 1 << np.arange(RIGHTS), 1 << (np.arange(RIGHTS) ^ 1)
_OTHERS_PAWNS = 6  # their plane within a frame
_PGX_PLY, _PGX_TICK = np.float32(1 / 512), np.float32(1 / 100)  # JAX multiplies; dividing can differ in the last bit


class Seen(NamedTuple):
    """Rows, with their games followed up to them."""

    game: GameSpec
    trails: Trails
    lengths: Integers  # the moves since each root
    plies: Integers
    is_black: Flags
    games: Integers
    roots: Records  # by game

    @property
    def is_repeated(self) -> NDArray[Any]:
        return np.unpackbits(self.trails["repeated"].copy(), bitorder="little").view(np.bool_).reshape(-1, FRAMES)

    def castling(self, order: NDArray[Any]) -> NDArray[Any]:
        return self.trails["castling"][:, None] & order != 0

    def young(self) -> tuple[Integers, Records]:
        """The rows whose frames reach back beyond their roots, and those roots."""
        rows = np.flatnonzero((self.lengths < FRAMES - 1) & (self.games != NO_GAME))
        return rows, self.roots[self.games[rows]]


Levels = tuple[
    Any, dict[int, NDArray[Any]]
]  # the frames that each row shows; and by plane, the values that are not 0 or 1


class NetworkInput(NamedTuple):
    game: GameSpec
    channels: int
    pieces: str  # the order of a side's planes in a frame; the other side's follow
    frame_planes: int
    levels: Callable[[Seen, NDArray[Any]], Levels]
    touch_up: Callable[[Seen, NDArray[Any]], None] | None = None
    habit: int = BY_THE_RULES  # of counting repetitions and the clock
    first_frame: int = 0  # the planes before it
    channels_last: bool = False
    far_rank_first: bool = False
    turns_for_black: bool = True
    dtype: type = np.float32


@cache
def _usual_key(game: GameSpec) -> int:
    return int(Position.from_fen(game=game.name).records["key"][0])


def _leelas_frames(seen: Seen) -> NDArray[Any]:
    """Before the usual start the frames are empty. Before any other root they repeat it."""
    shown, (rows, roots) = np.full(len(seen.lengths), FRAMES), seen.young()
    rows = rows[roots["key"] == np.uint64(_usual_key(seen.game))]
    shown[rows] = seen.lengths[rows] + 1
    return shown


def _lc0(seen: Seen, levels: NDArray[Any]) -> Levels:
    levels[:, 12:104:13], levels[:, 104:108] = seen.is_repeated, seen.castling(_LONG_FIRST)
    levels[:, 108], levels[:, 111] = seen.is_black, 1
    return _leelas_frames(seen), {109: seen.trails["clock"]}


def _take_back_double_step(seen: Seen, planes: NDArray[Any]) -> None:
    """If the root has an en passant square, the frames before it show that pawn at home."""
    rows, roots = seen.young()
    for index in np.flatnonzero(roots["passant"] != NO_PASSANT):
        length, file = seen.lengths[rows[index]], roots["passant"][index] % FILES
        plane, home, arrival = (0, 1, 3) if length % 2 else (_OTHERS_PAWNS, RANKS - 2, RANKS - 4)
        earlier = planes[rows[index], 13 * (length + 1) + plane : 104 : 13]
        earlier[:, home, file], earlier[:, arrival, file] = 1, 0


def _px0(seen: Seen, levels: NDArray[Any]) -> Levels:
    levels[:, 14:120:15], levels[:, 120], levels[:, 123] = seen.is_repeated, seen.is_black, 1
    return _leelas_frames(seen), {121: seen.trails["clock"]}


def _pgx(seen: Seen, levels: NDArray[Any]) -> Levels:
    levels[:, 12:112:14], levels[:, 13:112:14] = ~seen.is_repeated, seen.is_repeated
    levels[:, 112], levels[:, 114:118] = seen.is_black, seen.castling(_LONG_FIRST)
    counters = {113: seen.plies.astype(np.float32) * _PGX_PLY, 118: seen.trails["clock"].astype(np.float32) * _PGX_TICK}
    return np.minimum(seen.lengths + 1, FRAMES), counters


def _pettingzoo(seen: Seen, levels: NDArray[Any]) -> Levels:
    """PettingZoo's planes. It never draws the root, so a game without a move has no pieces."""
    levels[:, :4], levels[:, 4], levels[:, 6] = seen.castling(_SHORT_FIRST), seen.is_black, 1
    levels[:, 19::13] = seen.is_repeated
    return np.minimum(seen.lengths, FRAMES), {}


def _mark_clock_and_double_steps(seen: Seen, planes: NDArray[Any]) -> None:
    """Half the clock is the number of a square. A pawn that has just made a double step is drawn on its back rank."""
    rows = np.flatnonzero(seen.trails["clock"] < 2 * SQUARES)
    ranks, files = np.divmod(seen.trails["clock"][rows] // 2, FILES)
    planes[rows, 5, np.where(seen.is_black[rows], ranks, RANKS - 1 - ranks), files] = 1
    squares = seen.trails["double_steps"].astype("<u8").view(np.uint8).reshape(-1, FRAMES)
    rows, frames = squares.nonzero()
    files, is_own = squares[rows, frames] % FILES, frames % 2 == 1
    pawns = 7 + 13 * frames + np.where(is_own, 0, _OTHERS_PAWNS)
    planes[rows, pawns, np.where(is_own, RANKS - 4, 3), files] = 0
    planes[rows, pawns, np.where(is_own, RANKS - 1, 0), files] = 1


def _openspiel(seen: Seen, levels: NDArray[Any]) -> Levels:
    levels[:, 14] = ~seen.is_black
    return 1, {}


INPUTS = {
    "lc0": NetworkInput(CHESS, 112, "pnbrqk", 13, _lc0, _take_back_double_step, AS_LC0),
    "pgx": NetworkInput(CHESS, 119, "pnbrqk", 14, _pgx, habit=AS_PGX, channels_last=True, far_rank_first=True),
    "pettingzoo": NetworkInput(
        CHESS,
        111,
        "pnbrqk",
        13,
        _pettingzoo,
        _mark_clock_and_double_steps,
        first_frame=7,
        channels_last=True,
        far_rank_first=True,
        dtype=np.bool_,
    ),
    "px0": NetworkInput(XIANGQI, 124, "racpnbk", 15, _px0, habit=AS_PX0),
    "openspiel-xiangqi": NetworkInput(
        XIANGQI, 15, "kabnrcp", 14, _openspiel, far_rank_first=True, turns_for_black=False
    ),
}
