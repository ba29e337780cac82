"""Squares, pieces, move codes and the position record of chess.

A square is 8 * rank + file, from a1 = 0 to h8 = 63. A move code has the origin in bits 0-5, the target in bits 6-11
and a flag in bits 12-15. Castling is coded as the king taking its own rook, which is unambiguous in Chess960 too.
"""

from collections.abc import Iterator
from itertools import permutations
from typing import Protocol

import numpy as np

from fastgen.spec.game import GameSpec
from fastgen.spec.pieces import PieceType
from fastgen.spec.records import CODES_AT_ONCE, LAYERS, Record, record_dtype

FILES = RANKS = 8
SQUARES = FILES * RANKS

# Bit 0 marks the diagonal sliders and bit 1 the straight ones, unless bit 2 is set.
BISHOP, ROOK, QUEEN, PAWN, KNIGHT, KING = range(1, 7)
KINDS = {"p": PAWN, "n": KNIGHT, "b": BISHOP, "r": ROOK, "q": QUEEN, "k": KING}
A1, B1, C1, D1, E1, F1, G1, H1 = range(FILES)


# Enough for any placement that the parser accepts. With n pieces to move, k of them knights, the
# other 64 - n squares are each reached along at most 8 lines, and the knights add at most 8k
# moves: 512, less 8 for each piece that is no knight. The king's 8 cover castling. A pawn's 8
# cover its extra promotions, with the 3 lines that a square on the last rank lacks.
_MOST_MOVES = 512

NORMAL, DOUBLE_PUSH, EN_PASSANT, CASTLING = range(4)
PROMOTION = 8  # plus the new piece's kind
TARGET_SHIFT, FLAG_SHIFT = 6, 12
TARGET_STRIDE = 1 << TARGET_SHIFT
SQUARE_MASK = TARGET_STRIDE - 1
_PROMOTION_LETTERS = {PROMOTION + kind: letter for letter, kind in KINDS.items()}


def square_name(square: int) -> str:
    return f"{'abcdefgh'[square % FILES]}{square // FILES + 1}"


def move_text(move: int, chess960: bool) -> str:
    """UCI coordinates. Castling names the rook's square in Chess960, else the king's."""
    origin, target, flag = move & SQUARE_MASK, move >> TARGET_SHIFT & SQUARE_MASK, move >> FLAG_SHIFT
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


NO_PASSANT = 0  # a1 is never an en passant square


class ChessRecord(Record, Protocol):
    # The square that a pawn has just skipped, if an enemy pawn stands beside it. The capture may
    # still be illegal: the Polyglot key counts it all the same, and nothing else does.
    passant: int
    chess960: bool  # changes how castling is written, not how it is played
    castling: int  # see `rights.py`


RECORD = record_dtype(LAYERS, ("passant", np.uint8), ("chess960", np.bool_), ("castling", np.uint32))

CHESS = GameSpec(
    name="chess",
    start_fen="rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1",
    files=FILES,
    ranks=RANKS,
    first_side="White",
    king="king",
    move_example="Nf3, e8=Q, O-O or g1f3",
    dtype=RECORD,
    max_moves=_MOST_MOVES + CODES_AT_ONCE,
    view_words=5,
    square_name=square_name,
    move_text=move_text,
    possible_moves=possible_moves,
    kinds={
        PieceType.PAWN: PAWN,
        PieceType.KNIGHT: KNIGHT,
        PieceType.BISHOP: BISHOP,
        PieceType.ROOK: ROOK,
        PieceType.QUEEN: QUEEN,
        PieceType.KING: KING,
    },
)
