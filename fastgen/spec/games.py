"""Both games: finding one by its name, or by the shape of a FEN."""

from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.xiangqi import XIANGQI

GAMES = {game.name: game for game in (CHESS, XIANGQI)}


def game_named(name: object) -> GameSpec:
    if not isinstance(name, str) or name.lower() not in GAMES:
        raise ArgumentError(f"game must be 'chess' or 'xiangqi', not {quote(name)}")
    return GAMES[name.lower()]


def check_chess960(game: GameSpec, chess960: bool) -> None:
    if chess960 and game is not CHESS:
        raise ArgumentError(f"chess960 is a form of chess, but the game is {game.name}")


def game_of_fen(fen: str) -> GameSpec:
    """A FEN's game, by its number of ranks. A broken FEN goes by their width, so that its error fits."""
    ranks = fen.split("/", XIANGQI.ranks)
    if len(ranks) in (CHESS.ranks, XIANGQI.ranks):
        return CHESS if len(ranks) == CHESS.ranks else XIANGQI
    widths = [sum(int(mark) if "0" <= mark <= "9" else 1 for mark in rank[: 2 * XIANGQI.files]) for rank in ranks]
    return XIANGQI if widths.count(XIANGQI.files) > widths.count(CHESS.files) else CHESS


def game_meant(fen: str | None, name: str | None) -> GameSpec:
    """The game that is named, else that of the FEN. None and "startpos" are chess."""
    if not isinstance(fen, str | None):
        raise ArgumentError(f"a FEN must be a str, not {type(fen).__name__}: {quote(fen)}")
    if name is not None:
        return game_named(name)
    return CHESS if fen is None else game_of_fen(fen)
