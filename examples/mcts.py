"""Monte Carlo tree search on random playouts, for both games.

python examples/mcts.py [chess|xiangqi] [PLAYOUTS] [SEED]
"""

import math
import sys
from typing import Any

import numpy as np

import fastgen
from fastgen import jit

MAX_PLIES = 200  # a longer playout counts as a draw
EXPLORATION = 1.4
GOES_ON = 2  # beside WIN, DRAW and LOSS
# A node's children lie side by side. `total` adds up the results for the side that played `move`.
NODE = np.dtype([(name, np.int32) for name in ("move", "first_child", "children", "visits", "total")])


@jit.kernel
def result_at(stack: Any, history: Any, ply: int, move_count: int) -> int:
    position = stack[ply]
    if move_count == 0:
        return jit.no_move_result(position)
    if ply > 0 and jit.repetitions(stack, ply, history) >= 2:
        return jit.repetition_result(stack, ply, history)
    is_drawn = ply == MAX_PLIES or jit.is_clock_draw(position) or jit.is_insufficient_material(position)
    return jit.DRAW if ply > 0 and is_drawn else GOES_ON


@jit.kernel
def select(tree: Any, parent: int) -> int:
    """The child with the highest upper confidence bound."""
    best, best_bound = 0, -math.inf
    for child in range(tree[parent].first_child, tree[parent].first_child + tree[parent].children):
        visits = tree[child].visits
        if visits == 0:
            return child
        bound = tree[child].total / visits + EXPLORATION * math.sqrt(math.log(tree[parent].visits) / visits)
        if bound > best_bound:
            best, best_bound = child, bound
    return best


@jit.kernel
def grow(tree: Any, stack: Any, history: Any, playouts: int, seed: int) -> None:
    np.random.seed(seed)  # numba's own generator, one for each thread
    moves, path, size = np.empty(jit.MAX_MOVES, np.uint16), np.zeros(MAX_PLIES + 1, np.int64), 1
    for _ in range(playouts):
        ply = leaf = 0
        while True:
            count = jit.legal_moves(stack[ply], moves)
            result = result_at(stack, history, ply, count)
            if result != GOES_ON:
                break
            node = tree[path[leaf]]
            if leaf == ply and node.children == 0 and (node.visits > 0 or ply == 0) and size + count <= len(tree):
                node.first_child, node.children = size, count
                for index in range(count):
                    tree[size + index].move = moves[index]
                size += count
            if leaf == ply and node.children > 0:  # still inside the tree
                path[leaf + 1] = select(tree, path[leaf])
                leaf += 1
                jit.play(stack[ply], tree[path[leaf]].move, stack[ply + 1])
            else:
                jit.play(stack[ply], moves[np.random.randint(count)], stack[ply + 1])
            ply += 1
        for level in range(leaf + 1):
            tree[path[level]].visits += 1
            tree[path[level]].total += result if (ply - level) % 2 else -result


def best_move(board: fastgen.Board, playouts: int, seed: int = 0) -> tuple[fastgen.Move, float]:
    """The move with the most visits, and its mean result. The board must have a move."""
    tree = np.zeros(jit.MAX_MOVES + 16 * playouts, NODE)
    grow(tree, board.stack(MAX_PLIES + 1), board.history_keys(), playouts, seed)
    children = tree[1 : 1 + tree[0]["children"]]
    best = children[children["visits"].argmax()]
    return board.move(best["move"]), best["total"] / best["visits"]


if __name__ == "__main__":
    start = fastgen.XiangqiBoard() if sys.argv[1:2] == ["xiangqi"] else fastgen.ChessBoard()
    print("{} scores {:+.3f}".format(*best_move(start, *map(int, sys.argv[2:] or [20_000]))))
