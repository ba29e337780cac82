"""Stockfish and Fairy-Stockfish as witnesses. These tests skip where they are not installed."""

from contextlib import closing

import pytest

from benchmarks.peers import DEFAULT_ENGINES, UciEngine, default_engine
from fastgen.checking.suite import bundled_suites, read_suite
from tests.support import processes


def engine(game, **options):
    if (path := default_engine(game)) is None:
        pytest.skip(f"{DEFAULT_ENGINES[game]} is not installed")
    return closing(UciEngine(path, game, **options))


@pytest.mark.parametrize("path", bundled_suites(), ids=lambda path: f"{path.parent.name}/{path.name}")
@pytest.mark.slow
def test_an_engine_confirms_the_bundled_counts(path):
    with engine(path.parent.name, chess960=path.stem == "chess960") as witness:
        cases = [case for case in read_suite(path) if case.nodes <= 5_000_000]
        counts = [int(witness.perft(case.position.fen(), case.depth)[0].split()[-1]) for case in cases]
    assert cases
    assert counts == [case.nodes for case in cases]


@pytest.mark.parametrize(
    ("fen", "chess960"),
    [("r3k2r/1P6/8/3pP3/8/8/8/R3K2R w KQkq d6 0 1", False), ("rk5r/8/8/8/8/8/8/RK5R w HAha - 0 1", True)],
)
def test_divide_prints_the_lines_that_stockfish_does(fen, chess960):
    with engine("chess", chess960=chess960) as stockfish:
        expected = stockfish.perft(fen, 3)[0]
    printed = processes.fastgen("perft", 3, "--fen", fen, "--divide").stdout
    assert sorted(printed.splitlines()) == sorted(expected.splitlines())
