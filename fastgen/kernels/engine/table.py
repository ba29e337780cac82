"""The transposition table: what earlier visits found out about a position."""

from typing import Any

from numpy.typing import NDArray

from fastgen.compiler import inline
from fastgen.kernels import vocabulary as jit
from fastgen.spec.records import NULL_MOVE
from fastgen.spec.search import FORFEIT, MATE_BOUND

AT_LEAST, AT_MOST, EXACT = 1, 2, 3


@inline
def _shifted(score: int, plies: int) -> int:
    """The table counts a mate from its own position, and the search from the root."""
    return score + plies if score >= MATE_BOUND else score - plies if score <= -MATE_BOUND else score


@inline
def probe(table: NDArray[Any], position: Any, ply: int) -> tuple[int, int, int, int]:
    """Move, score, depth and bound. All are 0 if the position is not there."""
    entry = table[jit.key(position) % len(table)]
    if entry.key != jit.key(position):
        return NULL_MOVE, 0, 0, 0
    return entry.move, _shifted(entry.score, -ply), entry.depth, entry.bound


@inline
def store(table: NDArray[Any], position: Any, ply: int, move: int, score: int, depth: int, bound: int) -> None:
    entry = table[jit.key(position) % len(table)]
    if move != NULL_MOVE or entry.key != jit.key(position):
        entry.move = move
    entry.key, entry.score, entry.depth = jit.key(position), _shifted(score, ply), depth
    entry.bound = 0 if abs(score) == FORFEIT else bound  # that depends on the way here
