"""Kernels that let tests see what the inlined rules do. Keep them in one file: the cache watches only it."""

from collections import Counter

import numpy as np

from fastgen.compiler import (
    LANES,
    Bitboard,
    Number,
    append,
    count,
    digits_of,
    if_any,
    inline,
    kernel,
    load,
    local_array,
    lowest_bit,
    total,
    union,
)
from fastgen.kernels import rules, setwise, sliced
from fastgen.kernels.common.forecast import sum_over
from fastgen.kernels.common.groups import MAX_GROUPS, PLAIN, Group
from fastgen.kernels.common.slices import BATCH
from fastgen.kernels.counting import batches
from fastgen.kernels.counting.vector_walk import append_children
from fastgen.spec.counting import batch_words


def records_of(positions):
    return np.array([position.records[0] for position in positions], positions[0].game.dtype)


@kernel
def _write_views(records, rows):
    for index in range(len(records)):
        append(rows, index, (setwise.view_of(records[index]), Bitboard(index)), Bitboard(1))


def view_rows(game, records):
    """A column for each record: its view, then its number."""
    rows = np.zeros((game.view_words + 1, len(records) + LANES), np.uint64)
    _write_views(records, rows)
    return rows


@kernel
def _count_in_lanes(records, rows, counts):
    for start in range(0, len(records), LANES):
        views, numbers = load(rows, start, len(records) - start, (setwise.view_of(records[0]), Bitboard(0)))
        append(counts, start, (numbers & 0) + setwise.count_moves(views), numbers | 1)


def counts_in_lanes(positions):
    records, counts = records_of(positions), np.zeros((1, len(positions) + LANES), np.uint64)
    _count_in_lanes(records, view_rows(positions[0].game, records), counts)
    return counts[0, : len(positions)].tolist()


@kernel
def count_at_width_one(record):
    return total(setwise.count_moves(setwise.view_of(record)))


@kernel
def _expand_in_lanes(records, rows, children):
    size = 0
    for start in range(0, len(records), LANES):
        views, numbers = load(rows, start, len(records) - start, (setwise.view_of(records[0]), Bitboard(0)))
        groups = local_array(Group(0, PLAIN, views.us, views.us), MAX_GROUPS)
        size = append_children(children, size, views, groups, setwise.list_groups(views, groups), numbers)
    return size


def expand_in_lanes(positions):
    """The children's views with their parents' numbers."""
    game, records = positions[0].game, records_of(positions)
    children = np.zeros((game.view_words + 1, len(positions) * game.max_moves + LANES), np.uint64)
    size = _expand_in_lanes(records, view_rows(game, records), children)
    return Counter(map(tuple, children[:, :size].T.tolist()))


@kernel
def _foresee_each(records, rows, found):
    """A column for each move that is foreseen: its parent, and the replies as foreseen and as counted."""
    size = 0
    for start in range(0, len(records), LANES):
        views, numbers = load(rows, start, len(records) - start, (setwise.view_of(records[0]), Bitboard(0)))
        groups, forecast = local_array(Group(0, PLAIN, views.us, views.us), MAX_GROUPS), setwise.forecast_of(views)
        for index in range(setwise.list_groups(views, groups)):
            group, targets = groups[index], groups[index].targets
            while targets:
                move = Group(group.kind, group.manner, group.origins, lowest_bit(targets))
                targets ^= move.targets
                foreseen, gain = setwise.foresee(views, forecast, move)
                said = (numbers & 0) + forecast.replies + gain - sum_over(forecast.weights, foreseen)
                counted = (numbers & 0) + setwise.count_moves(setwise.child_view(views, group, move.targets))
                size = append(found, size, (numbers, said, counted), if_any(foreseen))
    return size


def foreseen_replies(positions):
    game, records = positions[0].game, records_of(positions)
    found = np.zeros((3, len(positions) * game.max_moves + LANES), np.uint64)
    return found[:, : _foresee_each(records, view_rows(game, records), found)].T.view(np.int64)


@kernel
def greatest_weight(record):
    """On a square that a piece of the mover could leave or land on."""
    view, greatest = setwise.view_of(record), 0
    groups, weights = local_array(Group(0, PLAIN, view.us, view.us), MAX_GROUPS), setwise.forecast_of(view).weights
    for index in range(setwise.list_groups(view, groups)):
        squares = groups[index].origins | groups[index].targets
        while squares:
            greatest, squares = max(greatest, sum_over(weights, lowest_bit(squares))), squares ^ lowest_bit(squares)
    return greatest


@inline
def _in_vector(number, vector):
    digits = digits_of(number)
    values = digits[0] & 0
    for digit in range(len(digits)):
        values |= (digits[digit] >> vector & 1) << digit
    return values


@kernel
def _foresee_in_batches(records, rows, memory, found):
    batch, model, size = sliced.batch_in(records[0], memory), (setwise.view_of(records[0]), Bitboard(0)), 0
    for start in range(0, len(records), BATCH):
        sliced.fill(batch, rows, start)
        listed, replies = batches.list_moves(batch), batches.count_replies(batch)
        batches.prepare_forecast(batch, listed)
        for index in range(listed):
            move = batch.moves[index]
            group, (unsure, change) = sliced.group_of(batch, move), sliced.foresee(batch, move)
            for vector in union(move.where):
                views, numbers = load(rows, start + vector * LANES, LANES, model)
                counted = setwise.count_moves(setwise.child_view(views, group, group.targets | views.us & 0))
                said = _in_vector(replies, vector) + _in_vector(change + Number(64, 7), vector) - 64
                item = numbers, said | if_any(unsure >> vector & 1), (numbers & 0) + counted
                size = append(found, size, item, move.where >> vector & 1)
    return size


def foreseen_in_batches(positions):
    """A row for each move that a batch lists: its parent, and the replies as foreseen (or -1) and as counted."""
    game, records = positions[0].game, records_of(positions)
    rows = np.pad(view_rows(game, records), ((0, 0), (0, BATCH)))
    found = np.zeros((3, len(positions) * game.max_moves + LANES), np.uint64)
    memory = np.random.default_rng(0).integers(1 << 63, size=batch_words(LANES), dtype=np.uint64)
    return found[:, : _foresee_in_batches(records, rows, memory, found)].T.view(np.int64)


@kernel
def _play_all(records, moves, children, parents):
    size = 0
    for number in range(len(records)):
        for index in range(rules.legal_moves(records[number], moves)):
            children[size], parents[size] = records[number], number
            rules.play(children[size], moves[index], children[size])
            size += 1
    return size


def expand_one_by_one(positions):
    """The same children, from the scalar generator and moves played in place."""
    game, room = positions[0].game, len(positions) * positions[0].game.max_moves
    children, parents = np.zeros(room, game.dtype), np.zeros(room, np.uint64)
    size = _play_all(records_of(positions), np.zeros(game.max_moves, np.uint16), children, parents)
    rows = view_rows(game, children[:size])[:, :size]
    rows[-1] = parents[:size]
    return Counter(map(tuple, rows.T.tolist()))


@kernel
def checkers(record):
    return rules.checkers(record)


@kernel
def identity(first, second):
    return rules.same_position(first, second), rules.identity_key(first) == rules.identity_key(second)


@kernel
def describe_checkers(record):
    """What `fastgen.jit` users will do with a mask, written once for both games."""
    mask, square_sum = rules.checkers(record), 0
    for square in mask:
        square_sum += square
    return count(mask), square_sum, bool(mask), mask & mask - 1, (mask | 1) ^ 1 == mask & ~1
