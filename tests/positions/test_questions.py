"""Each method of Positions, against the boards."""

from collections import Counter
from functools import cache

import numpy as np
import pytest

import fastgen
from fastgen import PieceType, Positions, Side
from fastgen.board.boards import board_at
from fastgen.spec.pieces import PIECE_VALUES
from tests.support.boards import BOARDS, random_plies
from tests.support.cases import cases
from tests.support.random_positions import random_positions


@cache
def sample(game):
    boards = list(map(board_at, random_positions(game, 700)))
    boards += [BOARDS[game](each.values[1]["fen"]) for each in cases("moves") if each.values[0] == game]
    boards.append(BOARDS[game]("7k/5Q2/6K1/8/8/8/8/8 b" if game == "chess" else "3k5/R8/9/9/9/9/9/9/9/4K4 b"))
    board = BOARDS[game]()
    return boards + [board.copy(stack=False) for _ in random_plies(board, 0, 100)]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("fastgen.runtime.threads.BLOCK_ROWS", 301)


def mates_in_one(board):
    def mates(move):
        board.push(move)
        return board.is_checkmate(), board.pop()

    return any(mates(move)[0] for move in board.legal_moves)


def squares(board):
    return range(len(board._game.squares))


QUESTIONS = {
    "count_moves": lambda board: len(board.legal_moves),
    "is_check": lambda board: board.is_check(),
    "is_checkmate": lambda board: board.is_checkmate(),
    "is_stalemate": lambda board: board.is_stalemate(),
    "is_insufficient_material": lambda board: board.is_insufficient_material(),
    "has_mate_in_one": mates_in_one,
    "keys": lambda board: board.key,
    "fens": lambda board: board.fen(),
    "checkers": lambda board: [square in board.checkers() for square in squares(board)],
    "pieces": lambda board: [
        piece.piece_type * (1 if piece.color else -1) if piece else 0 for piece in map(board.piece_at, squares(board))
    ],
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_one_value_a_row(game, name):
    expected = list(map(QUESTIONS[name], sample(game)))
    assert len(set(map(str, expected))) > 1
    for threads in (1, 3):
        assert getattr(Positions.from_boards(sample(game)), name)(threads=threads).tolist() == expected


@pytest.mark.parametrize("side", [None, Side.WHITE, Side.BLACK])
def test_questions_about_a_side(game, side):
    positions = Positions.from_boards(boards := sample(game)[::3])
    answers = (
        getattr(positions, name)(side).tolist()
        for name in ("attacks", "pinned", "piece_counts", "material", "mobility")
    )
    for board, attacks, pinned, counts, material, mobility in zip(boards, *answers, strict=True):
        own = board.turn if side is None else side
        assert attacks == [len(board.attackers(own, square)) for square in squares(board)]
        assert pinned == [square in board.pinned(own) for square in squares(board)]
        types = Counter(piece.piece_type for piece in board.piece_map().values() if piece.color == own)
        assert counts == [types[number] for number in range(len(PieceType) + 1)]
        assert material == sum(PIECE_VALUES[game][number] * count for number, count in types.items())
        if own == board.turn or not board.is_check():
            waiting = board.copy()
            if own != board.turn:
                waiting.push("--")
            assert mobility == len(waiting.legal_moves)


def test_mobility_leaves_out_the_capture_of_the_king():
    assert Positions.from_fens(["R3k3/8/8/8/8/8/8/7K b"]).mobility(Side.WHITE).tolist() == [3 + 7 + 3]


def test_moves_children_and_play(game):
    positions = Positions.from_boards(boards := sample(game))
    (codes, offsets), texts, children = (
        positions.legal_moves(),
        positions.legal_moves(uci=True)[0],
        positions.children()[0],
    )
    assert offsets.tolist() == [0, *np.cumsum([len(board.legal_moves) for board in boards])]
    fens, keys = children.fens(), children.keys()
    for board, start in zip(boards, offsets, strict=False):
        for index, move in enumerate(board.legal_moves, start=start):
            board.push(move)
            assert codes[index] == move.code
            assert texts[index] == move.uci()
            assert fens[index] == board.fen()
            assert keys[index] == board.key
            board.pop()
    parents = positions[np.arange(len(boards)).repeat(np.diff(offsets))]
    for moves in (codes, texts, codes.tolist(), [move for board in boards for move in board.legal_moves]):
        assert np.array_equal(np.asarray(parents.play(moves)), np.asarray(children))


@pytest.mark.parametrize("depth", [0, 1, 3])
def test_perft(game, depth):
    boards = sample(game)[::20]
    assert Positions.from_boards(boards).perft(depth).tolist() == [
        fastgen.perft(board, depth, threads=1) for board in boards
    ]


def test_distinct_positions(game):
    positions = Positions.from_fens([BOARDS[game]().fen()])
    for _ in range(3):
        positions = positions.children()[0]
    expected = Counter(" ".join(fen.split()[:4]) for fen in positions.fens())
    distinct, counts = positions.distinct()
    assert [(" ".join(fen.split()[:4]), count) for fen, count in zip(distinct.fens(), counts, strict=True)] == list(
        expected.items()
    )
    assert game == "xiangqi" or len(distinct) == 5362  # OEIS A083276


def test_distinct_ignores_an_illegal_en_passant_capture_and_groups_bad_rows():
    fens = [
        "8/8/8/8/R2pP2k/8/8/4K3 b - -",
        "8/8/8/8/3pP2k/8/8/4K3 b - -",
        "8/8/8/8/3pP2k/8/8/4K3 b - e3",
        None,
        None,
        "",
    ]
    fens += ["8/8/8/8/R2Pp2k/8/8/4K3 b - d3", "8/8/8/8/R2Pp2k/8/8/4K3 b - - 5 9"]
    assert Positions.from_fens(fens, errors="flag").distinct()[1].tolist() == [1, 1, 1, 2, 1, 2]


@pytest.mark.parametrize("fens", [[], [None], ["x", None, ""]], ids=str)
def test_bad_rows_and_no_rows(game, fens):
    positions = Positions.from_fens(fens, game=game, errors="flag")
    for name in (*QUESTIONS, "attacks", "pinned", "piece_counts", "material", "mobility", "turns"):
        answer, expected = getattr(positions, name)(), {"count_moves": -1, "mobility": -1, "fens": None}.get(name, 0)
        assert len(answer) == len(fens), name
        assert set(answer.flat) <= {expected}, name
    assert positions.perft(2).tolist() == [-1] * len(fens)
    assert len(positions.children()[0]) == 0
    assert positions.legal_moves(uci=True)[1].tolist() == [0] * (len(fens) + 1)
    assert positions.play(["e4"] * len(fens)).errors.tolist() == positions.errors.tolist()
    assert positions.distinct()[1].sum() == len(fens)
