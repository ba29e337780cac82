"""The scalar generator, the set-wise kernels and a naive generator must agree."""

import pytest

from fastgen.board.position import Position
from tests.support import naive, probes
from tests.support.cases import cases
from tests.support.random_positions import random_positions


@pytest.mark.parametrize(("name", "case"), cases("moves"))
def test_known_move_lists(name, case):
    position = Position.from_fen(case["fen"], chess960=case.get("chess960", False))
    assert position.game.name == name
    assert sorted(position.legal_moves()) == sorted(case["moves"])
    assert probes.counts_in_lanes([position]) == [len(case["moves"])]
    assert probes.expand_in_lanes([position]) == probes.expand_one_by_one([position])


def test_scalar_generator_equals_the_naive_one(game):
    for position in random_positions(game, 1500):
        assert sorted(position.legal_moves()) == naive.MOVES[game](position.fen()), position.fen()


def test_counter_equals_the_generator_for_unrelated_positions_in_its_lanes(game):
    positions = random_positions(game, 10_001)
    expected = [len(position.legal_moves()) for position in positions]
    assert probes.counts_in_lanes(positions) == expected
    assert [probes.count_at_width_one(position.records[0]) for position in positions] == expected


def test_setwise_children_equal_scalar_ones(game):
    positions = random_positions(game, 10_001)
    for start in range(0, len(positions), 1000):
        chunk = positions[start : start + 1000]
        assert probes.expand_in_lanes(chunk) == probes.expand_one_by_one(chunk)


def test_random_positions_hold_the_hard_cases():
    fens = [position.fen().split() for position in random_positions("chess", 1500)]
    assert sum(fields[3] != "-" for fields in fens) > 100
    assert sum(fields[2] != "-" for fields in fens) > 500
    for game in ("chess", "xiangqi"):
        checkers = [probes.checkers(position.records[0]).bit_count() for position in random_positions(game, 1500)]
        assert checkers.count(1) > 100
        assert checkers.count(2) > 10


@pytest.mark.parametrize(
    ("fen", "squares"),
    [
        ("k3r3/8/8/8/1b6/5n2/8/3QK2R w", [21, 25, 60]),
        ("4k3/8/8/8/8/8/8/4K3 w", []),
        ("R3k4/6N2/9/9/4p4/9/9/4C4/9/3K5 b", [22, 78, 81]),
    ],
)
def test_masks_are_alike_in_both_games(fen, squares):
    record, mask = Position.from_fen(fen).records[0], sum(1 << square for square in squares)
    assert probes.checkers(record) == mask
    assert probes.describe_checkers(record) == (len(squares), sum(squares), bool(mask), mask & mask - 1, True)


def test_lanes_that_each_hold_many_pieces_of_another_kind_fit_the_group_buffer():
    positions = [Position.from_fen(f"8/{'/'.join([letter * 8] * 4)}/5ppp/5PPP/k5NK b") for letter in "nbrq"]
    assert probes.expand_in_lanes(positions) == probes.expand_one_by_one(positions)
