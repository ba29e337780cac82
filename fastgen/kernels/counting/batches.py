"""Counting a bit-sliced batch. Its two entries are parts of their own, so that they compile beside the walks.

In a plain count, the replies to most moves are foreseen. The other moves are played in *rounds*: a move in each
position that has one left, all at once, after which the replies are counted again. No child is ever made.
"""

from typing import Any

from fastgen.compiler import Number, count, digits_of, inline, kernel, total, with_carry
from fastgen.kernels import sliced
from fastgen.kernels.common.slices import (
    BATCH,
    CHANGE_DIGITS,
    KIND_SLOTS,
    MOVER,
    REPLIER,
    TOTAL_DIGITS,
    Batch,
    Cells,
    add_move,
    add_up,
)
from fastgen.spec.arrays import Records, Words
from fastgen.spec.counting import CAPTURES, FIRST_CHECK, NODES

_LEAST_ROUND = BATCH // 5  # fewer moves are sooner played and counted set-wise
_CHANGES = 1 << CHANGE_DIGITS
_CHANGE_BIAS = _CHANGES // 2  # makes every change positive


@kernel
def list_moves(batch: Batch) -> int:
    return sliced.generate(batch, MOVER, True)


@kernel
def count_replies(batch: Batch) -> Number:
    return add_up(batch.counted, sliced.generate(batch, REPLIER, False))


@kernel
def prepare_forecast(batch: Batch, size: int) -> None:
    sliced.prepare_forecast(batch, size)


@kernel
def count_foreseen(batch: Batch, size: int) -> int:
    """Set `totals` to the replies that can be foreseen, keep the other moves, and return their number."""
    replies = count_replies(batch)
    prepare_forecast(batch, size)
    changes, kept = Number(0, CHANGE_DIGITS), 0  # a short sum stays in registers; its carries are added up later
    for index in range(size):
        move = batch.moves[index]
        unsure, change = sliced.foresee(batch, move)
        foreseen = move.where & ~unsure
        changes, batch.carries[index] = with_carry(changes, change + Number(_CHANGE_BIAS, CHANGE_DIGITS) & foreseen)
        batch.counted[index] = foreseen
        kept = add_move(batch.moves, kept, move.where & unsure, move.kind, move.manner, move.origin, move.target)
    each = Number(-_CHANGE_BIAS, TOTAL_DIGITS) + replies
    overflow = Number(_CHANGES, TOTAL_DIGITS) * add_up(batch.carries, size)
    batch.totals = each * add_up(batch.counted, size) + (changes, overflow)
    return kept


@kernel
def play_rounds(batch: Any, size: int) -> int:
    """Add the replies to `totals`, as long as rounds are worth it. Returns the number of moves that are left."""
    for kind in range(KIND_SLOTS):
        batch.unplayed[kind] = batch.anywhere[MOVER][kind]
    waiting = batch.empty[0] & 0
    for index in range(size):
        waiting |= batch.moves[index].where
    while total(count(waiting)) >= _LEAST_ROUND:
        played = waiting = waiting & 0
        touched, kept = batch.unplayed[0] & 0, 0
        for index in range(size):
            move = batch.moves[index]
            now, later = move.where & ~played, move.where & played
            if now:
                touched |= sliced.play(batch, move, now)
            played, waiting = played | now, waiting | later
            kept = add_move(batch.moves, kept, later, move.kind, move.manner, move.origin, move.target)
        batch.totals += count_replies(batch) & played
        sliced.take_back(batch, touched)
        for kind in range(KIND_SLOTS):
            batch.anywhere[MOVER][kind] = batch.unplayed[kind]
        size = kept
    return size


@kernel
def count_batch(like: Records, views: Words, start: int, memory: Words) -> None:
    batch = sliced.batch_in(like[0], memory)
    sliced.fill(batch, views, start)
    batch.moves_left = play_rounds(batch, count_foreseen(batch, list_moves(batch)))


@inline
def _sum_of(cells: Cells, size: int) -> int:
    digits = digits_of(add_up(cells, size))
    counts = digits[0] & 0
    for digit in range(len(digits)):
        counts += count(digits[digit]) << digit
    return total(counts)


@kernel
def sift_batch(like: Records, views: Words, start: int, memory: Words) -> None:
    batch = sliced.batch_in(like[0], memory)
    sliced.fill(batch, views, start)
    size, kept = list_moves(batch), 0
    sliced.mark_checks(batch)
    for column in range(FIRST_CHECK):
        batch.kinds[column] = 0
    for index in range(size):
        move = batch.moves[index]
        batch.counted[index], batch.carries[index] = move.where, move.where & batch.sides[REPLIER][move.target]
        suspects = move.where & sliced.sift(batch, move)
        kept = add_move(batch.moves, kept, suspects, move.kind, move.manner, move.origin, move.target)
    batch.kinds[NODES] = _sum_of(batch.counted, size)
    batch.kinds[CAPTURES] += _sum_of(batch.carries, size)
    batch.moves_left = kept
