"""Static exchange evaluation."""

from typing import Any

import numpy as np

from fastgen.compiler import inline, kernel, local_array, rarely, signed
from fastgen.jit.arguments import offered
from fastgen.jit.constants import KING, NO_PIECE, PAWN, PIECE_TYPES, type_of
from fastgen.jit.guards import trusted_move
from fastgen.kernels import rules
from fastgen.kernels.common.placement import piece_at
from fastgen.spec.errors import ArgumentError
from fastgen.spec.games import CHESS, XIANGQI
from fastgen.spec.records import Record

_VALUES = np.array([CHESS.values, XIANGQI.values])
_MOST_CAPTURES = 64  # no position has more pieces


@inline
def _cheapest(position: Record, attackers: Any, values: Any) -> tuple[int, int]:
    """Square and type. The king comes last, whatever its value, and the lowest square first among equals."""
    best, best_type = 0, NO_PIECE
    for square in attackers:
        piece_type = type_of(position, piece_at(position.layers, square))
        if best_type in (NO_PIECE, KING) or piece_type != KING and values[piece_type] < values[best_type]:
            best, best_type = square, piece_type
    return best, best_type


@kernel
def _exchange(position: Record, move: int, values: Any) -> int:
    effect, side, one = rules.effect_of(position, move), signed(position.turn), rules.as_mask(position, 1)
    target, standing = effect.target, type_of(position, effect.promotion or effect.moved)
    gain = signed(values[type_of(position, effect.captured)]) if effect.captured else 0
    if effect.promotion:
        gain += signed(values[standing]) - signed(values[PAWN])
    occupied = rules.occupied_by(position, 0) | rules.occupied_by(position, 1)
    occupied = occupied & ~(one << effect.origin | one << effect.captured_on) | one << target

    victims, captures = local_array(0, _MOST_CAPTURES), 0
    while standing != KING:  # a legal move leaves the king safe
        side ^= 1
        square, piece_type = _cheapest(position, rules.attackers_among(position, side, target, occupied), values)
        occupied &= ~(one << square)
        if piece_type == NO_PIECE or piece_type == KING and rules.checkers_among(position, side ^ 1, target, occupied):
            break
        victims[captures], standing = signed(values[standing]), piece_type
        captures += 1
    reply = 0
    for index in range(captures - 1, -1, -1):
        reply = max(victims[index] - reply, 0)  # either side may stop
    return gain - reply


@offered
def see(position: Record, move: int, values: Any = None) -> int:
    """The material that a legal move gains if both sides then capture on its target for as long as that pays.

    Each takes with its cheapest piece. Attacks that open on the way count; pins and later promotions do not.
    `values` has an integer for each of the PIECE_TYPES.
    """
    if values is None:
        return _exchange(position, trusted_move(position, move), _VALUES[signed(rules.is_xiangqi(position))])
    if rarely(len(values) < PIECE_TYPES):
        raise ArgumentError("values must have an entry for each of the jit.PIECE_TYPES")
    return _exchange(position, trusted_move(position, move), values)
