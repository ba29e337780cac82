"""The position record and move codes: what they have in common in both games."""

from typing import Any, Protocol

import numpy as np

from fastgen.spec.arrays import Words

FIRST, SECOND = 0, 1  # the sides: White or Red moves first, and Black second

# A piece is four bits: its kind (1 to 7, numbered by each game) and BLACK_PIECE. A record holds a mask, or layer, for
# each of the bits.
NO_PIECE = 0
KIND_BITS = 3
KIND_MASK = (1 << KIND_BITS) - 1
BLACK_PIECE = 1 << KIND_BITS
LAYERS = KIND_BITS + 1
PIECE_CODES = 1 << LAYERS

MOVE_CODES = 1 << 16
NULL_MOVE = 0  # in both games: from the first square to itself
NOT_A_MOVE = -1  # what the readers of notation give for text that is no move
ILLEGAL = -2  # and for a move that fits no legal one, or several
CODES_AT_ONCE = 32  # the generator may write this many codes past its last move
MAX_MOVES = 512 + CODES_AT_ONCE  # the room that a list of moves needs, in either game

# 90 pieces, 9 slashes, two clocks of 10 digits and 14 bytes for the rest stay below this.
MAX_FEN_BYTES = 136
# Clocks have 32 bits. This leaves room to play on for longer than any game could last.
MAX_CLOCK = 999_999_999
QUAD_BYTES = 32  # records are padded to this, so that four layers never straddle two cache lines


class Record(Protocol):
    """One position, as kernels see it. The layout is internal."""

    layers: Words
    key: int
    halfmove_clock: int
    fullmove_number: int
    turn: int


def record_dtype(layer_words: int, *own_fields: tuple[str, type]) -> np.dtype[Any]:
    shared = [("key", np.uint64), ("halfmove_clock", np.uint32), ("fullmove_number", np.uint32), ("turn", np.uint8)]
    fields = [("layers", np.uint64, layer_words), *shared, *own_fields]
    # The padding is a field, since np.stack and np.concatenate would drop it otherwise.
    layout: Any = np.dtype([*fields, ("spare", np.uint8)], align=True).fields
    return np.dtype([*fields, ("spare", np.uint8, -layout["spare"][1] % QUAD_BYTES)], align=True)


# What the FEN kernels take for a space and for a dash, as patterns for both Python and Arrow.
FEN_SPACE = "[ _\t-\r\xa0\u2000-\u200b\u202f\u3000\ufeff]"
FEN_DASH = "[-\u2010-\u2015\u2212]"
