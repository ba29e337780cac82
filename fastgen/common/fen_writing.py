"""Writing the FEN fields that both games have. Writers return the offset after what they wrote."""

import numpy as np

from fastgen.common.fen_reading import SLASH, SPACE, ZERO, Text
from fastgen.common.planes import BLACK_PIECE, NO_PIECE, PIECE_CODES, piece_at
from fastgen.common.record import Record
from fastgen.compiler import inline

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
    text[at] = byte
    return at + 1


@inline
def write_placement_and_turn(position: Record, text: Text, letters: Text, files: int, ranks: int) -> int:
    at = 0
    for rank in range(ranks - 1, -1, -1):
        gap = 0
        for square in range(rank * files, (rank + 1) * files):
            piece = piece_at(position.planes, square)
            # A run of empty squares keeps rewriting its one digit.
            at -= piece == NO_PIECE and gap > 0
            gap = gap + 1 if piece == NO_PIECE else 0
            at = write_byte(text, at, ZERO + gap if gap else letters[piece])
        at = write_byte(text, at, SLASH if rank else SPACE)
    return write_byte(text, at, _SIDE_LETTERS[position.turn])


@inline
def _write_number(text: Text, at: int, number: int) -> int:
    at, unit = write_byte(text, at, SPACE), 1
    while 10 * unit <= number:
        unit *= 10
    while unit:
        at, unit = write_byte(text, at, ZERO + number // unit % 10), unit // 10
    return at


@inline
def write_clocks(position: Record, text: Text, at: int) -> int:
    return _write_number(text, _write_number(text, at, position.halfmove_clock), position.fullmove_number)
