"""`fastgen engine`."""

import os
import sys
from collections.abc import Iterator
from typing import Annotated, TextIO

import typer

_LONGEST_LINE = 1 << 20
_TOO_LONG = "(more than 1 MiB)"


def _lines(file: TextIO) -> Iterator[str]:
    """One that is too long keeps its command, so that a refused position does not leave the earlier one standing."""
    while line := file.readline(_LONGEST_LINE):
        rest = line
        while len(rest) == _LONGEST_LINE and not rest.endswith("\n"):
            line, rest = " ".join([*line.split(maxsplit=1)[:1], _TOO_LONG]), file.readline(_LONGEST_LINE)
        yield line


def engine(
    game: Annotated[
        str | None,
        typer.Option("--game", metavar="GAME", help="chess or xiangqi. By default the client's commands decide."),
    ] = None,
) -> None:
    """Run the reference engine: UCI for both games, UCCI for xiangqi."""
    from fastgen.engine.loop import EngineLoop

    # A file of its own: Python aborts if it has to close sys.stdin while a thread is still reading it.
    file = os.fdopen(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False)
    EngineLoop(game, sys.stdout).run(_lines(file))
