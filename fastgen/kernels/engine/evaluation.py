"""The score of a quiet position in centipawns: material, placement, mobility and attacks on the king.

Each term has a value for the middlegame and one for the endgame, blended by the material that is left.
"""

from typing import Any

import numpy as np

from fastgen.compiler import inline, kernel
from fastgen.kernels import vocabulary as jit
from fastgen.kernels.vocabulary import ADVISOR, BISHOP, BLACK, CANNON, ELEPHANT, KING, KNIGHT, PAWN, QUEEN, ROOK, WHITE

LARGEST = 10_000  # thirty queens must not pass for a mate
_TEMPO, _BISHOP_PAIR, _SHELTER = 12, 35, 12
_PALACE, _TO_BLACKS_PALACE = 0b111 << 3 | 0b111 << 12 | 0b111 << 21, 63

# For each piece: its value and the value of a square that it can go to, both in the middlegame and in the
# endgame; the danger of each square that it attacks around the enemy king; its share of the middlegame.
_CHESS = {
    PAWN: (85, 110, 0, 0, 0, 0),
    KNIGHT: (300, 290, 6, 5, 4, 1),
    BISHOP: (310, 305, 5, 4, 3, 1),
    ROOK: (450, 520, 3, 4, 4, 2),
    QUEEN: (950, 960, 1, 3, 5, 4),
}
_XIANGQI = {
    PAWN: (50, 90, 0, 0, 3, 0),
    KNIGHT: (370, 410, 10, 10, 4, 1),
    CANNON: (450, 400, 0, 1, 2, 1),
    ROOK: (930, 960, 5, 5, 2, 3),
    ADVISOR: (180, 140, 0, 0, 0, 0),
    ELEPHANT: (170, 140, 0, 0, 0, 0),
}
_MIDDLE, _END, _MOBILITY, _DANGER, _PHASE = 0, 1, 2, 4, 5
_TERMS = np.array([[game.get(piece, (0,) * 6) for piece in range(jit.PIECE_TYPES)] for game in (_CHESS, _XIANGQI)])
_FULL_PHASE = 24, 20


def _chess_place(piece: int, file: int, rank: int) -> tuple[int, int]:
    inward = min(file, 7 - file)
    centre = inward + min(rank, 7 - rank)
    if piece == PAWN:
        return 4 * (inward - 1) * min(rank - 1, 2) + 2 * rank, 4 * rank
    if piece == KING:
        return (20, 35, 10, -15)[inward] - 30 * min(rank, 3), 12 * centre
    if piece == ROOK:
        return 3 * inward + 20 * (rank == 6), 10 * (rank == 6)
    return (2 * centre, 5 * centre) if piece == QUEEN else (5 * centre - 12 * (rank == 0), 4 * centre)


def _xiangqi_place(piece: int, file: int, rank: int) -> tuple[int, int]:
    inward = min(file, 8 - file)
    if piece == PAWN:  # it gains two moves across the river, and has little left to do on the last rank
        advance = (0, 0, 0, 0, 15, 50, 70, 80, 80, 20)[rank]
        return advance + inward * advance // 6 + 20 * (inward == 4), advance + inward * advance // 6
    if piece == KNIGHT:
        return 8 * min(inward, 2) + 7 * min(rank, 7, 11 - rank) - 50 * ((file, rank) == (4, 1)), 5 * inward + 4 * rank
    if piece == CANNON:
        return 30 * (inward == 4 and rank < 7) + 10 * (rank in (2, 9)), 5 * inward
    if piece == ROOK:
        return 12 * (inward in (1, 3)) + 12 * (3 < rank < 7) - 25 * (inward == rank == 0), 3 * inward
    return (
        (10 * (inward == 4) - 35 * rank, 10 * (inward == 4) - 8 * rank) if piece == KING else (15 * (inward == 4),) * 2
    )


def _places() -> Any:
    """By game, side, piece and square: the piece's value with its bonus for that square."""
    table = np.zeros((2, 2, jit.PIECE_TYPES, 90, 2), np.int16)
    for game, (place, files, ranks) in enumerate(((_chess_place, 8, 8), (_xiangqi_place, 9, 10))):
        white = np.array(
            [[[place(piece, x, y) for x in range(files)] for y in range(ranks)] for piece in range(jit.PIECE_TYPES)]
        )
        white += _TERMS[game, :, None, None, :_MOBILITY]
        for side, seen in ((WHITE, white), (BLACK, white[:, ::-1])):
            table[game, side, :, : files * ranks] = seen.reshape(jit.PIECE_TYPES, -1, 2)
    return table


def _ahead(side: int, square: int) -> int:
    """The chess squares on which an enemy pawn keeps a pawn from being passed."""
    ranks = range(square // 8 + 1, 8) if side == WHITE else range(square // 8)
    return sum(1 << 8 * rank + file for rank in ranks for file in range(8) if abs(file - square % 8) <= 1)


_PLACES = _places()
_AHEAD = np.array([[_ahead(side, square) for square in range(64)] for side in (BLACK, WHITE)], np.uint64)
_PASSED = np.array([0, 5, 10, 20, 40, 70, 120, 0])  # by rank, in the endgame


@inline
def _chess_terms(position: Any, side: int) -> tuple[int, int]:
    pawns, passed = jit.pieces(position, PAWN, side), 0
    for square in pawns:
        if not jit.pieces(position, PAWN, 1 - side) & _AHEAD[side, square]:
            passed += _PASSED[square // 8 if side == WHITE else 7 - square // 8]
    pair = _BISHOP_PAIR * (len(jit.pieces(position, BISHOP, side)) > 1)
    shelter = _SHELTER * len(pawns & jit.attacks(position, jit.king(position, side)))
    return pair + passed // 2 + shelter, pair + passed


@kernel
def _side_terms(position: Any, side: int) -> tuple[int, int, int]:
    """Middlegame score, endgame score and phase."""
    game, free = int(jit.is_xiangqi(position)), ~jit.occupied_by(position, side)
    middle = end = phase = danger = 0
    if jit.is_xiangqi(position):
        around_king = jit.mask(position, _PALACE) << _TO_BLACKS_PALACE * (side == WHITE)
    else:
        around_king = jit.attacks(position, jit.king(position, 1 - side))
        middle, end = _chess_terms(position, side)
    for piece in range(PAWN, jit.PIECE_TYPES):
        terms = _TERMS[game, piece]
        for square in jit.pieces(position, piece, side):
            middle += _PLACES[game, side, piece, square, _MIDDLE]
            end += _PLACES[game, side, piece, square, _END]
            if terms[_DANGER]:
                attacks = jit.attacks(position, square)
                middle += terms[_MOBILITY + _MIDDLE] * len(attacks & free)
                end += terms[_MOBILITY + _END] * len(attacks & free)
                danger += terms[_DANGER] * len(attacks & around_king)
                phase += terms[_PHASE]
    return middle + min(danger * danger // 5, 500), end + danger, phase  # attackers are worth more together


@kernel
def evaluate(position: Any) -> int:
    """The score in centipawns, for the side to move."""
    ours, theirs = _side_terms(position, jit.turn(position)), _side_terms(position, 1 - jit.turn(position))
    full = _FULL_PHASE[int(jit.is_xiangqi(position))]
    phase = min(ours[2] + theirs[2], full)
    blend = ((ours[0] - theirs[0]) * phase + (ours[1] - theirs[1]) * (full - phase)) // full
    return max(-LARGEST, min(blend + _TEMPO, LARGEST))
