"""Squares, pieces, move codes and the position record of xiangqi.

A square is 9 * rank + file, from a0 = 0 to i9 = 89. A move code has the origin in bits 0-6 and the target in 7-13.
"""

from itertools import permutations

from fastgen.spec.records import CODES_AT_ONCE, LAYERS, record_dtype

FILES, RANKS = 9, 10
SQUARES = FILES * RANKS
BANK_RANKS = RANKS // 2  # on each side of the river

CHARIOT, CANNON, HORSE, SOLDIER, GENERAL, ADVISOR, ELEPHANT = range(1, 8)
KINDS = {"r": CHARIOT, "c": CANNON, "n": HORSE, "p": SOLDIER, "k": GENERAL, "a": ADVISOR, "b": ELEPHANT}
WXF_KINDS = {"h": HORSE, "e": ELEPHANT}

Point = tuple[int, int]  # file and rank
POINTS = [(square % FILES, square // FILES) for square in range(SQUARES)]
PALACE_POINTS = [(file, rank) for file in (3, 4, 5) for rank in (0, 1, 2)]


# The parser allows no more than a full set of pieces. Chariots and cannons then have at most 17
# moves each, horses 8, soldiers 3, and elephants, advisors and the general 4.
_MOST_MOVES = 119
MAX_MOVES = _MOST_MOVES + CODES_AT_ONCE  # the generator may write past its last move

TARGET_SHIFT = 7
TARGET_STRIDE = 1 << TARGET_SHIFT
SQUARE_MASK = TARGET_STRIDE - 1


def square_name(square: int) -> str:
    return f"{'abcdefghi'[square % FILES]}{square // FILES}"


def move_text(move: int, chess960: bool = False) -> str:
    """ICCS coordinates, with ranks 0-9."""
    return square_name(move & SQUARE_MASK) + square_name(move >> TARGET_SHIFT)


def possible_moves() -> list[int]:
    """Every code that the generator can give, and a few more."""
    return [
        origin | target << TARGET_SHIFT
        for (origin, (x, y)), (target, (file, rank)) in permutations(enumerate(POINTS), 2)
        if x == file or y == rank or max(abs(x - file), abs(y - rank)) <= 2
    ]


RECORD = record_dtype(2 * LAYERS)
