"""`fastgen.search`: iterative deepening, the Python loop around the compiled search."""

import math
from collections.abc import Collection, Generator, Iterable
from dataclasses import replace
from numbers import Real

import numpy as np

from fastgen.board.base import Board
from fastgen.board.boards import board_of, game_of
from fastgen.board.move import Move, move_table
from fastgen.board.xiangqi_board import XiangqiBoard
from fastgen.engine.clock import Budget, Clock
from fastgen.engine.thinking import Limits, SearchResult, Thought
from fastgen.runtime.entries import Part
from fastgen.runtime.loader import load_all
from fastgen.runtime.parts.board import BOARD
from fastgen.runtime.parts.engine import SEARCH, search_root, static_score
from fastgen.runtime.parts.position import FENS
from fastgen.runtime.threads import Workers, result_of
from fastgen.spec.endings import FIFTY_MOVES, SIXTY_MOVES
from fastgen.spec.errors import ArgumentError, IllegalMoveError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.limits import checked_megabytes, is_iterable, table_must_fit, whole_number
from fastgen.spec.search import MATE, MAX_PLY, NEVER, STATE, TABLE_ENTRY, OneState

MAX_SEARCH_DEPTH = 100
DEFAULT_HASH_MB = 16
_QUICK_DEPTH, _QUICK_NODES = 4, 100_000
_MOST_SPARE_DEPTH = 8  # for the plies that reductions take from the line to a mate


def _schedule(limits: Limits) -> list[tuple[int, bool]]:
    """The depth of each iteration, and whether it prunes. A hunt for a mate ends with one that can miss none."""
    deepest = min(limits.depth or MAX_SEARCH_DEPTH, MAX_SEARCH_DEPTH)
    if limits.mate is None:
        return [(depth, True) for depth in range(1, deepest + 1)]
    spare = min(max(2 * limits.mate - 4, 0), _MOST_SPARE_DEPTH)  # a short mate is quicker to prove than to guess
    quick = [(depth, True) for depth in range(1, min(2 * limits.mate + spare, deepest) + 1)]
    return [*quick, (min(2 * limits.mate, deepest), False)]


def table_entries(depth: int, nodes: int, hash_mb: int = DEFAULT_HASH_MB) -> int:
    """A short search gets a small table, since clearing a large one would take longer than the search."""
    return min(checked_megabytes("the hash size", hash_mb) // TABLE_ENTRY.itemsize, 64 * 4**depth, 4 * nodes)


def clock_limit_of(game: GameSpec) -> int:
    return FIFTY_MOVES if game.name == "chess" else SIXTY_MOVES


class Searcher:
    """The reference engine. It keeps its table from one search to the next, and runs one at a time."""

    def __init__(self, hash_mb: int = DEFAULT_HASH_MB, depth: int = MAX_SEARCH_DEPTH, nodes: int = NEVER) -> None:
        self.resize(hash_mb, depth, nodes)

    def resize(self, hash_mb: int, depth: int = MAX_SEARCH_DEPTH, nodes: int = NEVER) -> None:
        with table_must_fit(hash_mb):
            self._table = np.zeros(table_entries(depth, nodes, hash_mb), TABLE_ENTRY)

    def clear(self) -> None:
        self._table = np.zeros(len(self._table), TABLE_ENTRY)

    def _new_state(self, board: Board, limits: Limits) -> OneState:
        state = np.zeros(1, STATE)
        draws_at = board.no_capture_limit if isinstance(board, XiangqiBoard) else FIFTY_MOVES
        state["most_nodes"], state["clock_limit"] = min(limits.nodes or NEVER, NEVER), min(draws_at or NEVER, NEVER)
        state["is_root_move"][0, [move.code for move in limits.moves]] = True
        return state

    def think(self, board: Board, limits: Limits) -> Generator[SearchResult, None, SearchResult]:
        """A result for each iteration, as `serve` takes them."""
        states, stack, game_keys = self._new_state(board, limits), board.stack(MAX_PLY), board.history_keys()
        state, table = states[0], self._table
        result = SearchResult(limits.moves[0] if limits.moves else None, static_score[board._game](stack))
        for depth, prunes in _schedule(limits) if limits.moves else ():
            state["root_depth"], state["prunes"] = depth, prunes
            if not prunes:
                table.view(np.uint8).fill(0)
            alpha = -MATE if prunes else MATE - depth  # it asks only whether there is such a mate
            score = search_root[board._game](states, stack, game_keys, table, limits.stop, depth, alpha)
            # An unfinished iteration counts too: it began with the best move so far.
            if line := [board.move(code) for code in state["line"][0, : state["line_length"][0]]]:
                state["best_move"] = line[0].code
                finished = max(depth - bool(state["stopped"]), 1)
                yield (result := SearchResult(line[0], score, line, finished, int(state["nodes"])))
            if state["stopped"] or len(limits.moves) == 1 and limits.clock and limits.seconds:  # save the time
                break
        return replace(result, nodes=int(state["nodes"]))


def load_search(games: Collection[GameSpec], parts: tuple[Part, ...] = (SEARCH,)) -> None:
    """Load or compile all that a search needs, so that no clock runs meanwhile."""
    load_all((game, part) for game in games for part in (*parts, BOARD, FENS))
    for game in games:
        move_table(game, False)


def root_moves(board: Board, moves: Iterable[Move | str]) -> list[Move]:
    """The given moves, checked, each once. The null move is refused."""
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
    """Ask the reference engine for its best move, score and principal variation.

    The first limit that is reached ends the search. With none, it takes a second. Each call starts with an empty
    table, so without `seconds` its result is repeatable.

    >>> result = fastgen.search("7k/8/5K2/8/8/8/8/R7 w", mate=2)
    >>> result.mate, len(result.pv)
    (2, 3)

    Args:
        fen_or_board: As for `perft`. A board's earlier moves count for repetitions.
        seconds: The time to search. Compiling is not counted.
        depth: From 1 to 100 plies.
        nodes: The most moves to play in the search tree.
        mate: Search until it has found a mate in this many moves, or shown that there is none.
        moves: Choose only among these moves.
        hash_mb: The most MB for the hash table. A short search takes less.
        game: As for `perft`.
        chess960: As for `perft`.

    Raises:
        FastgenError: The position, a limit or one of the moves is wrong.
    """
    load_search([game_of(fen_or_board, game)])
    board = board_of(fen_or_board, game=game, chess960=chess960)
    if isinstance(seconds, bool) or seconds is not None and not (isinstance(seconds, Real) and 0 <= seconds < math.inf):
        raise ArgumentError(f"seconds must be a finite number of at least 0, not {quote(seconds)}")
    if moves is not None and (isinstance(moves, str) or not is_iterable(moves) or not (moves := list(moves))):
        raise ArgumentError(f"moves must be a list of at least one move, not {quote(moves)}")
    if seconds is None:
        seconds = 1.0 if depth is nodes is mate is None else math.inf
    clock = Clock(Budget(float(seconds)))
    limits = Limits(
        clock,
        board.legal_moves if moves is None else root_moves(board, moves),
        None if depth is None else whole_number("depth", depth, 1, MAX_SEARCH_DEPTH),
        None if nodes is None else whole_number("nodes", nodes, 1),
        None if mate is None else whole_number("mate", mate, 1, MAX_SEARCH_DEPTH // 2),
    )
    deepest = max(_schedule(limits))[0]
    sizes = hash_mb, deepest, limits.nodes or NEVER
    if seconds == math.inf and deepest <= _QUICK_DEPTH:  # it will probably end sooner than a thread starts
        capped = replace(limits, nodes=min(limits.nodes or NEVER, _QUICK_NODES))
        if (result := Thought(board, capped).run(Searcher(*sizes).think)).nodes < _QUICK_NODES:
            return result
    with Workers(1, clock.stop) as workers:  # this thread stays free for Ctrl-C
        clock.start()
        return result_of(workers.submit(Thought(board, limits).run, Searcher(*sizes).think))
