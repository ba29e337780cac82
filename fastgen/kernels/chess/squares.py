"""Squares, pieces and masks. A square is 8 * rank + file, from a1 = 0 to h8 = 63."""

from fastgen.compiler import Bitboard

FILES = RANKS = 8
SQUARES = FILES * RANKS

# Bit 0 marks the diagonal sliders and bit 1 the straight ones, unless bit 2 is set.
BISHOP, ROOK, QUEEN, PAWN, KNIGHT, KING = range(1, 7)
KINDS = {"p": PAWN, "n": KNIGHT, "b": BISHOP, "r": ROOK, "q": QUEEN, "k": KING}

EVERYWHERE = ~Bitboard(0)
FILE_A, FILE_B, FILE_C, FILE_D, FILE_E, FILE_F, FILE_G, FILE_H = (
    Bitboard(0x0101010101010101) << file for file in range(FILES)
)
RANK_1, RANK_2, RANK_3, RANK_4, RANK_5, RANK_6, RANK_7, RANK_8 = (
    Bitboard(0xFF) << FILES * rank for rank in range(RANKS)
)
A1, B1, C1, D1, E1, F1, G1, H1 = range(FILES)
