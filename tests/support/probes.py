"""Kernels that let tests see what the inlined rules do. Keep them in one file: the cache watches only it."""

from collections import Counter

import numpy as np

from fastgen.compiler import LANES, Bitboard, append, count, if_any, kernel, load, local_array, lowest_bit, total
from fastgen.kernels import rules, setwise
from fastgen.kernels.common.forecast import sum_over
from fastgen.kernels.common.groups import MAX_GROUPS, PLAIN, Group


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
    size = foreseen_moves = wrong_forecasts = 0
    for start in range(0, len(records), LANES):
        views, numbers = load(rows, start, len(records) - start, (setwise.view_of(records[0]), Bitboard(0)))
        groups, forecast = local_array(Group(0, PLAIN, views.us, views.us), MAX_GROUPS), setwise.forecast_of(views)
        for index in range(setwise.list_groups(views, groups)):
            group, targets = groups[index], groups[index].targets
            while targets:
                target = lowest_bit(targets)
                targets ^= target
                child = setwise.child_view(views, group, target)
                size = append(children, size, (child, numbers), if_any(target))
                foreseen, gain = setwise.foresee(
                    views, forecast, Group(group.kind, group.manner, group.origins, target)
                )
                error = if_any(foreseen) & forecast.replies + gain - sum_over(forecast.weights, foreseen)
                foreseen_moves += total(count(foreseen))
                wrong_forecasts += total(if_any(error ^ if_any(foreseen) & setwise.count_moves(child)) & 1)
    return size, foreseen_moves, wrong_forecasts


def expand_in_lanes(positions):
    """The children's views with their parents' numbers, how many moves were foreseen, and how many of those wrongly."""
    game, records = positions[0].game, records_of(positions)
    children = np.zeros((game.view_words + 1, len(positions) * game.max_moves + LANES), np.uint64)
    size, foreseen, wrong = _expand_in_lanes(records, view_rows(game, records), children)
    return Counter(map(tuple, children[:, :size].T.tolist())), foreseen, wrong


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
