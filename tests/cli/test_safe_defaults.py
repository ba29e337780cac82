"""No command or call destroys data, or leaves input out without saying so."""

import gzip
import json
import os
import pickle

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastgen
from fastgen import Book, FastgenError, GameFileError, MissingInputWarning, XiangqiBoard, read_games, write_games
from tests.gamefiles.test_sources import zipped
from tests.support import processes
from tests.support.games import dhtmlxq, pgn, random_game, read
from tests.support.tables import KINGS, START, analyzed

GOOD = '[White "Ann"]\n\n1. e4 e5 1-0\n\n'
BROKEN = ["1. e4 Zz 2. Nf3 {kept} Nc6 1-0", "1. C2=5 H9+9 2. H2+3 *", '[Variant "Crazyhouse"]\n\n1. e4 d5 2. P@e5 0-1']
ODD_TAGS = '[Result "+/-"]\n[Annotator "Ann"]\n[Annotator "Bob"]\n[Format "Swiss"]\n\n1. e4 +/-\n'


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "a.pgn").write_text(GOOD)
    return path


@pytest.mark.parametrize("text", BROKEN)
def test_a_game_that_cannot_be_read_whole_is_copied(path, text):
    path.write_text(GOOD + text)
    write_games(path, read_games(path))
    assert text.splitlines()[-1] in path.read_text()


def test_a_broken_game_is_changed_only_once_its_errors_are_cleared():
    (game,) = read(BROKEN[0])
    game.comments[1] = "new"
    with pytest.raises(FastgenError, match="errors"):
        pgn([game])
    game.errors.clear()
    assert "1. e4 {new}" in pgn([game])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ('[White "Карпов, Анатолий"] 1. e4 *'.encode("cp1251"), "guessed to be cp1251"),
        (b"{about the file}\n\n" + GOOD.encode() + b"\n{between}\n{games}\n\n" + GOOD.encode(), "remark"),
        (zipped({"a.pgn": GOOD, "notes": "mine"}), "other files"),
        (dhtmlxq(random_game("xiangqi", 0, 4)).encode(), "left as it was"),
    ],
    ids=["encoding", "comments", "zip", "format"],
)
def test_an_input_is_not_replaced_after_a_loss(path, data, cause):
    path.write_bytes(data)
    with pytest.raises(FastgenError, match=cause):
        write_games(path, read_games(path))
    assert processes.fastgen("games", path, "-o", path).returncode == 2
    assert path.read_bytes() == data


@pytest.mark.parametrize(("command", "name"), [("games", "a.pgn"), ("book", "b.parquet"), ("analyze", "c.csv")])
def test_an_empty_result_replaces_nothing(path, command, name):
    (output := path.with_name(name)).write_text(GOOD)
    result = processes.fastgen(command, path, "-o", output, "--where", "Whte=Ann")
    assert result.returncode == 2
    assert "Whte" in result.stderr
    assert output.read_text() == GOOD


def test_a_file_in_a_folder_of_inputs_is_not_replaced(path):
    (table := path.with_name("in.csv")).write_text(f"fen\n{KINGS}\n")
    with pytest.raises(FastgenError, match="folder of inputs"):
        fastgen.analyze(path.parent, table)
    assert table.read_text() == f"fen\n{KINGS}\n"


def test_an_input_is_not_added_to(path):
    with path.open("a") as file:
        assert processes.fastgen("games", path, stdout=file).returncode == 2
    assert path.read_text() == GOOD


def test_pgn_is_not_written_under_a_tables_name(path):
    assert processes.fastgen("games", path, "-o", table := path.with_name("t.parquet")).returncode == 2
    assert not table.exists()


def test_forfeits_and_unusual_tags_stay(path):
    path.write_text(ODD_TAGS)
    for text in (pgn(read(ODD_TAGS)), processes.fastgen("games", path).stdout):
        assert set(ODD_TAGS.splitlines()[:4]) <= set(text.splitlines())


def test_edits_to_clocks_are_written():
    (game,) = read("1. e4 {[%clk 0:03:00] good} e5 *")
    game.clocks.update({1: 61.0, 2: 5.0})
    (again,) = read(pgn([game]))
    assert again.clocks == {1: 61.0, 2: 5.0}
    assert "good" in again.comments[1]


@pytest.mark.parametrize("looks", [False, True])
def test_a_shortened_game_is_written_whether_or_not_its_variations_were_read(looks):
    (game,) = read("1. e4 (1. d4) e5 2. Nf3 (2. f4) *")
    assert not looks or len(game.variations) == 2
    del game.moves[1:]
    assert pgn([game]).split("\n\n")[1] == "1. e4 (1. d4) *"


@pytest.mark.parametrize(("command", "name"), [("games", "o.pgn"), ("book", "o.parquet"), ("analyze", "o.csv")])
def test_a_cut_off_download_gives_status_3(path, command, name):
    path.write_bytes(gzip.compress("".join(pgn([random_game("chess", n)]) for n in range(9)).encode())[:-99])
    assert processes.fastgen(command, path, "-o", output := path.with_name(name)).returncode == 3
    assert output.stat().st_size


def test_a_skipped_file_is_missing_but_a_bad_row_is_not(path):
    path.with_name("b.epd").write_text(f"{KINGS}\n8/8/8/8/8/8/8/8 w\n")
    assert processes.fastgen("analyze", path.parent).returncode == 0
    path.with_name("c.dat").write_bytes(b"\0\1\2")
    with pytest.warns(MissingInputWarning, match="c.dat"):
        fastgen.analyze(path.parent)


def test_all_of_a_folder_is_read(tmp_path):
    for name in ("in/_b.pgn", "in/_old/c.pgn", "elsewhere/d.pgn"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(GOOD)
    (tmp_path / "in/e.zip").write_bytes(zipped({"a.pgn": GOOD, "moves.txt": "1. d4 d5 *"}))
    (tmp_path / "in/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    assert fastgen.analyze(tmp_path / "in").games == 5


@pytest.mark.parametrize(("name", "encoding"), [("Карпов, Анатолий", "cp1251"), ("侯逸凡", "gbk"), ("Réti", "cp1252")])
def test_a_command_names_the_encoding_that_it_took(path, name, encoding):
    text = f'[White "{name}"]\n\n1. e4 *\n\n'
    path.write_bytes(text.encode() + text.encode(encoding))
    result = processes.fastgen("games", path)
    assert result.stdout.count(name) == 2
    assert encoding.replace("gbk", "gb18030") in result.stderr


def test_bytes_that_do_not_decode_are_an_error():
    with pytest.raises(GameFileError, match="--encoding"):
        read(b'[White "\xff\xfe"] 1. e4 *', encoding="utf-8")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_gets_every_row_and_game(path):
    path.write_text(GOOD * 60_000)
    program = f"""if True:
        import os, fastgen
        scan, games = fastgen.scan({str(path)!r}), fastgen.read_games({str(path)!r})
        first, _ = len(next(scan).table), next(games)
        child = os.fork()  # whose own loop over the scan starts at the first row
        rows = first * bool(child) + sum(len(batch.table) for batch in scan)
        os.write(1, b"%d %d " % (rows, 1 + sum(1 for _ in games)))
        child and os.wait()"""
    assert processes.python("-c", program).split() == ["180000", "60000"] * 2


def test_a_scan_can_be_pickled(path):
    assert pa.table(pickle.loads(pickle.dumps(fastgen.scan(path))))["ply"].to_pylist() == [0, 1, 2]


def test_the_stored_games_of_version_3_open():
    games = pickle.loads((processes.ROOT / "tests/data/games_v3.pickle").read_bytes())
    assert pgn(games) == pgn(read("\n\n".join([ODD_TAGS, *BROKEN])))


@pytest.mark.parametrize(
    "fen",
    [
        "4k4/4a4/5c3/9/9/5R3/2N6/5A3/1p3K3/9 b moves" + " f7a7 f4b4 a7f7 b4f4" * 2,
        "r2akabr1/9/2n1b1n2/p1p1p1R1p/4c4/2P6/P3P2CP/2N3C2/6c1N/R1BAKAB2 w moves" + " g2e2 e5g5 e2g2 g5e5" * 2,
    ],
)
def test_answering_a_check_does_not_chase_what_was_attacked_before(fen):
    assert XiangqiBoard(fen).outcome().result == "1/2-1/2"


def test_pandas_gets_whole_keys_beside_a_bad_row(tmp_path):
    pytest.importorskip("pandas")
    (path := tmp_path / "a.epd").write_text(f"{START}\n8/8/8/8/8/8/8/8 w\n")
    assert int(pa.table(fastgen.scan(path)).to_pandas()["key"][0]) == fastgen.ChessBoard().key


def test_the_first_moves_from_a_fen_have_no_time_spent(tmp_path):
    text = (
        '[TimeControl "7200"] [FEN "7k/8/8/8/8/8/8/K7 w - - 0 30"] 30. Ka2 {[%clk 0:05:00]} Kh7 Ka1 {[%clk 0:04:00]} *'
    )
    assert analyzed(tmp_path, {"a.pgn": text}, columns="times")["time_spent"].to_pylist() == [None, None, 60, None]


def test_a_xiangqi_book_knows_its_own_start(path):
    path.write_text("1. C2=5 H8+7 1-0")
    (entry,) = Book.build(path, path.with_name("b.parquet")).moves("startpos")
    assert str(entry.move) == "h2e2"


def test_a_damaged_book_is_a_clear_error(path):
    Book.build(path, book := path.with_name("b.parquet"))
    data = book.read_bytes()
    (damaged := path.with_name("c.parquet")).write_bytes(data[:8] + bytes(60) + data[68:])
    with pytest.raises(FastgenError, match="damaged"):
        Book(damaged).moves("startpos")


def test_a_null_line_in_json_lines_is_no_crash(tmp_path):
    row = json.dumps({"fen": KINGS})
    (path := tmp_path / "a.jsonl").write_text(f"{row}\nnull\n{row}\n")
    result = processes.fastgen("analyze", path, "-o", "-")
    assert result.returncode in (0, 2)
    assert "Traceback" not in result.stderr


def test_lists_of_categories_are_copied(tmp_path):
    tags = pa.LargeListArray.from_arrays([0, 2], pa.array(["a", "b"], pa.large_string()).dictionary_encode())
    pq.write_table(pa.table({"fen": [KINGS], "tags": tags}), path := tmp_path / "a.parquet")
    assert analyzed(tmp_path, path)["tags"].to_pylist() == [["a", "b"]]


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
def test_escape_characters_do_not_reach_the_terminal(tmp_path):
    (path := tmp_path / "\x1b]0;a.pgn").write_text('[White "\x1b]0;b"] 1. e4 *\n\n1. Zz *')
    reader, terminal = os.openpty()
    processes.finish(processes.start("-m", "fastgen", "games", path, stdout=terminal, stderr=terminal))
    shown = os.read(reader, 1 << 16)
    os.close(reader), os.close(terminal)
    assert b"]0;a" in shown
    assert b"]0;b" in shown
    assert b"\x1b]" not in shown
