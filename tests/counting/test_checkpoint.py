import json
import random
import shutil
import sqlite3
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from fastgen import FastgenError
from fastgen.board.position import Position
from fastgen.counting.checkpoint import Subject, open_checkpoint
from fastgen.counting.job import count
from fastgen.counting.method import Method
from tests.support import processes
from tests.support.memoised import deep_case

SAMPLE = Path(__file__).parents[1] / "data" / "perft_v1.sqlite"


def run(path, depth=5, fen=None, divide=False, **options):
    return count(Position.from_fen(fen), depth, Method(**options), checkpoint=path, divide=divide)


def edit(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


@pytest.mark.slow
def test_kills_lose_little_and_change_no_total(tmp_path):
    path = tmp_path / "a"
    command = "-m", "fastgen", "perft", 8, "--hash", 0, "--threads", 1, "--checkpoint", path, "--json"
    for _ in range(2):
        size, process = path.stat().st_size if path.exists() else 20_000, processes.start(*command)
        while process.poll() is None and (not path.exists() or path.stat().st_size <= size):
            time.sleep(0.001)  # so the kill comes in the middle of a commit, or just after
        time.sleep(0.2 * (size == 20_000))
        process.kill()
        processes.finish(process)
    report = json.loads(processes.python(*command, "--hash", 256))  # the rest, quickly
    assert report["nodes"] == 84_998_978_956
    assert report["resumed_units"] > 0


@pytest.mark.parametrize("options", [{}, {"divide": True}, {"stats": True}], ids=str)
def test_only_what_is_missing_is_counted_again(game, options, tmp_path):
    fen, depth, nodes = deep_case(game)
    (path := tmp_path / "a").touch()
    first = run(path, depth, fen, hash_mb=8, **options)
    whole = run(path, depth, fen, hash_mb=8, **options)
    edit(path, "DELETE FROM units WHERE rowid % 2")
    part = run(path, depth, fen, hash_mb=8, **options)
    assert first.nodes == nodes
    assert first.resumed == 0
    assert 0 < part.resumed < whole.resumed
    assert (first.totals, first.by_move) == (whole.totals, whole.by_move) == (part.totals, part.by_move)


@pytest.mark.parametrize("hash_mb", [0, 1])
def test_the_first_format_needs_no_counting(tmp_path, hash_mb):
    result = run(Path(shutil.copy(SAMPLE, tmp_path)), hash_mb=hash_mb)
    assert result.nodes == 4865609
    assert result.resumed == 20


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (None, {"depth": 6}, "perft 5 of .*, not of chess perft 6"),
        (None, {"fen": "7k/8/8/8/8/8/8/K7 w"}, "not of chess perft 5 of '7k"),
        (None, {"stats": True}, "with --stats"),
        ("UPDATE units SET counts = counts + 1 WHERE rowid = 7", {}, "checksum"),
        ("UPDATE job SET depth = 6", {"depth": 6}, "checksum"),
        ("DROP TABLE units", {}, "damaged"),
        ("PRAGMA user_version = 2", {}, "upgrade"),
        ("PRAGMA application_id = 0", {}, "not a perft checkpoint"),
    ],
)
def test_a_wrong_file_is_refused_and_left_as_it_is(tmp_path, change, options, cause):
    path = Path(shutil.copy(SAMPLE, tmp_path))
    if change:
        edit(path, change)
    before = path.read_bytes()
    with pytest.raises(FastgenError, match=cause):
        run(path, **options)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_no_damage_gives_a_wrong_total(tmp_path):
    sound, rng, path, refusals = SAMPLE.read_bytes(), random.Random(0), tmp_path / "a", 0
    used = [place for place, byte in enumerate(sound) if byte or place < 110]
    for _ in range(600):
        place = rng.choice(used)
        damaged = sound[:place] + bytes([rng.randrange(256)]) + sound[place + 1 :] * (rng.random() < 0.9)
        path.write_bytes(damaged)
        try:
            assert run(path).nodes == 4865609
        except FastgenError:
            refusals += 1
            assert path.read_bytes() == damaged
    assert refusals > 400


def test_a_file_in_use_and_a_place_that_cannot_hold_one(tmp_path):
    with open_checkpoint(tmp_path / "a", Subject("chess", "", 1, "nodes")):
        result = processes.fastgen("perft", 1, "--checkpoint", tmp_path / "a")
    assert result.returncode == 2
    assert "in use" in result.stderr
    for path, cause in ((tmp_path, "plain file"), (tmp_path / "no" / "a", "cannot be written")):
        with pytest.raises(FastgenError, match=cause):
            run(path)


def test_sqlite_need_not_have_serialize(tmp_path, monkeypatch):
    plain = type("Plain", (sqlite3.Connection,), {"serialize": None, "deserialize": None})
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=plain))
    assert [run(tmp_path / "a", 4).nodes for _ in range(2)] == [197_281] * 2
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
