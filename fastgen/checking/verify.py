"""Recounting the cases of a suite."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fastgen.checking.suite import Case
from fastgen.counting.perft import count_nodes
from fastgen.counting.threads import Progress

_OVERHEAD_NODES = 500_000  # starting a count takes about as long as this many nodes


class Mismatch(NamedTuple):
    case: Case
    nodes: int


def mismatches(
    cases: Sequence[Case], *, threads: int | None = None, progress: Progress | None = None
) -> Iterator[Mismatch]:
    """The cases that fastgen counts differently, as they are found."""
    work, finished = sum(case.nodes + _OVERHEAD_NODES for case in cases), 0

    def report(fraction: float) -> None:
        if progress is not None:
            progress(finished / work + fraction * (share / work))

    for case in cases:
        share = case.nodes + _OVERHEAD_NODES
        nodes = count_nodes(case.position, case.depth, threads=threads, progress=report)
        finished += share
        if nodes != case.nodes:
            yield Mismatch(case, nodes)
