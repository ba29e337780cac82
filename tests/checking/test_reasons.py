from itertools import permutations

import pytest

from fastgen import ChessBoard, XiangqiBoard
from fastgen.board.boards import board_at
from fastgen.checking.explain import _fault, why_extra, why_missing
from tests.support.random_positions import random_positions

XIANGQI = XiangqiBoard().fen()


def board_of(fen):
    return (ChessBoard if fen.count("/") == 7 else XiangqiBoard)(fen)


def test_every_illegal_move_has_a_reason_and_no_legal_one_has(game):
    for position in random_positions(game, 120):
        board, squares = board_at(position), position.game.squares
        legal = {move.uci(): move for move in board.legal_moves}
        own = [
            name for name, square in squares.items() if (piece := board.piece_at(square)) and piece.color == board.turn
        ]
        for move in {a + b for a, b in permutations(squares, 2) if a in own} | set(legal):
            if move not in legal:
                assert _fault(board, move), (board.fen(), move)
                continue
            assert why_missing(board, move).startswith(f"{move} is legal: the ")
            assert _fault(board, move) is None or board.is_castling(legal[move]), (board.fen(), move)


@pytest.mark.parametrize(
    ("fen", "move", "reason"),
    [
        ("7k/8/8/K2pP2r/8/8/8/8 w - d6", "e5d6", "would leave the king in check from h5"),
        ("7k/8/8/K2pP3/8/8/8/8 w", "e5d6", "the pawn on d5 did not just move two squares"),
        ("5rk1/8/8/8/8/8/8/R3K2R w KQ", "e1g1", "through check on f1, from f8"),
        ("4r1k1/8/8/8/8/8/8/R3K2R w KQ", "e1a1", "out of check, from e8"),
        ("1k6/8/8/8/8/8/8/RN2K2R w KQ", "o-o-o", "on b1 is in the way"),
        ("7k/P7/8/8/8/8/8/K7 w", "a7a8", "must become a queen"),
        ("7k/P7/8/8/8/8/8/K7 w", "h8h7", "the opponent's"),
        ("7k/P7/8/8/8/8/8/K7 w", "a1a0", "a0 is off the board"),
        ("7k/8/8/8/8/n7/P7/K7 w", "a2a4", "blocked on a3"),
        (XIANGQI, "b0d1", "the horse's leg is blocked on c0"),
        (XIANGQI, "b2b7", "exactly one screen to capture, and has none"),
        (XIANGQI, "a3b3", "sideways only beyond the river"),
        (XIANGQI, "d0c1", "the advisor cannot leave the palace"),
        ("3k5/9/9/9/9/2B6/3N5/9/9/4K4 w", "c4e2", "the elephant's eye is blocked on d3"),
        ("3k5/9/9/9/9/2B6/3N5/9/9/4K4 w", "c4e6", "cannot cross the river"),
        ("3k5/9/9/9/9/9/9/9/9/4K4 w", "e0d0", "generals facing"),
        ("3k5/9/4c4/9/9/9/R8/9/9/4K4 w", "a3e3", "would leave the general in check from e7"),
    ],
)
def test_the_reason_is_the_right_one(fen, move, reason):
    assert reason in why_extra(board_of(fen), move)


@pytest.mark.parametrize(
    ("fen", "move", "remark"),
    [
        ("7k/P7/8/8/8/8/8/K7 w", "a7a8n", "becomes a knight"),
        ("r6k/8/8/8/8/8/R7/K7 w", "a2a3", "pinned"),
        ("r6k/8/8/8/8/8/1R6/K7 w", "b2a2", "answers the check from a8"),
        (XIANGQI, "b2b9", "captures the horse on b9 over its screen on b7"),
    ],
)
def test_what_is_special_about_a_missing_move(fen, move, remark):
    assert remark in why_missing(board_of(fen), move)
