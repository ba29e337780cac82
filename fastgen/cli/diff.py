"""`fastgen diff`."""

import json
from typing import Annotated

import typer

from fastgen.cli.options import (
    ENGINE_HELP,
    Chess960Option,
    FenOption,
    GameOption,
    JsonOption,
    MovesOption,
    ThreadsOption,
    TimeoutOption,
)
from fastgen.cli.start import line_from, with_its_moves
from fastgen.cli.terminal import say
from fastgen.spec.limits import MAX_DEPTH, checked_threads, checked_timeout, whole_number


def diff(
    depth: Annotated[int, typer.Argument(metavar="DEPTH", help="Compare the counts up to this many plies.")],
    command: Annotated[str, typer.Option("--engine", metavar="COMMAND", help=ENGINE_HELP)],
    game: GameOption = None,
    fen: FenOption = None,
    moves: MovesOption = "",
    chess960: Chess960Option = False,
    threads: ThreadsOption = None,
    timeout: TimeoutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find where your engine's moves are wrong, and say why.

    It compares perft counts at one depth after another, and follows a wrong count down to the position that causes it.
    The exit status is 1 if it finds one.
    """
    depth, threads = whole_number("depth", depth, 1, MAX_DEPTH), checked_threads(threads)
    from fastgen.board.position import Position
    from fastgen.checking.diff import Differ, json_of
    from fastgen.checking.program import Program
    from fastgen.counting.job import load_parts
    from fastgen.counting.method import Method
    from fastgen.runtime.parts.board import BOARD
    from fastgen.spec.games import game_meant

    fen, moves = with_its_moves(fen, moves)
    with Program(command, checked_timeout(timeout)) as engine:
        if game is None and fen in (None, "startpos") and not chess960:
            game = engine.games()[0].name
        load_parts([game_meant(fen, game)], Method(), BOARD)
        start = Position.from_fen(fen, game=game, chess960=chess960)
        opening = line_from(start, moves)[1]
        differ = Differ(engine, threads)
        found = differ.run(start, opening, depth, lambda plies, nodes: say(f"depth {plies}: both count {nodes}"))
    print(json.dumps(json_of(found)) if as_json else found or f"No difference up to depth {depth}.")
    if found:
        raise typer.Exit(1)
