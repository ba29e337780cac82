"""`fastgen engine`."""

import os
import sys
from typing import Annotated

import typer


def engine(
    game: Annotated[
        str | None,
        typer.Option("--game", metavar="GAME", help="chess or xiangqi. By default the client's commands decide."),
    ] = None,
) -> None:
    """Run the reference engine: UCI for both games, UCCI for xiangqi."""
    from fastgen.engine.loop import EngineLoop

    # A file of its own: Python aborts if it has to close sys.stdin while a thread is still reading it.
    lines = os.fdopen(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False)
    EngineLoop(game, sys.stdout).run(lines)
