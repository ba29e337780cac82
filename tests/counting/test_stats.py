import json
from collections import Counter

import numpy as np
import pytest

from fastgen import Positions
from fastgen.board.boards import board_at
from fastgen.board.position import Position
from fastgen.counting.job import count
from fastgen.counting.local import count_here
from fastgen.counting.method import Method, named_statistics
from fastgen.counting.units import WorkUnits
from fastgen.spec.counting import COLUMNS
from tests.support import processes
from tests.support.random_positions import random_positions


def statistics(root, depth, **options):
    return named_statistics(root.game, count(root, depth, Method(2, stats=True, **options)).totals)


def on_the_board(board, depth, found):
    is_chess = board.game == "chess"
    for move in list(board.legal_moves):
        kinds = {"nodes": True, "captures": board.is_capture(move)}
        if is_chess:
            kinds |= {
                "en_passant": board.is_en_passant(move),
                "castles": board.is_castling(move),
                "promotions": move.promotion,
            }
        board.push(move)
        if depth > 1:
            on_the_board(board, depth - 1, found)
        else:
            checkers, is_mate = board.checkers(), board.is_checkmate()
            is_discovered = len(checkers) == 1 and move.to_square not in checkers and not kinds.get("castles")
            kinds |= {"checks": checkers, "checkmates": is_mate}
            for name, holds in (("discovered_checks", is_discovered), ("double_checks", len(checkers) > 1)):
                kinds |= {name: holds and not is_mate, f"{name}_with_mates": holds}
            found.update(name for name, holds in kinds.items() if holds)
        board.pop()
    return found


@pytest.mark.parametrize(("depth", "number"), [(1, 1500), (2, 300), (3, 8)])
def test_statistics_equal_those_of_the_boards(game, depth, number):
    seen = Counter()
    for root in random_positions(game, number):
        found = statistics(root, depth)
        assert Counter(found) == on_the_board(board_at(root), depth, Counter()), root.fen()
        seen.update(found)
    assert len(seen) == (11 if game == "chess" else 8)
    assert depth == 3 or all(seen.values())


def forecast_faults(roots):
    """One ply from the end there is no forecast, so the sum over the children is a witness."""

    def walked(records, depth):
        units = WorkUnits.each(roots._game, records, depth)
        counts = np.zeros((len(records), COLUMNS), np.int64)
        for numbers, limbs in count_here(units, Method(stats=True), None):
            counts[numbers] = limbs[:, 0]
        return counts

    roots = roots[roots.count_moves() > 0]
    children, offsets = roots.children()
    differs = walked(roots.records(), 2) != np.add.reduceat(walked(children.records(), 1), offsets[:-1])
    return roots[differs.any(axis=1)].fens().tolist()


def test_deeper_statistics_add_up(game):
    roots = Positions.from_boards(map(board_at, random_positions(game, 1500)))
    assert forecast_faults(Positions.concatenate([roots, roots.children()[0][::10]])) == []


@pytest.mark.parametrize("hash_mb", [0, 4])
def test_the_published_statistics(oracle, hash_mb):
    for position in json.loads((oracle / "chess" / "stats.json").read_text())["positions"]:
        for row in (row for row in position["depths"] if row["nodes"] < 8e8):
            found = statistics(Position.from_fen(position["fen"]), row["depth"], hash_mb=hash_mb)
            assert {name: found[name] for name in found if name in row}.items() <= row.items()


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_with_divide(depth):
    fen = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq"
    report = json.loads(processes.fastgen("perft", depth, "--fen", fen, "--stats", "--divide", "--json").stdout)
    assert (report["stats"]["captures"], report["stats"]["castles"]) == [(0, 0), (8, 2), (351, 91)][depth]
    assert sum(report["divide"].values()) == report["nodes"] * bool(depth)
