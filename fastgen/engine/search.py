"""`fastgen.search`."""

import math
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from numbers import Real

from fastgen.board.base import Board
from fastgen.board.boards import board_of
from fastgen.board.move import Move
from fastgen.engine.clock import Budget, Clock
from fastgen.engine.deepening import DEFAULT_HASH_MB, MAX_SEARCH_DEPTH, Limits, Searcher, SearchResult, warm_up
from fastgen.spec.errors import ArgumentError, IllegalMoveError, quote
from fastgen.spec.limits import is_iterable, whole_number

_POLL_SECONDS = 0.1


def root_moves(board: Board, moves: Iterable[Move | str]) -> list[Move]:
    """Each once. The null move is no move to choose."""
    chosen = list(dict.fromkeys(board._legal(move) for move in moves))
    if not all(chosen):
        raise IllegalMoveError("the null move cannot be searched")
    return chosen


def search(
    fen_or_board: str | Board | None,
    *,
    seconds: float | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    mate: int | None = None,
    moves: Iterable[Move | str] | None = None,
    hash_mb: int = DEFAULT_HASH_MB,
    game: str | None = None,
    chess960: bool = False,
) -> SearchResult:
    """The reference engine's best move, score and principal variation.

    The first limit that is reached ends the search. With none, it takes a second. Each call starts with an empty
    table, so without `seconds` its result is repeatable.

    >>> result = search("7k/8/5K2/8/8/8/8/R7 w", mate=2)
    >>> result.mate, len(result.pv)
    (2, 3)

    Args:
        fen_or_board: As for `perft`, and so are `game` and `chess960`. A board's earlier moves count for repetitions.
        seconds: Without the time to compile.
        depth: From 1 to 100 plies.
        nodes: The number of moves to play.
        mate: Search until it has found a mate in this many moves, or shown that there is none.
        moves: Choose among these alone.
        hash_mb: The size of the transposition table.
    """
    board = board_of(fen_or_board, game=game, chess960=chess960)
    if isinstance(seconds, bool) or seconds is not None and not (isinstance(seconds, Real) and 0 <= seconds < math.inf):
        raise ArgumentError(f"seconds must be a finite number of at least 0, not {quote(seconds)}")
    if moves is not None and (isinstance(moves, str) or not is_iterable(moves) or not (moves := list(moves))):
        raise ArgumentError(f"moves must be a list of at least one move, not {quote(moves)}")
    limits = Limits(
        None if depth is None else whole_number("depth", depth, 1, MAX_SEARCH_DEPTH),
        None if nodes is None else whole_number("nodes", nodes, 1),
        None if mate is None else whole_number("mate", mate, 1, MAX_SEARCH_DEPTH // 2),
        None if moves is None else root_moves(board, moves),
    )
    if seconds is None:
        seconds = math.inf if depth or nodes or mate else 1.0
    searcher, clock = Searcher(hash_mb), Clock(Budget(float(seconds), float(seconds)))
    warm_up(board.game)
    with ThreadPoolExecutor(1) as pool:  # this thread stays free for Ctrl-C
        try:
            clock.start()
            future = pool.submit(searcher.run, board, limits, clock)
            while not future.done():
                wait([future], _POLL_SECONDS)
            return future.result()
        finally:
            clock.stop()
