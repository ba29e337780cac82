"""Messages and progress on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 1.0  # a shorter run shows no progress
LOG_SECONDS = 10.0  # between lines of progress, where there is no terminal
_REMEMBERED_SECONDS, _LONGEST = 86_400.0, timedelta.max.days


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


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
    due, bar = QUIET_SECONDS, None

    def show(fraction: float, rows: int | None = None) -> None:
        nonlocal due, bar, elapsed
        if time.monotonic() - began < due:
            return
        if bar is None:
            bar = _new_bar(lambda: elapsed)
            bar.advance(bar.add_task("", total=1.0), 0)  # at the run's start, for the estimate
            if sys.stderr.isatty():
                cleanup.enter_context(bar)
        (task,), elapsed = bar.tasks, time.monotonic() - began
        bar.update(task.id, completed=fraction)
        seconds = task.time_remaining
        left = "time left unknown" if seconds is None else f"{timedelta(seconds=min(seconds, _LONGEST))} left"
        status = f"{fraction:.1%} after {timedelta(seconds=round(elapsed))}, {left}"
        if rows is not None:
            status = f"{plural(rows, 'row')}, {rows / elapsed:,.0f} a second, {status if fraction else left}"
        bar.update(task.id, description=status)
        if not sys.stderr.isatty():
            say(status)
            due = elapsed + max(LOG_SECONDS, elapsed / 10)

    with ExitStack() as cleanup:
        yield show
