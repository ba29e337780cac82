"""Running an analysis on a Dask cluster. The client sends the pipeline's blocks, and each task writes one file."""

import re
import shutil
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from fastgen.analysis.chunks import chunk_of
from fastgen.analysis.outputs import table_writer
from fastgen.analysis.plan import Plan
from fastgen.analysis.summary import Totals
from fastgen.formats.values import with_whole_keys
from fastgen.games.pipeline import Pipeline, RowProgress, warn_of_lost_games
from fastgen.runtime.cluster import dask_client
from fastgen.runtime.files import draft_beside, replacing
from fastgen.runtime.processes import unwinding_when_killed
from fastgen.spec.errors import ArgumentError, FastgenError, MissingInputWarning, warn

Work = Callable[[], list[Any]]
TASK_BYTES, _TASKS_A_THREAD = 16 << 20, 2
_PART = re.compile(r"part-\d{8}\.parquet")


def _run_task(plan: Plan, works: list[Work], path: Path | None) -> Totals:
    """Analyse some blocks into one file. If the worker is lost this runs again, and writes the same file whole."""
    totals, write = Totals(), None
    with ExitStack() as cleanup:
        if path:
            file = cleanup.enter_context(replacing(path))
            write = cleanup.enter_context(table_writer(file, path, with_whole_keys(plan.schema)))
        for items in (each for work in works for each in work()):
            table, more = plan.finish(chunk_of(items, plan.options), write is not None)
            totals.add(more)
            if write:
                write(table)
    return totals


def _check_replaceable(path: Path) -> None:
    if path.exists() and not (path.is_dir() and all(_PART.fullmatch(entry.name) for entry in path.iterdir())):
        raise ArgumentError(
            f"with a scheduler the output is a folder of Parquet files, but {path} exists and is something else"
        )


@contextmanager
def _data_set(path: Path) -> Iterator[Path]:
    """A folder that gets the name only when it is complete."""
    _check_replaceable(path := path.resolve())
    draft, former = draft_beside(path), draft_beside(path)
    try:
        draft.mkdir()
    except OSError as error:
        raise ArgumentError(f"{path} cannot be written: {error.strerror}") from error
    try:
        yield draft
        for entry in draft.iterdir():
            if not _PART.fullmatch(entry.name):  # what a lost worker left
                entry.unlink(missing_ok=True)
        _check_replaceable(path)
        if path.exists():
            path.rename(former)
        draft.rename(path)
        shutil.rmtree(former, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _tasks(pipeline: Pipeline) -> Generator[tuple[list[Work], float]]:
    """Runs of blocks, each with the fraction of the input that it completes. There is at least one."""
    works, size, fraction, is_first = list[Work](), 0, 0.0, True
    with closing(pipeline.pieces(lambda piece: piece)) as pieces:
        for piece in pieces:
            works.append(piece.content)
            size, fraction = size + piece.size, piece.fraction
            if size >= TASK_BYTES:
                yield works, fraction
                works, size, is_first = [], 0, False
    if works or is_first:
        yield works, fraction


def run_on_cluster(plan: Plan, pipeline: Pipeline, output: Path | None, address: str, progress: RowProgress) -> Totals:
    with (
        unwinding_when_killed(),
        _data_set(output) if output else nullcontext() as folder,
        dask_client(address) as client,
        closing(_tasks(pipeline)) as tasks,
    ):
        totals, running = Totals(), deque[tuple[Any, Path | None, float]]()
        most = _TASKS_A_THREAD * max(sum(client.nthreads().values()), 1)

        def finish_oldest() -> None:
            future, path, fraction = running.popleft()
            totals.add(future.result())
            if path and not path.exists():
                raise FastgenError(f"the workers' files are not in {output}: all machines must share that folder")
            progress(fraction, totals.counts["rows"])

        for number, (works, fraction) in enumerate(tasks):
            path = folder and folder / f"part-{number:08}.parquet"
            with warnings.catch_warnings():  # Dask advises against sending much data, but each block is sent only once
                warnings.filterwarnings("ignore", "Sending large graph")
                future = client.submit(partial(_run_task, plan, works, path), key=f"analyze-{uuid4().hex}")
            running.append((future, path, fraction))
            if len(running) >= most:
                finish_oldest()
        while running:
            finish_oldest()
        for message in totals.cut_off:
            warn(message, MissingInputWarning)
        warn_of_lost_games(totals.counts["lost_games"])
        if not totals.counts["rows"] and output and output.exists():
            raise FastgenError(f"{output} is left as it was, since the result is empty")
        return totals
