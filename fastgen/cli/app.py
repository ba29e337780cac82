"""The `fastgen` command and its exit statuses."""

import gc
import io
import logging
import os
import sys
from contextlib import suppress
from functools import cache
from typing import Annotated

import typer

from fastgen.cli.analyze import analyze
from fastgen.cli.bench import bench
from fastgen.cli.diff import diff
from fastgen.cli.engine import engine
from fastgen.cli.perft import PerftCommand, perft
from fastgen.cli.show import show
from fastgen.cli.terminal import say
from fastgen.cli.verify import verify
from fastgen.cli.warmup import warmup
from fastgen.runtime.notices import on_notice
from fastgen.spec.errors import FastgenError

BAD_INPUT, INTERRUPTED = 2, 130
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
app.command()(analyze)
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


def main() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    logging.getLogger("distributed.client").disabled = True  # it logs, with tracebacks, what then arrives as an error
    if isinstance(sys.stdout, io.TextIOWrapper):  # a legacy encoding has no figurines or xiangqi pieces
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with on_notice(cache(say)):  # each once
            app(prog_name="fastgen")
    except FastgenError as error:
        say(f"fastgen: {error}")
        sys.exit(BAD_INPUT)
    except MemoryError as error:
        say(f"fastgen: out of memory. {error}".strip())
        sys.exit(BAD_INPUT)
    except OSError as error:  # such as a full disk behind standard output
        say(f"fastgen: {error}")
        os._exit(BAD_INPUT)
    except SystemExit as stop:
        if stop.code != INTERRUPTED:
            raise
        with suppress(OSError):
            sys.stdout.flush()
        say("fastgen: interrupted")
        os._exit(INTERRUPTED)  # a normal exit would first free every array
    finally:
        gc.freeze()  # a collection on the way out would lengthen a short run
