"""What Python code needs to know about each game, and telling which one a FEN is from."""

from fastgen.board.pictures import chess as chess_pictures
from fastgen.board.pictures import xiangqi as xiangqi_pictures
from fastgen.kernels.chess.setwise import view as chess_view
from fastgen.kernels.xiangqi.setwise import view as xiangqi_view
from fastgen.spec import chess as chess_move
from fastgen.spec import chess as chess_squares
from fastgen.spec import xiangqi as xiangqi_move
from fastgen.spec import xiangqi as xiangqi_squares
from fastgen.spec.chess import RECORD as CHESS_RECORD
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.game import GameSpec, _kinds
from fastgen.spec.xiangqi import RECORD as XIANGQI_RECORD

CHESS = GameSpec(
    name="chess",
    start_fen="rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1",
    bare_kings_fen="7k/8/8/8/8/8/8/K7 w",
    files=chess_squares.FILES,
    ranks=chess_squares.RANKS,
    first_side="White",
    king="king",
    move_example="Nf3, e8=Q, O-O or g1f3",
    dtype=CHESS_RECORD,
    max_moves=chess_move.MAX_MOVES,
    view_words=chess_view.VIEW_WORDS,
    square_name=chess_move.square_name,
    move_text=chess_move.move_text,
    possible_moves=chess_move.possible_moves,
    kinds=_kinds(chess_squares),
    values=(0, 100, 300, 300, 500, 900, 0, 0, 0, 0),
    diagram=chess_pictures.diagram,
    draw=chess_pictures.draw,
)
XIANGQI = GameSpec(
    name="xiangqi",
    start_fen="rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w - - 0 1",
    bare_kings_fen="3k5/9/9/9/9/9/9/9/9/4K4 w",
    files=xiangqi_squares.FILES,
    ranks=xiangqi_squares.RANKS,
    first_side="Red",
    king="general",
    move_example="C2=5, 炮二平五 or h2e2, with ranks 0 to 9",
    dtype=XIANGQI_RECORD,
    max_moves=xiangqi_move.MAX_MOVES,
    view_words=xiangqi_view.VIEW_WORDS,
    square_name=xiangqi_move.square_name,
    move_text=xiangqi_move.move_text,
    possible_moves=xiangqi_move.possible_moves,
    kinds=_kinds(xiangqi_squares),
    values=(0, 100, 400, 0, 900, 0, 0, 200, 200, 450),
    diagram=xiangqi_pictures.diagram,
    draw=xiangqi_pictures.draw,
)
GAMES = {game.name: game for game in (CHESS, XIANGQI)}


def game_named(name: object) -> GameSpec:
    if not isinstance(name, str) or name.lower() not in GAMES:
        raise ArgumentError(f"game must be 'chess' or 'xiangqi', not {quote(name)}")
    return GAMES[name.lower()]


def game_of_fen(fen: str) -> GameSpec:
    """By the number of ranks. A broken FEN goes by their width, so that its error fits its game."""
    ranks = fen.split("/", XIANGQI.ranks)
    if len(ranks) in (CHESS.ranks, XIANGQI.ranks):
        return CHESS if len(ranks) == CHESS.ranks else XIANGQI
    widths = [sum(int(mark) if "0" <= mark <= "9" else 1 for mark in rank[: 2 * XIANGQI.files]) for rank in ranks]
    return XIANGQI if widths.count(XIANGQI.files) > widths.count(CHESS.files) else CHESS
