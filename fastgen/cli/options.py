"""The options that several commands share, and the position that `--fen` and `--moves` lead to."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from fastgen.board.origins import move_words, split_line
from fastgen.spec.errors import FastgenError

GameOption = Annotated[
    str | None,
    typer.Option(
        "--game", metavar="GAME", help="chess or xiangqi. By default the FEN or file decides, and else it is chess."
    ),
]
Chess960Option = Annotated[
    bool, typer.Option("--chess960", help="Play Chess960, even where the castling rights fit ordinary chess.")
]
ThreadsOption = Annotated[
    int | None, typer.Option("--threads", metavar="N", help="Threads to use. By default, one for each core.")
]
FenOption = Annotated[
    str | None, typer.Option("--fen", metavar="FEN", help="The position, in quotes. By default, the start.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
DeviceOption = Annotated[
    str,
    typer.Option(
        "--device", metavar="DEVICE", help="cpu (the default), or cuda for an NVIDIA GPU.", show_default=False
    ),
]
ENGINE_HELP = "The command that starts your engine. It may speak UCI or UCCI, or be a perftree script."
TimeoutOption = Annotated[
    int | None,
    typer.Option(
        "--timeout",
        metavar="SECONDS",
        help="How long the engine may be silent. By default this follows from its speed.",
    ),
]
MovesOption = Annotated[
    str, typer.Option("--moves", metavar="MOVES", help='Play these first, in any notation: "e2e4 e7e5" or "1. e4 e5".')
]
if TYPE_CHECKING:
    from fastgen.board.position import Position


def option(name: str, metavar: str, description: str, *aliases: str) -> Any:
    return typer.Option(f"--{name}", *aliases, metavar=metavar, help=description, show_default=False)


def flag(name: str, description: str) -> Any:
    return typer.Option(f"--{name}", help=description)


InputsArgument = Annotated[
    list[str], typer.Argument(metavar="INPUT...", help="Files, folders, or - for standard input.")
]
_Texts = list[str] | None
# The options of every command that reads games: for each, its type, its value's name and its help.
_CHOICE: dict[str, tuple[Any, str, str]] = {
    "player": (_Texts, "TEXT", "Keep games in which either side's name contains this, in any letter case."),
    "where": (_Texts, "CONDITION", "Keep games by a tag: ECO=B9*, 'Date>=2020' or 'Result!=1-0'. It may be repeated."),
    "min_rating": (int | None, "N", "Keep games in which both players have at least this rating."),
    "max_rating": (int | None, "N", "Keep games in which both players have at most this rating."),
    "time_control": (str | None, "A,B", "Keep games at these time controls, such as 600+0 or blitz."),
    "min_length": (int | None, "N", "Keep games with at least this many plies."),
    "max_length": (int | None, "N", "Keep games with at most this many plies."),
    "fen": (_Texts, "FEN", "Keep games that reach this position; in analyze, the rows that are it."),
    "material": (_Texts, "PIECES", "The same for a material: KRPvKR for either side, or KRP*krp* with White first."),
    "pattern": (_Texts, "TERMS", "The same for a pattern, such as 'Pd? !Pc? !Pe?' for an isolated queen's pawn."),
    "distinct": (bool, "", "Keep only the first of equal games, or of equal FENs."),
    "sample": (float | None, "SHARE", "Keep this share of the games or FENs, such as 0.01."),
    "seed": (int | None, "N", "Another number gives another sample."),
    "limit": (int | None, "N", "Stop once this many games or FENs are kept."),
    "movetext_column": (str | None, "NAME", "The column of an input table that holds games."),
    "encoding": (str | None, "NAME", "The text encoding, such as cp1250. The usual ones need no flag."),
}


def with_choice(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command with `**choice` the options for choosing games."""
    kinds: dict[str, Any] = {
        name: Annotated[kind, option(name.replace("_", "-"), metavar, text) if metavar else flag(name, text)]
        for name, (kind, metavar, text) in _CHOICE.items()
    }
    kinds |= {"game": GameOption, "chess960": Chess960Option, "threads": ThreadsOption}
    shared = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=False if get_args(kind)[0] is bool else None, annotation=kind
        )
        for name, kind in kinds.items()
    ]
    *own, _ = inspect.signature(command).parameters.values()
    vars(command)["__signature__"] = inspect.Signature([*own, *shared])
    command.__annotations__ |= kinds
    return command


def with_its_moves(fen: str | None, moves: str) -> tuple[str | None, str]:
    """The FEN, and all moves: those of "FEN moves ..." come before `--moves`."""
    if fen is None:
        return None, moves
    fen, first = split_line(fen)
    return fen, f"{first} {moves}".strip()


def play_moves(moves: str, play: Callable[[str], None]) -> None:
    for number, move in enumerate(move_words(moves), start=1):
        try:
            play(move)
        except FastgenError as error:
            raise FastgenError(f"move {number} of --moves: {error}") from error


def line_from(start: "Position", moves: str) -> tuple["Position", list[str]]:
    """The position after the moves, and their coordinates."""
    line, played = [start], list[str]()

    def play(move: str) -> None:
        played.append(line[-1].parse_move(move).uci())
        line.append(line[-1].after(move))

    play_moves(moves, play)
    return line[-1], played
