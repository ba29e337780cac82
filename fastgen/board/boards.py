"""A board of whichever game an argument turns out to be."""

from fastgen.board.base import Board
from fastgen.board.chess_board import ChessBoard
from fastgen.board.position import Position
from fastgen.board.xiangqi_board import XiangqiBoard
from fastgen.runtime.loader import load
from fastgen.runtime.parts.board import BOARD
from fastgen.runtime.parts.position import FENS
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.games import game_meant, game_named
from fastgen.spec.limits import checked_flag


def game_of(source: str | Board | None, game: str | None) -> GameSpec:
    """Without a kernel, so that a job can name the parts that it needs before it reads the FEN."""
    return source._game if isinstance(source, Board) else game_meant(source, game)


def position_of(source: str | Board | None, *, game: str | None = None, chess960: bool = False) -> Position:
    """For a board, the options must not contradict it."""
    if not isinstance(source, Board):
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
    position = position_of(source, game=game, chess960=chess960)
    return source.copy() if isinstance(source, Board) else board_at(position)
