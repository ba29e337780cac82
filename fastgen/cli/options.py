"""Options that several commands have."""

import re
from collections.abc import Callable
from typing import Annotated
from unicodedata import normalize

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

# What stands between moves in a pasted game. A dot and a digit are WXF in 25.6, but not in 1.0-0 or 1.25=6.
_BETWEEN_MOVES = re.compile(r"(?<!\S)(?:\d*\.+(?!\d(?!-0|\d[-+=.]\d))|e\.?p\.?(?!\S)|(?:1-0|0-1|1\D2-1\D2|\*)\s*$)")


def play_moves(moves: str, play: Callable[[str], None]) -> None:
    words = _BETWEEN_MOVES.sub("", normalize("NFKC", moves).replace(",", " ")).split()
    for number, move in enumerate(words, start=1):
        try:
            play(move)
        except FastgenError as error:
            raise FastgenError(f"move {number} of --moves: {error}") from error
