"""Every field of a position that a file gives is used, or named in an error."""

import csv
import io
import random

import pytest

from fastgen import FastgenError, Positions, XiangqiBoard
from fastgen.formats.delimited import blocks
from fastgen.sources.stream import Stream
from tests.analysis.test_inputs import parquet
from tests.support import processes
from tests.support.tables import KINGS, START, analyzed, cells

BOARD, XIANGQI = "r3k2r/8/8/3pP3/8/8/8/R3K2R", XiangqiBoard().fen().split()[0]
CHESS960 = "bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w KQkq - 0 1"


@pytest.mark.parametrize(
    ("text", "fields", "operations"),
    [
        ("w KQkq bm e6;", "w KQkq - 0 1", "bm e6;"),
        ("w KQkq \u2013 3 4", "w KQkq - 3 4", ""),
        ("B KQkq -", "b KQkq - 0 1", ""),
        ("w\xa0Kq\xa0D6\xa0bm e6;", "w Kq d6 0 1", "bm e6;"),
        ("b bm Kd7;", "b - - 0 1", "bm Kd7;"),
        ("b ce 30;", "b - - 0 1", "ce 30;"),
        ("; id a", "w - - 0 1", "id a"),
        ("b KQ 5 9 [0.5]", "b KQ - 5 9", "[0.5]"),
        ("w KQkq - 7 bm e6;", "w KQkq - 7 1", "bm e6;"),
        ("w KQkq - 1-0", "w KQkq - 0 1", "1-0"),
        ("w KQkq - hmvc 17; fmvn 54;", "w KQkq - 17 54", "hmvc 17; fmvn 54;"),
        ("w\xa0fmvn\xa03;\xa0hmvc\xa02;", "w - - 2 3", "fmvn\xa03;\xa0hmvc\xa02;"),
        ('b - - c0 "a; hmvc 9"; fmvn 3', "b - - 0 3", 'c0 "a; hmvc 9"; fmvn 3'),
    ],
)
def test_lines_of_epd(tmp_path, text, fields, operations):
    table = analyzed(tmp_path, {"a.epd": f"{BOARD} {text}\nstartpos\n"})
    assert cells(table, "fen", "operations", "error") == [(f"{BOARD} {fields}", operations, None), (START, "", None)]


@pytest.mark.parametrize(
    ("text", "field"),
    [
        ("black KQkq - bm Kd7;", "side"),
        ("x KQkq -", "side"),
        ("w KQkx - 0 1", "castling"),
        ("w O-O - bm e6;", "castling"),
        ("w KQkq d5 bm e6;", "en passant"),
        ("w KQkq -- 0 1", "en passant"),
        ("w; KQkq; -", "side"),
        ("w KQkq - hmvc x;", "counter"),
    ],
)
def test_a_field_that_is_not_understood_is_named(tmp_path, text, field):
    assert field in analyzed(tmp_path, {"a.epd": f"{KINGS}\n{BOARD} {text}\n"})["error"][1].as_py()


def test_lines_of_xiangqi(tmp_path):
    lines = ["B - - 3 4 bm h9g7", "b 残局", "b \u2013 \u2013 hmvc 3; fmvn 4;"]
    table = analyzed(tmp_path, {"a.epd": "\n".join(f"{XIANGQI} {line}" for line in lines)})
    assert table["fen"].to_pylist() == [f"{XIANGQI} b - - {clocks}" for clocks in ("3 4", "0 1", "3 4")]


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        (f"board,turn,castling,ep\n{BOARD},w,Kq,d6\n", "w Kq d6 0 1"),
        (f"En Passant;Side to move;Castling_Rights;FEN\nNone;Black;KQ;{BOARD}\n", "b KQ - 0 1"),
        (f"fen,halfmove_clock,fullmove_number\n{BOARD} b k -,3.0,12\n", "b k - 3 12"),
        (f"board,a,b,c,score\n{BOARD},b,Q,-,35\n", "b Q - 0 1"),
        (f"{BOARD},b,Q,-,3,12\n", "b Q - 3 12"),
        (f"{BOARD};b;Q;-\n", "b Q - 0 1"),
        (f"fen,turn,color\n{BOARD} b q - 1 2,17,white\n", "b q - 1 2"),
        (f'{{"board": "{BOARD}", "white_to_move": 0, "castling": "k"}}\n', "b k - 0 1"),
        (parquet({"board": [BOARD], "turn": [False], "ep": [None], "fmvn": [7]}), "b - - 0 7"),
    ],
    ids=range(9),
)
def test_fields_in_columns(tmp_path, content, fields):
    assert cells(analyzed(tmp_path, {"a": content}), "fen", "error") == [(f"{BOARD} {fields}", None)]


def test_cells_that_are_no_fields(tmp_path):
    rows = ["1,-,-", ",-,-", "w,15,-", "w,K Q,-", "w,-,43"]
    table = analyzed(tmp_path, {"a": "board,stm,castling,ep\n" + "\n".join(f"{BOARD},{row}" for row in rows)})
    for error, field in zip(table["error"], ("side", "side", "castling", "castling", "en passant"), strict=True):
        assert field in error.as_py()
    assert analyzed(tmp_path, {"a": f"board,side\n{XIANGQI},黑\n"})["fen"][0].as_py() == f"{XIANGQI} b - - 0 1"


@pytest.mark.parametrize(
    ("content", "words"),
    [(f"board,winner\n{BOARD},b\n", "no side to move"), (f"fen,can_castle_short\n{BOARD} w,1\n", "can_castle_short")],
)
def test_columns_that_may_be_fields_are_refused(tmp_path, content, words):
    with pytest.raises(FastgenError, match=words):
        analyzed(tmp_path, {"a": content})


@pytest.mark.parametrize(
    ("first", "others"),
    [("oops,1", ",0"), (",1", ",0"), ("8/8/8/8 w,a", ",b"), ("oops,win", ",win"), ("8/8/8/8 w", ""), ("x,p1", ",p2")],
)
def test_a_bad_first_row_is_no_header(tmp_path, first, others):
    table = analyzed(tmp_path, {"a.csv": f"{first}\n{first}\n{START}{others}\n{KINGS}{others}\n"})
    assert [error is None for error in table["error"].to_pylist()] == [False, False, True, True]


@pytest.mark.parametrize("header", ["position,label", "0,1", "Made on 1/2/2020\nposition,label", "a/b/c,label"])
def test_a_header_is_no_bad_row(tmp_path, header):
    assert analyzed(tmp_path, {"a.csv": f"{header}\n{START},1\n"})["error"].to_pylist() == [None]


def test_games_in_a_column_named_moves(tmp_path):
    table = analyzed(tmp_path, {"a.csv": "id,turns,Moves\ng1,3,d4 Nf6 c4\n"})
    assert cells(table, "move", "id") == [("d2d4", "g1"), ("g8f6", "g1"), ("c2c4", "g1"), (None, "g1")]
    assert len(analyzed(tmp_path, {"a.csv": f"board,moves\n{START},d4 Nf6\n"})) == 1


def test_chess960_rights_need_no_flag(tmp_path):
    assert analyzed(tmp_path, {"a.epd": f"{CHESS960}\n{START}\n"})["fen"].to_pylist() == [CHESS960, START]
    assert Positions.from_fens([CHESS960]).fens()[0] == CHESS960


@pytest.mark.filterwarnings("error")
def test_chess960_keeps_its_rights(tmp_path):
    assert analyzed(tmp_path, {"a.epd": CHESS960}, chess960=True)["fen"].to_pylist() == [CHESS960]


@pytest.mark.parametrize("command", [("perft", 1, "--fen"), ("show",), ("verify",), ("analyze",)])
def test_each_command_takes_chess960_rights(tmp_path, command):
    (path := tmp_path / "a.epd").write_text(f"{CHESS960} ;D1 20")
    result = processes.fastgen(*command, CHESS960 if command[0] in ("perft", "show") else path)
    assert result.returncode == 0
    assert "castling" not in result.stderr


@pytest.mark.parametrize(
    ("control", "speed"),
    [
        ("1/259200", "correspondence"),
        ("1/3600", "correspondence"),
        ("86400+0", "correspondence"),
        ("40/7200:3600", "classical"),
        ("40/300", "blitz"),
        ("1/15", "rapid"),
        ("0.5+0.05", "ultrabullet"),
        ("600", "600+0"),
    ],
)
def test_time_controls(tmp_path, control, speed):
    text = f'[TimeControl "{control}"] 1. e4 *\n[TimeControl "60+1"] 1. e4 *'
    assert analyzed(tmp_path, {"a.pgn": text}, time_control=speed)["game_number"].to_pylist() == [1, 1]


def test_blocks_end_where_the_csv_module_ends_rows():
    def rows(data):
        return [row for row in csv.reader(io.StringIO(data.decode(), newline="")) if row]

    rng = random.Random(0)
    for _ in range(2000):
        data = bytes(rng.choices(b'a,""\n\r', k=20)) + b'x",y\n'
        parts = list(blocks(Stream("", [data]), ",", rng.randrange(1, 9)))
        assert [row for part in parts for row in rows(part)] == rows(data)


def test_bars_after_a_fen_set_off_columns(tmp_path):
    table = analyzed(tmp_path, {"a.epd": f"{START}|23|0.5\n"})
    assert cells(table, "fen", "column_2", "column_3") == [(START, "23", "0.5")]
