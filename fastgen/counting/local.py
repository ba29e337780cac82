"""Counting work units on this machine: on its threads, or on its GPU."""

import os
from collections.abc import Generator
from concurrent.futures import FIRST_EXCEPTION, wait
from contextlib import closing
from typing import NamedTuple

import numpy as np

from fastgen.counting.method import Method
from fastgen.counting.units import Finished, WorkUnits
from fastgen.runtime.loader import load
from fastgen.runtime.parts.counting import VECTOR_WALK, count_batch, sift_batch
from fastgen.runtime.target import chosen_target
from fastgen.runtime.threads import POLL_SECONDS, Workers
from fastgen.spec.arrays import Integers, Words, aligned_empty, aligned_zeros
from fastgen.spec.counting import (
    BATCH_VECTORS,
    COLUMNS,
    KEY_WORDS,
    LEAF_DEPTH,
    LIMB_BITS,
    LINE_WORDS,
    MOST_LEAVES,
    RUN_VECTORS,
    WAYS,
    Claims,
    ScalarSpace,
    Space,
    StatsSpace,
    TableSpace,
    VectorSpace,
    batch_words,
    limbs_for,
)
from fastgen.spec.game import GameSpec
from fastgen.spec.limits import MEGABYTE, table_must_fit

# By depth, the small units that a thread counts together, so that their batches are full.
_MOST_AT_ONCE = {1: 256, 2: 256, 3: 64, 4: 16}
_USUAL_MOVES, _FEW_NODES = 32, 1 << 21  # so few are counted sooner than a thread starts
_CLAIMS_A_THREAD = 8  # at least, so that threads finish together


def queue_length(game: GameSpec) -> int:
    """Room for a vector's children, the remainder before them, and the lanes that `append` overruns."""
    return chosen_target().lanes * (game.max_moves + 2)


def _new_queues(game: GameSpec, top: int, rows: int) -> Words:
    length = max(RUN_VECTORS * queue_length(game), MOST_LEAVES) + (2 * BATCH_VECTORS + 1) * chosen_target().lanes
    return aligned_empty((max(top, 2) + 1, rows, length), np.uint64)


def _new_batch() -> Words:
    return aligned_empty((batch_words(chosen_target().lanes),), np.uint64)


def vector_space(game: GameSpec, depth: int) -> VectorSpace:
    queues = _new_queues(game, depth, game.view_words + 1)
    nodes, spare = aligned_empty((MOST_LEAVES,), np.int64), aligned_empty(queues.shape[2:], np.uint64)
    return VectorSpace(queues, count_batch[game], _new_batch(), nodes, spare)


def stats_space(game: GameSpec, depth: int) -> StatsSpace:
    queues = _new_queues(game, depth + 1, game.view_words + 2)
    return StatsSpace(queues, sift_batch[game], _new_batch(), aligned_empty((COLUMNS,), np.int64))


def scalar_space(game: GameSpec, depth: int) -> ScalarSpace:
    moves = aligned_zeros((depth + 1, game.max_moves), np.uint16)
    positions, unplayed = aligned_zeros((depth + 1,), game.dtype), aligned_zeros((depth + 1,), np.int64)
    return ScalarSpace(positions, moves, unplayed, aligned_zeros((1,), np.uint64))


def new_space(game: GameSpec, depth: int, method: Method) -> Space:
    return (stats_space if method.stats else vector_space if method.bulk else scalar_space)(game, depth)


class Table(NamedTuple):
    entries: Words
    salt: Words  # of its keys. It is drawn afresh, so that a second run would not repeat a collision


def table_space(game: GameSpec, depth: int, method: Method, table: Table) -> TableSpace:
    return TableSpace(
        *table,
        aligned_zeros((depth + 1, MOST_LEAVES), game.dtype),
        aligned_zeros((depth + 1, game.max_moves), np.uint16),
        aligned_zeros((depth + 1, KEY_WORDS, MOST_LEAVES), np.uint64),
        aligned_zeros((depth + 1, limbs_for(depth), method.columns), np.int64),
        aligned_zeros((MOST_LEAVES, 1, method.columns), np.int64),
        aligned_zeros((MOST_LEAVES,), np.int64),
        aligned_zeros((game.max_moves, 1, method.columns), np.int64),
    )


def _bucket_words(columns: int) -> int:
    return -(-WAYS * (KEY_WORDS + columns) // LINE_WORDS) * LINE_WORDS


def megabytes_for(entries: int, columns: int) -> int:
    return entries * 8 * _bucket_words(columns) // (WAYS * MEGABYTE) + 1


def new_table(megabytes: int, columns: int) -> Table:
    bucket_words, salt = _bucket_words(columns), np.frombuffer(bytearray(os.urandom(8 * KEY_WORDS)), np.uint64)
    with table_must_fit(megabytes):
        return Table(aligned_zeros((megabytes * MEGABYTE // (8 * bucket_words), bucket_words), np.uint64), salt)


def table_for(method: Method) -> Table | None:
    return new_table(method.hash_mb, method.columns) if method.hash_mb and method.device == "cpu" else None


def count_on_threads(units: WorkUnits, method: Method, table: Table | None) -> Generator[Finished]:
    """The units that have been finished since it last yielded, which it does several times a second."""
    game, depth = units.game, units.depth
    counts = np.zeros((len(units), 1 if table is None else limbs_for(depth), method.columns), np.int64)
    done, is_new = np.zeros(len(units), np.int64), np.ones(len(units), bool)
    shared_out = len(units) // (_CLAIMS_A_THREAD * method.threads) + 1 if method.threads > 1 else len(units)
    # Every thread reads `stop` all the time, so keep it away from what they write.
    claims = Claims(
        min(_MOST_AT_ONCE.get(depth, 1), shared_out), aligned_zeros((1,), np.int64), done, aligned_zeros((1,), np.int64)
    )
    load(game, *method.parts)

    def work() -> None:
        if table is None or depth <= LEAF_DEPTH:
            method.walk.count_units[game](new_space(game, depth, method), units.positions, depth, counts, claims)
        else:
            leaves = new_space(game, depth if method.walk is VECTOR_WALK else LEAF_DEPTH, method)
            spaces = leaves, table_space(game, depth, method, table)
            method.walk.count_units_with_table[game](*spaces, units.positions, depth, counts, claims)

    if len(units) * _USUAL_MOVES**depth <= _FEW_NODES and method.bulk:
        work()
        yield Finished(np.arange(len(units)), counts)
        return
    with Workers(method.threads, lambda: claims.stop.fill(1)) as workers:
        running = {workers.submit(work) for _ in range(min(method.threads, len(units)))}
        while running:
            ended, running = wait(running, POLL_SECONDS, FIRST_EXCEPTION)
            for future in ended:
                future.result()
            numbers = np.flatnonzero(is_new & (done > 0))
            is_new[numbers] = False
            yield Finished(numbers, counts[numbers])


def check_device(device: str) -> None:
    """Raise if it cannot be used, even where there turns out to be nothing to count."""
    if device == "cuda":
        from fastgen.counting.gpu.card import open_card

        open_card()


def count_here(units: WorkUnits, method: Method, table: Table | None) -> Generator[Finished]:
    if units.depth == 0:
        counts = np.zeros((len(units), 1, method.columns), np.int64)
        counts[:, 0, 0] = 1
        yield Finished(np.arange(len(units)), counts)
    elif method.device == "cuda":
        from fastgen.counting.gpu.levels import count_on_gpu

        yield from count_on_gpu(units, merge=method.hash_mb > 0)
    else:
        yield from count_on_threads(units, method, table)


def nodes_by_unit(units: WorkUnits, method: Method) -> Integers:
    """The nodes of each unit, with no table and no merging, so that none can pass 63 bits in years."""
    nodes = np.zeros(len(units), np.int64)
    with closing(count_here(units, method, None)) as batches:
        for numbers, counts in batches:
            nodes[numbers] = counts[:, 0, 0] + (counts[:, 1:2, 0].sum(axis=1) << LIMB_BITS)
    return nodes
