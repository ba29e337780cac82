"""Perft counts. `test_targets.py` runs this file again for each kind of generated code."""

import os

import pytest

from fastgen.checking.suite import bundled_suites, read_suite
from tests.support.counting import nodes_of
from tests.support.random_positions import random_positions

ORACLE_SUITES = [
    *(f"chess/perft/{name}.epd" for name in ("standard", "perftsuite", "sedlak", "double_checks", "en_passant")),
    *(f"chess/perft/{name}.epd" for name in ("marcel", "odd_positions", "chess960", "chess960_tricky")),
    *(f"xiangqi/perft/{name}.epd" for name in ("published", "tricky")),
]


def check(path, max_nodes, *, bulk=True):
    cases = [case for case in read_suite(path, chess960=path.name.startswith("chess960")) if case.nodes <= max_nodes]
    assert cases
    for case in cases:
        assert nodes_of(case.position, case.depth, threads=1, bulk=bulk) == case.nodes, (case.source, case.depth)


@pytest.mark.parametrize("path", bundled_suites(), ids=lambda path: f"{path.parent.name}/{path.name}")
def test_bundled_suites(path):
    share = 10 if os.environ.get("NUMBA_BOUNDSCHECK") else 1  # checked code is that much slower
    check(path, 50_000_000 // share)
    check(path, 1_000_000 // share, bulk=False)


def test_both_walks_agree_on_random_positions(game):
    for position in random_positions(game, 600):
        assert nodes_of(position, 3) == nodes_of(position, 3, bulk=False), position.fen()


@pytest.mark.parametrize("name", ORACLE_SUITES)
@pytest.mark.slow
def test_outside_suites(oracle, name):
    check(oracle / name, 30_000 if "marcel" in name else 2_000_000)


def test_no_outside_suite_is_left_out(oracle):
    assert sorted(oracle.glob("*/perft/*")) == sorted(oracle / name for name in ORACLE_SUITES)
