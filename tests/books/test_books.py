"""Opening books."""

import pickle
import struct
from collections import Counter, defaultdict

import pyarrow.parquet as pq
import pytest

from fastgen import ArgumentError, Book, ChessBoard, FastgenError, Game, GameFileError, MissingInputWarning, read_games
from fastgen.books import parquet, sums
from tests.support import processes
from tests.support.boards import BOARDS
from tests.support.games import pgn, random_game

RESULTS = "1-0", "1/2-1/2", "0-1", "*"
SPECIAL = """[FEN "r3k2r/1P6/8/8/8/8/8/R3K2R w KQkq - 0 1"] 1. O-O 1-0
[FEN "r3k2r/1P6/8/8/8/8/8/R3K2R w KQkq - 0 1"] 1. O-O-O O-O 2. bxa8=N 0-1
[FEN "8/8/8/8/k3p2Q/8/3P4/3K4 w - - 0 1"] 1. d4 Ka5 1-0
1. e4 a6 2. e5 d5 3. exd6 1-0
[Variant "Chess960"] [FEN "1k6/8/8/8/8/8/8/RK6 w A - 0 1"] 1. O-O-O 1-0
"""


def built(folder, text, name="book.parquet", **options):
    (folder / "games.pgn").write_text(text, "utf-8")
    return Book.build(folder / "games.pgn", folder / name, **options)


def counts(book, board):
    return {str(each.move): (each.games, each.wins, each.draws, each.losses) for each in book.moves(board)}


@pytest.mark.parametrize(("held", "max_ply", "min_games"), [(None, None, 1), (128, None, 1), (256, 3, 2)])
def test_the_counts_are_those_of_a_loop_over_boards(tmp_path, monkeypatch, game, held, max_ply, min_games):
    monkeypatch.setattr(sums, "HELD_ENTRIES", held or sums.HELD_ENTRIES)
    monkeypatch.setattr(parquet, "_GROUP_ROWS", 7)
    games = [random_game(game, seed % 150, 12, headers={"Result": RESULTS[seed % 4]}) for seed in range(250)]
    boards, expected = {}, defaultdict(lambda: defaultdict(Counter))
    for each in games:
        board = each.board()
        for move in each.moves[:max_ply]:
            boards[board.key] = board.copy(stack=False)
            expected[board.key][str(move)][each.headers["Result"]] += 1
            board.push(move)
    book, size = built(tmp_path, pgn(games), max_ply=max_ply, min_games=min_games), 0
    for key, board in boards.items():
        order = RESULTS[:3][:: 1 if board.turn else -1]
        moves = {move: (each.total(), *(each[result] for result in order)) for move, each in expected[key].items()}
        moves = {move: each for move, each in moves.items() if each[0] >= min_games}
        assert counts(book, board) == moves
        size += len(moves)
    assert len(book) == size
    assert sorted(path.name for path in tmp_path.iterdir()) == ["book.parquet", "games.pgn"]


def test_transpositions_are_merged_and_a_game_counts_once(tmp_path):
    text = "1. e4 e6 2. d4 d5 1-0\n1. d4 e6 2. e4 d5 0-1\n1. d4 e6 2. e4 c5 *\n1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 1/2-1/2"
    book = built(tmp_path, text + "\n1. h2e2 h9g7 0-1")
    assert counts(book, "startpos moves e2e4 e7e6 d2d4") == {"d7d5": (2, 1, 0, 1), "c7c5": (1, 0, 0, 0)}
    assert list(counts(book, ChessBoard()).items()) == [
        ("d2d4", (2, 0, 0, 1)),
        ("e2e4", (1, 1, 0, 0)),
        ("g1f3", (1, 0, 1, 0)),
    ]
    assert counts(pickle.loads(pickle.dumps(book)), BOARDS["xiangqi"]()) == {"h2e2": (1, 0, 0, 1)}


@pytest.mark.parametrize("name", ["book.bin", "book.parquet"])
def test_special_moves_and_python_chess(tmp_path, name):
    chess, polyglot = pytest.importorskip("chess"), pytest.importorskip("chess.polyglot")
    book = built(tmp_path, SPECIAL, name)
    for each in read_games(tmp_path / "games.pgn"):
        board = each.board()
        theirs = chess.Board(board.fen(), chess960=board.chess960)
        for move in each.moves:
            entries = {str(entry.move): entry.weight for entry in book.moves(board)}
            assert str(move) in entries
            if name == "book.bin":
                with polyglot.open_reader(tmp_path / name) as reader:
                    assert {str(entry.move): entry.weight for entry in reader.find_all(theirs)} == entries
            board.push(move)
            theirs.push_uci(str(move))
    if name == "book.parquet":
        assert {"e1g1", "e1c1", "b7a8n", "b1a1", "e5d6"} < set(pq.read_table(tmp_path / name)["move"].to_pylist())


def test_another_programs_polyglot_book(tmp_path):
    """The keys are from the format's definition."""
    start, after_e4 = 0x463B96181691FC9C, 0x823C9B50FD114196
    entries = (start, 0o1434, 5), (start, 0o0625, 9), (start, 0o0077, 3), (start, 0, 1), (after_e4, 0o6242, 0)
    (path := tmp_path / "a.book").write_bytes(b"".join(struct.pack(">QHHI", *entry, 7) for entry in entries))
    found = [(str(entry.move), entry.weight, entry.games) for entry in Book(path).moves(ChessBoard())]
    assert found == [("g1f3", 9, None), ("e2e4", 5, None)]
    assert [str(entry.move) for entry in Book(path).moves("startpos moves e2e4")] == ["c7c5"]
    assert Book(path).moves("startpos moves a2a3") == []


def test_weights_are_scaled_to_16_bits(tmp_path):
    book = built(tmp_path, "1. e4 1-0\n" * 65_535 + "1. d4 1-0\n" * 100 + "1. a3 0-1\n", "a.bin")
    assert [entry.weight for entry in book.moves(ChessBoard())] == [65_535, 100, 1]


def test_a_game_with_an_error_counts_up_to_it(tmp_path):
    with pytest.warns(MissingInputWarning, match="an error in 2 games"):
        book = built(tmp_path, '1. e4 zz 1-0\n[FEN "wrong"] 1. d4 *')
    assert len(book) == 1
    assert counts(book, ChessBoard()) == {"e2e4": (1, 1, 0, 0)}


def test_what_is_refused(tmp_path):
    for text, name, cause in [
        ("1. h2e2 *", "a.bin", "chess only"),
        ("1. e4 *", "a.csv", "must end in .parquet"),
    ]:
        with pytest.raises(ArgumentError, match=cause):
            built(tmp_path, text, name)
    with pytest.raises(GameFileError, match="a list of positions"):
        built(tmp_path, ChessBoard().fen(), "a.bin")
    assert [path.name for path in tmp_path.iterdir()] == ["games.pgn"]
    with pytest.raises(ArgumentError, match="chess only"):
        built(tmp_path, "1. e4 *", "a.bin").moves(BOARDS["xiangqi"]())


def test_files_that_are_no_books(tmp_path):
    built(tmp_path, pgn([random_game("chess", 0)]))
    table, path = pq.read_table(tmp_path / "book.parquet"), tmp_path / "other"
    for content, cause in [
        (table.replace_schema_metadata({}), "not a book"),
        (table.replace_schema_metadata({"fastgen.book": "2"}), "version 2|format 2"),
        (table.drop_columns("wins"), "has been changed"),
        (table.sort_by("move"), "has been changed"),
        ((tmp_path / "book.parquet").read_bytes()[:-9], "cannot be read"),
        (b"1. e4 *", "no multiple of 16"),
        (bytes(range(255, -1, -1)), "not in the order"),
    ]:
        path.write_bytes(content) if isinstance(content, bytes) else pq.write_table(content, path)
        with pytest.raises(FastgenError, match=cause):
            Book(path).moves(random_game("chess", 0, 9).final_board())


def test_a_full_disk_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sums, "HELD_ENTRIES", 16)
    monkeypatch.setattr(
        sums.EntrySums, "_folder", property(lambda _: tmp_path / "none", lambda *_: None), raising=False
    )
    with pytest.raises(FastgenError, match="neither in memory nor in"):
        built(tmp_path, pgn([random_game("chess", 0)]))


def test_the_stored_sample_opens():
    book = Book(processes.ROOT / "tests" / "data" / "book_v1.parquet")
    assert counts(book, ChessBoard()) == {"e2e4": (2, 1, 1, 0), "d2d4": (1, 0, 0, 1)}
    assert counts(book, "startpos moves e2e4 e7e5 g1f3 g8f6 f1c4 f8c5") == {"e1g1": (1, 1, 0, 0)}
    assert counts(book, BOARDS["xiangqi"]("startpos moves h2e2")) == {"h9g7": (1, 1, 0, 0)}


def test_the_command(tmp_path, game):
    (path := tmp_path / "a.pgn").write_text(pgn([random_game(game, 0)] * 2 + [Game(BOARDS[game]())]), "utf-8")
    result = processes.fastgen("book", path, "-o", tmp_path / "a.parquet", "--max-ply", 5, "--min-games", 2)
    assert result.returncode == 0
    assert len(Book(tmp_path / "a.parquet")) == 5
    assert "5 moves from 3 games (0 with an error)" in result.stderr
