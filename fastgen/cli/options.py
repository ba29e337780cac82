"""Options that several commands have."""

from typing import Annotated

import typer

GameOption = Annotated[
    str | None, typer.Option("--game", metavar="GAME", help="chess or xiangqi. By default the FEN's shape decides.")
]
Chess960Option = Annotated[
    bool, typer.Option("--chess960", help="Read KQkq as Chess960 rights. File letters among the rights do so too.")
]
ThreadsOption = Annotated[int | None, typer.Option("--threads", metavar="N", help="By default, one for each core.")]
