"""Bit-slicing: counting the moves of a whole batch of positions, one square at a time.

A *cell* is a vector that answers one question about one square, with a bit for each position of the batch. A *sheet*
is the cells of all squares, with a margin of zeros round the board. A step in any direction is then another index, and
a ray advances by one AND and one OR, where a set-wise fill needs a dozen operations.

Sliced code cannot branch on a position. So it leaves out the rare cases, and marks those positions as *hard*: they go
to the set-wise counter.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import (
    LANES,
    Bitboard,
    Eight,
    add_bits,
    get,
    get_eight,
    inline,
    kernel,
    put,
    signed,
    transpose_bits,
    transpose_bytes,
)
from fastgen.spec.arrays import Words
from fastgen.spec.counting import BATCH_VECTORS, SHEET, SHEETS

BATCH = BATCH_VECTORS * LANES  # bit j of lane l is the position in column j * LANES + l
# The first sheets hold a view. The last is for passing things between steps.
US, LOW, MIDDLE, HIGH, FIRST_OWN_SHEET = range(0, 5 * SHEET, SHEET)
SPARE = (SHEETS - 1) * SHEET
COUNTS = SPARE + 2  # where the walk finds a batch's `Counts`
NOWHERE = SHEET - 1  # the cell for the bits of a word that stand for no square


class Counts(NamedTuple):
    """The binary digits of each position's number of moves. They mean nothing where it is `hard`."""

    ones: Bitboard
    twos: Bitboard
    fours: Bitboard
    eights: Bitboard
    sixteens: Bitboard
    thirty_twos: Bitboard
    sixty_fours: Bitboard
    hard: Bitboard  # a count above 127 is hard too


@kernel
def slice_word(row: Words, start: int, cells: Words, sheet: int, places: NDArray[np.uint8]) -> None:
    """Turn one word of a batch of views into cells. `places` has the cell of each bit, for a whole number of bytes."""
    for group in range(8):
        parts = transpose_bytes(get_eight(row, start + group * LANES, 8 * LANES))
        for byte in range(8):
            put(cells, SPARE + 8 * byte + group, parts[byte])
    for byte in range(len(places) >> 3):
        parts = transpose_bits(get_eight(cells, (SPARE + 8 * byte) * LANES, LANES))
        for bit in range(8):
            put(cells, sheet + signed(places[8 * byte + bit]), parts[bit])


@inline
def no_moves(hard: Bitboard) -> Counts:
    zero = hard & 0
    return Counts(zero, zero, zero, zero, zero, zero, zero, hard)


@inline
def add_eight(counts: Counts, moves: Eight) -> Counts:
    """One more for each of the eight that has a position's bit."""
    ones, first_two = add_bits(counts.ones, moves[0], moves[1])
    ones, second_two = add_bits(ones, moves[2], moves[3])
    twos, first_four = add_bits(counts.twos, first_two, second_two)
    ones, first_two = add_bits(ones, moves[4], moves[5])
    ones, second_two = add_bits(ones, moves[6], moves[7])
    twos, second_four = add_bits(twos, first_two, second_two)
    fours, eight = add_bits(counts.fours, first_four, second_four)
    sixteen = counts.eights & eight
    thirty_two = counts.sixteens & sixteen
    sixty_four = counts.thirty_twos & thirty_two
    return Counts(
        ones,
        twos,
        fours,
        counts.eights ^ eight,
        counts.sixteens ^ sixteen,
        counts.thirty_twos ^ thirty_two,
        counts.sixty_fours ^ sixty_four,
        counts.hard | counts.sixty_fours & sixty_four,
    )


@inline
def add_listed(counts: Counts, cells: Words, start: int, stop: int) -> Counts:
    """Add a list of cells, after which there is room for seven more."""
    for index in range(7):
        put(cells, stop + index, 0)
    for index in range(start, stop, 8):
        counts = add_eight(counts, get_eight(cells, index * LANES, LANES))
    return counts


@inline
def clear(cells: Words, start: int, size: int) -> None:
    for index in range(size):
        put(cells, start + index, 0)


@inline
def view_at(cells: Words, square: int) -> tuple[Bitboard, Bitboard, Bitboard, Bitboard]:
    """The arguments of a game's `split_layers`."""
    return get(cells, US + square), get(cells, LOW + square), get(cells, MIDDLE + square), get(cells, HIGH + square)
