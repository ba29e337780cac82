"""The positions that led to one: a search's stack up to a ply, and before that the keys of the game."""

from typing import NamedTuple

from fastgen.compiler import Bitboard, Words, inline
from fastgen.kernels.common.record import Records


class Line(NamedTuple):
    stack: Records
    ply: int
    history: Words


@inline
def key_before(line: Line, plies: int) -> Bitboard:
    """`plies` is at most `line.ply + len(line.history)`."""
    ply = line.ply - plies
    return Bitboard(line.stack[ply].key if ply >= 0 else line.history[len(line.history) + ply])
