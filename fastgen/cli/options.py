"""Options that several commands have."""

from typing import Annotated, Any

import typer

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


def option(name: str, metavar: str, description: str, *aliases: str) -> Any:
    return typer.Option(f"--{name}", *aliases, metavar=metavar, help=description, show_default=False)


# Those of the commands that read game files.
InputsArgument = Annotated[
    list[str], typer.Argument(metavar="INPUT...", help="Files, folders, or - for standard input.")
]
MinRatingOption = Annotated[
    int | None, option("min-rating", "N", "Keep games in which both players have at least this rating.")
]
MaxRatingOption = Annotated[
    int | None, option("max-rating", "N", "Keep games in which both players have at most this rating.")
]
TimeControlOption = Annotated[
    str, option("time-control", "A,B", "Keep games at these time controls, such as 600+0 or blitz.")
]
WhereOption = Annotated[
    list[str] | None, option("where", "NAME=VALUE", "Keep games with this tag, such as ECO=B90. It may be repeated.")
]
EncodingOption = Annotated[
    str | None, option("encoding", "NAME", "The text encoding, such as cp1250. The usual ones need no flag.")
]
MovetextOption = Annotated[
    str | None, option("movetext-column", "NAME", "The column of an input table that holds games.")
]
