"""How a game ends: the one place for boards, searches and self-play. `docs/rules.md` states the rules in words.

A score is WIN, DRAW or LOSS for the side to move. A reason is one of `spec/endings.py`.
"""

import numpy as np

from fastgen.compiler import inline, kernel, local_array, signed
from fastgen.kernels import rules
from fastgen.kernels.common.placement import Past
from fastgen.spec import endings as why
from fastgen.spec.arrays import OneRecord, Words
from fastgen.spec.board import CHECK, MATE, QUIET
from fastgen.spec.endings import DRAW, LOSS, WIN, DrawRules
from fastgen.spec.records import MAX_MOVES, Record


@inline
def score_without_moves(position: Record) -> int:
    return LOSS if rules.is_xiangqi(position) or rules.checkers(position) else DRAW


@inline
def ending(position: Record, can_move: bool, is_repeated: bool, draws: DrawRules) -> tuple[int, int]:
    """The reason, or GOES_ON, and the score. After the reason REPETITION, `verdict` has the last word.

    `is_repeated` tells whether the position has stood as often as `draws` allows.
    """
    is_xiangqi, lacks_material = rules.is_xiangqi(position), rules.lacks_material(position)
    if not can_move and rules.checkers(position):
        return why.CHECKMATE, LOSS
    if lacks_material and not is_xiangqi:
        return why.NO_MATERIAL, DRAW
    if not can_move:
        return why.STALEMATE, score_without_moves(position)
    if signed(position.halfmove_clock) >= draws.clock and not (is_repeated and is_xiangqi):
        return draws.clock_reason, DRAW
    if is_repeated:
        return draws.repetition_reason, DRAW
    return why.NO_MATERIAL if lacks_material else why.GOES_ON, DRAW


@inline
def verdict(line: Past, plies: int) -> tuple[int, int]:
    """The reason and the score for a line whose last position also stood `plies` ago. The graver conduct loses."""
    ours, theirs = rules.judge_repetition(line.stack[line.ply], line, plies)
    if ours == theirs:
        return why.REPETITION, DRAW
    reason = why.ENDLESS_CHECK if max(ours, theirs) == why.PERPETUAL_CHECK else why.ENDLESS_CHASE
    return reason, WIN if ours < theirs else LOSS


@kernel
def judge(records: OneRecord, history: Words, plies: int) -> tuple[int, int]:
    return verdict(Past(records, 0, history), plies)


@kernel
def effect_on(child: Record) -> int:
    """What the move that led here has done: QUIET, CHECK or MATE."""
    if not rules.checkers(child):
        return QUIET
    return CHECK if rules.legal_moves(child, local_array(np.uint16(0), MAX_MOVES)) else MATE
