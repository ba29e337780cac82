"""Messages and progress on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Result = TypeVar("Result")
QUIET_SECONDS = 1.0  # a shorter run shows no progress
LOG_SECONDS = 10.0  # between lines of progress, where there is no terminal


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@cache
def _announce_compilation() -> None:
    from fastgen.compiler import cache_problem

    problem = cache_problem()
    outlook = f"They cannot be kept: {problem}. Set FASTGEN_CACHE_DIR." if problem else "Later runs reuse them."
    say(f"Compiling kernels for this CPU, which takes some seconds. {outlook}")


def announcing_compilation() -> AbstractContextManager[None]:
    from fastgen.compiler import on_compile

    return on_compile(_announce_compilation)


def compiling(work: Callable[[], Result]) -> Result:
    """Run work that may have to compile, and say so if it does.

    It gets a thread of its own because LLVM would keep Ctrl-C waiting for seconds.
    """
    pool = ThreadPoolExecutor(1)
    try:
        with announcing_compilation():
            future = pool.submit(work)
            while not future.done():
                wait([future], timeout=0.1)
            return future.result()
    finally:
        pool.shutdown(wait=False)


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
