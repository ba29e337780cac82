"""Repetitions and other endings, wherever the game ends and the stack begins."""

import numpy as np
import pytest

from fastgen import ChessBoard, XiangqiBoard, jit
from tests.support.boards import BOARDS, THERE_AND_BACK, board_after
from tests.support.cases import cases


def line(game, fen, moves, root):
    """Stack, ply and history, with the first `root` moves played on the board."""
    board = board_after(game, moves[:root], fen)
    stack, history = board.stack(len(moves) - root + 1), board.history_keys()
    for ply, text in enumerate(moves[root:]):
        if move := board.parse_move(text):
            jit.play(stack[ply], move.code, stack[ply + 1])
        else:
            jit.play_null(stack[ply], stack[ply + 1])
        board.push(move)
    return stack, len(stack) - 1, history


@pytest.mark.parametrize(("name", "case"), cases("outcome"))
def test_known_outcomes(name, case):
    moves, board = case["moves"], board_after(name, case["moves"], case["fen"])
    expected = {"1/2-1/2": jit.DRAW, "1-0" if board.turn else "0-1": jit.WIN}.get(case["result"], jit.LOSS)
    earlier = sum(board.is_repetition(count) for count in range(2, 12))
    for root in {0, len(moves) // 3, max(len(moves) - 1, 0), len(moves)}:
        stack, ply, history = line(name, case["fen"], moves, root)
        assert jit.repetitions(stack, ply, history) == earlier
        if case["reason"] in ("checkmate", "stalemate"):
            assert jit.no_move_result(stack[ply]) == expected
        if case["reason"] in ("perpetual_check", "perpetual_chase", "repetition", "fivefold_repetition"):
            assert jit.repetition_result(stack, ply, history) == expected


def test_one_cycle_is_judged_too():
    moves = ["a0a9", "d9d8", "a9a8", "d8d9", "a8a9", "d9d8"]
    fen = "3k5/9/9/9/9/9/9/9/9/R3K4 w"
    assert jit.repetition_result(*line("xiangqi", fen, moves[:-1], 2)) == jit.WIN
    assert jit.repetition_result(*line("xiangqi", fen, moves, 2)) == jit.LOSS


@pytest.mark.parametrize("root", [0, 1, 2])
@pytest.mark.parametrize(("rank", "earlier"), [("R2p3k", 1), ("3p3k", 0)])
def test_only_a_legal_en_passant_capture_makes_a_difference(root, rank, earlier):
    fen = f"8/8/8/8/{rank}/8/4P3/4K3 w"
    assert jit.repetitions(*line("chess", fen, ["e2e4", "h4h5", "e1d1", "h5h4", "d1e1"], root)) == earlier


def test_nothing_repeats_across_a_null_move(game):
    there, _, back, _ = THERE_AND_BACK[game]
    assert jit.repetitions(*line(game, None, [there, "--", back, "--"], 0)) == 0
    assert jit.repetitions(*line(game, None, ["--", "--", *THERE_AND_BACK[game]], 0)) == 1


def test_a_clock_longer_than_the_known_game_reads_nothing_beyond_it(game):
    fen = BOARDS[game]().fen().replace(" 0 1", " 90 80")
    assert [jit.repetitions(*line(game, fen, THERE_AND_BACK[game][:plies], 1)) for plies in (3, 4)] == [0, 1]


def test_keys_of_another_game_are_harmless():
    board = XiangqiBoard("R2k5/9/9/9/9/9/9/9/9/4K4 b - - 50 50")
    assert jit.repetition_result(board.stack(1), 0, np.full(50, board.key, np.uint64)) == jit.DRAW


@pytest.mark.parametrize(
    ("board", "limit", "expected"),
    [
        (lambda: ChessBoard("7k/8/8/8/8/8/8/R3K3 b - - 99 90"), None, False),
        (lambda: ChessBoard("7k/8/8/8/8/8/8/R3K3 b - - 100 90"), None, True),
        (lambda: ChessBoard("7k/8/8/8/8/8/8/R3K3 b - - 100 90"), 150, False),
        (lambda: ChessBoard("R6k/8/6K1/8/8/8/8/8 b - - 100 90"), None, False),
        (lambda: XiangqiBoard("3k5/9/9/9/9/9/9/9/9/R3K4 b - - 119 90"), None, False),
        (lambda: XiangqiBoard("3k5/9/9/9/9/9/9/9/9/R3K4 b - - 120 90"), None, True),
        (lambda: XiangqiBoard("3k5/R8/9/9/9/9/9/9/9/4K4 b - - 120 90"), None, False),
    ],
)
def test_the_move_clock_yields_to_a_win(board, limit, expected):
    assert jit.is_clock_draw(board().stack(1)[0], limit) is expected
