"""analyze on a real Dask cluster of local processes."""

import gzip
import json
import sys
import time
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from fastgen import FastgenError, analyze
from fastgen.analysis import cluster
from tests.analysis.test_inputs import CSV, GAMES, parquet
from tests.support import processes
from tests.support.games import pgn, random_game, use_blocks_of
from tests.support.random_positions import random_positions
from tests.support.tables import ABOUT_GAMES, analyzed

distributed = pytest.importorskip("distributed")
COLUMNS = f"default,{ABOUT_GAMES}"
LOCAL = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture
def workers(tmp_path):
    """The scheduler's address, and its two workers."""
    with (tmp_path / "dask.log").open("w") as log:
        options, file = {"stdout": log, "stderr": log}, tmp_path / "scheduler.json"
        started = [processes.start("-m", "dask", "scheduler", *LOCAL, "--port", 0, "--scheduler-file", file, **options)]
        try:
            worker = (
                "-m",
                "dask",
                "worker",
                *LOCAL,
                "--scheduler-file",
                file,
                "--no-nanny",
                "--nthreads",
                1,
                "--local-directory",
                tmp_path / "dask",
            )
            started += [processes.start(*worker, **options) for _ in range(2)]
            while not (file.exists() and file.read_text().endswith("}")):
                assert started[0].poll() is None
                time.sleep(0.05)
            address = json.loads(file.read_text())["address"]
            with distributed.Client(address, set_as_default=False) as client:
                client.wait_for_workers(2, processes.TIMEOUT)
            yield address, started[1:]
        finally:
            for process in started:
                process.kill()
                process.wait()


@pytest.mark.slow
def test_the_rows_equal_a_local_runs_though_a_worker_is_killed(tmp_path, monkeypatch, workers):
    monkeypatch.setattr(cluster, "TASK_BYTES", 20_000)
    use_blocks_of(7_000, monkeypatch)
    games = pgn(random_game(name, seed) for seed in range(60) for name in ("chess", "xiangqi")) + GAMES
    fens = [position.fen() for position in random_positions("xiangqi", 500)] * 4
    files = {
        "a.pgn": (games * 2).encode("utf-8-sig"),
        "b.pgn.gz": gzip.compress(games.encode())[:-100],
        "c.parquet": parquet({"movetext": [f"1. e4 {{{row}}} e5 *" for row in range(3000)]}, row_group_size=400),
        "d.csv": "Title\n" + CSV + CSV.partition("\n")[2] * 1000,
        "e.fen": "\r\n".join(fens),
        "f.jsonl": "\n".join(json.dumps({"fen": fen, "n": row}) for row, fen in enumerate(fens)),
        "g.csv": (CSV * 300).encode("latin-1"),
        "h.pgn": games,
    }
    expected, (address, (victim, _)) = analyzed(tmp_path, files, columns=COLUMNS), workers
    inputs, output, fractions = [tmp_path / name for name in files], tmp_path / "set", []

    def kill_midway(fraction, _):
        fractions.append(fraction)
        if fraction > 0.2:
            victim.kill()

    summary = analyze(inputs, output, columns=COLUMNS, scheduler=address, progress=kill_midway)
    assert (victim.poll() is not None, len(fractions) > 20, len(list(output.iterdir())) == len(fractions)) == (
        True,
    ) * 3
    assert pq.read_table(output).equals(expected)
    assert replace(summary, seconds=0) == replace(analyze(inputs), seconds=0)

    analyze(inputs[-1], output, scheduler=address, where=lambda headers: "Red" in headers, max_ply=0)
    assert len(pq.read_table(output)) == 61
    (tmp_path / "bad.csv").write_text(CSV + '"open', "utf-8")
    with pytest.raises(FastgenError, match="never closed"):
        analyze(tmp_path / "bad.csv", output, scheduler=address)
    assert len(pq.read_table(output)) == 61
    assert list(tmp_path.glob(".*")) == []


def test_what_a_cluster_cannot_do(tmp_path, monkeypatch):
    (source := tmp_path / "a.csv").write_text(CSV, "utf-8")
    (tmp_path / "other" / "mine").mkdir(parents=True)
    monkeypatch.setitem(sys.modules, "distributed", None)
    for inputs, output, cause in [
        (source, tmp_path / "b.csv", "folder of Parquet"),
        (source, tmp_path.parent, "holds one of the inputs"),
        (source, tmp_path / "other", "something else"),
        (source, None, "extra `cluster`"),
    ]:
        with pytest.raises(FastgenError, match=cause):
            analyze(inputs, output, scheduler="unused")
