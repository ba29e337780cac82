"""The text of one move as a few plain bytes, whichever characters people wrote it in."""

from collections.abc import Mapping, MutableSequence
from typing import TypeAlias
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import Bitboard, count, inline, signed, unsigned
from fastgen.kernels.common.fen import RETURN, SPACE, TAB, ZERO, byte_at
from fastgen.spec.arrays import Bytes, Text

Symbols: TypeAlias = MutableSequence[int]

MAX_SYMBOLS = 24
PIECE_SIGN = 0x80  # a figurine or Chinese piece is its letter with this bit, so that it never passes for a file

_LOOK_ALIKES = (*range(0x2F00, 0x2FD6), *range(0xF900, 0xFB00))  # radicals and duplicates, as copied from a PDF
_ASCII, _UNKNOWN = 0x80, 0
_FIRST_WIDE, _LAST_WIDE = ord("\N{FULLWIDTH EXCLAMATION MARK}"), ord("\N{FULLWIDTH TILDE}")
_WIDE_OFFSET = _FIRST_WIDE - ord("!")
_SEVEN_BITS = Bitboard(0x7F7F7F7F7F7F7F7F)
_REMARKS = tuple(b"!?#+")
_AT = ord("@")
_SHARED = {
    "\xa0\u2009\u200b\u202f\u3000\ufe0e\ufe0f\ufeff": " ",  # spaces, and marks that are not seen
    "\u2010\u2011\u2012\u2013\u2014\u2015\u2212": "-",
    "\N{MULTIPLICATION SIGN}": "x",
    "‼⁇⁈⁉": "!",
}


def symbol_table(meanings: Mapping[str, str]) -> NDArray[np.int32]:
    """Sorted code points, and below them their symbols. Each key lists the characters for one symbol."""
    symbols = {mark: ord(symbol) for marks, symbol in {**_SHARED, **meanings}.items() for mark in marks}
    symbols |= {
        mark: symbols[usual] for mark in map(chr, _LOOK_ALIKES) if (usual := normalize("NFKC", mark)) in symbols
    }
    return np.array(sorted((ord(mark), symbol) for mark, symbol in symbols.items()), np.int32).T.copy()


def piece_symbols(letters: Mapping[str, str]) -> dict[str, str]:
    return {marks: chr(ord(letter) | PIECE_SIGN) for marks, letter in letters.items()}


@inline
def code_point(text: Text, at: int) -> tuple[int, int]:
    """A character of two or three bytes, and their number. Anything else is unknown."""
    first, second, third = byte_at(text, at), byte_at(text, at + 1) ^ 0x80, byte_at(text, at + 2) ^ 0x80
    if first >> 5 == 0b110 and second < 0x40:
        return (first & 0x1F) << 6 | second, 2
    if first >> 4 == 0b1110 and second | third < 0x40:
        return (first & 0x0F) << 12 | second << 6 | third, 3
    return _UNKNOWN, 1


@inline
def narrowed(point: int) -> int:
    """A full-width letter, digit or sign as ASCII."""
    return point - _WIDE_OFFSET if _FIRST_WIDE <= point <= _LAST_WIDE else point


@inline
def _look_up(table: NDArray[np.int32], point: int) -> int:
    if narrowed(point) != point:
        return narrowed(point)
    low, high = 0, table.shape[1] - 1
    while low < high:
        middle = low + high >> 1
        low, high = (middle + 1, high) if table[0, middle] < point else (low, middle)
    return signed(table[1, low]) if table[0, low] == point else _UNKNOWN


@inline
def read_symbols(text: Text, table: NDArray[np.int32], symbols: Symbols) -> int:
    """Fill `symbols`, less white space and closing remarks such as + and !?, and return their number.

    That is 0 if a character is unknown or they are more than MAX_SYMBOLS.
    """
    at = size = 0
    while at < len(text):
        symbol, length = byte_at(text, at), 1
        if symbol >= _ASCII:
            point, length = code_point(text, at)
            symbol = _look_up(table, point)
        at += length
        if symbol != SPACE and not TAB <= symbol <= RETURN:
            if symbol == _UNKNOWN or size == MAX_SYMBOLS:
                return 0
            symbols[size] = symbol
            size += 1
    while size and symbols[size - 1] in _REMARKS:
        size -= 1
    return size


_SHORT_NULLS = tuple(b"--"), tuple(b"Z0"), tuple(b"<>")


@inline
def is_null_move(symbols: Symbols, size: int) -> bool:
    """Whether they are --, Z0, <>, 0000 or @@@@."""
    if size == 2:
        return (signed(symbols[0]), signed(symbols[1])) in _SHORT_NULLS
    return size == 4 and symbols[0] in (ZERO, _AT) and symbols[0] == symbols[1] == symbols[2] == symbols[3]


def spelled(text: str) -> Bitboard:
    """Up to eight ASCII characters in a word, the first in the lowest byte."""
    return Bitboard(int.from_bytes(text.encode(), "little"))


def letters_by_kind(kinds: dict[str, int]) -> Bitboard:
    """Byte i is the capital letter of kind i. Of two letters, the later one counts."""
    letters = {kind: letter.upper() for letter, kind in kinds.items()}
    return spelled("".join(letters.get(kind, "\0") for kind in range(8)))


@inline
def length_of(text: Bitboard) -> int:
    """The length of a `spelled` text. The sum sets the top bit of each byte that is in use."""
    return count(((text & _SEVEN_BITS) + _SEVEN_BITS | text) & ~_SEVEN_BITS)


@inline
def appended(text: Bitboard, more: int) -> Bitboard:
    """One `spelled` text after another."""
    return text | Bitboard(more) << 8 * length_of(text)


@inline
def put_spelled(out: Bytes, at: int, word: Bitboard) -> int:
    """All eight bytes are written, in one store, and those that are not zero count. Returns the new length."""
    for index in range(8):
        out[unsigned(at + index)] = signed(word >> 8 * index & 0xFF)
    return at + length_of(word)
