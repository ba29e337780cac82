"""Copying games with their history, as a tree search does."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from fastgen import ArgumentError, ChessBoard, Encoding, Environment, FastgenError, IllegalMoveError
from tests.support.boards import BOARDS, THERE_AND_BACK
from tests.support.selfplay import ENCODINGS, random_actions

DATA = Path(__file__).parents[1] / "data"


def play(games, moves):
    return [games.step(games.encoding.encode(games.positions, [move] * len(games))) for move in moves][-1]


def lines(boards):
    return [(board.root().fen(), board.move_stack) for board in boards]


def test_a_tree_of_copies_agrees_with_boards(game):
    size, rng = 40, np.random.default_rng(0)
    tree = Environment(ENCODINGS[game], size, auto_reset=False, max_plies=110)
    boards, reasons = list(tree.positions), set()
    for time in range(350):
        rows = rng.integers(size, size=8) if time % 5 == 0 else rng.permutation(size)[:30]
        places = rng.permutation(size)[:8] if time % 5 == 0 else rows
        twins, copies, actions = tree.take(rows), [boards[row].copy() for row in rows], []
        was_over = [board.is_game_over(claim_draw=True) or len(board.move_stack) == 110 for board in copies]
        assert twins.mask().any(axis=1).tolist() == [not over for over in was_over]
        for board, is_over in zip(copies, was_over, strict=True):
            if is_over:
                actions.append(rng.integers(-5, 10_000))
                continue
            legal, back = board.legal_moves, board.move_stack[-2].uci() if len(board.move_stack) > 1 else ""
            legal = [move for move in legal if move.uci() == back[2:4] + back[:2] and rng.random() < 0.4] or legal
            actions.append(tree.encoding.index(board, move := legal[rng.integers(len(legal))]))
            board.push(move)
        step = twins.step(actions)
        assert list(map(step.outcome, range(len(rows)))) == [board.outcome(claim_draw=True) for board in copies]
        assert step.truncated.tolist() == ((twins.plies == 110) & ~step.terminated).tolist()
        assert not step.rewards[was_over].any()
        reasons |= {step.outcome(row).reason if step.terminated[row] else "cut" for row in np.flatnonzero(was_over)}
        tree.put(places, twins)
        for place, board in zip(places, copies, strict=True):
            boards[place] = board
        if time % 25 == 0:
            tree.reset(0)
            boards[0], tree = BOARDS[game](), pickle.loads(pickle.dumps(tree)) if time % 2 else tree
            assert lines(map(tree.board, range(size))) == lines(boards)
            assert np.array_equal(tree.observe(), tree.encoding.observe(boards))
            assert tree.reached.fens().tolist() == [board.fen() for board in boards]
    assert reasons >= {"cut", "threefold_repetition" if game == "chess" else "repetition"}


def test_a_finished_game_keeps_its_result_until_it_is_reset():
    games = Environment("lc0", 2, starts=["7k/5Q2/6K1/8/8/8/8/8 w", ChessBoard().fen()], auto_reset=False)
    assert games.step(games.encoding.encode(games.positions, ["Qg7#", "e4"])).rewards.tolist() == [1, 0]
    with pytest.raises(IllegalMoveError, match="row 1"):
        games.step([-1, -1])
    step = games.step([-1, games.encoding.index(games.board(1), "e5")])
    assert step.rewards[0] == 0
    assert step.results[0] == 1
    assert step.outcome(0).reason == "checkmate"
    assert games.plies.tolist() == [1, 2]
    assert games.indices()[1].tolist() == [0, 0, 29]
    assert games.board(-2).is_checkmate()
    games.reset(0)
    assert games.plies.tolist() == [0, 2]
    assert games.mask().any(axis=1).tolist() == [True, True]


def test_stepping_copies_equals_stepping_the_games_even_through_restarts():
    starts, rng = [ChessBoard.from_chess960_pos(number) for number in range(7)], np.random.default_rng(0)
    direct, copied = (Environment("lc0", 5, starts=starts, max_plies=3) for _ in range(2))
    for _ in range(20):
        actions = random_actions(direct, rng)
        direct.step(actions)
        for rows in (np.arange(5) < 2, slice(2, 4), -1):
            (twins := copied.take(rows)).step(np.atleast_1d(actions[rows]))
            copied.put(rows, twins)
        assert lines(map(copied.board, range(5))) == lines(map(direct.board, range(5)))
        assert copied.reached.fens().tolist() == direct.reached.fens().tolist()


def test_games_that_have_restarted_go_on_in_a_tree(game):
    games = Environment(ENCODINGS[game], 2, max_plies=2)
    tree = Environment(ENCODINGS[game], 3, max_plies=2, auto_reset=False)
    assert play(games, THERE_AND_BACK[game][:2]).truncated.all()
    tree.put([2, 0], games)
    assert play(tree, THERE_AND_BACK[game][:2]).truncated.all()
    with pytest.raises(ArgumentError, match="game 0 of those to put is finished"):
        games.put([0, 1], tree.take([0, 1]))


def test_putting_into_itself_and_twice_into_a_row():
    games = Environment("px0", 3, no_capture_limit=50)
    games.step(games.indices()[0][:3])
    before = lines(map(games.board, range(3)))
    games.put([1, 2, 1], games)
    assert lines(map(games.board, range(3))) == [before[0], before[2], before[1]]
    assert games.board(0).no_capture_limit == 50


def test_threads_may_put_both_ways():
    pair = Environment("lc0", 50), Environment("lc0", 50)
    play(pair[0], ["e4"])
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda way: [pair[way].put(slice(None), pair[1 - way]) for _ in range(500)], (0, 1)))
    assert pair[0].plies.tolist() == pair[1].plies.tolist()


def test_what_take_and_put_refuse():
    games = Environment("lc0", 4)
    for wrong in (4, np.array([0, 4]), np.array([-5]), [0.5], "all", [True], True, None):
        with pytest.raises(ArgumentError, match="no index for 4 games"):
            games.take(wrong)
    for call, cause in (
        (lambda: games.take([]), "at least one"),
        (lambda: games.board(4), "row must"),
        (lambda: games.put([0, 1], games.take(0)), "rows chooses 2 games, but there are 1"),
        (lambda: games.put(0, ChessBoard()), "must be a fastgen.Environment"),
        (lambda: games.put(0, Environment("px0", 1)), "encoding="),
        (lambda: games.put(0, Environment("lc0", 1, claim_draw=False)), "claim_draw=False"),
        (lambda: games.put(0, Environment("lc0", 1, max_plies=9)), "max_plies=9"),
    ):
        with pytest.raises(ArgumentError, match=cause):
            call()


def test_the_first_pickle_format_says_what_it_lacks():
    for saved in pickle.loads((DATA / "environments_v1.pickle").read_bytes()):
        games, encoding = pickle.loads(pickle.dumps(saved)).take([0]), Encoding(ENCODINGS[saved.encoding.game])
        with pytest.warns(UserWarning, match="lacks the history of up to its first 7 plies") as caught:
            planes, board = encoding.observe(games), games.board(0)
        assert [each.filename for each in caught] == [__file__] * 2
        assert board.move_stack == []
        assert board.fen() == games.positions[0].fen()
        assert np.array_equal(planes[0], encoding.observe(board))
        assert play(games, THERE_AND_BACK[games.encoding.game][-1:]).terminated[0]
        assert np.array_equal(encoding.observe(games)[0], encoding.observe(type(board)()))


def test_the_second_pickle_format():
    for games in pickle.loads((DATA / "environments_v2.pickle").read_bytes()):
        moves = THERE_AND_BACK[games.encoding.game] * 2
        boards = [BOARDS[games.encoding.game](f"startpos moves {' '.join(moves[:plies])}") for plies in (7, 8)]
        assert lines(map(games.board, (0, 1))) == lines(boards)
        assert games.step([games.encoding.index(boards[0], moves[7]), -1]).terminated.tolist() == [True, True]


@pytest.mark.parametrize(
    "change",
    [
        {"lines": b"\xff\xff"},
        {"lines": ChessBoard().parse_move("d4").code.to_bytes(2, "little")},
        {"lines": b""},
        {"root_plies": (2).to_bytes(8, "little")},
        {"finished": (1).to_bytes(8, "little")},
        {"start_stride": -1},
    ],
)
def test_a_pickle_with_wrong_moves_is_refused(change):
    play(games := Environment("lc0", 1), ["e4"])
    with pytest.raises(FastgenError, match="damaged"):
        object.__new__(Environment).__setstate__(games.__getstate__() | change)
