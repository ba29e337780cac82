"""`fastgen diff`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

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
    checked_timeout,
    line_from,
    start_position,
)
from fastgen.cli.terminal import say
from fastgen.spec.limits import MAX_DEPTH, checked_threads, whole_number

if TYPE_CHECKING:
    from fastgen.checking.diff import Difference


def _explained(found: "Difference") -> tuple[dict[str, Any], str]:
    """The report and the diagram."""
    from fastgen.board.boards import board_at
    from fastgen.checking.reasons import why_extra, why_missing

    board = board_at(found.position)
    reasons = {move: why_missing(board, move) for move in found.missing}
    reasons |= {move: why_extra(board, move) for move in found.extra}
    place = {"agrees": False, "fen": found.position.written_fen(), "path": found.path, "depth": found.depth}
    place |= {"chess960": True} if found.position.chess960 else {}
    moves = {"missing": found.missing, "extra": found.extra, "reasons": reasons}
    return place | moves | {"note": found.note, "command": found.command}, str(board)


def _print(report: dict[str, Any], diagram: str, first_rank: int, instructions: list[str]) -> None:
    from fastgen.checking.spelling import shifted

    print(f"{diagram}\n\nFEN:     {report['fen']}\nPath:    {' '.join(report['path']) or '(none)'}")
    if "chess960" in report:
        print("Variant: Chess960")
    for kind in ("missing", "extra"):
        for move in dict.fromkeys(report[kind]):
            spelling = f" ({shifted(move, first_rank)} in the engine's ranks)" * first_rank
            print(f"{kind.title() + ':':9}{report['reasons'][move]}{spelling}")
    if report["note"]:
        print(report["note"])
    print("\nTo see it in the engine:", *instructions, sep="\n")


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
    """Find the first position in which your engine's moves are wrong, and say why."""
    depth, threads = whole_number("depth", depth, 1, MAX_DEPTH), checked_threads(threads)
    from fastgen.checking.diff import Differ
    from fastgen.checking.engine import Engine
    from fastgen.counting.job import load_parts
    from fastgen.counting.method import Method
    from fastgen.runtime.parts.board import BOARD
    from fastgen.spec.games import game_meant

    with Engine(command, checked_timeout(timeout)) as engine:
        if game is None and fen in (None, "startpos") and not chess960:
            game = engine.games()[0].name
        load_parts([game_meant(fen, game)], Method(), BOARD)
        start = start_position(fen, game, chess960)
        differ = Differ(engine, start, line_from(start, moves)[1], threads)
        found = differ.run(depth, lambda plies, nodes: say(f"depth {plies}: both count {nodes}"))
    if found is None:
        nothing: dict[str, Any] = {"agrees": True, "fen": None, "path": [], "missing": [], "extra": []}
        print(json.dumps(nothing) if as_json else f"No difference up to depth {depth}.")
        return
    report, diagram = _explained(found)
    if as_json:
        print(json.dumps(report))
    else:
        _print(report, diagram, differ.first_rank, found.instructions)
    raise typer.Exit(1)
