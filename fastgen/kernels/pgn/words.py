"""The move that a word of a game file stands for."""

import numpy as np

from fastgen.compiler import inline, kernel, local_array, rarely, signed
from fastgen.kernels import rules
from fastgen.kernels.pgn.text import byte_of, is_digit, is_letter
from fastgen.spec.arrays import Text
from fastgen.spec.pgn import AS_ON_A_BOARD
from fastgen.spec.records import MAX_MOVES, NOT_A_MOVE, NULL_MOVE, Record


@kernel
def _any_move(position: Record, word: Text, first_rank: int) -> int:
    move = NOT_A_MOVE if first_rank == AS_ON_A_BOARD else rules.read_ranked_move(position, word, first_rank)
    # ICCS always counts from 0. WXF and Chinese name no rank, so they go with either numbering.
    is_iccs = len(word) > 3 and is_digit(byte_of(word, len(word) - 1)) and is_letter(byte_of(word, len(word) - 2))
    if move >= 0 or first_rank == 1 and is_iccs:
        return max(move, NOT_A_MOVE)
    moves = local_array(np.uint16(0), MAX_MOVES)
    return signed(moves[0]) if rules.read_move(position, word, moves) == 1 else NOT_A_MOVE


@inline
def move_of(position: Record, text: Text, start: int, stop: int, first_rank: int) -> int:
    """The code of the one legal move that fits, or NOT_A_MOVE."""
    is_usual = not rules.is_xiangqi(position) or first_rank == AS_ON_A_BOARD
    move = rules.quick_move(position, text, start, stop) if is_usual else NULL_MOVE
    if rarely(move == NULL_MOVE):
        return _any_move(position, text[start:stop], AS_ON_A_BOARD if is_usual else first_rank)
    return move
