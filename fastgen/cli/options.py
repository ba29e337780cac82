"""Options that several commands have."""

import re
from collections.abc import Callable
from typing import Annotated

import typer

from fastgen.errors import FastgenError

GameOption = Annotated[
    str | None, typer.Option("--game", metavar="GAME", help="chess or xiangqi. By default the FEN's shape decides.")
]
Chess960Option = Annotated[
    bool, typer.Option("--chess960", help="Read KQkq as Chess960 rights. File letters among the rights do so too.")
]
ThreadsOption = Annotated[int | None, typer.Option("--threads", metavar="N", help="By default, one for each core.")]
MovesOption = Annotated[
    str, typer.Option("--moves", metavar="MOVES", help='Play these first, in any notation: "e2e4 e7e5" or "1. e4 e5".')
]

# A move number, with or without a space after it. In 25.6, which is WXF, a digit follows the dot.
_MOVE_NUMBER = re.compile(r"(?<!\S)\d+\.+(?!\d(?!-0))")


def play_moves(moves: str, play: Callable[[str], None]) -> None:
    words = _MOVE_NUMBER.sub("", moves.replace(",", " ")).replace(" e.p.", "e.p.").split()
    for number, move in enumerate(words, start=1):
        try:
            play(move)
        except FastgenError as error:
            raise FastgenError(f"move {number} of --moves: {error}") from error
