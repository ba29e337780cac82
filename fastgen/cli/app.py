"""The `fastgen` command and its exit statuses."""

import gc
import logging
import os
import signal
import sys
from contextlib import suppress
from functools import cache
from threading import Timer
from typing import Annotated, NoReturn

import typer

from fastgen.cli.bench import bench
from fastgen.cli.checks import diff, verify
from fastgen.cli.engine import engine
from fastgen.cli.games import analyze, book, games
from fastgen.cli.perft import PerftCommand, perft
from fastgen.cli.show import show
from fastgen.cli.terminal import say
from fastgen.cli.warmup import warmup
from fastgen.runtime.notices import on_notice
from fastgen.runtime.processes import KILLED_STATUS, Killed, print_any_character, unwinding_when_killed
from fastgen.spec.errors import FastgenError

BAD_INPUT, OWN_FAULT, INTERRUPTED, CLOSED_PIPE = 2, 70, 130, 141  # 1 is only for counts that disagree
_RESEND_SECONDS = 0.01  # by then the finaliser has been left
_OBJECTS_PER_COLLECTION = 200_000  # more than the imports make, so that a short run needs no collection

# Plain help: formatting it with rich would double the start-up time.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(cls=PerftCommand)(perft)
app.command()(verify)
app.command(cls=PerftCommand)(diff)
app.command()(bench)
app.command()(show)
app.command()(games)
app.command()(analyze)
app.command()(book)
app.command()(engine)
app.command()(warmup)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"fastgen {version('fastgen')}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A JIT-compiled move generator for chess and xiangqi."""


def _leave(status: int, message: str = "") -> NoReturn:
    """Exit at once. A normal exit would free every array, and try again to write what could not be written."""
    with suppress(OSError, AttributeError):
        sys.stdout.flush()
    with suppress(OSError):
        if message:
            say(message)
    os._exit(status)


def _hear_lost_signal(failure: "sys.UnraisableHookArgs") -> None:
    """Handle an exception in a finaliser, which Python would print with a traceback and then forget.

    Ctrl-C can strike there, and is then sent again. It can also leave an object half made, whose finaliser fails.
    """
    if isinstance(stop := failure.exc_value, KeyboardInterrupt | Killed):
        number = stop.args[0] if isinstance(stop, Killed) else signal.SIGINT
        Timer(_RESEND_SECONDS, signal.raise_signal, [number]).start()


def _run() -> int:
    """The exit status."""
    try:
        with on_notice(cache(say)):  # each once
            app(prog_name="fastgen")
    except FastgenError as error:
        say(f"fastgen: {error}")
    except MemoryError as error:
        say(f"fastgen: out of memory. {error}".strip())
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError | typer.Abort):  # typer gives these the status of a mismatch
            raise stop.__context__ from None
        return int(stop.code or 0)
    return BAD_INPUT


def main() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    sys.unraisablehook = _hear_lost_signal
    logging.disable()  # Dask and its event loop log, with tracebacks, what then arrives as an error
    print_any_character()
    with unwinding_when_killed():
        try:
            if (status := _run()) == INTERRUPTED:
                raise KeyboardInterrupt
            print(end="", flush=True)  # here a failure can still set the status
        except KeyboardInterrupt:
            _leave(INTERRUPTED, "fastgen: interrupted")
        except Killed as killed:
            _leave(KILLED_STATUS + killed.args[0])
        except BrokenPipeError:
            _leave(CLOSED_PIPE)
        except OSError as error:  # such as a full disk behind standard output
            _leave(BAD_INPUT, f"fastgen: {error}")
        except Exception:
            from traceback import format_exc

            _leave(OWN_FAULT, format_exc().rstrip())
    gc.freeze()  # a collection on the way out would lengthen a short run
    sys.exit(status)
