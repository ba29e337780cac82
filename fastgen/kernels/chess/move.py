"""Move codes: origin in bits 0-5, target in bits 6-11, and a flag in bits 12-15.

Castling is coded as the king taking its own rook, which is unambiguous in Chess960 too.
"""

from collections.abc import Iterator
from itertools import permutations

from fastgen.compiler import CODES_AT_ONCE, inline
from fastgen.kernels.chess.squares import BISHOP, C1, FILES, G1, KINDS, KNIGHT, QUEEN, ROOK, SQUARES

# Enough for any placement that the parser accepts. With n pieces to move, k of them knights, the
# other 64 - n squares are each reached along at most 8 lines, and the knights add at most 8k
# moves: 512, less 8 for each piece that is no knight. The king's 8 cover castling. A pawn's 8
# cover its extra promotions, with the 3 lines that a square on the last rank lacks.
_MOST_MOVES = 512
MAX_MOVES = _MOST_MOVES + CODES_AT_ONCE  # the generator may write past its last move

NORMAL, DOUBLE_PUSH, EN_PASSANT, CASTLING = range(4)
PROMOTION = 8  # plus the new piece's kind
TARGET_SHIFT, FLAG_SHIFT = 6, 12
TARGET_STRIDE = 1 << TARGET_SHIFT
_SQUARE_MASK = TARGET_STRIDE - 1
_PROMOTION_LETTERS = {PROMOTION + kind: letter for letter, kind in KINDS.items()}


@inline
def encode(origin: int, target: int, flag: int) -> int:
    return origin + (target << TARGET_SHIFT) + (flag << FLAG_SHIFT)


@inline
def decode(move: int) -> tuple[int, int, int]:
    """Origin, target and flag."""
    return move & _SQUARE_MASK, move >> TARGET_SHIFT & _SQUARE_MASK, move >> FLAG_SHIFT


def square_name(square: int) -> str:
    return f"{'abcdefgh'[square % FILES]}{square // FILES + 1}"


def move_text(move: int, chess960: bool) -> str:
    """UCI coordinates. Castling names the rook's square in Chess960, else the king's."""
    origin, target, flag = move & _SQUARE_MASK, move >> TARGET_SHIFT & _SQUARE_MASK, move >> FLAG_SHIFT
    if flag == CASTLING and not chess960:
        target = origin - origin % FILES + (G1 if target > origin else C1)
    return square_name(origin) + square_name(target) + _PROMOTION_LETTERS.get(flag, "")


def _flags(origin: int, target: int) -> Iterator[int]:
    start, end, across = origin // FILES, target // FILES, abs(origin % FILES - target % FILES)
    along = abs(start - end)
    if along * across in (0, 2) or along == across:
        yield NORMAL
    if across == 0 and (start, end) in ((1, 3), (6, 4)):
        yield DOUBLE_PUSH
    if across == 1 and (start, end) in ((4, 5), (3, 2)):
        yield EN_PASSANT
    if along == 0 and start in (0, 7):
        yield CASTLING
    if across <= 1 and (start, end) in ((6, 7), (1, 0)):
        yield from (PROMOTION + kind for kind in (QUEEN, ROOK, BISHOP, KNIGHT))


def possible_moves() -> list[int]:
    """Every code that the generator can give, and a few more."""
    pairs = permutations(range(SQUARES), 2)
    return [
        origin | target << TARGET_SHIFT | flag << FLAG_SHIFT
        for origin, target in pairs
        for flag in _flags(origin, target)
    ]
