"""Other people's files, as they are and saved again."""

import pytest

from fastgen import read_games
from tests.support.games import pgn, read, summary

CHINESE = {"gbk": "gb18030", "big5": "cp950"}


def samples(oracle, game):
    tables = sorted((oracle / game / "files").glob("*.expected.tsv"))
    assert len(tables) > 15
    return [(table.with_suffix("").with_suffix(""), table) for table in tables]


@pytest.mark.filterwarnings("error::UserWarning")
def test_every_game_ends_where_it_should(oracle, game):
    for path, table in samples(oracle, game):
        games, fields = list(read_games(path)), 6 if game == "chess" else 2
        rows = [
            f"{each.number}\t{len(each.moves)}\t{' '.join(each.final_board().fen().split()[:fields])}" for each in games
        ]
        assert rows == table.read_text().splitlines(), path.name
        assert [error for each in games for error in each.errors] == []
        assert [each.final_board() for each in read_games(path)] == [each.final_board() for each in games]


def test_other_encodings_and_line_ends(oracle, game):
    for path, _ in samples(oracle, game):
        if path.suffix == ".xqf" or path.name == "odds_setup.pgn":  # binary, and in two encodings
            continue
        own = "cp1252" if "latin1" in path.name else CHINESE.get(path.name.split("_")[0], "utf-8-sig")
        text, expected = "\n".join(path.read_text(own).split("\n")), list(map(summary, read_games(path)))
        others = ["gb18030", "cp950"] if game == "xiangqi" else ["cp1252"]
        for encoding, line_end in [("utf-8", "\r"), ("utf-16", "\r\n"), *((other, "\n") for other in others)]:
            try:
                data = text.replace("\n", line_end).encode(encoding)
            except UnicodeEncodeError:
                continue
            assert list(map(summary, read(data))) == expected, (path.name, encoding)


def test_round_trips(oracle, game):
    for path, _ in samples(oracle, game):
        games = list(read_games(path))[:100]
        for each, again in zip(games, read(pgn(games, notation="chinese")), strict=True):
            assert again.board() == each.board(), path.name
            assert summary(again)[2:] == summary(each)[2:], path.name


def test_clocks_and_evaluations_equal_python_chess(oracle):
    reader, path = pytest.importorskip("chess.pgn"), oracle / "chess" / "files" / "lichess_db.pgn"
    with path.open(encoding="utf-8") as file:
        for game in read_games(path):
            other = reader.read_game(file)
            assert game.headers == dict(other.headers)
            for ply, node in enumerate(other.mainline(), start=1):
                score = node.eval() and node.eval().white()
                assert game.clocks.get(ply) == node.clock()
                assert game.mates.get(ply) == (score and score.mate())
                assert ply in game.mates or game.evals.get(ply) == (score and score.score() / 100)
