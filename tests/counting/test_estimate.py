"""Estimates from random samples, and the table with a row for each depth."""

import json

import numpy as np
import pytest

import fastgen
from tests.support import processes

PUBLISHED = {"chess": (13, 1_981_066_775_000_396_239), "xiangqi": (10, 14_187_549_274_751_861)}


def test_the_standard_error_is_honest(game):
    depth, nodes = PUBLISHED[game]
    found = [fastgen.perft_estimate(None, depth, game=game, seconds=0.01, seed=seed) for seed in range(40)]
    errors = np.array([(estimate - nodes) / error for estimate, error in found])
    assert abs(errors.mean()) < 0.5
    assert 0.7 < errors.std() < 1.4


def test_a_seed_gives_one_result_on_any_threads():
    results = {fastgen.perft_estimate("startpos", 9, seconds=0.02, seed=7, threads=threads) for threads in (1, 2, 3)}
    assert len(results) == 1


@pytest.mark.parametrize(("fen", "depth", "nodes"), [(None, 0, 1), (None, 2, 400), ("7k/5Q2/6K1/8/8/8/8/8 b", 9, 0)])
def test_a_small_tree_is_counted_whole(fen, depth, nodes):
    assert fastgen.perft_estimate(fen, depth, seconds=0.001) == (nodes, 0)


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), float("inf"), "1", True])
def test_a_bad_time_is_refused(seconds):
    with pytest.raises(fastgen.ArgumentError, match="seconds"):
        fastgen.perft_estimate(None, 5, seconds=seconds)


def test_the_command_estimates():
    report = json.loads(processes.fastgen("perft", 8, "--estimate", "--seconds", 0.05, "--seed", 1, "--json").stdout)
    assert abs(report["estimate"] - 84_998_978_956) < 4 * report["standard_error"] < 2e9


def test_a_row_for_each_depth():
    lines = processes.fastgen("perft", 3, "--each", "--distinct").stdout.splitlines()
    assert [line.split() for line in lines[::3]] == [["depth", "nodes", "distinct"], ["3", "8902", "5362"]]
    report = json.loads(processes.fastgen("perft", 2, "--each", "--stats", "--game", "xiangqi", "--json").stdout)
    assert [(row["depth"], row["nodes"], row["captures"]) for row in report["each"]] == [(1, 44, 2), (2, 1920, 72)]
