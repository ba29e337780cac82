"""Steps through padded text."""

from fastgen.compiler import BYTES_AT_ONCE, Bitboard, bytes_between, inline, lowest, signed, unsigned
from fastgen.kernels.common.fen import LOWER_CASE, LOWER_Z, NINE, RETURN, SPACE, TAB, ZERO, space_length
from fastgen.kernels.common.symbols import code_point, narrowed
from fastgen.spec.arrays import Text

LINE_FEED, LOWER_A = b"\na"
_UPPER_A, _UPPER_Z = b"AZ"
NON_ASCII = 0x80
MOST_PACKED = 7


def pack(word: str) -> int:
    """A word as the number that `packed` gives for it."""
    return int.from_bytes(word.encode())


@inline
def byte_of(text: Text, at: int) -> int:
    return signed(text[unsigned(at)])


@inline
def character(text: Text, at: int) -> tuple[int, int]:
    """The code point here, with full-width forms as ASCII, and its length in bytes."""
    if byte_of(text, at) < NON_ASCII:
        return byte_of(text, at), 1
    point, length = code_point(text, at)
    return narrowed(point), length


@inline
def packed(text: Text, start: int, stop: int, case: int) -> int:
    """A short word as one number, or 0. `case` is 0, or LOWER_CASE to fold letters."""
    number = 0
    for at in range(start, stop if stop - start <= MOST_PACKED else start):
        number = number << 8 | byte_of(text, at) | case
    return number


@inline
def is_digit(byte: int) -> bool:
    return ZERO <= byte <= NINE


@inline
def is_letter(byte: int) -> bool:
    return LOWER_A <= byte | LOWER_CASE <= LOWER_Z


@inline
def is_space(byte: int) -> bool:
    return byte == SPACE or TAB <= byte <= RETURN


@inline
def is_line_end(byte: int) -> bool:
    return byte in (LINE_FEED, RETURN)


@inline
def equal(text: Text, at: int, byte: int) -> Bitboard:
    return bytes_between(text, at, byte, byte)


@inline
def letters_and_digits(text: Text, at: int) -> Bitboard:
    letters = bytes_between(text, at, LOWER_A, LOWER_Z) | bytes_between(text, at, _UPPER_A, _UPPER_Z)
    return letters | bytes_between(text, at, ZERO, NINE)


@inline
def find_in_line(text: Text, at: int, byte: int) -> int:
    """The next such byte or line end."""
    while True:
        found = equal(text, at, byte) | equal(text, at, LINE_FEED) | equal(text, at, RETURN)
        if found:
            return at + lowest(found)
        at += BYTES_AT_ONCE


@inline
def line_end(text: Text, at: int) -> int:
    return find_in_line(text, at, LINE_FEED)


@inline
def after_blanks(text: Text, at: int) -> int:
    while byte_of(text, at) in (SPACE, TAB) or byte_of(text, at) >= NON_ASCII and space_length(text, at):
        at += space_length(text, at)
    return at
