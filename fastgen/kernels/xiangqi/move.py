"""Move codes: origin in bits 0-6, target in bits 7-13."""

from itertools import permutations

from fastgen.compiler import CODES_AT_ONCE, inline
from fastgen.kernels.xiangqi.squares import FILES, POINTS

# The parser allows no more than a full set of pieces. Chariots and cannons then have at most 17
# moves each, horses 8, soldiers 3, and elephants, advisors and the general 4.
_MOST_MOVES = 119
MAX_MOVES = _MOST_MOVES + CODES_AT_ONCE  # the generator may write past its last move

TARGET_SHIFT = 7
TARGET_STRIDE = 1 << TARGET_SHIFT
_SQUARE_MASK = TARGET_STRIDE - 1


@inline
def encode(origin: int, target: int) -> int:
    return origin + (target << TARGET_SHIFT)


@inline
def decode(move: int) -> tuple[int, int]:
    """Origin and target."""
    return move & _SQUARE_MASK, move >> TARGET_SHIFT & _SQUARE_MASK


def square_name(square: int) -> str:
    return f"{'abcdefghi'[square % FILES]}{square // FILES}"


def move_text(move: int, chess960: bool = False) -> str:
    """ICCS coordinates, with ranks 0-9."""
    return square_name(move & _SQUARE_MASK) + square_name(move >> TARGET_SHIFT)


def possible_moves() -> list[int]:
    """Every code that the generator can give, and a few more."""
    return [
        origin | target << TARGET_SHIFT
        for (origin, (x, y)), (target, (file, rank)) in permutations(enumerate(POINTS), 2)
        if x == file or y == rank or max(abs(x - file), abs(y - rank)) <= 2
    ]
