"""Perft."""

from collections.abc import Callable
from typing import Annotated, NamedTuple

from fastgen.runtime.entries import EntryPoint, Part
from fastgen.spec.arrays import Floats, Integers, Moves, OneRecord, Records, Words, WordTable
from fastgen.spec.counting import (
    Claims,
    HashRange,
    ScalarSpace,
    Space,
    StatsSpace,
    TableSpace,
    UnitCounts,
    VectorSpace,
)


class Walk(NamedTuple):
    """One way to walk a tree. Several threads may run an entry point at once, each with a `space` of its own."""

    part: Part
    count_units: EntryPoint[Callable[[Space, Records, int, UnitCounts, Claims], None]]
    count_units_with_table: EntryPoint[Callable[[Space, TableSpace, Records, int, UnitCounts, Claims], None]]


def _walk(name: str, kind: type[Space]) -> Walk:
    part = Part(name, "fastgen.kernels.counting.walks")

    def count_units(
        space: Annotated[Space, kind], units: Records, depth: int, counts: UnitCounts, claims: Claims
    ) -> None:
        """Claim units and count them, until none is left. `space` is for `depth`, which is at least 1."""

    def count_units_with_table(
        leaves: Annotated[Space, kind],
        space: TableSpace,
        units: Records,
        depth: int,
        counts: UnitCounts,
        claims: Claims,
    ) -> None:
        """The same, for a depth above LEAF_DEPTH. `counts` is zeroed and has `limbs_for(depth)` limbs.

        `leaves` is for LEAF_DEPTH, but a VectorSpace is for `depth`.
        """

    return Walk(part, part.entry(count_units), part.entry(count_units_with_table))


VECTOR_WALK = _walk("perft", VectorSpace)
STATS_WALK = _walk("statistics", StatsSpace)
SCALAR_WALK = _walk("every-move", ScalarSpace)

SLICES = Part("slices", "fastgen.kernels.counting.batches")
STATS_SLICES = Part("statistics-slices", "fastgen.kernels.counting.batches")


@SLICES.export
def count_batch(views: WordTable, start: int, memory: Words) -> None:
    """Count two plies of a batch of views, from the column `start` on. The `Batch` in `memory` gets the result."""


@STATS_SLICES.export
def sift_batch(views: WordTable, start: int, memory: Words) -> None:
    """The same for one ply: count the moves by kind, and leave those that may give check."""


DISTINCT = Part("distinct", "fastgen.kernels.counting.distinct")


@DISTINCT.entry
def write_root(root: OneRecord, views: WordTable) -> None:
    """Write the view of a record to the first column."""


@DISTINCT.entry
def expand(parents: WordTable, start: int, stop: int, children: WordTable, hashes: HashRange) -> tuple[int, int]:
    """Write about a CHUNK of children that may lie in the range. Returns the next parent, and their number."""


@DISTINCT.entry
def insert(rows: WordTable, slots: Words, size: int, views: WordTable, length: int, hashes: HashRange) -> int:
    """Add the views that lie in the range to a set of `size` rows, and return the new size or FULL."""


SAMPLING = Part("sampling", "fastgen.kernels.counting.sampling")


@SAMPLING.entry
def sample_plies(positions: OneRecord, seed: int, moves: Moves, ends: Integers, growth: Floats) -> None:
    """For each ply from `positions[0]` on, write the mean number of moves in a random sample to `growth`.

    `ends` is as long as a sample. `positions` has room for two more samples, and `moves` for the moves of one.
    """
