"""Attack tables for one piece on one square, built at import. A mask is a pair of words."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import WideBitboard
from fastgen.kernels.xiangqi.position import BOARD, mask_of
from fastgen.spec.arrays import Words
from fastgen.spec.records import BLACK_PIECE, FIRST, KIND_BITS, KIND_MASK, SECOND
from fastgen.spec.xiangqi import (
    ADVISOR,
    BANK_RANKS,
    ELEPHANT,
    FILES,
    GENERAL,
    HORSE,
    PALACE_POINTS,
    POINTS,
    RANKS,
    SOLDIER,
    Point,
)

STRAIGHT = (0, 1), (0, -1), (1, 0), (-1, 0)
DIAGONAL = (1, 1), (1, -1), (-1, 1), (-1, -1)
JUMPS = tuple((x, y) for x in (-2, -1, 1, 2) for y in (-2, -1, 1, 2) if abs(x) != abs(y))
INNER_BITS = RANKS - 2  # a piece on the last point of a line blocks nothing


def mask_table(masks: Iterable[WideBitboard]) -> Words:
    return np.array([divmod(int(mask), 1 << 64)[::-1] for mask in masks], np.uint64)


def for_side(points: Iterable[Point], side: int) -> WideBitboard:
    """Red's points, or their mirror images for Black."""
    return mask_of((file, RANKS - 1 - rank if side == SECOND else rank) for file, rank in points)


def _steps(point: Point, steps: Iterable[Point]) -> WideBitboard:
    return mask_of((point[0] + x, point[1] + y) for x, y in steps)


RED_BANK = mask_of(point for point in POINTS if point[1] < BANK_RANKS)
_PALACES = for_side(PALACE_POINTS, FIRST) | for_side(PALACE_POINTS, SECOND)


def _bank_of(point: Point) -> WideBitboard:
    return RED_BANK if point[1] < BANK_RANKS else BOARD ^ RED_BANK


def _soldier_steps(point: Point, side: int, sense: int) -> WideBitboard:
    """Where a soldier goes from the point (`sense` 1), or where it comes from (-1)."""
    has_crossed = (point[1] < BANK_RANKS) == (side == SECOND)
    return _steps(point, [(0, -sense if side == SECOND else sense), *(STRAIGHT[2:] if has_crossed else ())])


def near_targets(piece: int, point: Point) -> WideBitboard:
    kind, side = piece & KIND_MASK, piece >> KIND_BITS
    if kind == ELEPHANT:
        return _steps(point, [(2 * x, 2 * y) for x, y in DIAGONAL]) & _bank_of(point)
    if kind in (GENERAL, ADVISOR):
        return _steps(point, STRAIGHT if kind == GENERAL else DIAGONAL) & _PALACES
    return _soldier_steps(point, side, 1) if kind == SOLDIER else _steps(point, JUMPS if kind == HORSE else ())


def _windows(piece: int) -> list[int]:
    return [int(near_targets(piece, point)) << CENTRE >> square for square, point in enumerate(POINTS)]


# A window is a mask shifted so that one square lies on bit CENTRE. Every move but a chariot's or a
# cannon's then fits in one word. Only soldiers differ by side.
CENTRE = 2 * (FILES + 1)
STEP_WINDOWS = np.array([_windows(piece) for piece in range((SOLDIER | BLACK_PIECE) + 1)], np.uint64).ravel()
HORSE_JUMPS = mask_table(_steps(point, JUMPS) for point in POINTS)
SOLDIER_ORIGINS = mask_table(_soldier_steps(point, side, -1) for side in (FIRST, SECOND) for point in POINTS)
BITS = mask_table(mask_of([point]) for point in POINTS)

_FILE_A, _RANK_0 = mask_of((0, rank) for rank in range(RANKS)), mask_of((file, 0) for file in range(FILES))
FILE_LINES = mask_table(_FILE_A << file for file, _ in POINTS)
LINES = mask_table(_FILE_A << file ^ _RANK_0 << FILES * rank for file, rank in POINTS)

# A line is ten bits, one a point. Ranks, which have nine, use the same tables.
AS_CHARIOT, OVER_SCREEN = 0, 1


def _line_attacks() -> NDArray[np.uint16]:
    """The points reached: a row for each number of screens and point, a column for each inner occupancy."""
    occupancies = np.arange(1 << INNER_BITS) << 1
    table = np.zeros((2, RANKS, len(occupancies)), np.uint16)
    for origin in range(RANKS):
        for ray in (range(origin + 1, RANKS), range(origin - 1, -1, -1)):
            screens = np.zeros_like(occupancies)
            for point in ray:
                table[AS_CHARIOT, origin, screens == 0] |= 1 << point
                table[OVER_SCREEN, origin, screens == 1] |= 1 << point
                screens += occupancies >> point & 1
    return table.reshape(-1, len(occupancies))


def _lines_on_file_a() -> Words:
    table = np.zeros((1, 2), np.uint64)
    for point in mask_table(mask_of([(0, rank)]) for rank in range(RANKS)):
        table = np.concatenate((table, table | point))
    return table


LINE_ATTACKS, ON_FILE_A = _line_attacks(), _lines_on_file_a()
