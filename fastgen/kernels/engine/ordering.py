"""Move ordering. Alpha-beta is quick only if the best move comes early."""

from typing import Any

from fastgen.compiler import inline, kernel
from fastgen.kernels import vocabulary as jit

# From the best rank down. Between killers and bad captures come the quiet moves, by their history.
_FIRST, _GOOD_CAPTURE, KILLER, BAD_CAPTURE = 400_000, 300_000, 200_000, -100_000
_MOST_HISTORY = 16_000
WORTH = 0, 100, 350, 350, 700, 950, 0, 200, 200, 400  # by piece type; rough, since it serves both games


@kernel
def rank_moves(state: Any, position: Any, ply: int, count: int, first: int) -> None:
    for index in range(count):
        move = state.moves[ply, index]
        victim, attacker = WORTH[jit.captured_piece(position, move)], WORTH[jit.moved_piece(position, move)]
        if move == first:
            rank = _FIRST
        elif victim or jit.promotion(position, move) == jit.QUEEN:
            loses = victim < attacker and jit.see(position, move) < 0
            rank = BAD_CAPTURE if loses else _GOOD_CAPTURE + 16 * victim - attacker
        elif move in (state.killers[ply, 0], state.killers[ply, 1]):
            rank = KILLER + (move == state.killers[ply, 0])
        else:
            rank = state.history[jit.turn(position), move]
        state.ranks[ply, index] = rank


@inline
def pick_move(state: Any, ply: int, index: int, count: int) -> tuple[int, int]:
    """Swap the best of the remaining moves to `index`; return it and its rank. Most nodes need only a few."""
    moves, ranks, best = state.moves[ply], state.ranks[ply], index
    rank = ranks[index]
    for other in range(index + 1, count):
        if ranks[other] > rank:
            best, rank = other, ranks[other]
    moves[index], moves[best], ranks[best] = moves[best], moves[index], ranks[index]
    return moves[index], rank


@kernel
def reward_move(state: Any, position: Any, ply: int, index: int, depth: int) -> None:
    """The quiet move at `index` has refuted the position, and those before it have not."""
    move, history = state.moves[ply, index], state.history[jit.turn(position)]
    if move != state.killers[ply, 0]:
        state.killers[ply, 0], state.killers[ply, 1] = move, state.killers[ply, 0]
    step = min(16 * depth * depth, _MOST_HISTORY // 8)
    for tried in state.moves[ply, : index + 1]:
        history[tried] += (step if tried == move else -step) - history[tried] * step // _MOST_HISTORY
