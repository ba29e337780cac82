"""How games end."""

import pytest

from fastgen import ChessBoard, FastgenError, Outcome, Side, XiangqiBoard
from tests.support.boards import BOARDS, THERE_AND_BACK, board_after
from tests.support.cases import cases


def verdict(board):
    outcome = board.outcome()
    return (outcome.result, outcome.reason) if outcome else (None, None)


@pytest.mark.parametrize(("name", "case"), cases("outcome"))
def test_known_outcomes(name, case):
    board = board_after(name, case["moves"], case["fen"])
    assert verdict(board) == (case["result"], case["reason"])
    assert board.claimable_draws() == case.get("claimable", [])
    assert board.is_game_over() == (case["result"] is not None)
    assert board.result() == (case["result"] or "*")


@pytest.mark.parametrize(("name", "case"), [each for each in cases("outcome") if each.values[0] == "xiangqi"])
def test_xiangqi_verdicts_hold_with_the_colours_swapped(name, case):
    placement, side, *rest = case["fen"].split()
    fen = " ".join(["/".join(reversed(placement.swapcase().split("/"))), "b" if side == "w" else "w", *rest])
    moves = [move.translate(str.maketrans("0123456789", "9876543210")) for move in case["moves"]]
    assert verdict(board_after(name, moves, fen)) == (
        {"1-0": "0-1", "0-1": "1-0"}.get(case["result"], case["result"]),
        case["reason"],
    )


def test_the_winner_is_a_side():
    assert board_after("chess", "f3 e5 g4 Qh4").outcome() == Outcome("checkmate", Side.BLACK)
    assert XiangqiBoard("3k5/R8/9/9/9/9/9/9/9/4K4 b").outcome() == Outcome("stalemate", Side.RED)
    assert ChessBoard("7k/5Q2/6K1/8/8/8/8/8 b").outcome().winner is None


def test_a_claim_ends_the_game_only_if_it_is_made():
    board = board_after("chess", THERE_AND_BACK["chess"] * 2)
    assert board.outcome() is None
    assert board.outcome(claim_draw=True) == Outcome("threefold_repetition", None)
    assert board.result(claim_draw=True) == "1/2-1/2"


@pytest.mark.parametrize(("limit", "clock", "is_over"), [(100, 99, False), (100, 100, True), (None, 10**6, False)])
def test_the_no_capture_limit(limit, clock, is_over):
    board = XiangqiBoard(f"3k5/8r/9/9/9/9/9/9/R8/4K4 w - - {clock} 1", no_capture_limit=limit)
    assert [each.is_game_over() for each in (board, board.copy(), board.root(), eval(repr(board)))] == [is_over] * 4


@pytest.mark.parametrize("limit", [0, -1, 1.5, "60"])
def test_a_bad_limit(limit):
    with pytest.raises(FastgenError, match="no_capture_limit"):
        XiangqiBoard(no_capture_limit=limit)


def test_repetitions_are_counted_and_taken_back(game):
    board = board_after(game, THERE_AND_BACK[game] * 3)
    assert [board.is_repetition(count) for count in (1, 4, 5)] == [True, True, False]
    assert not board.copy(stack=False).is_repetition(2)
    board.pop()
    assert [board.is_repetition(count) for count in (3, 4)] == [True, False]


def test_a_clock_larger_than_the_history_reads_nothing_before_the_first_ply(game):
    assert not BOARDS[game](BOARDS[game]().fen().replace(" 0 1", " 99 80")).is_repetition(2)


def test_passing_is_neither_check_nor_chase():
    assert verdict(board_after("xiangqi", ["--"] * 4)) == ("1/2-1/2", "repetition")


def test_the_last_three_occurrences_are_judged():
    fen, checks = "3k5/9/9/9/9/9/9/9/9/R3K4 w", "a0a9 d9d8 a9a8 d8d9 a8a9 d9d8 a9a8 d8d9 a8a9"
    assert verdict(board_after("xiangqi", checks, fen)) == ("0-1", "perpetual_check")
    assert verdict(board_after("xiangqi", f"{checks} d9d8 a9a7 d8d9 a7a9", fen)) == ("1/2-1/2", "repetition")
