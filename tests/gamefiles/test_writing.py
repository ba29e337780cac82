"""write_games, and who can read it back."""

import io
import shutil
import subprocess

import pytest

from benchmarks.peers import SEARCH_PATH
from fastgen import ArgumentError, ChessBoard, FastgenError, Game, read_games, write_games
from fastgen.board.boards import board_at
from tests.support.boards import board_after
from tests.support.games import pgn, random_game, read, summary
from tests.support.random_positions import random_positions

NASTY = [
    'a "b" \\',
    '"] [White "x',
    "} 1. h4 {",
    'a\n\n[Event "x"]\n% } {',
    "&#125; &amp; &#38;#1;",
    "é 许 \x00\x1a\r;",
    "(1-0",
    "x" * 500,
]


def sample(name):
    games = [random_game(name, seed, 150) for seed in range(10)]
    games += [random_game(name, 0, 20, board_at(position)) for position in random_positions(name, 100)]
    for index, text in enumerate(NASTY):
        games[index].headers["Event"] = games[index].comments[0] = games[index].comments[index + 1] = text
        games[index].nags[1] = [1, 140]
    return games


@pytest.mark.parametrize(
    ("name", "notation"), [("chess", "iccs"), ("xiangqi", "iccs"), ("xiangqi", "wxf"), ("xiangqi", "chinese")]
)
def test_a_round_trip(name, notation):
    games = sample(name)
    text = pgn(games, notation=notation)
    for game, found in zip(games, read(text), strict=True):
        assert found.board() == game.board()
        assert found.moves == game.moves
        assert found.result == game.result
        assert found.errors == []
        assert found.comments == game.comments
        assert found.nags == game.nags
        assert game.headers.items() <= found.headers.items()
    assert pgn(read(text), notation=notation) == text


def test_the_export_format():
    game = Game(
        board_after("chess", "Kd7 e4 --", "4k3/8/8/8/8/8/4P3/4K3 b - - 3 40"),
        {"WhiteElo": 2000, "FEN": "stale", "Result": "1-0"},
    )
    game.comments[2], game.nags[2] = "why", [1]
    assert pgn(game).splitlines()[5:] == [
        '[Black "?"]',
        '[Result "1-0"]',
        '[WhiteElo "2000"]',
        '[SetUp "1"]',
        '[FEN "4k3/8/8/8/8/8/4P3/4K3 b - - 3 40"]',
        "",
        "40... Kd7 41. e4 $1 {why} 41... -- 1-0",
        "",
    ]
    assert max(map(len, pgn(random_game("chess", 0, 200)).splitlines())) < 80
    assert pgn(board_after("xiangqi", "h2e2")).endswith('[Format "ICCS"]\n\n1. H2-E2 *\n\n')


def playable():
    """Other programs refuse positions that no game can reach."""
    games = [
        *sample("chess")[:10],
        *(random_game("chess", n, 120, ChessBoard.from_chess960_pos(n)) for n in range(0, 960, 40)),
    ]
    return games, [(len(game.moves), game.final_board().fen().split()[0]) for game in games]


def test_python_chess_reads_it():
    reader, (games, expected) = pytest.importorskip("chess.pgn"), playable()
    file = io.StringIO(pgn(games))
    found = list(iter(lambda: reader.read_game(file), None))
    assert [(game.end().ply(), game.end().board().board_fen()) for game in found] == expected
    assert not any(game.errors for game in found)


def test_pgn_extract_reads_it(tmp_path):
    if not (program := shutil.which("pgn-extract", path=SEARCH_PATH)):
        pytest.skip("pgn-extract is not installed")
    games, expected = playable()
    write_games(tmp_path / "a.pgn", games)
    output = subprocess.run([program, "--quiet", "-C", tmp_path / "a.pgn"], capture_output=True, check=True).stdout
    assert [(len(game.moves), game.final_board().fen().split()[0]) for game in read(output)] == expected


@pytest.mark.parametrize(
    ("suffix", "start"),
    [("", b"[E"), (".zst", b"(\xb5"), (".gz", b"\x1f\x8b"), (".bz2", b"BZ"), (".xz", b"\xfd7"), (".zip", b"PK")],
)
def test_a_file_may_be_rewritten_while_it_is_read(tmp_path, suffix, start):
    path, games = tmp_path / f"a.pgn{suffix}", [random_game("chess", 0), random_game("xiangqi", 0)]
    assert write_games(path, games) == write_games(path, read_games(path)) == 2
    assert list(map(summary, read_games(path))) == list(map(summary, read(pgn(games))))
    assert path.read_bytes()[:2] == start
    assert list(tmp_path.iterdir()) == [path]


def test_names_and_results_can_be_anything_that_was_read_or_set():
    (game,) = read('[Time-Control "a"] [名 "b"] [Result "1-0"] 1. e4 1-0')
    game.result, game.nags[1] = "*", 3
    assert pgn(game).splitlines()[6:11] == ['[Result "*"]', '[Time_Control "a"]', '[u540D "b"]', "", "1. e4 $3 *"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda game: game.headers.update({"x" * 300: "x"}),
        lambda game: game.headers.update({"Event": "\ud800"}),
        lambda game: game.headers.update({"Event": "x" * 70_000}),
        lambda game: game.comments.update({999: "x"}),
        lambda game: game.nags.update({1: [-1]}),
        lambda game: game.moves.reverse(),
    ],
)
def test_a_failure_leaves_the_old_file(tmp_path, spoil):
    (path := tmp_path / "a.pgn").write_text("old")
    spoil(game := random_game("chess", 0))
    with pytest.raises(FastgenError, match="game 2"):
        write_games(path, [ChessBoard(), game])
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_bad_arguments(tmp_path):
    for target, games, options in [
        (None, [], {}),
        ([ChessBoard()], "a.pgn", {}),
        ("-", [5], {}),
        ("-", [], {"notation": "descriptive"}),
        (tmp_path / "a.xqf", [], {}),
    ]:
        with pytest.raises(ArgumentError):
            write_games(target, games, **options)
    for target in (tmp_path, tmp_path / "no" / "a.pgn"):
        with pytest.raises(FastgenError, match="cannot be written"):
            write_games(target, [])
