"""Recounting the cases of a suite."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fastgen.checking.engine import Engine
from fastgen.checking.suite import Case
from fastgen.counting.job import Progress, count
from fastgen.counting.method import Method
from fastgen.spec.errors import EngineError

_OVERHEAD_NODES = 500_000  # starting a count takes about as long as this many nodes


class Mismatch(NamedTuple):
    case: Case
    nodes: int


def own_count(method: Method, case: Case, progress: Progress) -> int:
    return count(case.position, case.depth, method, progress=progress).nodes


def engines_count(engine: Engine, case: Case, progress: Progress) -> int:
    try:  # an engine takes depth 0 for a search
        nodes = engine.divide(case.position, [], case.depth, case.nodes).total if case.depth else 1
    except EngineError as error:
        raise EngineError(f"{case.source}: {error}") from None
    progress(1)
    return nodes


def mismatches(
    cases: Sequence[Case], recount: Callable[[Case, Progress], int], progress: Progress | None = None
) -> Iterator[Mismatch]:
    """The cases that are counted differently, as they are found."""
    work, finished = sum(case.nodes + _OVERHEAD_NODES for case in cases), 0

    def report(fraction: float) -> None:
        if progress is not None:
            progress(finished / work + fraction * (share / work))

    for case in cases:
        share = case.nodes + _OVERHEAD_NODES
        nodes = recount(case, report)
        finished += share
        if nodes != case.nodes:
            yield Mismatch(case, nodes)
