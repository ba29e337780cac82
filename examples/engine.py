"""A UCI and UCCI engine for both games: python examples/engine.py

It has iterative deepening, a hash table, quiescence, and a small network whose first layer is updated move by move
(NNUE). A formula sets the weights. `tune.py` makes better ones, for the option Weights.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

import fastgen
from fastgen import jit

MATE, MAX_PLY = 32_000, 64  # `serve` reads 32,000 less the plies as a mate
VALUES = 0, 100, 320, 330, 600, 1000, 0, 200, 200, 350  # by piece type
HIDDEN = 2 * jit.PIECE_TYPES
EXACT, AT_LEAST, AT_MOST = range(3)
NODES, MOST_NODES, STOPPED = range(3)
NEVER = 1 << 62
ENTRY = np.dtype([("key", np.uint64), ("move", np.uint16), ("score", np.int16), ("depth", "i1"), ("bound", "i1")])


class Network(NamedTuple):
    first: Any  # by side, piece type and square: what that piece adds to each hidden unit
    second: Any  # what each hidden unit adds to White's or Red's score


class Search(NamedTuple):
    """The first five have a row for each ply."""

    stack: Any
    sums: Any  # the hidden units, before the activation
    moves: Any
    ranks: Any
    changes: Any
    history: Any
    table: Any
    counters: Any
    stop: Any


@cache
def new_network(game: str, weights: str = "") -> Network:
    """A hidden unit for each side and piece type adds up material, with a bonus for the centre and for advancing.

    `weights` names a file with more to add, by piece type, rank and file, as White or Red sees them.
    """
    files, ranks = (8, 8) if game == "chess" else (9, 10)
    rank, file = np.divmod(np.arange(files * ranks), files)
    centre = files + ranks - abs(2 * file - files + 1) - abs(2 * rank - ranks + 1)
    first = np.zeros((2, jit.PIECE_TYPES, files * ranks, HIDDEN), np.int32)
    tuned = np.load(weights) if weights else np.zeros((jit.PIECE_TYPES, ranks, files))
    for side, advance in ((jit.WHITE, rank), (jit.BLACK, ranks - 1 - rank)):
        for piece_type, value in enumerate(VALUES):
            bonus = {jit.PAWN: 5 * advance + centre, jit.KING: 1000 - 10 * advance}.get(piece_type, 2 * centre)
            bonus += tuned[piece_type, advance, file].round().astype(int)
            first[side, piece_type, :, side * jit.PIECE_TYPES + piece_type] = value + bonus
    return Network(first, np.repeat(np.array([-1, 1], np.int32), jit.PIECE_TYPES))


@jit.kernel
def refresh(position: Any, network: Network, sums: Any) -> None:
    """The first layer from scratch."""
    sums[:] = 0
    for square in jit.occupied(position):
        sums += network.first[jit.side_at(position, square), jit.piece_type_at(position, square), square]


@jit.kernel
def play(search: Search, network: Network, ply: int, move: int) -> None:
    """Play a move, and update the first layer from the two to four pieces that it changes."""
    changes, before, after = search.changes[ply], search.sums[ply], search.sums[ply + 1]
    for unit in range(HIDDEN):
        after[unit] = before[unit]
    for row in range(jit.changes(search.stack[ply], move, changes)):
        piece_type, side, square, sign = changes[row, 0], changes[row, 1], changes[row, 2], changes[row, 3]
        for unit in range(HIDDEN):
            after[unit] += sign * network.first[side, piece_type, square, unit]
    jit.play(search.stack[ply], move, search.stack[ply + 1])


@jit.kernel
def evaluate(search: Search, network: Network, ply: int) -> int:
    score = 0
    for unit in range(HIDDEN):
        score += max(search.sums[ply, unit], 0) * network.second[unit]
    return score if jit.turn(search.stack[ply]) == jit.WHITE else -score


@jit.kernel
def list_moves(search: Search, ply: int, only_captures: bool, hash_move: int) -> int:
    """In order: the table's move, then captures of the largest piece by the smallest, then the others."""
    position, moves, ranks = search.stack[ply], search.moves[ply], search.ranks[ply]
    count = jit.legal_captures(position, moves) if only_captures else jit.legal_moves(position, moves)
    for index in range(count):
        move, victim = moves[index], VALUES[jit.captured_piece(position, moves[index])]
        rank = MATE if move == hash_move else 16 * victim - VALUES[jit.moved_piece(position, move)] * (victim > 0)
        while index > 0 and ranks[index - 1] < rank:
            moves[index], ranks[index] = moves[index - 1], ranks[index - 1]
            index -= 1
        moves[index], ranks[index] = move, rank
    return count


@jit.kernel
def alphabeta(search: Search, network: Network, ply: int, depth: int, alpha: int, beta: int) -> int:
    """The score for the side to move. From depth 0 down it is the quiescence search: only captures, unless in check."""
    position, counters = search.stack[ply], search.counters
    counters[NODES] += 1
    if jit.is_set(search.stop) or counters[NODES] > counters[MOST_NODES]:
        counters[STOPPED] = True
        return 0
    if jit.repetitions(search.stack, ply, search.history):
        return jit.repetition_result(search.stack, ply, search.history) * MATE // 2
    if jit.is_clock_draw(position):
        return 0
    if ply == MAX_PLY - 1:
        return evaluate(search, network, ply)

    key, is_quiescent = jit.key(position), depth <= 0 and not jit.is_check(position)
    entry = search.table[key % len(search.table)]
    is_known = entry["key"] == key
    if is_known and entry["depth"] >= depth:
        score, bound = entry["score"], entry["bound"]
        if bound == EXACT or bound == AT_LEAST and score >= beta or bound == AT_MOST and score <= alpha:
            return score

    best, best_move = evaluate(search, network, ply) if is_quiescent else -MATE, jit.NULL_MOVE
    count = list_moves(search, ply, is_quiescent, entry["move"] if is_known else jit.NULL_MOVE) if best < beta else 0
    if count == 0:
        return best if is_quiescent else jit.no_move_result(position) * (MATE - ply)
    for move in search.moves[ply, :count]:
        if is_quiescent and jit.see(position, move) < 0:
            continue
        jit.prefetch(search.table, jit.key_after(position, move) % len(search.table))
        play(search, network, ply, move)
        score = -alphabeta(search, network, ply + 1, depth - 1, -beta, -max(alpha, best))
        if counters[STOPPED]:
            return 0
        if score > best:
            best, best_move = score, move
            if best >= beta:
                break
    # A mate's score depends on the ply, so only its move is kept.
    entry["key"], entry["move"], entry["score"] = key, best_move, best
    entry["depth"] = depth if abs(best) < MATE - MAX_PLY else -MAX_PLY
    entry["bound"] = AT_LEAST if best >= beta else AT_MOST if best <= alpha else EXACT
    return best


@cache
def hash_table(megabytes: int) -> Any:
    hash_table.cache_clear()  # of another size
    return np.zeros((megabytes << 20) // ENTRY.itemsize, ENTRY)


def new_search(board: fastgen.Board, network: Network, table: Any, stop: Any, nodes: int | None = None) -> Search:
    sums, changes = np.zeros((MAX_PLY, HIDDEN), np.int32), np.zeros((MAX_PLY, jit.MAX_CHANGES, 4), np.int64)
    moves, ranks = np.zeros((MAX_PLY, jit.MAX_MOVES), np.uint16), np.zeros((MAX_PLY, jit.MAX_MOVES), np.int64)
    counters = np.array([0, min(nodes or NEVER, NEVER), False], np.int64)
    search = Search(board.stack(MAX_PLY), sums, moves, ranks, changes, board.history_keys(), table, counters, stop)
    refresh(search.stack[0], network, sums[0])
    return search


def play_checked(search: Search, network: Network, move: fastgen.Move) -> None:
    """At the root there is time to check the update against the first layer from scratch."""
    play(search, network, 0, move.code)
    refresh(search.stack[1], network, expected := np.empty_like(search.sums[1]))
    assert (search.sums[1] == expected).all(), f"the first layer is wrong after {move}"


def think(board: fastgen.Board, limits: Any) -> Iterator[fastgen.SearchResult]:
    """A result for each depth. `serve` stops asking when a limit is reached."""
    network, moves = new_network(board.game, limits.options["Weights"]), limits.moves
    search = new_search(board, network, hash_table(limits.options["Hash"]), limits.stop, limits.nodes)
    yield fastgen.SearchResult(moves[0])  # in case there is no time for more
    for depth in range(1, MAX_PLY // 2):
        best = -MATE
        for move in list(moves):
            play_checked(search, network, move)
            score = -alphabeta(search, network, 1, depth - 1, -MATE, -best)
            if search.counters[STOPPED]:
                return
            if score > best:
                best = score
                moves.insert(0, moves.pop(moves.index(move)))
        yield fastgen.SearchResult(moves[0], best, depth=depth, nodes=int(search.counters[NODES]))


def prepare(board: fastgen.Board) -> None:
    """Compile for this board's game before any clock runs."""
    network = new_network(board.game)
    search = new_search(board, network, np.zeros(1, ENTRY), np.zeros(1, np.int64))
    play_checked(search, network, board.legal_moves[0])
    alphabeta(search, network, 1, 0, -MATE, MATE)


if __name__ == "__main__":
    options = {"Hash": (16, 1, 4096), "Weights": ""}
    fastgen.serve(think, name="Example", game=None, options=options, prepare=prepare, new_game=hash_table.cache_clear)
