"""Options that several commands have."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any
from unicodedata import normalize

import typer

from fastgen.cli.terminal import say
from fastgen.spec.errors import ArgumentError, FastgenError, quote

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


def option(name: str, metavar: str, description: str, *aliases: str) -> Any:
    return typer.Option(f"--{name}", *aliases, metavar=metavar, help=description, show_default=False)


def wanted_headers(conditions: list[str]) -> Any:
    if malformed := [condition for condition in conditions if "=" not in condition]:
        raise ArgumentError(f"--where takes NAME=VALUE, not {quote(malformed[0])}")
    wanted: dict[str, set[str]] = {}
    for name, _, value in (condition.partition("=") for condition in conditions):
        wanted.setdefault(name.strip().lower(), set()).add(value)

    def fits(headers: dict[str, str]) -> bool:
        known = {name.lower(): value for name, value in headers.items()}
        return all(known.get(name) in values for name, values in wanted.items())

    return fits if wanted else None


# Those of the commands that read game files.
InputsArgument = Annotated[
    list[str], typer.Argument(metavar="INPUT...", help="Files, folders, or - for standard input.")
]
MinRatingOption = Annotated[
    int | None, option("min-rating", "N", "Keep games in which both players have at least this.")
]
MaxRatingOption = Annotated[int | None, option("max-rating", "N", "The same for at most.")]
TimeControlOption = Annotated[str, option("time-control", "A,B", "Keep games at these, such as 600+0 or blitz.")]
WhereOption = Annotated[
    list[str] | None, option("where", "NAME=VALUE", "Keep games with this header. It may be repeated.")
]
EncodingOption = Annotated[str | None, option("encoding", "NAME", "By default it is recognised.")]
MovetextOption = Annotated[str | None, option("movetext-column", "NAME", "A table's column of games.")]
