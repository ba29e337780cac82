"""`fastgen games`."""

import gzip
import random
import subprocess

import pytest
from typer.testing import CliRunner

import fastgen
from fastgen import FastgenError
from fastgen.cli.app import app
from tests.gamefiles.test_sources import AWKWARD, zipped
from tests.support import processes
from tests.support.boards import BOARDS
from tests.support.games import pgn, random_tree, read

GAMES = """[Round "1"] [WhiteElo "2100"] [BlackElo "2200"] 1. e4 e6 2. d4 {a} (2. d3) d5 3. exd5 1-0

[Round "2"] [TimeControl "60+0"] 1. d4 d5 2. e4 e6 0-1

[Round "3"] 1. e4 e6 2. d4 d5 3. exd5 *

[Round "4"] 1. e4 e4 *

[Round "5"] [FEN "4k3/8/8/8/8/8/r7/Q3K2R w K - 0 1"] 1. Qxa2 *

[Round "6"] [Red "a"] 1. C2=5 H8+7 2. C5+4 *
"""
FRENCH = "rnbqkbnr/ppp2ppp/4p3/3p4/3PP3/8/PPP2PPP/RNBQKBNR"


def games(*arguments):
    result = CliRunner().invoke(app, ["games", *map(str, arguments)], catch_exceptions=False)
    return result.stdout, result.stderr


@pytest.fixture
def source(tmp_path):
    (path := tmp_path / "a.pgn").write_text(GAMES)
    return path


@pytest.mark.parametrize(
    ("options", "rounds"),
    [
        ([], "12356"),
        (["--keep-broken"], "123456"),
        (["--fen", f"{FRENCH} w KQkq - 9 9"], "123"),
        (["--fen", FRENCH, "--distinct"], "12"),
        (["--fen", f"{FRENCH} w Kkq"], ""),
        (["--fen", f"{FRENCH} b"], ""),
        (["--fen", "startpos moves d4", "--fen", f"{fastgen.XiangqiBoard().fen()} moves h2e2"], "26"),
        (["--material", "KvKQR"], "5"),
        (["--material", "KRQk", "--material", "kqrK"], "5"),
        (["--material", "Kkqr"], ""),
        (["--material", "KAAEEHHRRCCPPPP vs KAABBNNRRCCPPPPP"], "6"),
        (["--min-rating", 2100], "1"),
        (["--time-control", "bullet"], "2"),
        (["--where", "round=3", "--where", "Round=6"], "36"),
        (["--min-length", 3, "--max-length", 4], "26"),
    ],
)
def test_filters(source, options, rounds):
    text, messages = games(source, *options)
    assert "".join(game.headers["Round"] for game in read(text)) == rounds
    assert f"6 games read, {len(rounds)} kept" in messages


def test_it_merges_compressed_files_and_says_what_it_could_not_read(source, tmp_path):
    (tmp_path / "b.pgn.gz").write_bytes(gzip.compress(GAMES.encode()))
    (tmp_path / "notes.txt").write_text("Some games.")
    _, messages = games(tmp_path, "-o", tmp_path / "c.pgn.zst", "--distinct", "--no-comments", "--notation", "chinese")
    assert "12 games read, 4 kept, 2 could not be read, 6 duplicates left out" in messages
    assert "a.pgn, line 7, game 4: 'e4' is illegal" in messages
    assert "notes.txt" in messages
    first, *_, last = fastgen.read_games(tmp_path / "c.pgn.zst")
    assert first.comments == {}
    assert list(first.variations) == [3]
    assert last.headers["Format"] == "Chinese"


def test_it_writes_what_write_games_does(game, tmp_path):
    trees = [random_tree(BOARDS[game](), random.Random(seed)) for seed in range(3)]
    tags = [
        '[Result "1-0"] [A "\\"b\\\\"] [White "c"]',
        '[Red "a"] [Game "x"] [Format "y"]',
        '[a-b "c"]',
        '[A "1"] [A "2"]',
        '[B "&#10;&"]',
        '[result "0-1"]',
        '[Result "½-½"]',
        '[White "a"] [Red "b"]',
    ]
    first = f"1. {BOARDS[game]().legal_moves[0]} {{ a\r\n%b\n[c\n[%clk 0:00:01] \x01&#125; }} *"
    (tmp_path / "a.pgn").write_text(pgn(trees) + "".join(f"{each}\n{first}\n\n" for each in tags), "utf-8", newline="")
    (tmp_path / "b.pgn").write_text(AWKWARD, "utf-8")
    for path, named in ((tmp_path / "a.pgn", ["--game", game]), (tmp_path / "b.pgn", [])):
        expected = list(fastgen.read_games(path, game=game if named else None))
        assert games(path, "--keep-broken", *named)[0] == pgn(expected)
    assert read(games(tmp_path / "a.pgn", "--game", game)[0], game=game)[-1].comments == {
        1: "a\n%b\n[c\n[%clk 0:00:01] \x01}"
    }


def test_real_files_come_out_as_from_write_games(oracle, game):
    for table in sorted((oracle / game / "files").glob("*.expected.tsv")):
        path = table.with_suffix("").with_suffix("")
        assert games(path, "--notation", "wxf")[0] == pgn(fastgen.read_games(path), notation="wxf"), path.name


def test_an_input_is_replaced_only_by_a_whole_result(source, tmp_path):
    (tmp_path / "b.pgn").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(99))
    for others, cause in (([], "left as it was"), ([tmp_path / "b.pgn", "--where", "Round=1"], "not a game file")):
        with pytest.raises(FastgenError, match=cause):
            games(source, *others, "-o", source)
        assert source.read_text() == GAMES
        assert len(list(tmp_path.iterdir())) == 2
    games(source, "-o", source, "--where", "Round=1", "--no-variations")
    assert source.read_text().endswith("1. e4 e6 2. d4 {a} 2... d5 3. exd5 1-0\n\n")


def test_a_file_that_is_cut_off_gives_its_whole_games(tmp_path):
    (tmp_path / "a.pgn.gz").write_bytes(
        gzip.compress(b"1. e4 *\n" * 9 + random.Random(0).randbytes(9).hex().encode())[:-12]
    )
    assert "9 kept, 0 could not be read, 1 file cut off" in games(tmp_path / "a.pgn.gz")[1]


@pytest.mark.parametrize(
    "options",
    [["--material", each] for each in ("KR", "KxvK", "KQCvK", "", "KvKvK")]
    + [["--notation", "x"], ["--fen", "x"], ["-o", "a.cbr"]],
)
def test_bad_options(source, options):
    with pytest.raises(FastgenError):
        games(source, *options)


def test_standard_input_and_output():
    process = processes.start("-m", "fastgen", "games", "-", "--notation", "chinese", stdin=subprocess.PIPE)
    text, messages = process.communicate(GAMES, processes.TIMEOUT)
    assert process.returncode == 3  # one game has an illegal move
    assert "1. 炮二平五 马８进７" in text
    assert "5 kept" in messages


def test_no_input_loses_anything_unasked(source, tmp_path):
    with pytest.raises(FastgenError, match="exists in a folder of inputs"):
        games(tmp_path, "-o", source)
    with source.open() as file:
        result = processes.finish(processes.start("-m", "fastgen", "games", "-", "-o", source, stdin=file))
    assert "left as it was" in result.stderr
    assert source.read_text() == GAMES
    (archive := tmp_path / "a.zip").write_bytes(zipped({"a.pgn": "1. e4 *", "notes": "mine"}))
    with pytest.raises(FastgenError, match="would lose its other files"):
        games(archive, "-o", archive)
    for text in ("1. e4 Sc6 *\n\n1. d4 *", '[Round "1"] 1. e4 *\nSome words\n[Round "2"] 1. d4 *'):
        source.write_text(text)
        with pytest.raises(FastgenError, match="left as it was"):
            games(source, "-o", source)


def test_a_bad_move_in_a_variation_is_reported(source):
    source.write_text("1. e4 e5 (1... c5 (1... Sc6 {secret})) *")
    text, messages = games(source, "--no-comments")
    assert "1 variation with a bad move" in messages
    assert "Sc6" in messages
    assert "secret" not in text


@pytest.mark.parametrize(
    ("fen", "kept"),
    [("startpos", 2), ("startpos moves h2e2", 1), ("rnbqkbnr/ppppp1pp/8/5p1Q/4P3/8/PPPP1PPP/RNB1KBNR", 1)],
)
def test_what_a_fen_leaves_open(source, fen, kept):
    source.write_text("1. e4 f5 2. Qh5+ *\n1. h2e2 *")
    assert len(read(games(source, "--fen", fen)[0])) == kept
