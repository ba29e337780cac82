"""`fastgen show`."""

import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fastgen.cli.options import Chess960Option, GameOption, MovesOption, play_moves, with_its_moves
from fastgen.runtime.files import replacing
from fastgen.spec.errors import plural

if TYPE_CHECKING:
    from fastgen import Board, Move


def _board(fen: str | None, game: str | None, chess960: bool, moves: str) -> "Board":
    from fastgen.board.boards import board_of

    fen, moves = with_its_moves(fen, moves)
    board = board_of(fen, game=game, chess960=chess960)
    play_moves(moves, board.push)
    return board


def _status(board: "Board") -> str:
    if outcome := board.outcome():
        return f"{outcome.result} by {outcome.reason.replace('_', ' ')}"
    side = board._game.first_side if board.turn else "Black"
    claims = [f"a draw by {claim.replace('_', ' ')} may be claimed" for claim in board.claimable_draws()]
    return "; ".join([f"{side} to move{', in check' * board.is_check()}", *claims])


def _notations(board: "Board") -> dict[str, Callable[["Move"], str]]:
    from fastgen import ChessBoard, XiangqiBoard

    if isinstance(board, ChessBoard):
        return {
            "UCI": str,
            "SAN": board.san,
            "Long": board.lan,
            "Figurine": lambda move: board.san(move, figurine=True),
        }
    assert isinstance(board, XiangqiBoard)
    return {
        "ICCS": str,
        "WXF": board.wxf,
        "Simplified": board.chinese,
        "Traditional": lambda move: board.chinese(move, traditional=True),
    }


def _padded(text: str, width: int = 12) -> str:
    return text + " " * (width - sum(1 + (unicodedata.east_asian_width(mark) in "WF") for mark in text))


def _report(board: "Board") -> str:
    moves, notations = sorted(board.legal_moves, key=str), _notations(board)
    rows = [list(notations), *([write(move) for write in notations.values()] for move in moves)] if moves else []
    facts = f"FEN: {board.fen()}", f"Key: {board.key:016x}", f"Status: {_status(board)}"
    table = ["".join(map(_padded, row)).rstrip() for row in rows]
    return "\n".join([str(board), "", *facts, "", plural(len(moves), "legal move"), *table])


def show(
    fen: Annotated[
        str | None, typer.Argument(metavar="FEN", help="The position, in quotes. By default, the start.")
    ] = None,
    game: GameOption = None,
    moves: MovesOption = "",
    chess960: Chess960Option = False,
    svg: Annotated[
        Path | None, typer.Option("--svg", metavar="FILE", help="Write an SVG picture instead; - is standard output.")
    ] = None,
) -> None:
    """Print a position's diagram, its status and its legal moves."""
    board = _board(fen, game, chess960, moves)
    if svg is None:
        print(_report(board))
    elif str(svg) == "-":
        print(board.svg())
    else:
        with replacing(svg) as file:
            file.write(f"{board.svg()}\n".encode())
