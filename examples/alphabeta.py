"""An alpha-beta search for both games: python examples/alphabeta.py [chess|xiangqi] [DEPTH]"""

import sys
from typing import Any

import numpy as np

import fastgen
from fastgen import jit

MATE = 100_000
VALUES = 0, 100, 320, 330, 600, 1000, 0, 200, 200, 350  # by piece type


@jit.kernel
def search(
    stack: Any, moves: Any, history: Any, out: Any, ply: int, depth: int, alpha: int, beta: int, lead: int
) -> int:
    """The score for the side to move, whose material has grown by `lead`. `out` gets the nodes and the best move."""
    position = stack[ply]
    out[0] += 1
    if depth == 0:
        return lead
    if ply > 0 and jit.repetitions(stack, ply, history):
        return jit.repetition_result(stack, ply, history) * (MATE - ply)
    has_move = False
    for captures in (True, False):  # captures first: they refute the most
        count = jit.legal_captures(position, moves[ply]) if captures else jit.legal_quiets(position, moves[ply])
        for move in moves[ply, :count]:
            has_move, gain = True, VALUES[jit.captured_piece(position, move)]
            jit.play(position, move, stack[ply + 1])
            score = -search(stack, moves, history, out, ply + 1, depth - 1, -beta, -alpha, -lead - gain)
            if score >= beta:
                return beta
            if score > alpha:
                alpha = score
                if ply == 0:
                    out[1] = move
    return alpha if has_move else jit.no_move_result(position) * (MATE - ply)


def best_move(board: fastgen.Board, depth: int) -> tuple[fastgen.Move, int, int]:
    """The move, its score and the number of nodes."""
    moves, out = np.empty((depth + 1, jit.MAX_MOVES), np.uint16), np.zeros(2, np.int64)
    score = search(board.stack(depth + 1), moves, board.history_keys(), out, 0, depth, -MATE, MATE, 0)
    return board.move(out[1]), score, int(out[0])


if __name__ == "__main__":
    start = fastgen.XiangqiBoard() if sys.argv[1:2] == ["xiangqi"] else fastgen.ChessBoard()
    print("{} scores {} ({:,} nodes)".format(*best_move(start, int(sys.argv[2]) if sys.argv[2:] else 6)))
