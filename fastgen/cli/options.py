"""Options that several commands have."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated
from unicodedata import normalize

import typer

from fastgen.cli.terminal import say
from fastgen.spec.errors import FastgenError

if TYPE_CHECKING:
    from fastgen.board.position import Position

GameOption = Annotated[
    str | None, typer.Option("--game", metavar="GAME", help="chess or xiangqi. By default the FEN's shape decides.")
]
Chess960Option = Annotated[
    bool, typer.Option("--chess960", help="Read KQkq as Chess960 rights. File letters among the rights do so too.")
]
ThreadsOption = Annotated[int | None, typer.Option("--threads", metavar="N", help="By default, one for each core.")]
FenOption = Annotated[str | None, typer.Option("--fen", metavar="FEN", help="By default, the start position.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
DeviceOption = Annotated[str, typer.Option("--device", metavar="DEVICE", help="cpu, or cuda for an NVIDIA GPU.")]
ENGINE_HELP = "The command that starts your engine: UCI, UCCI or a perftree script."
TimeoutOption = Annotated[
    int | None,
    typer.Option("--timeout", metavar="SECONDS", help="How long the engine may be silent. By default, by its speed."),
]
MovesOption = Annotated[
    str, typer.Option("--moves", metavar="MOVES", help='Play these first, in any notation: "e2e4 e7e5" or "1. e4 e5".')
]

# What stands between moves in a pasted game. A dot and a digit are WXF in 25.6, but not in 1.0-0 or 1.25=6.
_BETWEEN_MOVES = re.compile(r"(?<!\S)(?:\d*\.+(?!\d(?!-0|\d[-+=.]\d))|e\.?p\.?(?!\S)|(?:1-0|0-1|1\D2-1\D2|\*)\s*$)")


def with_its_moves(fen: str | None, moves: str) -> tuple[str | None, str]:
    """Those of "FEN moves ..." come before `--moves`."""
    from fastgen.board.origins import split_line

    if fen is None:
        return None, moves
    fen, first = split_line(fen)
    return fen, f"{first} {moves}".strip()


def play_moves(moves: str, play: Callable[[str], None]) -> None:
    words = _BETWEEN_MOVES.sub("", normalize("NFKC", moves).replace(",", " ")).split()
    for number, move in enumerate(words, start=1):
        try:
            play(move)
        except FastgenError as error:
            raise FastgenError(f"move {number} of --moves: {error}") from error


def start_position(fen: str | None, game: str | None, chess960: bool) -> "Position":
    from fastgen.board.position import Position

    position = Position.from_fen(fen, game=game, chess960=chess960)
    if position.dropped:
        say(f"fastgen: {position.dropped.message(position.chess960)}")
    return position


def line_from(start: "Position", moves: str) -> tuple["Position", list[str]]:
    """The position after the moves, and their coordinates."""
    line, played = [start], list[str]()

    def play(move: str) -> None:
        played.append(line[-1].parse_move(move).uci())
        line.append(line[-1].after(move))

    play_moves(moves, play)
    return line[-1], played
