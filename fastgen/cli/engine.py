"""`fastgen engine`."""

from typing import Annotated

import typer


def engine(
    game: Annotated[
        str | None,
        typer.Option("--game", metavar="GAME", help="chess or xiangqi. By default the GUI's commands decide."),
    ] = None,
) -> None:
    """Run the reference engine: UCI for both games, UCCI for xiangqi."""
    from fastgen.engine.serving import reference_engine, run_engine

    run_engine(reference_engine(), game)
