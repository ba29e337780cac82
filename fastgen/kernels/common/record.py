"""The fields that the position records of both games have."""

from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import Words, inline

Moves: TypeAlias = NDArray[np.uint16]
Records: TypeAlias = NDArray[Any]
CAPTURES, QUIETS, ALL_MOVES = 1, 2, 3  # what to generate

# Clocks have 32 bits. This leaves room to play on for longer than any game could last.
MAX_CLOCK = 999_999_999
_QUAD_BYTES = 32  # records are padded to this, so that four layers never straddle two cache lines


class Record(Protocol):
    """One position, as kernels see it. The layout is internal."""

    layers: Words
    key: int
    halfmove_clock: int
    fullmove_number: int
    turn: int


class Effect(NamedTuple):
    """What a move does. The pieces are kinds, or NO_PIECE."""

    origin: int
    target: int  # as the move's coordinates name it
    moved: int
    captured: int
    captured_on: int
    promotion: int


def record_dtype(layer_words: int, *own_fields: tuple[str, type]) -> np.dtype[Any]:
    shared = [("key", np.uint64), ("halfmove_clock", np.uint32), ("fullmove_number", np.uint32), ("turn", np.uint8)]
    fields = [("layers", np.uint64, layer_words), *shared, *own_fields]
    # The padding is a field, since np.stack and np.concatenate would drop it otherwise.
    layout: Any = np.dtype([*fields, ("spare", np.uint8)], align=True).fields
    return np.dtype([*fields, ("spare", np.uint8, -layout["spare"][1] % _QUAD_BYTES)], align=True)


@inline
def hand_over(position: Record, child: Record) -> None:
    """The same pieces a ply later, with the other side to move. The key is left to the caller."""
    for index in range(len(position.layers)):
        child.layers[index] = position.layers[index]
    child.halfmove_clock = position.halfmove_clock + 1
    child.fullmove_number = position.fullmove_number + position.turn
    child.turn = position.turn ^ 1
