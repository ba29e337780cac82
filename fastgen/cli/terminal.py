"""Messages and progress on standard error."""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import typer

from fastgen.spec.errors import MissingInputWarning, plural, printable

if TYPE_CHECKING:
    from rich.progress import Progress

INPUT_IS_MISSING = 3  # an exit status
QUIET_SECONDS = 1.0  # a shorter run shows no progress
_ESTIMATE_SECONDS = 0.2  # of work, before the time left can be told
LOG_SECONDS = 10.0  # between lines of progress, where there is no terminal
_REMEMBERED_SECONDS, _LONGEST = 86_400.0, timedelta.max.days


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def warnings_as_messages() -> Iterator[None]:
    """Print warnings without Python's file and line. One of missing input sets the exit status, at the block's end."""
    categories = set[type[Warning]]()

    def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        categories.add(category)
        say(f"fastgen: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", MissingInputWarning)
        warnings.showwarning = show
        yield
    if MissingInputWarning in categories:
        raise typer.Exit(INPUT_IS_MISSING)


def _new_bar(clock: Callable[[], float]) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    return Progress(
        BarColumn(),
        "{task.description}",
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # results must reach standard output even if that is a file
        speed_estimate_period=_REMEMBERED_SECONDS,
        get_time=clock,
    )


@contextmanager
def progress_bar() -> Iterator[Callable[..., None]]:
    """A function that shows the fraction done, with the time left, once the run has proved long."""
    began, elapsed = time.monotonic(), 0.0
    due, bar, first = QUIET_SECONDS, None, None

    def show(fraction: float, rows: int | None = None) -> None:
        nonlocal due, bar, elapsed, first
        # Rates count from the first call, since imports and compiling come before it.
        since, fraction_then, rows_then = first = first or (time.monotonic() - began, fraction, rows or 0)
        if time.monotonic() - began < max(due, since + _ESTIMATE_SECONDS):
            return
        if bar is None:
            bar = _new_bar(lambda: elapsed)
            elapsed = since
            bar.add_task("", total=1.0)
            bar.tasks[0].completed = fraction_then  # not through `update`, which would count it as work
            bar.advance(bar.tasks[0].id, 0)  # where the estimate starts
            if sys.stderr.isatty():
                cleanup.enter_context(bar)
        (task,), elapsed = bar.tasks, time.monotonic() - began
        bar.update(task.id, completed=fraction)
        seconds = task.time_remaining
        left = "time left unknown" if seconds is None else f"{timedelta(seconds=min(seconds, _LONGEST))} left"
        status = f"{fraction:.1%} after {timedelta(seconds=round(elapsed))}, {left}"
        if rows is not None:
            rate = (rows - rows_then) / (elapsed - since)
            status = f"{plural(rows, 'row')}, {rate:,.0f} a second, {status if fraction else left}"
        bar.update(task.id, description=status)
        if not sys.stderr.isatty():
            say(status)
            due = elapsed + max(LOG_SECONDS, elapsed / 10)

    with ExitStack() as cleanup:
        yield show
