"""Messages and progress on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 1.0  # a shorter run shows no progress
LOG_SECONDS = 10.0  # between lines of progress, where there is no terminal


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _new_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    # Results must reach standard output even if that is a file, so only redirect it on a terminal.
    columns = BarColumn(), "{task.description}"
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty())
    bar.add_task("", total=1.0)
    return bar


@contextmanager
def progress_bar() -> Iterator[Callable[..., None]]:
    """A function that shows the fraction done, with the time left, once the run has proved long."""
    began = time.monotonic()
    due, bar = QUIET_SECONDS, None

    def show(fraction: float, rows: int | None = None) -> None:
        nonlocal due, bar
        elapsed = time.monotonic() - began
        if elapsed < due:
            return
        left = f"{_duration(elapsed * (1 - fraction) / fraction)} left" if fraction else "time left unknown"
        status = f"{fraction:.1%} after {_duration(elapsed)}, {left}"
        if rows is not None:
            status = f"{plural(rows, 'row')}, {rows / elapsed:,.0f} a second, {status if fraction else left}"
        if sys.stderr.isatty():
            bar = bar or cleanup.enter_context(_new_bar())
            bar.update(bar.task_ids[0], completed=fraction, description=status)
        else:
            say(status)
            due = elapsed + max(LOG_SECONDS, elapsed / 10)

    with ExitStack() as cleanup:
        yield show
