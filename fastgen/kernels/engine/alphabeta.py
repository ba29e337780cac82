"""The reference engine's alpha-beta search, written against `fastgen.jit`'s functions alone."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import inline, kernel
from fastgen.kernels import vocabulary as jit
from fastgen.kernels.engine.evaluation import evaluate
from fastgen.spec.arrays import Counter, Integers, Records, Words
from fastgen.spec.endings import LOSS
from fastgen.spec.records import NULL_MOVE
from fastgen.spec.search import FORFEIT, MATE, MATE_BOUND, MAX_PLY, OneState, Transpositions

AT_LEAST, AT_MOST, EXACT = 1, 2, 3
# From the best rank down. Between killers and bad captures come the quiet moves, by their history.
_FIRST, _GOOD_CAPTURE, KILLER, BAD_CAPTURE = 400_000, 300_000, 200_000, -100_000
_MOST_HISTORY = 16_000
WORTH = 0, 100, 350, 350, 700, 950, 0, 200, 200, 400  # by piece type; rough, since it serves both games


@inline
def _shifted(score: int, plies: int) -> int:
    """The table counts a mate from its own position, and the search from the root."""
    return score + plies if score >= MATE_BOUND else score - plies if score <= -MATE_BOUND else score


@inline
def probe(table: NDArray[Any], position: Any, ply: int) -> tuple[int, int, int, int]:
    """Move, score, depth and bound. All are 0 if the position is not there."""
    entry = table[jit.key(position) % len(table)]
    if entry.key != jit.key(position):
        return NULL_MOVE, 0, 0, 0
    return entry.move, _shifted(entry.score, -ply), entry.depth, entry.bound


@inline
def store(table: NDArray[Any], position: Any, ply: int, move: int, score: int, depth: int, bound: int) -> None:
    entry = table[jit.key(position) % len(table)]
    if move != NULL_MOVE or entry.key != jit.key(position):
        entry.move = move
    entry.key, entry.score, entry.depth = jit.key(position), _shifted(score, ply), depth
    entry.bound = 0 if abs(score) == FORFEIT else bound  # that depends on the way here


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


class Context(NamedTuple):
    state: Any  # one STATE record
    stack: NDArray[Any]
    game_keys: NDArray[np.uint64]
    table: NDArray[Any]
    stop: NDArray[np.int64]


_NODES_PER_POLL = 1024
_SHALLOW = 6  # the depth up to which the evaluation is trusted to prune
_MARGIN = 110  # what a ply of quiet play is thought able to gain
_LOGS = np.log(np.arange(64).clip(1))
_REDUCTIONS = (0.6 + np.outer(_LOGS, _LOGS) / 2.4).astype(np.int8)  # by depth and number of the move


@kernel
def static_score(stack: Records) -> int:
    position = stack[0]
    return evaluate(position) if jit.count_moves(position) else jit.no_move_result(position) * MATE


@inline
def _visit(context: Context, ply: int, move: int) -> bool:
    """Play a move to the next ply. False if the search has to stop."""
    state = context.state
    if state.nodes >= state.most_nodes or (state.nodes + 1) % _NODES_PER_POLL == 0 and jit.is_set(context.stop):
        state.stopped = True
        return False
    state.nodes += 1
    state.played[ply] = move
    if move == NULL_MOVE:
        jit.play_null(context.stack[ply], context.stack[ply + 1])
    else:
        jit.play(context.stack[ply], move, context.stack[ply + 1])
    return True


@kernel
def quiesce(context: Context, ply: int, alpha: int, beta: int) -> int:
    """Play out captures, and answers to check, until the evaluation can be believed."""
    state, position = context.state, context.stack[ply]
    if ply == MAX_PLY - 1:
        return evaluate(position)
    in_check = jit.is_check(position)
    best = ply - MATE if in_check else evaluate(position)
    if best >= beta:
        return best
    count = jit.legal_moves(position, state.moves[ply]) if in_check else jit.legal_captures(position, state.moves[ply])
    rank_moves(state, position, ply, count, NULL_MOVE)
    for index in range(count):
        move, rank = pick_move(state, ply, index, count)
        if rank < KILLER and best > -MATE_BOUND or not _visit(context, ply, move):
            break
        best = max(best, -quiesce(context, ply + 1, -beta, -max(alpha, best)))
        if best >= beta:
            break
    return best


@kernel
def _ending(context: Context, ply: int) -> tuple[bool, int]:
    """Whether a rule ends the game here, and with what score. What repeats once can be repeated again."""
    position, repetitions = context.stack[ply], jit.repetitions(context.stack, ply, context.game_keys)
    if repetitions:
        result = jit.repetition_result(context.stack, ply, context.game_keys)
        if result != LOSS or repetitions > 1:  # else the offender is to move, and can still vary
            return True, result * FORFEIT
    return jit.is_clock_draw(position, context.state.clock_limit) or jit.is_insufficient_material(position), 0


@inline
def _has_officers(position: Any) -> bool:
    """Whether the mover has strong pieces. Without them a move is often a burden, and a null move proves nothing."""
    officers = jit.mask(position, 0)
    for piece in (jit.KNIGHT, jit.BISHOP, jit.ROOK, jit.QUEEN, jit.CANNON):
        officers |= jit.pieces(position, piece, jit.turn(position))
    return bool(officers)


@inline
def _extend_line(state: Any, ply: int, move: int) -> None:
    state.line[ply, 0], state.line_length[ply] = move, state.line_length[ply + 1] + 1
    for index in range(state.line_length[ply + 1]):
        state.line[ply, index + 1] = state.line[ply + 1, index]


@kernel
def search(context: Context, ply: int, depth: int, alpha: int, beta: int) -> int:
    """The score for the side to move. Once stopped, it is the best among the moves that were finished."""
    state, position, is_principal = context.state, context.stack[ply], beta - alpha > 1
    state.line_length[ply] = 0

    # 1. Is there anything to search? A check is searched a ply deeper.
    if ply > 0:
        is_over, score = _ending(context, ply)
        if is_over:
            return score
        if MATE - ply <= alpha or ply - MATE >= beta:  # a quicker mate is known
            return MATE - ply if MATE - ply <= alpha else ply - MATE
    in_check = jit.is_check(position)
    depth += in_check and 0 < ply <= 2 * state.root_depth and state.prunes
    if depth <= 0 or ply == MAX_PLY - 1:
        return quiesce(context, ply, alpha, beta)

    # 2. An earlier visit may settle it.
    first, score, known_depth, bound = probe(context.table, position, ply)
    if not is_principal and known_depth >= depth and bound & (AT_LEAST if score >= beta else AT_MOST):
        return score

    # 3. So may a position that is too good: by its evaluation, or even after passing the turn.
    may_prune = state.prunes and not is_principal and not in_check and abs(beta) < FORFEIT
    static = evaluate(position) if may_prune else 0
    if may_prune and static >= beta and _has_officers(position):
        if depth <= _SHALLOW and static - _MARGIN * depth >= beta:
            return static
        if depth > 1 and state.played[ply - 1] != NULL_MOVE and _visit(context, ply, NULL_MOVE):
            score = -search(context, ply + 1, depth - 3 - depth // 5, -beta, 1 - beta)
            if score >= beta:
                return score if score < FORFEIT else beta

    # 4. Try the moves, the likeliest first.
    count = jit.legal_moves(position, state.moves[ply])
    if count == 0:
        return jit.no_move_result(position) * (MATE - ply)
    rank_moves(state, position, ply, count, first if ply else state.best_move)
    best, best_move, tried = -MATE, NULL_MOVE, 0
    for index in range(count):
        move, rank = pick_move(state, ply, index, count)
        if ply == 0 and not state.is_root_move[move]:
            continue
        is_dull = state.prunes and tried > 0 and rank < KILLER and not in_check and not jit.gives_check(position, move)
        is_hopeless = index > 4 + 2 * depth * depth or rank != BAD_CAPTURE and static + _MARGIN * (depth + 1) <= alpha
        if may_prune and is_dull and is_hopeless and depth <= _SHALLOW and best > -FORFEIT:
            continue
        if not _visit(context, ply, move):
            break

        # 5. Later moves are expected to be worse: test that with an empty window, and dull ones less deeply.
        reduction = _REDUCTIONS[min(depth, 63), min(tried, 63)] - is_principal if is_dull and depth > 2 else 0
        score = alpha + 1
        if reduction > 0:
            score = -search(context, ply + 1, max(depth - 1 - reduction, 1), -alpha - 1, -alpha)
        if score > alpha and (tried > 0 or not is_principal):
            score = -search(context, ply + 1, depth - 1, -alpha - 1, -alpha)
        if score > alpha and is_principal:
            score = -search(context, ply + 1, depth - 1, -beta, -alpha)
        if state.stopped:
            break
        best, tried = max(best, score), tried + 1
        if score > alpha:
            alpha, best_move = score, move
            _extend_line(state, ply, move)
        if score >= beta:
            if not jit.captured_piece(position, move):
                reward_move(state, position, ply, index, depth)
            break

    if ply > 0 and not state.stopped:
        bound = AT_LEAST if best >= beta else AT_MOST if best_move == NULL_MOVE else EXACT
        store(context.table, position, ply, best_move, best, depth, bound)
    return best


@kernel
def search_root(
    state: OneState, stack: Records, game_keys: Words, table: Transpositions, stop: Counter, depth: int, alpha: int
) -> int:
    return search(Context(state[0], stack, game_keys, table, stop), 0, depth, alpha, MATE)


@kernel
def search_each(
    states: OneState,
    stack: Records,
    game_keys: Words,
    table: Transpositions,
    stop: Counter,
    depth: int,
    roots: Records,
    moves: Integers,
    scores: Integers,
) -> None:
    state = states[0]
    for row in range(len(roots)):
        stack[0], state.nodes, state.best_move, state.stopped, state.prunes = roots[row], 0, NULL_MOVE, False, True
        state.history.fill(0)
        state.killers.fill(0)
        for entry in table:
            entry.key = entry.move = entry.depth = entry.bound = 0
        size, scores[row] = jit.legal_moves(stack[0], state.moves[0]), static_score(stack)
        moves[row] = state.moves[0, 0] if size else NULL_MOVE
        for plies in range(1, depth + 1 if size else 1):
            state.root_depth = plies
            score = search_root(states, stack, game_keys, table, stop, plies, -MATE)
            if state.line_length[0]:
                moves[row], scores[row] = state.line[0, 0], score
                state.best_move = moves[row]
            if state.stopped or jit.is_set(stop):
                break
