"""The speed of `fastgen.jit` and the reference engine: python -m benchmarks.search [--program 'COMMAND {fen} {depth}']

The program is a chess perft that plays every move. bulletchess, which needs Python 3.13, joins in if it is installed.
"""

import argparse
import statistics
import sys
import time
from collections import namedtuple
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numba
import numpy as np

import fastgen
from benchmarks.peers import PerftProgram
from benchmarks.positions import TASKS, Task
from examples import alphabeta
from fastgen import jit
from fastgen.board.boards import board_of
from fastgen.runtime.target import cpu_description

ROUNDS, ALPHA_BETA_DEPTH, ENGINE_NODES = 5, 5, 1_000_000
Rate = Callable[[Task], float]


def _walker(decorator: Callable[[Any], Any]) -> Any:
    @decorator
    def walk(stack: Any, moves: Any, ply: int, depth: int) -> int:
        if depth == 0:
            return 1
        nodes = 0
        for i in range(jit.legal_moves(stack[ply], moves[ply])):
            jit.play(stack[ply], moves[ply, i], stack[ply + 1])
            nodes += walk(stack, moves, ply + 1, depth - 1)
        return nodes

    return walk


class Small(NamedTuple):
    stack: Any
    moves: Any
    nodes: Any


Large = namedtuple("Large", [*Small._fields, *(f"more_{number}" for number in range(13))])


@jit.kernel
def _walk_with_state(state: Any, ply: int, depth: int) -> None:
    if depth == 0:
        state.nodes[0] += 1
        return
    for i in range(jit.legal_moves(state.stack[ply], state.moves[ply])):
        jit.play(state.stack[ply], state.moves[ply, i], state.stack[ply + 1])
        _walk_with_state(state, ply + 1, depth - 1)


def _walk_in(kind: Any, stack: Any, moves: Any, ply: int, depth: int) -> int:
    state = kind(stack, moves, *np.zeros((len(kind._fields) - 2, 1), np.int64))
    _walk_with_state(state, ply, depth)
    return int(state.nodes[0])


def _one_ply_less(task: Task) -> Task:
    return task._replace(depth=task.depth - 1, nodes=fastgen.perft(task.fen, task.depth - 1))


def _walk_rate(walk: Any, task: Task) -> float:
    stack, moves = board_of(task.fen).stack(64), np.empty((64, jit.MAX_MOVES), np.uint16)
    walk(stack, moves, 0, 1)
    began = time.perf_counter()
    if walk(stack, moves, 0, task.depth) != task.nodes:
        sys.exit(f"the walk miscounts {task.fen}")
    return task.nodes / (time.perf_counter() - began)


def _example_rate(task: Task) -> float:
    board = board_of(task.fen)
    alphabeta.best_move(board, 1)
    began = time.perf_counter()
    return alphabeta.best_move(board, ALPHA_BETA_DEPTH)[2] / (time.perf_counter() - began)


def _bulletchess_rate(library: Any, task: Task) -> float:
    """The example's search, but without its test for repetition. Ties between captures fall in another order."""
    board, nodes, check = library.Board.from_fen(task.fen), 0, library.CHECK
    values = dict(zip(library.PIECE_TYPES, alphabeta.VALUES[1:], strict=False))

    def search(ply: int, depth: int, alpha: int, beta: int, lead: int) -> int:
        nonlocal nodes
        nodes += 1
        if depth == 0:
            return lead
        moves = board.legal_moves()
        for captures in (True, False):
            for move in moves:
                if move.is_capture(board) == captures:
                    victim = captures and board[move.destination]
                    gain = values[victim.piece_type if victim else library.PAWN] if captures else 0
                    board.apply(move)
                    score = -search(ply + 1, depth - 1, -beta, -alpha, -lead - gain)
                    board.undo()
                    if score >= beta:
                        return beta
                    if score > alpha:
                        alpha = score
        return alpha if moves else ply - alphabeta.MATE if board in check else 0

    began = time.perf_counter()
    score = search(0, ALPHA_BETA_DEPTH, -alphabeta.MATE, alphabeta.MATE, 0)
    seconds = time.perf_counter() - began
    if score != alphabeta.best_move(board_of(task.fen), ALPHA_BETA_DEPTH)[1]:
        sys.exit(f"the two searches disagree on {task.fen}")
    return nodes / seconds


def _engine_rate(task: Task) -> float:
    result = fastgen.search(task.fen, nodes=ENGINE_NODES)
    return result.nodes / result.seconds


def _print_table(title: str, tasks: dict[str, list[Task]], peers: dict[str, Rate], own: dict[str, Rate]) -> None:
    """The rows take turns. A ratio is the median over the rounds, against the first row."""
    rows = {name: ("chess", rate) for name, rate in peers.items()}
    rows |= {f"{name}, {game}": (game, rate) for game in tasks for name, rate in own.items()}
    rounds = [
        [statistics.geometric_mean(map(rate, tasks[game])) for game, rate in rows.values()] for _ in range(ROUNDS)
    ]
    print(f"\n| {title} | Mnps | ratio |\n| --- | --: | --: |")
    for index, name in enumerate(rows):
        rate, ratio = (
            statistics.median(row[index] for row in rounds),
            statistics.median(row[index] / row[0] for row in rounds),
        )
        print(f"| {name} | {rate / 1e6:.2f} | {ratio:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=PerftProgram)
    program = parser.parse_args().program
    print(f"{cpu_description()}, Python {sys.version.split()[0]}, one thread, no bulk counting; only the engine hashes")
    shallower = {game: [_one_ply_less(task) for task in tasks] for game, tasks in TASKS.items()}
    walks = {
        name: partial(_walk_rate, _walker(way))
        for name, way in (("numba.njit", numba.njit), ("jit.kernel", jit.kernel))
    }
    for kind in (Small, Large):
        walks[f"jit.kernel, {len(kind._fields)} arrays in a tuple"] = partial(_walk_rate, partial(_walk_in, kind))
    _print_table(
        "Walk", shallower, {program.name: lambda task: task.nodes / program.seconds(task)} if program else {}, walks
    )
    peers: dict[str, Rate] = {}
    with suppress(ImportError):
        import bulletchess

        peers["bulletchess"] = partial(_bulletchess_rate, bulletchess)
    _print_table("Search", TASKS, peers, {"example alpha-beta": _example_rate, "reference engine": _engine_rate})


if __name__ == "__main__":
    main()
