"""`fastgen engine`."""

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

    EngineLoop(game, sys.stdout).run(line.decode(errors="replace") for line in sys.stdin.buffer)
