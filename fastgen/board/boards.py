"""A board of whichever game an argument turns out to be."""

from typing import Any

from fastgen.board.base import Board
from fastgen.board.chess_board import ChessBoard
from fastgen.board.origins import is_board_like, is_line, split_line
from fastgen.board.position import Position
from fastgen.board.xiangqi_board import XiangqiBoard
from fastgen.runtime.loader import load
from fastgen.runtime.parts.board import BOARD
from fastgen.runtime.parts.position import FENS
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.games import check_chess960, game_meant, game_named
from fastgen.spec.limits import checked_flag
from fastgen.spec.xiangqi import XIANGQI


def game_of(source: str | Board | None, game: str | None) -> GameSpec:
    """The game of a FEN or board. No kernel runs, so that a job can first name all the parts that it needs."""
    if isinstance(source, Board):
        return source._game
    if is_board_like(source):
        return CHESS
    return game_meant(split_line(source)[0] if isinstance(source, str) else source, game)


def as_board(value: Any) -> Any:
    """python-chess's board becomes a ChessBoard. Anything else stays as it is."""
    return ChessBoard(value) if not isinstance(value, Board) and is_board_like(value) else value


def _with_history(source: Any, game: str | None, chess960: bool) -> Any:
    """A board for whatever has moves, else the FEN."""
    if not is_line(source):
        return as_board(source)
    if game_of(source, game) is CHESS:
        return ChessBoard(source, chess960=chess960)
    check_chess960(XIANGQI, checked_flag("chess960", chess960))
    return XiangqiBoard(source)


def position_of(source: str | Board | None, *, game: str | None = None, chess960: bool = False) -> Position:
    """The position of a FEN or a board. The options must not contradict a board."""
    if not isinstance(source := _with_history(source, game, chess960), Board):
        return Position.from_fen(source, game=game, chess960=chess960)
    position = source._position()
    if game is not None and game_named(game) is not position.game:
        raise ArgumentError(f"game is {quote(game)}, but the board is a {position.game.name} board")
    if checked_flag("chess960", chess960) and not position.chess960:
        raise ArgumentError("chess960 is set, but the board is not a Chess960 board")
    return position


def board_at(position: Position) -> Board:
    fen = position.exact_fen()
    return ChessBoard(fen, chess960=position.chess960) if position.game is CHESS else XiangqiBoard(fen)


def board_of(source: str | Board | None, *, game: str | None = None, chess960: bool = False) -> Board:
    """A new board, or a copy."""
    load(game_of(source, game), BOARD, FENS)
    source = _with_history(source, game, chess960)
    position = position_of(source, game=game, chess960=chess960)
    return source.copy() if isinstance(source, Board) else board_at(position)
