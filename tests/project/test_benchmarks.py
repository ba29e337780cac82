"""The benchmark tools work. Nothing here depends on a speed."""

import shlex
import sys

import pytest

from benchmarks.peers import PeerError, PerftProgram
from benchmarks.positions import TASKS, Task, read_tasks
from benchmarks.report import Result, draw_chart, table
from tests.support import processes

PYTHON = shlex.quote(sys.executable)
RESULT = Result("chess", TASKS["chess"][:2], ["peer", "fastgen"], [[1e6, 4e6], [8e6, 8e6]])


def test_the_table_gives_geometric_means_and_the_worst_ratio():
    assert table(RESULT).splitlines()[2:] == [
        "| peer | 1.0 | 4.0 | 2.0 | 1.00 | 1.00 |",
        "| fastgen | 8.0 | 8.0 | 8.0 | 4.00 | 2.00 |",
    ]


def test_the_chart_shows_the_same(tmp_path):
    pytest.importorskip("matplotlib")
    draw_chart([RESULT], "the method", tmp_path / "chart.svg")
    assert all(text in (tmp_path / "chart.svg").read_text() for text in ("8.0 (4.00x)", "the method"))


def race(tmp_path, suite, *arguments):
    (tmp_path / "suite.epd").write_text(suite)
    options = "--only-given", "--seconds", 0, "--positions", tmp_path / "suite.epd"
    return processes.finish(processes.start("-m", "benchmarks.race", *options, *arguments))


def test_a_race_in_both_games_against_a_given_engine(tmp_path):
    suite = f"{TASKS['chess'][0].fen} ;D1 20 ;D3 8902\n{TASKS['xiangqi'][0].fen} ;D2 1920"
    output = race(tmp_path, suite, "--engine", f"xiangqi={PYTHON} -m benchmarks.uci_perft --no-bulk").stdout
    assert "| chess, Mnps | line 1 3 |" in output
    assert output.count("| fastgen ") == 3
    assert output.count("| fastgen scalar") == 1


def test_a_wrong_count_ends_the_race(tmp_path):
    result = race(tmp_path, "startpos ;D2 401")
    assert result.returncode == 1
    assert "did not count 401" in result.stderr


def test_a_programs_count_is_checked():
    program = PerftProgram(f"{PYTHON} -c 'print(1400)' {{fen}} {{depth}}")
    with pytest.raises(PeerError, match="did not count 400"):
        program.seconds(Task("start", "startpos", 2, 400))


def test_positions_are_sampled_from_games(tmp_path, game):
    moves = {"chess": "Nf3 Nf6 Ng1 Ng8 ", "xiangqi": "h0g2 h9g7 g2h0 g7h9 "}[game]
    (tmp_path / "games.pgn").write_text(f'[Event "?"]\n\n{moves * 9}*\n\n' * 3)
    arguments = game, tmp_path / "games.pgn", "--count", 2, "--max-nodes", 10_000
    (tmp_path / "suite.epd").write_text(processes.python("-m", "benchmarks.sample_positions", *arguments))
    assert [200 < task.nodes <= 10_000 for task in read_tasks(tmp_path / "suite.epd")[game]] == [True, True]
