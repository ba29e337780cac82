"""Running an analysis on this machine's threads."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from fastgen.analysis.options import Options
from fastgen.analysis.outputs import table_writer
from fastgen.analysis.plan import Plan
from fastgen.analysis.reading import InputReader, Work
from fastgen.analysis.summary import Totals
from fastgen.analysis.survey import survey
from fastgen.gamefiles.inputs import Input
from fastgen.runtime.threads import Workers, result_of

Progress = Callable[[float, int], None]  # the fraction done, or 0 if it is unknown; and the rows
_MOST_CHUNKS = 24  # in memory at once


def finished(plan: Plan, works: Iterator[Work], threads: int, needs_table: bool) -> Iterator[tuple[Any, Totals]]:
    """In order. The calling thread reads and writes."""
    if threads == 1:
        yield from (plan.finish(work(), needs_table) for work in works)
        return
    with Workers(min(threads, _MOST_CHUNKS)) as workers:
        running = deque[Future[Any]]()
        for work in works:
            running.append(workers.submit(lambda work: plan.finish(work(), needs_table), work))
            if len(running) >= min(2 * threads, _MOST_CHUNKS):
                yield result_of(running.popleft())
        while running:
            yield result_of(running.popleft())


def run_here(inputs: list[Input], options: Options, output: Path | None, threads: int, progress: Progress) -> Totals:
    surveys = [survey(source, options) for source in inputs]
    plan, reader, totals = Plan.of(surveys, options), InputReader(options), Totals()
    size = sum(source.size for source in inputs) * all(source.path for source in inputs)

    def works() -> Iterator[Work]:
        done = 0
        for source, layouts in zip(inputs, surveys, strict=True):
            for work in reader.work(source, layouts):
                yield work
                progress((done + source.size * reader.fraction()) / size if size else 0.0, totals.counts["rows"])
            done += source.size

    with table_writer(output, plan.schema) if output else nullcontext() as write:
        for table, more in finished(plan, works(), threads, write is not None):
            totals.add(more)
            if write:
                write(table)
    return totals
