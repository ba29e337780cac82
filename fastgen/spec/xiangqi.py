"""Squares, pieces, move codes and the position record of xiangqi.

A square is 9 * rank + file, from a0 = 0 to i9 = 89. A move code has the origin in bits 0-6 and the target in 7-13.
"""

from itertools import permutations

from fastgen.spec.game import GameSpec
from fastgen.spec.pieces import PieceType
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
ADVISOR_POINTS = [(3, 0), (5, 0), (4, 1), (3, 2), (5, 2)]
ELEPHANT_POINTS = [(2, 0), (6, 0), (0, 2), (4, 2), (8, 2), (2, 4), (6, 4)]


# The parser allows no more than a full set of pieces. Chariots and cannons then have at most 17
# moves each, horses 8, soldiers 3, and elephants, advisors and the general 4.
_MOST_MOVES = 119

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

XIANGQI = GameSpec(
    name="xiangqi",
    start_fen="rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w - - 0 1",
    files=FILES,
    ranks=RANKS,
    first_side="Red",
    king="general",
    move_example="C2=5, 炮二平五 or h2e2, with ranks 0 to 9",
    dtype=RECORD,
    max_moves=_MOST_MOVES + CODES_AT_ONCE,
    view_words=8,
    square_name=square_name,
    move_text=move_text,
    possible_moves=possible_moves,
    kinds={
        PieceType.SOLDIER: SOLDIER,
        PieceType.HORSE: HORSE,
        PieceType.CHARIOT: CHARIOT,
        PieceType.GENERAL: GENERAL,
        PieceType.ADVISOR: ADVISOR,
        PieceType.ELEPHANT: ELEPHANT,
        PieceType.CANNON: CANNON,
    },
)
