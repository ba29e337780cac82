"""fastgen.search and the examples."""

import math

import numpy as np
import pytest

import fastgen
from examples import alphabeta, mcts
from fastgen import ChessBoard, FastgenError, XiangqiBoard, search
from fastgen.board.boards import board_at, board_of
from fastgen.engine.clock import GameClock
from fastgen.kernels.engine.evaluation import evaluate
from tests.support import processes
from tests.support.boards import BOARDS, board_after
from tests.support.cases import cases
from tests.support.random_positions import random_positions

MATE_IN_ONE = {"chess": "6k1/5ppp/8/8/8/8/8/R3K3 w", "xiangqi": "4k4/R8/9/9/9/9/9/9/9/3K4R w"}


def mates_in(board, moves):
    """By trying everything."""

    def loses(moves):
        if not board.legal_moves:
            return board.is_check() or board.game == "xiangqi"
        return moves > 0 and all(after(reply, wins, moves) for reply in board.legal_moves)

    def wins(moves):
        return any(after(move, loses, moves - 1) for move in board.legal_moves)

    def after(move, question, moves):
        board.push(move)
        answer = question(moves)
        board.pop()
        return answer

    return wins(moves)


@pytest.mark.slow
def test_a_hunt_for_a_mate_is_exact(game):
    found = 0
    for board in map(board_at, random_positions(game, 400)):
        if len(board.occupied) < 20 and not board.is_game_over():
            result = search(board, mate=2)
            assert (result.mate in (1, 2)) == mates_in(board, 2), board
            found += result.mate in (1, 2)
    assert found > 3


def test_every_line_is_legal_and_limits_hold(game):
    for board in map(board_at, random_positions(game, 150)):
        fen, result = board.fen(), search(board, nodes=3000, hash_mb=1)
        assert board.fen() == fen
        assert result.nodes <= 3000
        assert (result.move is None) == (not board.legal_moves)
        assert result.pv[:1] == [result.move] * bool(result.move)
        for move in result.pv:
            assert board.is_legal(move)
            board.push(move)


def test_a_search_is_repeatable(game):
    first, second = (search(None, game=game, depth=7) for _ in range(2))
    assert first.depth == 7
    assert first.pv == second.pv
    assert first.score == second.score
    assert first.nodes == second.nodes


def test_the_evaluation_is_the_same_for_both_colours(game):
    for position in random_positions(game, 200):
        placement, side = position.fen().split()[:2]
        mirror = board_of(f"{'/'.join(reversed(placement.swapcase().split('/')))} {'b' if side == 'w' else 'w'}")
        assert evaluate(mirror.stack(1)[0]) == evaluate(position.records[0])


@pytest.mark.parametrize(
    ("fen", "move", "mate"),
    [
        ("r5Qk/6pp/7N/8/8/8/8/6K1 b", "a8g8", -1),
        ("r6k/6pp/7N/8/8/1Q6/8/6K1 w", "b3g8", 2),
        ("8/5P1k/5K2/8/8/8/8/8 w", "f7f8r", 2),
        ("3k5/9/R8/9/9/9/9/9/9/4K4 w", "a7a8", 1),  # stalemate wins
    ],
)
def test_known_mates(fen, move, mate):
    assert search(fen, depth=9).mate == search(fen, depth=9, moves=[move]).mate == mate


@pytest.mark.parametrize(
    ("fen", "score", "mate"),
    [
        ("R5k1/5ppp/8/8/8/8/8/4K3 b", -32000, 0),
        ("7k/5Q2/6K1/8/8/8/8/8 b", 0, None),
        ("3k5/R8/9/9/9/9/9/9/9/4K4 b", -32000, 0),
    ],
)
def test_a_finished_game_has_no_move(fen, score, mate):
    result = search(fen)
    assert result.move is None
    assert result.pv == []
    assert result.score == score
    assert result.mate == mate


def test_the_game_before_the_root_counts():
    board = board_after("chess", "g8f6 a1b1 f6g8 b1a1 g8f6 a1b1 f6g8", "rq2k1n1/8/8/8/8/8/7P/R6K b")
    assert search(board.fen(), depth=5).score < -500
    assert search(board, depth=5).score == 0
    assert str(search(board, depth=5).move) == "b1a1"


def test_the_move_clock_counts():
    assert search("7k/8/8/8/8/8/8/R3K3 w - - 99 90", depth=5).score == 0
    fen = "3k5/4a4/3a5/9/9/9/9/9/9/R4K3 w - - 119 90"
    assert search(fen, depth=3).score == 0
    assert search(XiangqiBoard(fen, no_capture_limit=None), depth=3).score > 0


@pytest.mark.parametrize(
    ("name", "case"), [each for each in cases("outcome") if "perpetual" in str(each.values[1]["reason"])]
)
def test_it_does_not_lose_by_perpetual_check_or_chase(name, case):
    board = board_after(name, case["moves"], case["fen"])
    offender = not board.outcome().winner
    board.pop()
    move = board.pop() if board.turn != offender else board.parse_move(case["moves"][-1])
    assert search(board, depth=3, moves=[move]).score == -20_000
    result = search(board, depth=3)
    assert (
        result.move != move
        or len(board.legal_moves) == 1
        or search(board, depth=3, moves=set(board.legal_moves) - {move}).mate
    )


def test_wild_positions_end_on_time():
    result = search("k7/qqqqqqqq/qqqqqqqq/qqqqqqqq/QQQQQQQQ/QQQQQQQQ/QQQQQQQQ/7K w", seconds=np.float32(0.05))
    assert result.move is not None


def test_chess960_castling_is_named_as_the_board_names_it():
    board = ChessBoard("4k3/8/8/8/8/8/8/1K5R w H")
    assert str(search(board, depth=2, moves=["O-O"]).move) == "b1h1"


@pytest.mark.parametrize(
    "options",
    [
        *({name: value} for name in ("depth", "nodes", "mate", "hash_mb") for value in (0, 1.5, "3")),
        *({"seconds": value} for value in (-1, math.nan, math.inf, "1", True)),
        *({"moves": value} for value in ([], "e2e4", ["e2e5"], ["--"], 5, [5])),
        {"depth": 101},
        {"hash_mb": 1 << 40},
        {"game": "go"},
    ],
    ids=str,
)
def test_bad_arguments(options):
    with pytest.raises(FastgenError):
        search("startpos", **options)


@pytest.mark.parametrize("left", [0, 0.01, 0.5, 60])
@pytest.mark.parametrize("increment", [0, 0.1, 30])
@pytest.mark.parametrize("moves_to_go", [None, 1, 2, 100])
def test_a_budget_leaves_time_on_the_clock(left, increment, moves_to_go):
    seconds, most = GameClock(left, increment, moves_to_go).budget(0.02)
    assert most == max(left - 0.02, 0)
    assert seconds <= 0.7 * most
    assert left < 0.5 or seconds > left / 200


def test_the_alpha_beta_example_agrees_with_minimax(game):
    def minimax(depth):
        if depth == 0:
            return 0
        scores = []
        for move in board.legal_moves:
            victim = board.piece_at(move.to_square)
            board.push(move)
            scores.append((alphabeta.VALUES[victim.piece_type] if victim else 0) - minimax(depth - 1))
            board.pop()
        return max(scores)

    board = board_after(game, {"chess": "e4 d5", "xiangqi": "C2=5 C8=5"}[game])
    assert alphabeta.best_move(board, 3)[1] == minimax(3)


def test_both_examples_find_a_mate(game):
    for move in (
        alphabeta.best_move(BOARDS[game](MATE_IN_ONE[game]), 2)[0],
        mcts.best_move(BOARDS[game](MATE_IN_ONE[game]), 3000)[0],
    ):
        assert board_after(game, [move], MATE_IN_ONE[game]).result() == "1-0"


def test_playouts_follow_their_seed(game):
    first, again, other = (mcts.best_move(BOARDS[game](), 2000, seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(("game", "script", "size"), [("chess", "alphabeta", 3), ("xiangqi", "mcts", 200)])
@pytest.mark.slow
def test_the_examples_run_as_programs(game, script, size):
    move = processes.python(f"examples/{script}.py", game, size).split()[0]
    assert move in fastgen.divide(None, 1, game=game)
