"""The HTML report."""

import re

import pytest

from fastgen import analyze
from tests.analysis.test_inputs import CSV, GAMES

pytest.importorskip("matplotlib")


def page_of(path, text):
    path.write_text(text, "utf-8")
    analyze(path, report=path.with_name("report.html"))
    return path.with_name("report.html").read_text("utf-8")


def test_it_tells_about_the_games(tmp_path):
    tags = '[Opening "Sicilian Defense: Old"] [WhiteElo "1500"] [BlackElo "1560"] [Termination "Time forfeit"]'
    page = page_of(
        tmp_path / "a.pgn", GAMES + "".join(f"{tags} 1. e4 c5 2. Nf3 d6 {end}\n" for end in ["1-0"] * 3 + ["0-1"])
    )
    rows = re.findall(r"<tr><td>([^<]*)</td><td>(\d+)</td>(.*?)</tr>", page)
    found = {name: (int(games), *re.findall(r'title="(\d+)%"', bar)) for name, games, bar in rows}
    assert found["Sicilian Defense"] == found["1400 to 1599"] == (4, "75", "25")
    assert found["1. f3 e5 2. g4 Qh4#"] == found["2000 to 2199"] == (1, "100")
    counts = {"Time ran out": 4, "Checkmate": 1}
    counts |= {"a move is illegal or unreadable": 1, "the variant is not supported": 1}
    assert {name: found[name][0] for name in counts} == counts
    charts = set(re.findall(r'<img alt="([^"]*)"', page))
    assert charts > {"Length of the games", "Material on the board", "Time spent on a move", "Occupancy: Red"}
    assert "Xiangqi: 2 positions from 1 game<" in page
    assert page.count("<figure>") == 3


def test_users_text_stays_text(tmp_path):
    games = '[Opening "<script>a</script>"] 1. e4 e5 2. d4 d5 *\n1. <script>alert(1)</script> *'
    page = page_of(tmp_path / "<script src=x>.pgn", games)
    assert "<script" not in page
    assert page.count("&lt;script") >= 5


@pytest.mark.parametrize("text", [CSV, "fen\n8/8/8/8/8/8/8/8 w - -", '[Variant "Atomic"] 1. e4 *', '[Event "a"]\n*'])
def test_it_needs_neither_games_nor_good_rows(tmp_path, text):
    page = page_of(tmp_path / "input", text)
    assert ("<h2>Errors</h2>" in page) == ("8/8/8/8/8/8/8/8" in text or "Atomic" in text)
    assert not re.search(r"\bnan\b", re.sub(r'src="[^"]*"', "", page))
