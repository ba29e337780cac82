"""What analyze writes, from Python and as a command."""

import csv
import gzip
import json
import math
import os
import signal
import subprocess
import time

import pyarrow as pa
import pytest

from fastgen import ArgumentError, analyze
from tests.analysis.test_inputs import CSV, GAMES, parquet
from tests.cli.test_commands import allow_interrupts
from tests.support import processes
from tests.support.random_positions import random_positions
from tests.support.tables import KINGS, START, analyzed

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def test_all_formats_hold_the_same_rows(tmp_path):
    expected = analyzed(tmp_path, {"a.pgn": GAMES}, columns="all,perft2")
    for name in ("b.arrow", "b.jsonl", "b.csv.gz"):
        analyze(tmp_path / "a.pgn", tmp_path / name, columns="all,perft2")
    assert pa.ipc.open_file(tmp_path / "b.arrow").read_all().equals(expected)
    in_json = [
        {name: math.copysign(1e308, cell) if cell in (math.inf, -math.inf) else cell for name, cell in row.items()}
        for row in expected.to_pylist()
    ]
    assert list(map(json.loads, (tmp_path / "b.jsonl").read_text("utf-8").splitlines())) == in_json
    with gzip.open(tmp_path / "b.csv.gz", "rt", encoding="utf-8") as file:
        assert [row["key"] for row in csv.DictReader(file)] == [str(key or "") for key in expected["key"].to_pylist()]
    assert expected["perft2"][0].as_py() == 400


def test_no_cell_of_csv_is_a_formula(tmp_path):
    texts = ["=1+1", "+cmd", "-2+3", "@x", " =1", "\tx", "-12.5", "+3", "-1e5", "a=b"]
    (tmp_path / "a").write_bytes(
        parquet({"fen": texts, "=name": texts, "list": [[text] for text in texts], "n": [-1] * 10})
    )
    analyze(tmp_path / "a", tmp_path / "b.csv")
    rows = list(csv.DictReader((tmp_path / "b.csv").read_text().splitlines()))
    escaped = ["'" + text for text in texts[:6]] + texts[6:]
    assert [(row["fen"], row["'=name"], row["n"]) for row in rows] == [(text, text, "-1") for text in escaped]
    assert json.loads(rows[0]["list"]) == ["=1+1"]


def test_the_order_is_the_inputs_for_any_threads(tmp_path, game):
    fens = [position.fen() for position in random_positions(game, 500)] * 400
    text = "id,fen\n" + "".join(f"{row},{fen}\n" for row, fen in enumerate(fens))
    one, many = (analyzed(tmp_path, {"a.csv": text}, threads=threads, chess960=game == "chess") for threads in (1, 5))
    assert (
        one.equals(many),
        one["fen"].to_pylist() == fens,
        one["id"].to_pylist() == list(map(str, range(len(fens)))),
    ) == (True,) * 3


def test_wrong_outputs(tmp_path):
    (source := tmp_path / "a.csv").write_text(CSV, "utf-8")
    for output, cause in (
        (source, "both an input"),
        (tmp_path / "b.xlsx", "suffix"),
        (tmp_path / "no" / "b.csv", "cannot be written"),
        (5, "path"),
    ):
        with pytest.raises(ArgumentError, match=cause):
            analyze(source, output)


def test_the_command(tmp_path):
    (tmp_path / "a.pgn").write_text(GAMES)
    result = processes.fastgen("analyze", tmp_path / "a.pgn", "--where", "blackelo=2100")
    assert result.returncode == 0
    assert result.stdout.split()[:5] == ["Rows", "7", "Bad", "rows", "1"]
    assert "1 bad row: a game has an error\n7 rows from 2 games (1 with an error), 1 bad" in result.stderr
    result = processes.fastgen("analyze", tmp_path / "none.csv")
    assert result.returncode == 2
    assert "none.csv: there is no such file" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    "data",
    [gzip.compress(f"{START}\n{KINGS}\n".encode() * 50_000), parquet({"fen": [START, KINGS] * 50_000})],
    ids=["text", "Parquet"],
)
def test_standard_input_and_output(data):
    process = processes.start(
        "-m", "fastgen", "analyze", "-", "-o", "-", "--columns", "move_count", stdin=subprocess.PIPE
    )
    process.stdin.buffer.write(data)
    assert [row["move_count"] for row in csv.DictReader(processes.finish(process).stdout.splitlines())] == [
        "20",
        "3",
    ] * 50_000


@posix_only
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupted_run_leaves_the_old_file(tmp_path, ending):
    (output := tmp_path / "b.csv").write_text("old")
    process = processes.start(
        "-m",
        "fastgen",
        "analyze",
        "-",
        "-o",
        output,
        "--threads",
        1,
        stdin=subprocess.PIPE,
        preexec_fn=allow_interrupts,
    )
    process.stdin.write(f"{START}\n" * 200_000)
    while not any(path.stat().st_size for path in tmp_path.glob(".*")):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(getattr(signal, ending))
    assert process.wait(processes.TIMEOUT) == (-9 if ending == "SIGKILL" else 128 + getattr(signal, ending))
    assert output.read_text() == "old"
    assert ending == "SIGKILL" or list(tmp_path.iterdir()) == [output]
    processes.finish(process)


@posix_only
@pytest.mark.filterwarnings("ignore:.*castling right")
@pytest.mark.parametrize("name", ["b.parquet", "b.arrow", "b.csv", "b.jsonl"])
def test_a_full_disk_leaves_the_old_file(tmp_path, name):
    import resource

    (tmp_path / "a").write_text("".join(f"{position.fen()}\n" for position in random_positions("chess", 500)))
    (output := tmp_path / name).write_text("old")
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))}
    analyze(tmp_path / "a")
    result = processes.fastgen("analyze", tmp_path / "a", "-o", output, **limit)
    assert result.returncode == 2
    assert output.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2
    assert "too large" in result.stderr
    assert "Traceback" not in result.stderr
