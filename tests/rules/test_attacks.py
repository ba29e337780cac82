"""The slider look-up, by whichever method this target uses."""

import random

import numpy as np

from fastgen.compiler import Bitboard, kernel
from fastgen.kernels.chess.attacks import slider_attacks
from fastgen.kernels.chess.tables import AS_BISHOP, AS_ROOK
from tests.support import naive


@kernel
def attacks(slider, square, occupied):
    return slider_attacks(slider, square, Bitboard(occupied))


def test_sliders_on_every_square():
    rng = random.Random(0)
    for square in range(64):
        for _ in range(60):
            occupied = rng.getrandbits(64) & rng.getrandbits(64)
            board, point = {(s % 8, s // 8): "p" for s in Bitboard(occupied)}, (square % 8, square // 8)
            for slider, letter in ((AS_ROOK, "R"), (AS_BISHOP, "B")):
                expected = sum(
                    1 << 8 * rank + file for file, rank in naive.chess_attacks(board | {point: letter}, point)
                )
                assert attacks(slider, square, np.uint64(occupied)) == expected
