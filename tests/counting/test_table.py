"""The hash table, merging and symmetry."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastgen
from fastgen.board.position import Position
from fastgen.checking.suite import bundled_suites, read_suite
from fastgen.counting.job import count, with_hash
from fastgen.counting.local import Table, count_here, new_table
from fastgen.counting.method import Method
from fastgen.counting.units import WorkUnits, as_ints
from tests.support import processes
from tests.support.memoised import deep_case, paths
from tests.support.random_positions import random_positions


def with_table(root, depth, table, **options):
    """As one unit, so that the table does all the work."""
    batches = count_here(WorkUnits.whole(root, depth), Method(hash_mb=1, **options), table)
    return [row for batch in batches for row in as_ints(batch.counts).tolist()][0]  # noqa: RUF015


def buckets(number):
    entries, salt = new_table(1, 1)
    return Table(entries[:number], salt)


def test_keys_are_drawn_afresh_for_each_table():
    first, second = new_table(1, 1), new_table(1, 1)
    for table in (first, second):
        assert with_table(Position.from_fen(), 5, table) == [4_865_609]
    assert not set(first.entries[:, 0].tolist()) & set(second.entries[:, 0].tolist()) - {0}


def test_the_suites_with_a_table_that_is_too_small(game):
    cases = [case for path in bundled_suites(game) for case in read_suite(path) if case.depth > 4 and case.nodes < 3e7]
    assert len(cases) > 20
    table = buckets(40)
    for case in cases:
        assert count(case.position, case.depth, Method(2, hash_mb=1)).nodes == case.nodes
        assert with_table(case.position, case.depth, table) == [case.nodes]


def test_mirror_images_merge_only_without_castling():
    def sizes(fen):
        units = WorkUnits.whole(Position.from_fen(fen), 6)
        return len(units.split()), len(units.split(merge=True))

    assert sizes(fastgen.XiangqiBoard().fen()) == (1920, 962)  # four replies to e3e4 or e0e1 are their own image
    assert sizes("7k/8/8/8/8/8/8/K7 w") == (9, 9)
    table = new_table(1, 1)
    for fen in (
        "4k3/8/8/8/8/8/8/4K2R b K",
        "3k4/8/8/8/8/8/8/R2K4 b Q",
        "4k3/8/8/8/8/8/8/4K2R b",
        "4k2r/8/8/8/8/8/8/4K3 w k",
    ):
        root = Position.from_fen(fen, chess960=True)
        assert with_table(root, 6, table) == [count(root, 6, Method()).nodes]


@pytest.mark.parametrize("options", [{}, {"bulk": False}, {"stats": True}], ids=str)
def test_counts_far_past_64_bits(game, options):
    fen, depth, nodes = deep_case(game)
    root, method = Position.from_fen(fen), Method(2, hash_mb=64, **options)
    assert with_table(root, depth, new_table(64, method.columns), **options) == count(root, depth, method).totals
    result = count(root, depth, method, divide=True)
    assert result.nodes == sum(result.by_move.values()) == nodes


def test_a_deep_count_fits_a_small_stack(game):
    """A thread has 8 MB on Linux, and less elsewhere."""
    fen, depth, nodes = deep_case(game)
    program = f"import fastgen, threading; threading.stack_size(1 << 20); print(fastgen.perft({fen!r}, {depth}))"
    assert processes.python("-c", program) == str(nodes)


def test_a_deep_count_hashes_by_default_and_says_so(game):
    fen, depth, nodes = deep_case(game)
    report = json.loads(processes.fastgen("perft", depth, "--fen", fen, "--json").stdout)
    assert report["nodes"] == nodes
    assert report["hash_mb"] > 0
    result = processes.fastgen("perft", depth, "--fen", fen, "--hash", 16)
    assert int(result.stdout) == nodes
    assert "16 MB hash" in result.stderr
    assert fastgen.perft(fen, 20, hash_mb=8) == paths(game, fen, 20).total()
    start = Position.from_fen(game=game)
    assert [with_hash(Method(), start, plies, None).hash_mb > 0 for plies in (5, 7)] == [False, True]
    assert with_hash(Method(bulk=False), start, 7, None).hash_mb == with_hash(Method(), start, 7, 0).hash_mb == 0


@pytest.mark.parametrize("stats", [False, True])
def test_torn_and_damaged_entries_match_nothing(game, stats):
    root, rng = Position.from_fen(game=game), np.random.default_rng(0)
    table = new_table(1, Method(stats=stats).columns)
    right = with_table(root, 5, table, stats=stats)
    assert right == count(root, 5, Method(stats=stats)).totals
    for _ in range(2):
        words, filled = table.entries.flat, np.flatnonzero(table.entries)
        torn, sources, damaged = rng.choice(filled, (3, len(filled) // 8))
        words[torn] = words[sources]
        words[damaged] ^= np.uint64(1)
        assert with_table(root, 5, table, stats=stats) == right


def test_threads_fight_over_one_bucket(game):
    table, roots = buckets(1), random_positions(game, 24)
    with ThreadPoolExecutor(8) as pool:
        counts = list(pool.map(lambda root: with_table(root, 5, table)[0], roots))
    assert counts == [count(root, 5, Method()).nodes for root in roots]


def test_an_interrupted_count_leaves_nothing_wrong_in_the_table():
    root, table = Position.from_fen(), new_table(16, 1)
    batches = count_here(WorkUnits.whole(root, 8), Method(hash_mb=16), table)
    next(batches), batches.close()
    assert with_table(root, 8, table) == [84_998_978_956]


def test_a_table_that_does_not_fit_is_refused():
    result = processes.fastgen("perft", 1, "--hash", 10**8)
    assert result.returncode == 2
    assert "does not fit" in result.stderr


def test_more_leaves_than_are_counted_together():
    root = Position.from_fen("6bk/q1q1q1pp/1q1q1q2/8/8/2Q1Q1Q1/PP1Q1Q1Q/KB6 w")
    assert count(root, 2, Method()).nodes > 4000
    assert with_table(root, 5, new_table(4, 1)) == [count(root, 5, Method(2)).nodes]
