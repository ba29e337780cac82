"""What Python code needs to know about each game, and telling which one a FEN is from."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastgen.chess import fen as chess_fen
from fastgen.chess import move as chess_move
from fastgen.chess import squares as chess_squares
from fastgen.chess import view as chess_view
from fastgen.chess.position import POSITION as CHESS_POSITION
from fastgen.errors import ArgumentError, quote
from fastgen.xiangqi import fen as xiangqi_fen
from fastgen.xiangqi import move as xiangqi_move
from fastgen.xiangqi import squares as xiangqi_squares
from fastgen.xiangqi import view as xiangqi_view
from fastgen.xiangqi.position import POSITION as XIANGQI_POSITION


@dataclass(frozen=True, eq=False)
class Game:
    name: str
    start_fen: str
    files: int
    ranks: int
    first_side: str
    king: str
    move_form: re.Pattern[str]
    move_example: str
    dtype: np.dtype[Any]
    max_moves: int
    view_words: int
    read_fen: Callable[..., tuple[int, int]]
    write_fen: Callable[..., int]
    square_name: Callable[[int], str]
    move_text: Callable[[int, bool], str]


CHESS = Game(
    name="chess",
    start_fen="rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1",
    files=chess_squares.FILES,
    ranks=chess_squares.RANKS,
    first_side="White",
    king="king",
    move_form=re.compile(r"([a-h][1-8])-?([a-h][1-8])=?([nbrq]?)"),
    move_example="e2e4 or e7e8q",
    dtype=CHESS_POSITION,
    max_moves=chess_move.MAX_MOVES,
    view_words=chess_view.VIEW_WORDS,
    read_fen=chess_fen.read_fen,
    write_fen=chess_fen.write_fen,
    square_name=chess_move.square_name,
    move_text=chess_move.move_text,
)
XIANGQI = Game(
    name="xiangqi",
    start_fen="rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w - - 0 1",
    files=xiangqi_squares.FILES,
    ranks=xiangqi_squares.RANKS,
    first_side="Red",
    king="general",
    move_form=re.compile(r"([a-i][0-9])-?([a-i][0-9])"),
    move_example="h2e2, with ranks 0 to 9",
    dtype=XIANGQI_POSITION,
    max_moves=xiangqi_move.MAX_MOVES,
    view_words=xiangqi_view.VIEW_WORDS,
    read_fen=xiangqi_fen.read_fen,
    write_fen=xiangqi_fen.write_fen,
    square_name=xiangqi_move.square_name,
    move_text=xiangqi_move.move_text,
)
GAMES = {game.name: game for game in (CHESS, XIANGQI)}


def game_named(name: object) -> Game:
    if not isinstance(name, str) or name.lower() not in GAMES:
        raise ArgumentError(f"game must be 'chess' or 'xiangqi', not {quote(name)}")
    return GAMES[name.lower()]


def game_of_fen(fen: str) -> Game:
    """By the number of ranks. A broken FEN goes by their width, so that its error fits its game."""
    ranks = fen.split("/", XIANGQI.ranks)
    if len(ranks) in (CHESS.ranks, XIANGQI.ranks):
        return CHESS if len(ranks) == CHESS.ranks else XIANGQI
    widths = [sum(int(mark) if "0" <= mark <= "9" else 1 for mark in rank[: 2 * XIANGQI.files]) for rank in ranks]
    return XIANGQI if widths.count(XIANGQI.files) > widths.count(CHESS.files) else CHESS
