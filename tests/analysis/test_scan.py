"""fastgen.scan, and the examples that use it."""

import threading

import numpy as np
import pyarrow as pa
import pytest

from fastgen import ArgumentError, scan
from fastgen.analysis.plan import Plan
from fastgen.runtime.threads import Workers
from tests.analysis.test_inputs import CSV, GAMES
from tests.support import processes
from tests.support.games import pgn, random_game
from tests.support.tables import ABOUT_GAMES, analyzed


@pytest.fixture
def many(tmp_path):
    """Enough for several chunks."""
    (path := tmp_path / "many.pgn").write_text(pgn(random_game("chess", seed) for seed in range(20)) * 400)
    return path


@pytest.mark.parametrize("threads", [1, 3])
def test_batches_hold_what_analyze_writes(tmp_path, threads):
    files = {"a.pgn": pgn(random_game(name, seed) for seed in range(3) for name in ("chess", "xiangqi")) + GAMES}
    options = {"columns": f"fen,all,{ABOUT_GAMES}", "headers": "Round", "threads": threads}
    expected = analyzed(tmp_path, files | {"b.csv": CSV}, **options)
    batches = list(scan([tmp_path / "a.pgn", tmp_path / "b.csv"], rows=50, **options))
    assert pa.concat_tables(batch.table for batch in batches).equals(expected)
    assert max(map(len, batches)) == 50
    for batch in batches:
        assert len(batch.table) == len(batch.positions)
        valid = batch.positions.valid
        assert batch.positions[valid].fens().tolist() == batch.table["fen"].filter(valid).to_pylist()


def test_fens_are_written_only_if_asked_for(many, monkeypatch):
    monkeypatch.delattr("fastgen.Positions._fen_column")
    stream = scan(many, rows=10_000)
    sizes = [len(batch) for batch in stream]
    assert "fen" not in stream.schema.names
    assert all(9_800 < size <= 10_000 for size in sizes[:-1])
    assert sum(sizes) == sum(map(len, stream))


@pytest.mark.parametrize("library", ["pyarrow", "polars", "duckdb"])
def test_other_libraries_read_it(tmp_path, library):
    module, expected = pytest.importorskip(library), analyzed(tmp_path, {"a.pgn": GAMES}, columns=ABOUT_GAMES)
    games = scan(tmp_path / "a.pgn", columns=f"fen,{ABOUT_GAMES}", rows=3)
    if library == "duckdb":
        found = module.sql("select * from games")
        found = [dict(zip(found.columns, row, strict=True)) for row in found.fetchall()]
    else:
        found = module.DataFrame(games).to_dicts() if library == "polars" else module.table(games).to_pylist()
    assert found == expected.to_pylist()


@pytest.mark.parametrize("way", ["break", "next", "arrow"])
def test_leaving_early_stops_the_work(many, way, monkeypatch):
    threads, ends, table, leave = [], [], Plan.table, Workers.__exit__
    monkeypatch.setattr(Plan, "table", lambda *given: threads.append(threading.current_thread()) or table(*given))
    monkeypatch.setattr(Workers, "__exit__", lambda *given: ends.append(len(threads)) or leave(*given))
    stream = scan([many] * 50, rows=10, threads=3)
    if way == "break":
        for _ in stream:
            ends.clear()
            break
    else:
        stream = stream if way == "next" else pa.RecordBatchReader.from_stream(stream)
        assert len(next(stream)) == 10
        ends.clear()
        del stream
    assert len(ends) > 0
    assert len(threads) <= 8
    assert threading.main_thread() not in threads


def test_progress_has_the_rows_so_far(many):
    calls = []
    rows = sum(map(len, scan(many, progress=lambda *call: calls.append(call))))
    fractions, counts = np.array(calls).T
    assert len(calls) > 2
    assert calls[-1] == ((1.0, rows))
    assert fractions[0] > 0
    assert np.allclose(counts / rows, fractions, atol=0.3)


def test_wrong_arguments_are_refused_at_the_call(tmp_path):
    (path := tmp_path / "a.pgn").write_text(GAMES)
    for options, cause in (({"rows": 0}, "rows"), ({"columns": "sna"}, "no column 'sna'")):
        with pytest.raises(ArgumentError, match=cause):
            scan(path, **options)


def test_the_example_of_blunders(tmp_path):
    for name in ("polars", "matplotlib"):
        pytest.importorskip(name)
    (path := tmp_path / "a.pgn").write_text(
        '[WhiteElo "1300"] [BlackElo "2100"] [TimeControl "60+0"] 1. f3 {[%eval 0] [%clk 0:01:00]} '
        "e5 {[%eval -0.3] [%clk 0:01:00]} 2. g4 {[%eval #-1] [%clk 0:00:05]} a6 {[%eval #-9] [%clk 0:00:20]} "
        "3. a3 {[%eval #-1] [%clk 0:00:04]} a5 {[%eval 0] [%clk 0:00:19]} *"
    )
    lines = processes.python("examples/blunders.py", path, tmp_path / "a.png").splitlines()
    assert lines[1:] == ["1200,0,1,0,0.0", "1200,3,1,1,100.0", "2000,1,1,1,100.0", "2000,3,2,0,0.0"]
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_the_example_network_learns(tmp_path, game):
    games = [random_game(game, seed) for seed in range(30)]
    for seed, each in enumerate(games):
        each.headers["Result"] = ("1-0", "0-1", "*")[seed % 3]
    (path := tmp_path / "a.pgn").write_text(pgn(games))
    losses = [float(line.split()[-1]) for line in processes.python("examples/train.py", path, 30).splitlines()]
    assert losses[-1] < 0.8 * losses[0]
