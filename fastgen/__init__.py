"""A JIT-compiled bitboard move generator for chess and xiangqi.

The names in `__all__` are public, and so is `fastgen.jit`. Every other submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from fastgen.runtime import snapshot as _snapshot  # noqa: F401 (it must be taken first)
from fastgen.spec.errors import (
    AmbiguousMoveError,
    ArgumentError,
    CutOffError,
    EmptyStackError,
    FastgenError,
    FenError,
    GameFileError,
    IllegalMoveError,
    InvalidMoveError,
    MissingInputWarning,
    PositionError,
)

__all__ = [
    "AmbiguousMoveError",
    "ArgumentError",
    "Board",
    "Book",
    "ChessBoard",
    "CutOffError",
    "EmptyStackError",
    "Encoding",
    "Environment",
    "FastgenError",
    "FenError",
    "Game",
    "GameFileError",
    "IllegalMoveError",
    "InvalidMoveError",
    "MissingInputWarning",
    "Move",
    "Outcome",
    "Piece",
    "PieceType",
    "PositionError",
    "Positions",
    "SearchResult",
    "Side",
    "SquareSet",
    "Step",
    "Summary",
    "XiangqiBoard",
    "analyze",
    "diff",
    "divide",
    "perft",
    "perft_estimate",
    "perft_stats",
    "read_games",
    "scan",
    "search",
    "serve",
    "verify",
    "write_games",
]

# Resolved on first use, so that `import fastgen` and `fastgen --help` load no numba.
_LAZY_NAMES = {
    "Board": "board.base",
    "ChessBoard": "board.chess_board",
    "Move": "board.move",
    "Outcome": "spec.endings",
    "XiangqiBoard": "board.xiangqi_board",
    **dict.fromkeys(("Piece", "PieceType", "Side"), "spec.pieces"),
    "SquareSet": "spec.square_set",
    **dict.fromkeys(("divide", "perft", "perft_estimate", "perft_stats"), "counting.perft"),
    "SearchResult": "engine.thinking",
    "serve": "engine.serving",
    **dict.fromkeys(("diff", "verify"), "checking.tools"),
    "search": "engine.search",
    "Game": "games.game",
    "Book": "books.book",
    "scan": "analysis.scanning",
    "Summary": "analysis.summary",
    "analyze": "analysis.analyze",
    "Positions": "positions.positions",
    "Encoding": "selfplay.encoding",
    "Environment": "selfplay.environment",
    "Step": "spec.selfplay",
    "read_games": "games.reading",
    "write_games": "games.writing",
}

if TYPE_CHECKING:
    from fastgen.analysis.analyze import analyze
    from fastgen.analysis.scanning import scan
    from fastgen.analysis.summary import Summary
    from fastgen.board.base import Board
    from fastgen.board.chess_board import ChessBoard
    from fastgen.board.move import Move
    from fastgen.board.xiangqi_board import XiangqiBoard
    from fastgen.books.book import Book
    from fastgen.checking.tools import diff, verify
    from fastgen.counting.perft import divide, perft, perft_estimate, perft_stats
    from fastgen.engine.search import search
    from fastgen.engine.serving import serve
    from fastgen.engine.thinking import SearchResult
    from fastgen.games.game import Game
    from fastgen.games.reading import read_games
    from fastgen.games.writing import write_games
    from fastgen.positions.positions import Positions
    from fastgen.selfplay.encoding import Encoding
    from fastgen.selfplay.environment import Environment
    from fastgen.spec.endings import Outcome
    from fastgen.spec.pieces import Piece, PieceType, Side
    from fastgen.spec.selfplay import Step
    from fastgen.spec.square_set import SquareSet
else:

    def __getattr__(name: str) -> object:
        if name == "jit":
            return import_module("fastgen.jit")
        if name not in _LAZY_NAMES:
            raise AttributeError(f"module 'fastgen' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"fastgen.{_LAZY_NAMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
