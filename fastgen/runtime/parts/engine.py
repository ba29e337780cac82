"""The reference engine."""

from typing import Annotated

from fastgen.runtime.entries import Part
from fastgen.spec.arrays import GAME_RECORD, Array, Counter, Integers, OneRecord, Records, Words
from fastgen.spec.search import MAX_PLY, OneState, Transpositions

SEARCH = Part("search", "fastgen.kernels.engine.alphabeta")


@SEARCH.entry
def static_score(stack: OneRecord) -> int:
    """What is known of the root before any search."""


@SEARCH.entry
def search_root(
    state: OneState,
    stack: Annotated[Records, Array(GAME_RECORD, least_length=MAX_PLY)],
    game_keys: Words,
    table: Transpositions,
    stop: Counter,
    depth: int,
    alpha: int,
) -> int:
    """One iteration from `stack[0]`. Once stopped, it returns the best score among the moves that it has finished."""


@SEARCH.entry
def search_each(
    states: OneState,
    stack: Annotated[Records, Array(GAME_RECORD, least_length=MAX_PLY)],
    game_keys: Words,
    table: Transpositions,
    stop: Counter,
    depth: int,
    roots: Records,
    moves: Integers,
    scores: Integers,
) -> None:
    """Deepen from each root in turn, each time with a cleared table. The state has its limits and root moves."""
