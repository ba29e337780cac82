"""The recipes run as they are printed, and find what they say."""

import re

import pytest

import fastgen
from tests.support import processes

GAMES = """[White "Ivy Stone"] 1. e4 c5 2. c3 d5 3. exd5 Qxd5 4. d4 cxd4 5. cxd4 1-0
[White "Ivy Stone"] 1. e4 e6 2. e5 d5 3. Nf3 f5 4. exf6 0-1
[FEN "4k3/8/8/3b4/8/8/P7/2B1K3 w - - 0 1"] 1. a4 *
[FEN "4k3/8/3b4/8/8/8/8/2B1K3 w - - 0 1"] 1. Kd1 *
[FEN "7k/8/8/8/8/8/R7/1R2K3 w - - 0 1"] *
"""


def test_they_find_what_they_say(tmp_path, monkeypatch):
    pytest.importorskip("polars")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "games.pgn").write_text(GAMES)
    (tmp_path / "openings.tsv").write_text("name\tpgn\nKing's Pawn\t1. e4\nAlapin\t1. e4 c5 2. c3\n")
    found = {}
    for code in re.findall(r"```python\n(.*?)```", (processes.ROOT / "docs/recipes.md").read_text("utf-8"), re.DOTALL):
        exec(code, found)
    assert found["isolated"] == 1
    assert found["passed"].nonzero()[0].tolist() == [18, 19]
    assert [game.number for game in found["endings"]] == [3]
    assert found["declined"].rows() == [(2, 4)]
    assert found["repertoire"] == [("e2e4", 2, 1)]
    assert sorted(found["openings"].rows()) == [(1, "Alapin"), (2, "King's Pawn")]
    ((fen, move),) = found["solved"]
    assert fastgen.search(f"{fen} moves {move}", depth=4).mate == -1
