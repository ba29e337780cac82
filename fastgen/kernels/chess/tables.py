"""Attack tables for one piece on one square, built at import."""

import numpy as np

from fastgen.spec.arrays import Words
from fastgen.spec.chess import FILES, RANKS, SQUARES

Offset = tuple[int, int]
FILE_STEPS, RANK_STEPS = ((0, 1), (0, -1)), ((1, 0), (-1, 0))
DIAGONAL_STEPS, ANTIDIAGONAL_STEPS = ((1, 1), (-1, -1)), ((1, -1), (-1, 1))
ROOK_STEPS, BISHOP_STEPS = FILE_STEPS + RANK_STEPS, DIAGONAL_STEPS + ANTIDIAGONAL_STEPS
KNIGHT_STEPS = tuple((x, y) for x in (-2, -1, 1, 2) for y in (-2, -1, 1, 2) if abs(x) != abs(y))
INNER_BITS = FILES - 2  # a piece on the last square of a line blocks nothing


def ray(square: int, step: Offset) -> list[int]:
    file, rank, squares = square % FILES, square // FILES, []
    while 0 <= (file := file + step[0]) < FILES and 0 <= (rank := rank + step[1]) < RANKS:
        squares.append(FILES * rank + file)
    return squares


def _reach(steps: tuple[Offset, ...], part: slice) -> Words:
    """For each square, that part of each of its rays."""
    masks = [sum(1 << target for step in steps for target in ray(square, step)[part]) for square in range(SQUARES)]
    return np.array(masks, np.uint64)


def _slider_attacks(square: int, steps: tuple[Offset, ...], occupancies: Words) -> Words:
    attacks = np.zeros_like(occupancies)
    for step in steps:
        squares = ray(square, step)
        whole = np.uint64(sum(1 << target for target in squares))
        blockers = occupancies & whole
        if squares and squares[0] < square:  # a falling ray ends at its highest blocker
            for shift in (1, 2, 4, 8, 16, 32):
                blockers |= blockers >> np.uint64(shift)
            attacks |= whole & ~(blockers >> np.uint64(1))
        else:
            attacks |= whole & (blockers ^ (blockers - np.uint64(1)))
    return attacks


def _subsets(mask: int) -> Words:
    """All subsets of a mask, each at the index that pext gives it."""
    subsets = np.zeros(1, np.uint64)
    while mask:
        subsets = np.concatenate((subsets, subsets | np.uint64(mask & -mask)))
        mask &= mask - 1
    return subsets


_FIRST, _ALL, _ALL_BUT_LAST = slice(1), slice(None), slice(-1)
KNIGHT_ATTACKS = _reach(KNIGHT_STEPS, _FIRST)
KING_ATTACKS = _reach(ROOK_STEPS + BISHOP_STEPS, _FIRST)
PAWN_ATTACKS = np.array([_reach(((-1, forward), (1, forward)), _FIRST) for forward in (1, -1)])
ROOK_LINES, BISHOP_LINES = _reach(ROOK_STEPS, _ALL), _reach(BISHOP_STEPS, _ALL)

# For pext: a slider's attacks stand at OFFSETS[slider, square] + pext(occupied, BLOCKERS[slider, square]).
AS_ROOK, AS_BISHOP = 0, 1
BLOCKERS = np.array([_reach(steps, _ALL_BUT_LAST) for steps in (ROOK_STEPS, BISHOP_STEPS)])
_SIZES = np.array([1 << int(mask).bit_count() for mask in BLOCKERS.flat], np.uint64)
OFFSETS = (np.cumsum(_SIZES) - _SIZES).reshape(BLOCKERS.shape)


def pext_attacks() -> Words:
    return np.concatenate(
        [
            _slider_attacks(square, steps, _subsets(int(BLOCKERS[slider, square])))
            for slider, steps in enumerate((ROOK_STEPS, BISHOP_STEPS))
            for square in range(SQUARES)
        ]
    )


# For multiplication: attacks along the first rank, copied to every rank, and along the a-file.
DIAGONALS, ANTIDIAGONALS = _reach(DIAGONAL_STEPS, _ALL), _reach(ANTIDIAGONAL_STEPS, _ALL)
RANK_LINES = _reach(RANK_STEPS, _ALL)
_INNER_RANK, _INNER_FILE = _subsets(0x7E), _subsets(0x0001010101010100)
ACROSS_ATTACKS = np.array([_slider_attacks(file, RANK_STEPS, _INNER_RANK) for file in range(FILES)])
ACROSS_ATTACKS *= np.uint64(0x0101010101010101)
FILE_ATTACKS = np.array([_slider_attacks(FILES * rank, FILE_STEPS, _INNER_FILE) for rank in range(RANKS)])
