"""The columns about the move and the game."""

import io
import math

import pyarrow as pa
import pytest

import fastgen
from fastgen import jit
from tests.analysis.test_inputs import GAMES, parquet
from tests.support.boards import BOARDS
from tests.support.games import pgn, random_game
from tests.support.tables import ABOUT_GAMES, START, analyzed, cells

ABOUT_MOVES = "san", "piece", "captured", "gives_check", "see"


@jit.kernel
def see(stack, move):
    return jit.see(stack[0], move)


def signature(board, order):
    letters = [piece.symbol() for piece in board.piece_map().values()]
    sides = ("".join(letter * letters.count(letter) for letter in side) for side in (order, order.lower()))
    return "v".join(sides).upper().replace("V", "v")


def test_they_equal_the_boards_answers(tmp_path, game):
    games, expected = [random_game(game, seed, 200) for seed in range(25)], []
    order = "KQRBNP" if game == "chess" else "KRCNABP"
    for each in games:
        board = each.board()
        for move in each.moves:
            text = board.san(move) if game == "chess" else board.wxf(move)
            taken = board.piece_type_at(move.to_square) or int(board.is_capture(move))  # en passant takes a pawn
            taken *= board.is_capture(move)
            row = (
                text,
                board.piece_type_at(move.from_square),
                taken,
                board.gives_check(move),
                see(board.stack(1), move.code),
            )
            expected.append((*row, signature(board, order)))
            board.push(move)
        expected.append((None,) * 5 + (signature(board, order),))
    table = analyzed(tmp_path, {"a.pgn": pgn(games)}, columns=ABOUT_GAMES)
    assert cells(table, *ABOUT_MOVES, "material_signature") == expected
    middle = analyzed(tmp_path, tmp_path / "a.pgn", columns=ABOUT_GAMES, min_ply=7, max_ply=30)
    assert middle.to_pylist() == [row for row in table.to_pylist() if 7 <= row["ply"] <= 30]


def test_special_moves_as_python_chess_sees_them(tmp_path):
    chess = pytest.importorskip("chess.pgn")
    text = '[FEN "r3k2r/1P6/8/8/3p4/8/4P3/R3K2R w KQkq - 0 1"]\n\n1. e4 dxe3 2. bxa8=N O-O 3. O-O-O -- 4. Rd8 *'
    table = analyzed(tmp_path, {"a.pgn": text}, columns=ABOUT_GAMES)
    assert table["san"].to_pylist()[:-1] == [node.san() for node in chess.read_game(io.StringIO(text)).mainline()]
    assert cells(table, "piece", "captured") == [(1, 0), (1, 1), (1, 4), (6, 0), (6, 0), (0, 0), (4, 0), (None, None)]


def test_the_most_pieces_of_one_kind(tmp_path):
    fen = "k7/8/8/8/8/1N6/NNNNNNNN/KNNNNNNN b - - 0 1"
    table = analyzed(tmp_path, {"a.fen": f"{fen}\nwrong/fen\n{START}"}, columns="material_signature")
    whole = "KQRRBBNN" + "P" * 8
    assert table["material_signature"].to_pylist() == [f"K{'N' * 16}vK", None, f"{whole}v{whole}"]


def test_types_and_what_is_unknown(tmp_path):
    table = analyzed(tmp_path, {"a.pgn": GAMES}, columns=ABOUT_GAMES)
    kinds = dict.fromkeys(("san", "result", "material_signature"), "string") | {"piece": "int8", "see": "int32"}
    kinds |= {"gives_check": "bool", "white_rating": "int16", "time_spent": "double", "eval_after": "double"}
    assert {name: str(table[name].type) for name in kinds} == kinds
    assert cells(table, "san", "result", "white_rating", "black_rating", "eval_after") == [
        *(("f3", "0-1", 2000, 2100, -0.5), ("e5", "0-1", 2000, 2100, None), ("g4", "0-1", 2000, 2100, -math.inf)),
        *(("Qh4#", "0-1", 2000, 2100, None), (None, "0-1", 2000, 2100, None)),
        *(("e4", "1-0", None, 2100, None), (None, "1-0", None, 2100, None), (None,) * 5),
        *(("C2=5", None, None, None, None), (None,) * 5),
    ]


@pytest.mark.parametrize(
    ("control", "clocks", "expected"),
    [
        ("60+2", [60, 60, 55, 61, 57], [(60, 0), (60, 0), (60, 7), (60, 1), (55, 0)]),  # as on Lichess
        ("60+2", [59.5, 61, 50.1], [(60, 2.5), (60, 1), (59.5, 11.4)]),
        ("60+2", [30, 60, 25, 55], [(30, 0), (60, 0), (30, 5), (60, 7)]),  # White gives up half the time
        ("60", [58, 57, 70, 50], [(60, 2), (60, 3), (58, None), (57, 7)]),  # White is given more
        ("60+0", [58, None, 50, 40], [(60, 2), (60, None), (58, 8), (None, None)]),
        ("?", [58, 57, 50], [(None, None), (None, None), (58, None)]),
    ],
)
def test_times(tmp_path, game, control, clocks, expected):
    played = random_game(game, 0, len(clocks), headers={"TimeControl": control})
    played.comments = {ply: f"[%clk 0:00:{each}]" for ply, each in enumerate(clocks, start=1) if each}
    table = analyzed(tmp_path, {"a.pgn": pgn([played] * 2)}, columns="times")
    assert cells(table, "clock_before", "time_spent") == [*expected, (None, None)] * 2


def test_a_tables_cells_count_as_tags(tmp_path):
    rows = {"movetext": ["1. e4 {[%clk 0:00:50]}", "1. d4"], "Result": ["0-1", None], "WhiteElo": [1500, None]}
    table = analyzed(tmp_path, {"a.parquet": parquet(rows | {"TimeControl": ["60+1"] * 2})}, columns=ABOUT_GAMES)
    assert cells(table, "result", "white_rating", "time_spent")[::2] == [("0-1", 1500, 11), (None, None, None)]


def test_positions_have_none_of_them(tmp_path, game):
    (path := tmp_path / "a.fen").write_text(BOARDS[game]().fen())
    with pytest.warns(UserWarning, match="no input holds games, so these columns are null: san, result"):
        table = pa.table(fastgen.scan(path, columns="san,result"))
    assert cells(table, "san", "result") == [(None, None)]


def test_all_includes_them(tmp_path):
    names = analyzed(tmp_path, {"a.pgn": GAMES}, columns="all").column_names
    assert {*ABOUT_GAMES.split(","), "white_rating", "time_spent", "ending"} - {"ratings", "times"} <= {*names}
