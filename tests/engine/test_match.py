"""The examples that play a match and tune an evaluation."""

import shlex
import shutil
import sys

import numpy as np
import pytest

import fastgen
from benchmarks.peers import default_engine
from examples import match
from tests.support import processes

PYTHON = shlex.quote(sys.executable)
REFERENCE = f"{PYTHON} -m fastgen engine"
FAULTY = """import sys
for line in sys.stdin:
    if line.startswith("go"): {}
    else: print(dict(uci="id name Faulty\\nuciok", isready="readyok").get(line.strip(), ""), flush=True)
"""


def run(tmp_path, *arguments):
    output = processes.python("examples/match.py", *arguments, "--games", 2, "--pgn", tmp_path / "match.pgn")
    return output, list(fastgen.read_games(tmp_path / "match.pgn"))


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("sys.exit()", "has crashed"),
        ("print('bestmove a1a8', flush=True)", "plays the illegal move a1a8"),
        ("pass", "loses on time"),
    ],
)
def test_a_fault_loses_that_game_and_is_reported(tmp_path, fault, reason):
    (tmp_path / "faulty.py").write_text(FAULTY.format(fault))
    limit = ["--clock", "1.5"] if fault == "pass" else ["--nodes", 50]
    output, games = run(tmp_path, REFERENCE, f"{PYTHON} {shlex.quote(str(tmp_path / 'faulty.py'))}", *limit)
    assert f"Forfeits: 2 x Faulty {reason}" in output
    assert [game.result for game in games] == ["1-0", "0-1"]


@pytest.mark.parametrize("protocols", [("uci", "ucci"), ("ucci", "uci")])
def test_xiangqi_against_fairy_stockfish(tmp_path, protocols):
    if not (engine := default_engine("xiangqi")) or not shutil.which(engine):
        pytest.skip("Fairy-Stockfish is not installed")
    (tmp_path / "openings.pgn").write_text("1. h2e2 h9g7 2. h0g2 i9h9 3. i0h0 *")
    options = "--game", "xiangqi", "--nodes", 200, "--max-plies", 30, "--openings", tmp_path / "openings.pgn"
    output, games = run(tmp_path, REFERENCE, engine, "--protocols", *protocols, *options)
    assert "Forfeits" not in output
    assert [str(game.moves[3]) for game in games] == ["i9h9"] * 2
    assert all(len(game.moves) > 10 for game in games)


def test_the_statistics():
    pairs = [0.75] * 300 + [0.5] * 400 + [0.25] * 300
    elo, error = match.elo_with_error([score + 0.14 for score in pairs])
    assert elo == pytest.approx(100, abs=0.1)
    assert error == pytest.approx(9.1, abs=0.1)
    assert match.likelihood_ratio(pairs, -5, 5) == pytest.approx(0, abs=1e-9)
    assert (
        match.likelihood_ratio(pairs, 0, 20)
        < -match.SPRT_BOUND
        < match.SPRT_BOUND
        < match.likelihood_ratio(pairs, -20, 0)
    )


@pytest.mark.slow
def test_tuned_weights_play_a_match(tmp_path):
    processes.python("examples/tune.py", weights := tmp_path / "weights.npy", "--game", "xiangqi", "--games", 60)
    assert np.load(weights)[fastgen.PieceType.CHARIOT].mean() > 0  # the formula values it far too low
    engine = f"{PYTHON} examples/engine.py"
    output, _ = run(tmp_path, engine, engine, "--game", "xiangqi", "--nodes", 100, "--first", f"Weights={weights}")
    assert "Forfeits" not in output
