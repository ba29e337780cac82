import json

import pytest

from fastgen.board.position import Position
from fastgen.counting.distinct import count_distinct
from tests.support import processes
from tests.support.memoised import SMALL, paths


def test_the_published_counts_of_chess():
    counts = [count_distinct(Position.from_fen(), depth, 2) for depth in range(7)]
    assert counts == [1, 20, 400, 5362, 72078, 822518, 9417681]  # 2 more at the last, if illegal en passant counted


@pytest.mark.slow
def test_xiangqi_as_a_plain_set_of_fens_counts_it():
    counts = [count_distinct(Position.from_fen(game="xiangqi"), depth, 2) for depth in range(6)]
    assert counts == [1, 44, 1920, 42282, 922530, 13350371]


@pytest.mark.parametrize(("threads", "megabytes"), [(1, None), (3, 16)])
def test_little_memory_changes_no_count(game, threads, megabytes):
    root = Position.from_fen(game=game)
    assert count_distinct(root, 3, threads, megabytes and 1) == len(paths(game, root.fen(), 3))
    assert count_distinct(root, 4, threads, megabytes) == count_distinct(root, 4, 2)


def test_plies_are_played_out_from_the_last_that_fits():
    assert count_distinct(Position.from_fen(), 5, 2, 4) == 822518


def test_a_small_position_at_great_depth_and_one_that_is_over(game):
    assert count_distinct(Position.from_fen(SMALL[game]), 40, 2) == len(paths(game, SMALL[game], 40))
    assert [count_distinct(Position.from_fen("7k/5Q2/6K1/8/8/8/8/8 b"), depth, 1) for depth in (0, 1, 9)] == [1, 0, 0]


def test_the_command():
    assert json.loads(processes.fastgen("perft", 3, "--distinct", "--json").stdout)["distinct"] == 5362
    assert processes.fastgen("perft", 3, "--distinct", "--checkpoint", "a").returncode == 2
