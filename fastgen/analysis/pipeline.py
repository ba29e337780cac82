"""The inputs as one stream of finished chunks, on this machine's threads. `scan`, `analyze` and books consume it."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import closing
from typing import Any, TypeVar

from fastgen.analysis.chunks import Chunk
from fastgen.analysis.options import Options
from fastgen.analysis.plan import Plan
from fastgen.analysis.reading import InputReader, Work
from fastgen.analysis.survey import survey
from fastgen.runtime.threads import Workers, result_of
from fastgen.sources.inputs import Input
from fastgen.spec.errors import MissingInputWarning, plural, warn

RowProgress = Callable[[float, int], None]  # the fraction done, or 0 if it is unknown; and the rows
Result = TypeVar("Result")
_MOST_CHUNKS = 24  # in memory at once


def warn_of_lost_games(games: int) -> None:
    if games:
        warn(f"the result lacks all that follows an error in {plural(games, 'game')}", MissingInputWarning)


class Pipeline:
    """Making one surveys the inputs, so that `plan` has the columns."""

    def __init__(self, inputs: list[Input], options: Options, threads: int, progress: RowProgress | None) -> None:
        self.inputs, self._threads, self._progress = inputs, threads, progress or (lambda *_: None)
        self.surveys = [survey(source, options) for source in inputs]
        self.plan = Plan.of(self.surveys, options)

    def _works(self) -> Generator[tuple[Work, float]]:
        """Each with the fraction of the input that it completes."""
        reader, done = InputReader(self.plan.options), 0
        size = sum(source.size for source in self.inputs) * all(source.path for source in self.inputs)
        for source, layouts in zip(self.inputs, self.surveys, strict=True):
            for work in reader.work(source, layouts):
                yield work, (done + source.size * reader.fraction()) / size if size else 0.0
            done += source.size

    def _in_order(self, run: Callable[[Work, float], Any]) -> Iterator[Any]:
        with closing(self._works()) as works, Workers(min(self._threads, _MOST_CHUNKS)) as workers:
            running = deque[Future[Any]]()
            for work in works:
                if self._threads == 1:
                    yield run(*work)
                    continue
                running.append(workers.submit(run, *work))
                if len(running) >= min(2 * self._threads, _MOST_CHUNKS):
                    yield result_of(running.popleft())
            while running:
                yield result_of(running.popleft())

    def finished(self, finish: Callable[[Chunk], Result]) -> Generator[Result]:
        """In order. The calling thread reads, and others `finish`. Closing it stops them."""

        def run(work: Work, fraction: float) -> tuple[Result, float, int, int]:
            return finish(chunk := work()), fraction, len(chunk.positions), chunk.lost_games

        rows = lost = 0
        with closing(self._in_order(run)) as results:  # type: ignore[type-var]
            for result, fraction, more, more_lost in results:
                self._progress(fraction, rows := rows + more)
                lost += more_lost
                yield result
        warn_of_lost_games(lost)
