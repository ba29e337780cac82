"""Making, indexing and storing Positions."""

import io
import os
import pickle
import random
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from fastgen import (
    AmbiguousMoveError,
    ArgumentError,
    ChessBoard,
    FastgenError,
    FenError,
    GameFileError,
    IllegalMoveError,
    InvalidMoveError,
    PositionError,
    Positions,
    XiangqiBoard,
)
from fastgen.board.position import Position
from tests.support.boards import BOARDS
from tests.support.cases import cases
from tests.support.games import pgn, random_game
from tests.support.random_positions import random_positions

DATA = Path(__file__).parent.parent / "data"
START, KINGS = ChessBoard().fen(), "7k/8/8/8/8/8/8/K7 w - - 0 1"
FENS = [START, None, "nonsense", KINGS]
COLUMNS = {
    "list": lambda: FENS,
    "generator": lambda: iter(FENS),
    "objects": lambda: np.array([START, np.nan, "nonsense", KINGS], object),
    "StringDType": lambda: np.array(FENS, np.dtypes.StringDType(na_object=None)),
    "arrow": lambda: pa.array(["x", *FENS])[1:],
    "chunks": lambda: pa.chunked_array([FENS[:1], [], FENS[1:]], pa.large_string()),
    "views": lambda: pa.array(FENS, pa.string_view()),
    "dictionary": lambda: pa.array(FENS).dictionary_encode(),
    "mixed": lambda: [START.encode(), None, 5, KINGS],
    "surrogate": lambda: [START, None, "\ud800", KINGS],
    "pandas": lambda: pytest.importorskip("pandas").Series(FENS, index=[9, 8, 7, 6]),
    "pandas objects": lambda: pytest.importorskip("pandas").Series([START, None, 5, KINGS], dtype=object),
    "pandas categories": lambda: pytest.importorskip("pandas").Series(FENS, dtype="category"),
    "polars": lambda: pytest.importorskip("polars").Series(FENS),
    "polars categories": lambda: (polars := pytest.importorskip("polars")).Series(FENS, dtype=polars.Categorical),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_any_column(name):
    positions = Positions.from_fens(COLUMNS[name](), errors="flag")
    assert positions.fens().tolist() == [START, None, None, KINGS]
    assert positions.valid.tolist() == [True, False, False, True]
    assert positions.errors[0] is None
    assert positions.errors[1] == "the FEN is missing"
    assert bool(positions.errors[2])


@pytest.mark.parametrize("dtype", ["U", "S"])
def test_numpy_text_with_a_stride(dtype):
    assert Positions.from_fens(np.array([START, "x", KINGS], dtype)[::2]).fens().tolist() == [START, KINGS]


@pytest.mark.filterwarnings("ignore:.*castling right")
def test_each_fen_is_read_as_a_board_reads_it(game):
    rng, fens = (
        random.Random(0),
        [each.values[1]["input"] for kind in ("fen", "reject") for each in cases(kind) if each.values[0] == game],
    )
    for position in random_positions(game, 500):
        fen, at = position.fen(), rng.randrange(len(position.fen()))
        fens += [fen, fen[:at] + rng.choice("/18kKp x-") + fen[at + rng.randrange(2) :]]
    positions = Positions.from_fens(fens, game=game, errors="flag")
    for fen, found, reason in zip(fens, positions.fens(), positions.errors, strict=True):
        try:
            assert found == Position.from_fen(fen, game=game).fen()
            assert reason is None
        except FastgenError:
            assert found is None
            assert bool(reason)


@pytest.mark.parametrize(
    ("fen", "reason"),
    [
        ("", "empty"),
        (KINGS + " x", "follows"),
        ("8/8/8/8/8/8/8/k7", "White has no king"),
        ("P6k/8/8/8/8/8/8/K7", "never be"),
        ("7k/8/8/8/8/8/8/K6R", "in check"),
    ],
)
def test_reasons(fen, reason):
    assert reason in Positions.from_fens([fen], errors="flag").errors[0]


def test_the_first_bad_row_raises():
    for fen, kind in (
        ("x", FenError),
        (None, FenError),
        ("8/8/8/8/8/8/8/8", PositionError),
        (XiangqiBoard().fen(), FenError),
    ):
        with pytest.raises(kind, match="row 2: "):
            Positions.from_fens([START, START, fen, "y"])
    assert Positions.from_fens([None, "x", START, *[XiangqiBoard().fen()] * 2], errors="flag").game == "xiangqi"


def test_bad_arguments():
    for fens in (START, None, 5, np.array([[START]]), pa.table({"fen": [START]}), {START: 1}):
        with pytest.raises(ArgumentError, match="column of strings"):
            Positions.from_fens(fens)
    for call in (
        lambda: Positions([START]),
        lambda: Positions.from_fens([], errors="ignore"),
        lambda: Positions.from_fens([], game="xiangqi", chess960=True),
        lambda: Positions.from_fens([]).count_moves(threads=0),
        lambda: Positions.from_fens([]).material(2),
        lambda: Positions.from_boards([ChessBoard(), XiangqiBoard()]),
        lambda: Positions.from_boards([START]),
        lambda: Positions.from_fens([START]).play(["e4", "e4"]),
        lambda: Positions.from_fens([START]).play("e4"),
        lambda: Positions.concatenate([]),
        lambda: Positions.concatenate([Positions.from_boards([board()]) for board in BOARDS.values()]),
    ):
        with pytest.raises(ArgumentError):
            call()


@pytest.mark.parametrize(
    ("move", "kind", "reason"),
    [
        ("Nd2", AmbiguousMoveError, "ambiguous"),
        ("Ke3", IllegalMoveError, "illegal"),
        ("zz", InvalidMoveError, "malformed"),
        (None, InvalidMoveError, "missing"),
        (1 << 70, IllegalMoveError, "illegal"),
    ],
)
def test_a_bad_move(move, kind, reason):
    positions, moves = (
        Positions.from_fens(["7k/8/8/8/8/8/8/KN3N2 w"] * 2),
        [0 if isinstance(move, int) else "Ka2", move],
    )
    with pytest.raises(kind, match="row 1: "):
        positions.play(moves)
    assert positions.play(moves, errors="flag").errors.tolist() == [None, f"the move is {reason}"]


def test_indexing():
    positions = Positions.from_fens(FENS, errors="flag")
    fens = positions.fens()
    for index in (
        slice(1, None),
        slice(None, None, -2),
        [3, 0, 0],
        [],
        positions.valid,
        np.array([-1]),
        [True, False, False, True],
    ):
        assert positions[index].fens().tolist() == fens[index].tolist()
    assert positions[-1] == ChessBoard(KINGS)
    assert list(positions[positions.valid]) == [ChessBoard(), ChessBoard(KINGS)]
    assert np.concatenate([positions, positions[:1]]).fens().tolist() == [*fens, START]
    with pytest.raises(PositionError, match="row 1"):
        positions[1]
    for index in (4, [4], "turn", ["turn"], None, True, 1.0, [True], (0, 1), np.zeros((1, 1), int)):
        with pytest.raises(ArgumentError, match="no index"):
            positions[index]
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(positions)["turn"] = 7


def test_from_games(game):
    first, second = (random_game(game, seed, 10) for seed in range(2))
    text, boards = pgn(first).replace(" *", " zz *") + pgn(second), []
    for each in (first, second):
        board = each.board()
        boards += [board.fen(), *(board.push(move) or board.fen() for move in each.moves), None]
    assert Positions.from_games(io.StringIO(text), errors="flag").fens().tolist() == boards[:-1]
    assert (
        Positions.from_games(io.StringIO(text), where=lambda tags: tags["Round"] == "1").fens().tolist()
        == boards[12:-1]
    )
    with pytest.raises(GameFileError, match="zz"):
        Positions.from_games(io.StringIO(text))


@pytest.mark.parametrize("mmap", [True, False])
@pytest.mark.parametrize("size", [0, 500])
def test_saving_and_pickling(tmp_path, game, mmap, size):
    fens = [None, *(position.exact_fen() for position in random_positions(game, 500))][:size]
    positions = Positions.from_fens(fens, game=game, chess960=game == "chess", errors="flag")
    positions.save(tmp_path / "a")
    loaded = Positions.load(tmp_path / "a", mmap=mmap)
    loaded.save(tmp_path / "a")
    for again in (loaded, Positions.load(tmp_path / "a"), pickle.loads(pickle.dumps(loaded))):
        assert again.game == game
        assert again.keys().tolist() == positions.keys().tolist()
        assert again.errors.tolist() == positions.errors.tolist()


def test_the_first_format_opens_and_is_as_documented():
    data, chess = (DATA / "chess_v1.positions").read_bytes(), Positions.load(DATA / "chess_v1.positions")
    assert chess.fens().tolist() == ["r3k3/8/8/3pP3/8/8/8/4K2R w Kq d6 0 7", None, "1k2r3/8/8/8/8/8/8/BNQ4K b k - 3 9"]
    assert chess.errors[1] == "White has no king"
    assert chess[2].chess960
    assert data[:32] == b"fastgen\x1a\1\0\0\0\0\0\0\0chess\0\0\0\3\0\0\0\0\0\0\0"
    planes = [0, 1 << 4 | 1 << 7 | 1 << 56 | 1 << 60, 1 << 4 | 1 << 35 | 1 << 36 | 1 << 60, 1 << 35 | 1 << 56 | 1 << 60]
    assert data[64:112] == np.array(planes, "<u8").tobytes() + b"\0\0\0\0\7\0\0\0\x80\1\x2b\0\1\0\0\0"
    for xiangqi in (
        Positions.load(DATA / "xiangqi_v1.positions"),
        pickle.loads((DATA / "positions_v1.pickle").read_bytes()),
    ):
        assert xiangqi.fens().tolist() == [XiangqiBoard().fen()]


def test_a_wrong_file_is_refused(tmp_path):
    data, path = (DATA / "chess_v1.positions").read_bytes(), tmp_path / "a"
    for wrong, cause in (
        (b"", "not a file"),
        (data[:-1], "cut off"),
        (data[:8] + b"\2" + data[9:], "upgrade"),
        (data.replace(b"chess", b"shogi"), "damaged"),
    ):
        path.write_bytes(wrong)
        with pytest.raises(FastgenError, match=cause):
            Positions.load(path)
    with pytest.raises(FastgenError, match="cannot be read"):
        Positions.load(tmp_path / "none")


def test_a_damaged_row_is_refused_or_is_a_position(game):
    fens = [position.exact_fen() for position in random_positions(game, 100)]
    rng, rows, refused = random.Random(0), np.asarray(Positions.from_fens(fens, chess960=game == "chess")), 0
    for _ in range(3000):
        data = bytearray(rng.choice(rows).tobytes())
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        positions = Positions.__new__(Positions)
        positions.__setstate__({"version": 1, "game": game, "rows": bytes(data)})
        try:
            fen, count = positions.fens()[0], positions.count_moves()[0]
        except PositionError:
            refused += 1
        else:
            board = BOARDS[game](" ".join(fen.split()[:4]), **({"chess960": True} if game == "chess" else {}))
            assert (count, len(positions.children()[0])) == (len(board.legal_moves),) * 2
    assert 100 < refused < 2900


@pytest.mark.parametrize("change", ["cut", "rewritten", "replaced", "deleted"])
def test_a_mapped_file_that_changes(tmp_path, change):
    Positions.from_fens([START] * 40_000).save(path := tmp_path / "a")
    loaded, read = Positions.load(path, mmap=True), Positions.load(path)
    part = loaded[20_000:]
    assert part.count_moves()[-1] == 20
    if change == "cut":
        os.truncate(path, 100)
    elif change == "rewritten":
        with path.open("r+b") as file:
            file.write(b"\xff" * path.stat().st_size)
        os.utime(path, ns=(0, 0))  # the clock may not have ticked
    elif change == "replaced":
        Positions.from_fens([]).save(path)
    else:
        path.unlink()
    assert read.count_moves()[-1] == 20
    for use in (part.count_moves, loaded.fens, lambda: loaded[-1], lambda: pickle.dumps(part), lambda: part.valid):
        with pytest.raises(FastgenError, match="has changed") if change in ("cut", "rewritten") else nullcontext():
            use()
