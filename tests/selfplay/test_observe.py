"""Each encoding's own input planes."""

import json
import pickle
from pathlib import Path

import chess
import numpy as np
import pytest

import fastgen
from fastgen import ArgumentError, ChessBoard, Encoding, Environment, Positions, XiangqiBoard
from tests.support.networks import NAMES, OTHER_STARTS, PROGRAMS, along, board_at, checksum, some_games
from tests.support.selfplay import ENCODINGS, random_actions, wrong_buffers

RECORDED = list(map(json.loads, (Path(__file__).parents[1] / "data" / "observations.jsonl").read_text().splitlines()))
SHAPES = dict(zip(NAMES, [(112, 8, 8), (8, 8, 119), (8, 8, 111), (124, 10, 9), (15, 10, 9)], strict=True))


def recorded(name):
    cases, game = [case for case in RECORDED if case["encoding"] == name], Encoding(name).game
    assert len(cases) >= 3
    return [(board_at(game, f"{case['fen']} moves {case['moves']}"), case["crc"]) for case in cases]


@pytest.mark.parametrize("name", NAMES)
def test_boards_and_environments_give_what_the_program_gave(name):
    encoding = Encoding(name)
    for board, expected in recorded(name):
        planes = encoding.observe(along(board))
        assert checksum(planes) == expected
        assert planes.shape[1:] == SHAPES[name]
        assert planes.dtype == (bool if name == "pettingzoo" else np.float32)
        assert np.array_equal(encoding.observe(board), planes[-1])
        games = Environment(encoding, 1, starts=board.root())
        for ply, move in enumerate(board.move_stack):
            if ply % 50 < 35:  # it also catches up after a pause
                assert np.array_equal(games.observe()[0], planes[ply])
            games.step(encoding.encode(games.positions, [move.uci()]))


@pytest.mark.slow
@pytest.mark.parametrize("name", PROGRAMS)
def test_against_the_real_program(name):
    """It needs the extra `networks`."""
    for board in some_games(name, 4, 200, seed=3):
        assert np.array_equal(Encoding(name).observe(along(board)), list(PROGRAMS[name](board)))


def test_px0s_clock_stops_for_endless_checks():
    boards = [board for board, _ in recorded("px0")]
    assert (Encoding("px0").observe(boards)[:, 121, 0, 0] < [board.halfmove_clock for board in boards]).any()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("rows", "plies"), [(7, {}), (100, {"min_ply": 9, "max_ply": 70}), (10_000, {})])
def test_history_crosses_the_edges_of_batches(name, rows, plies, tmp_path):
    encoding, boards = Encoding(name), [board for board, _ in recorded(name)]
    fastgen.write_games(tmp_path / "a.pgn", boards)
    wanted = slice(plies.get("min_ply"), plies.get("max_ply", 1000) + 1)
    expected = encoding.observe([each for board in boards for each in list(along(board))[wanted]] * 2)
    batches = list(fastgen.scan([tmp_path / "a.pgn"] * 2, rows=rows, **plies))
    assert np.array_equal(np.concatenate([encoding.observe(batch) for batch in batches]), expected)


def test_rows_without_a_past_and_bad_rows(game, tmp_path):
    encoding, fens = Encoding(ENCODINGS[game]), OTHER_STARTS[game]
    expected = np.insert(encoding.observe([board_at(game, fen) for fen in fens]), 1, 0, axis=0)
    given = [fens[0], "8/8 w", *fens[1:]]
    assert np.array_equal(encoding.observe(Positions.from_fens(given, errors="flag")), expected)
    (tmp_path / "a.csv").write_text("\n".join(["fen", *given]))
    (tmp_path / "a.pgn").write_text("".join(f'[FEN "{fen}"]\n\n*\n\n' for fen in given))
    for file in ("a.csv", "a.pgn"):
        for rows in (1, 10):
            batches = fastgen.scan(tmp_path / file, rows=rows, game=game)
            assert np.array_equal(np.concatenate([encoding.observe(batch) for batch in batches]), expected)
    assert encoding.observe([]).shape == (0, *SHAPES[ENCODINGS[game]])


def test_a_null_move_and_a_board_of_python_chess():
    board = chess.Board()
    for move in ("e4", "--", "d4"):
        board.push_san(move)
    planes = Encoding("lc0").observe(board)
    assert np.array_equal(planes, Encoding("lc0").observe([ChessBoard(board)])[0])
    assert np.array_equal(planes[13:25], planes[26:38])
    assert planes[6, 4].tolist() == [0, 0, 0, 1, 1, 0, 0, 0]
    assert planes[19, 4].sum() == 1
    assert not planes[52:104].any()


@pytest.mark.parametrize("name", NAMES)
def test_many_games_on_threads_with_restarts_and_pickles(name):
    games, rng = Environment(name, 2500, max_plies=25, threads=2), np.random.default_rng(0)
    for step in range(40):
        games.reset(slice(step, None, 40))
        games.step(random_actions(games, rng))
        if step % 13 == 0:
            planes, rows = games.observe(dtype=np.float16), range(0, 2500, 7)
            assert np.array_equal(planes[rows], games.encoding.observe(map(games.board, rows), dtype=np.float16))
    assert np.array_equal(games.encoding.observe(pickle.loads(pickle.dumps(games)), dtype=np.float16), planes)


@pytest.mark.parametrize("name", NAMES)
def test_every_dtype_and_the_callers_array(name):
    encoding, boards = Encoding(name), list(along(recorded(name)[0][0]))[:30]
    exact = encoding.observe(boards, dtype=np.float32)
    for dtype in (bool, np.uint8, np.int16, np.int64, np.float16, np.float64, np.longdouble):
        out, expected = np.ones(exact.shape, dtype), exact.astype(dtype)
        if out.dtype.kind == "f" or np.array_equal(expected, exact):
            assert encoding.observe(boards, out=out) is out
        else:
            with pytest.warns(UserWarning, match="cannot hold the counter in plane"):
                encoding.observe(boards, out=out)
        assert np.array_equal(out, expected)
    for wrong, cause in wrong_buffers(exact):
        with pytest.raises(ArgumentError, match=cause):
            encoding.observe(boards, dtype=np.float32, out=wrong)


def test_what_cannot_be_observed():
    lc0 = Encoding("lc0")
    for source in (XiangqiBoard(), [ChessBoard(), XiangqiBoard()], Environment("px0", 1)):
        with pytest.raises(ArgumentError, match="is for chess, not for xiangqi"):
            lc0.observe(source)
    for source, cause in ((ChessBoard().fen(), "observe takes"), (None, "observe takes"), ([1], "row 0: 1 is not")):
        with pytest.raises(ArgumentError, match=cause):
            lc0.observe(source)
    games = Environment(Encoding.from_labels(lc0.labels, flip="mirror"), 1)
    with pytest.raises(ArgumentError, match="no input planes of its own"):
        games.observe()
    assert np.array_equal(lc0.observe(games)[0], lc0.observe(ChessBoard()))
