"""Running an analysis on a Dask cluster whose workers see the same files. Each task writes one file of a data set."""

import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import accumulate
from pathlib import Path

from fastgen.analysis.options import Options
from fastgen.analysis.outputs import table_writer
from fastgen.analysis.pipeline import RowProgress, warn_of_lost_games
from fastgen.analysis.plan import Plan
from fastgen.analysis.reading import Extent, InputReader
from fastgen.analysis.splitting import split
from fastgen.analysis.summary import Totals
from fastgen.analysis.survey import survey
from fastgen.formats.tables import Layout
from fastgen.formats.values import with_whole_keys
from fastgen.runtime.cluster import dask_client
from fastgen.runtime.exits import unwinding_when_killed
from fastgen.runtime.files import draft_beside, replacing
from fastgen.runtime.notices import tell_listener
from fastgen.sources.guard import Origin
from fastgen.sources.inputs import Input
from fastgen.spec.errors import ArgumentError, FastgenError, MissingInputWarning, warn

SPAN_BYTES = 32 << 20
_PART = re.compile(r"part-\d{8}\.parquet")


def _run_task(
    plan: Plan, source: Input, layouts: list[Layout | None], extent: Extent | None, games: int, path: Path | None
) -> tuple[Totals, Origin, set[str]]:
    """Also returns what the user must be told, and the tags that the filter saw.

    It may run twice, if its worker is lost. Both runs write the same file, and whole.
    """
    totals, reader, write = Totals(), InputReader(plan.options, games), None
    with ExitStack() as cleanup:
        if path:
            file = cleanup.enter_context(replacing(path))
            write = cleanup.enter_context(table_writer(file, path, with_whole_keys(plan.schema)))
        for work in reader.work(source, layouts, extent):
            table, more = plan.finish(work(), write is not None)
            totals.add(more)
            if write:
                write(table)
    return totals, reader.games.origin, plan.options.keeps_game.seen if plan.options.keeps_game else set()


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


def run_on_cluster(
    inputs: list[Input], options: Options, output: Path | None, address: str, progress: RowProgress
) -> Totals:
    if pipes := [source.name for source in inputs if source.path is None]:
        raise ArgumentError(f"workers cannot read {pipes[0]}: with a scheduler, inputs must be files")
    if output and any(source.path and source.path.resolve().is_relative_to(output.resolve()) for source in inputs):
        raise ArgumentError(f"{output} holds one of the inputs: delete it first, or write to another folder")
    with (
        unwinding_when_killed(),
        _data_set(output) if output else nullcontext() as folder,
        dask_client(address) as client,
    ):
        from distributed import as_completed

        surveys = client.gather([client.submit(survey, source, options, pure=False) for source in inputs])
        if passed_over := [source.name for source, layouts in zip(inputs, surveys, strict=True) if None in layouts]:
            warn(f"files without FENs or games are passed over: {', '.join(passed_over)}", MissingInputWarning)
        plan, files = Plan.of(surveys, options), list(zip(inputs, surveys, strict=True))
        splits = client.gather(
            [client.submit(split, *file, options, SPAN_BYTES, file is not files[-1], pure=False) for file in files]
        )
        games_before = accumulate((each.games for each in splits), initial=0)
        tasks = [
            (*file, extent, games)
            for file, each, games in zip(files, splits, games_before, strict=False)
            for extent in each.extents
        ]
        paths = [folder and folder / f"part-{number:08}.parquet" for number in range(len(tasks))]
        futures = [
            client.submit(_run_task, plan, *task, path, pure=False) for task, path in zip(tasks, paths, strict=True)
        ]
        results, rows = {}, 0
        for future in as_completed(futures, loop=client.loop):
            results[future] = future.result()
            rows += results[future][0].counts["rows"]
            progress(len(results) / len(futures), rows)
        if not all(path is None or path.exists() for path in paths):
            raise FastgenError(f"the workers' files are not in {output}: all machines must share that folder")
        totals = Totals()
        for more, origin, tags in map(results.__getitem__, futures):
            totals.add(more)
            for message in origin.guesses:
                tell_listener(message)
            for message in origin.missing:
                warn(message, MissingInputWarning)
            if options.keeps_game:
                options.keeps_game.seen.update(tags)
        warn_of_lost_games(totals.counts["lost_games"])
        if not rows and output and output.exists():
            raise FastgenError(f"{output} is left as it was, since the result is empty")
        return totals
