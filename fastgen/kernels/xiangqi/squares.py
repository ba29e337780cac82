"""Squares, pieces and masks. A square is 9 * rank + file, from a0 = 0 to i9 = 89."""

from collections.abc import Iterable

from fastgen.compiler import WideBitboard

FILES, RANKS = 9, 10
SQUARES = FILES * RANKS
BANK_RANKS = RANKS // 2  # on each side of the river

CHARIOT, CANNON, HORSE, SOLDIER, GENERAL, ADVISOR, ELEPHANT = range(1, 8)
KINDS = {"r": CHARIOT, "c": CANNON, "n": HORSE, "p": SOLDIER, "k": GENERAL, "a": ADVISOR, "b": ELEPHANT}
WXF_KINDS = {"h": HORSE, "e": ELEPHANT}

Point = tuple[int, int]  # file and rank
POINTS = [(square % FILES, square // FILES) for square in range(SQUARES)]
PALACE_POINTS = [(file, rank) for file in (3, 4, 5) for rank in (0, 1, 2)]


def mask_of(points: Iterable[Point]) -> WideBitboard:
    """Points off the board are left out."""
    return WideBitboard(
        sum(1 << FILES * rank + file for file, rank in set(points) if 0 <= file < FILES and 0 <= rank < RANKS)
    )


BOARD = mask_of(POINTS)
