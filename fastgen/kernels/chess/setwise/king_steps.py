"""By how much a piece's quiet moves change the number of steps that the opponent's king has.

A move frees the squares that only this piece attacked, and takes those that it attacks from its target. All is as the
mover sees it, and no move here starts or ends beside that king, or opens or closes another piece's line to it.
"""

from typing import NamedTuple

from fastgen.compiler import Bitboard, count, inline
from fastgen.kernels.chess.setwise.fills import (
    DIAGONAL,
    EAST,
    STRAIGHT,
    Axes,
    Direction,
    king_attacks,
    knight_attacks,
    knight_sidesteps,
    reverse,
    slide,
    slide_both_ways,
    step,
)
from fastgen.kernels.chess.setwise.view import PUSH, View
from fastgen.kernels.common.groups import Group
from fastgen.spec.chess import BISHOP, KING, KNIGHT, QUEEN


class KingSteps(NamedTuple):
    watched: tuple[Bitboard, ...]  # by kind: the posts at which more than the king's steps is at stake
    free: Bitboard  # the king's steps
    held_by_one: Bitboard  # the other squares beside it that a single piece attacks


@inline
def count_shifted(squares: Bitboard, targets: Bitboard, distance: int) -> int:
    """The targets that lie so far above or below a square."""
    return count(squares << distance & targets) + count(squares >> distance & targets)


@inline
def _seen(targets: Bitboard, empty: Bitboard, free: Bitboard, axis: Direction) -> int:
    """Summed over targets that lie on a line across the axis, so that their rays are apart."""
    return count(slide(targets, empty, axis) & free) + count(slide(targets, empty, reverse(axis)) & free)


@inline
def _gained_along(
    group: Group[Bitboard],
    empty: Bitboard,
    steps: KingSteps,
    lines: tuple[Bitboard, Bitboard],
    held: Bitboard,
    axes: Axes,
    others: Axes,
) -> int:
    """For the moves along a pair of axes. A slider goes on attacking the line that it moves on."""
    first, second, free = group.targets & lines[0], group.targets & lines[1], steps.free | held
    gain = count(first) * count(held & ~lines[0]) + count(second) * count(held & ~lines[1])
    gain -= _seen(first, empty, free, axes[1]) + _seen(second, empty, free, axes[0])
    if group.kind == QUEEN:
        for targets in (first, second):
            if targets:
                gain -= _seen(targets, empty, free, others[0]) + _seen(targets, empty, free, others[1])
    return gain


@inline
def steps_gained(view: View, steps: KingSteps, group: Group[Bitboard]) -> int:
    """Summed over the group's moves. It is negative where the king loses steps."""
    origin, targets, empty = group.origins, group.targets, ~(view.low | view.middle | view.high)
    if group.kind == KNIGHT:
        west, east, far_west, far_east = knight_sidesteps(targets)
        gain = count(targets) * count(knight_attacks(origin) & steps.held_by_one)
        gain -= count_shifted(west, steps.free, 2 * PUSH) + count_shifted(east, steps.free, 2 * PUSH)
        return gain - count_shifted(far_west, steps.free, PUSH) - count_shifted(far_east, steps.free, PUSH)
    if group.kind == KING:
        held, west, east = king_attacks(origin) & steps.held_by_one, step(targets, reverse(EAST)), step(targets, EAST)
        free = steps.free | held
        gain = count(targets) * count(held) - count(west & free) - count(east & free)
        return (
            gain
            - count_shifted(west, free, PUSH)
            - count_shifted(east, free, PUSH)
            - count_shifted(targets, free, PUSH)
        )
    straight = diagonal = origin & 0, origin & 0
    if group.kind != BISHOP:
        straight = slide_both_ways(origin, empty, STRAIGHT[0]), slide_both_ways(origin, empty, STRAIGHT[1])
    if group.kind & BISHOP:
        diagonal = slide_both_ways(origin, empty, DIAGONAL[0]), slide_both_ways(origin, empty, DIAGONAL[1])
    held, gain = (straight[0] | straight[1] | diagonal[0] | diagonal[1]) & steps.held_by_one, count(origin & 0)
    if group.kind != BISHOP:
        gain += _gained_along(group, empty, steps, straight, held, STRAIGHT, DIAGONAL)
    if group.kind & BISHOP:
        gain += _gained_along(group, empty, steps, diagonal, held, DIAGONAL, STRAIGHT)
    return gain
