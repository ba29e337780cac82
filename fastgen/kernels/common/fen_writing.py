"""Writing the FEN fields that both games have. Writers return the offset after what they wrote."""

import numpy as np

from fastgen.compiler import Bitboard, WideBitboard, inline, signed, unsigned
from fastgen.kernels.common.fen_reading import SLASH, SPACE, ZERO, Text
from fastgen.kernels.common.placement import BLACK_PIECE, NO_PIECE, PIECE_CODES, piece_at, squares_with
from fastgen.kernels.common.record import Record

# 90 pieces, 9 slashes, two clocks of 10 digits and 14 bytes for the rest stay below this.
MAX_FEN_BYTES = 136

_SIDE_LETTERS = tuple(b"wb")


def piece_letters(kinds: dict[str, int]) -> Text:
    """The letter of each piece, from the kinds of the lower-case letters."""
    letters = np.zeros(PIECE_CODES, np.uint8)
    for letter, kind in kinds.items():
        letters[kind], letters[kind | BLACK_PIECE] = ord(letter.upper()), ord(letter)
    return letters


@inline
def write_byte(text: Text, at: int, byte: int) -> int:
    text[unsigned(at)] = byte
    return at + 1


@inline
def write_placement_and_turn(position: Record, text: Text, letters: Text, files: int, ranks: int) -> int:
    """One loop visits the pieces and the ends of the ranks, since a loop for each rank would be mispredicted."""
    occupied, stops, width = (
        squares_with(position.layers, NO_PIECE) | squares_with(position.layers, BLACK_PIECE),
        WideBitboard(0),
        files + 1,
    )
    for row in range(ranks):
        stops |= (occupied >> files * (ranks - 1 - row) & (1 << files) - 1 | 1 << files) << width * row
    at = following = 0
    for word in range(2):
        for place in Bitboard(stops >> 64 * word):
            cell = 64 * word + place
            row = signed(unsigned(cell) // unsigned(width))
            file = cell - row * width
            letter = signed(letters[piece_at(position.layers, files * (ranks - 1 - row) + file - (file == files))])
            write_byte(text, at, ZERO + cell - following)
            at, following = write_byte(text, at + (cell > following), SLASH if file == files else letter), cell + 1
    write_byte(text, at - 1, SPACE)
    return write_byte(text, at, _SIDE_LETTERS[position.turn])


@inline
def _write_number(text: Text, at: int, number: int) -> int:
    at, digits, rest = write_byte(text, at, SPACE), 1, signed(number)
    while rest >= 10:
        digits, rest = digits + 1, rest // 10
    rest = signed(number)
    for place in range(at + digits - 1, at - 1, -1):
        write_byte(text, place, ZERO + rest % 10)
        rest //= 10
    return at + digits


@inline
def write_clocks(position: Record, text: Text, at: int) -> int:
    return _write_number(text, _write_number(text, at, position.halfmove_clock), position.fullmove_number)
