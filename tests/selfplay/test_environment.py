import pickle
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from fastgen import (
    ArgumentError,
    ChessBoard,
    Encoding,
    Environment,
    FastgenError,
    IllegalMoveError,
    PositionError,
    Positions,
    Step,
    XiangqiBoard,
)
from fastgen.selfplay import environment
from fastgen.spec.chess import CHESS
from tests.support import processes
from tests.support.boards import BOARDS, THERE_AND_BACK
from tests.support.cases import cases
from tests.support.selfplay import ENCODINGS, random_actions, some_positions, wrong_buffers


def playable(game):
    positions = some_positions(game)
    return positions[(positions.count_moves() > 0) & ~positions.is_insufficient_material()]


def step_both(games, boards, moves, claim_draw=True):
    """Play the moves in the environment and on the boards, and compare. Returns the step."""
    expected = games.encoding.mask(Positions.from_boards(boards))
    indices, offsets = games.indices()
    assert np.array_equal(games.mask(), expected)
    assert np.array_equal(np.diff(offsets), expected.sum(axis=1))
    assert expected[np.arange(len(games)).repeat(np.diff(offsets)), indices].all()
    step = games.step([games.encoding.index(board, move) for board, move in zip(boards, moves, strict=True)])
    for row, (board, move) in enumerate(zip(boards, moves, strict=True)):
        mover = board.turn
        board.push(move)
        outcome = board.outcome(claim_draw=claim_draw)
        winner = outcome and outcome.winner
        assert step.outcome(row) == outcome
        assert step.terminated[row] == (outcome is not None)
        assert step.rewards[row] == (0 if winner is None else 1 if winner == mover else -1)
        assert step.results[row] == (0 if winner is None else 1 if winner else -1)
    assert games.reached.fens().tolist() == [board.fen() for board in boards]
    return step


@pytest.mark.parametrize(
    ("name", "claim_draw", "reasons"),
    [
        ("lc0", True, "checkmate insufficient_material fifty_moves threefold_repetition"),
        ("pgx", False, "checkmate insufficient_material seventyfive_moves fivefold_repetition"),
        ("px0", True, "checkmate sixty_moves repetition perpetual_check perpetual_chase"),
    ],
)
def test_games_replay_on_the_boards(name, claim_draw, reasons):
    rng, seen = np.random.default_rng(1), Counter()
    starts = playable(Encoding(name).game)
    old = Positions.from_fens(
        [fen.rsplit(" ", 2)[0] + f" {90 if claim_draw else 140} 90" for fen in starts[:20].fens()],
        chess960=name != "px0",
    )
    games = Environment(name, 48, starts=np.concatenate([old, starts]), max_plies=170, claim_draw=claim_draw)
    boards = list(games.positions)

    def choose(row, board):
        legal, played = list(board.legal_moves), board.move_stack
        # Half of the games like to take their last move back, so that repetitions of every kind arise.
        if row % 2 and len(played) > 1 and rng.random() < 0.85:
            back = played[-2].uci()[2:4] + played[-2].uci()[:2]
            legal = [move for move in legal if move.uci() == back] or legal
        return legal[rng.integers(len(legal))]

    for time in range(500):
        if time % 97 == 0:
            games = pickle.loads(pickle.dumps(games))
        step = step_both(games, boards, [choose(*each) for each in enumerate(boards)], claim_draw)
        assert step.truncated.tolist() == [
            len(board.move_stack) == 170 and not over for board, over in zip(boards, step.terminated, strict=True)
        ]
        for row in np.flatnonzero(step.terminated | step.truncated):
            seen[step.outcome(row).reason if step.terminated[row] else "truncated"] += 1
            boards[row] = games.positions[row]
        assert games.plies.tolist() == [len(board.move_stack) for board in boards]
    assert set(seen) >= {*reasons.split(), "truncated"}


@pytest.mark.parametrize(("game", "case"), [each for each in cases("outcome") if each.values[1].get("moves")])
def test_the_known_endings(game, case):
    board = BOARDS[game](case["fen"])
    if board.is_game_over():
        with pytest.raises(PositionError):
            Environment(ENCODINGS[game], 1, starts=board, claim_draw=False)
        return
    games = Environment(ENCODINGS[game], 1, starts=board, claim_draw=False)
    for move in case["moves"]:
        if step_both(games, [board], [move], claim_draw=False).terminated[0]:
            break


def test_the_no_capture_limit():
    for limit, reason in ((3, "sixty_moves"), (None, "repetition")):
        games, board = Environment("px0", 1, no_capture_limit=limit, max_plies=8), XiangqiBoard(no_capture_limit=limit)
        for move in (THERE_AND_BACK["xiangqi"] * 2)[:limit]:
            step = step_both(games, [board], [move])
        assert step.outcome(0).reason == reason
        assert not step.truncated[0]


def test_an_illegal_action_changes_nothing(game):
    games, rng = Environment(ENCODINGS[game], 3000, threads=2), np.random.default_rng(0)
    out = games.step(random_actions(games, rng))
    before, actions = pickle.dumps((games, out)), random_actions(games, rng).astype(np.int64)
    for wrong in (games.mask()[2900].argmin(), -1, len(games.encoding), actions[2900] + (1 << 32)):
        with pytest.raises(IllegalMoveError, match=f"row 2900: index {wrong} "):
            games.step(np.where(np.arange(3000) == 2900, wrong, actions), out=out)
    for wrong in (actions[1:], actions[:, None], actions * 1.0, actions > 0, None, "e2e4", [[1], [1, 2]]):
        with pytest.raises(ArgumentError, match="actions must"):
            games.step(wrong)
    for number, right in enumerate(out):
        for wrong, cause in wrong_buffers(right):
            with pytest.raises(ArgumentError, match=f"{Step._fields[number]}.*{cause}"):
                games.step(actions, out=(*out[:number], wrong, *out[number + 1 :]))
    assert pickle.dumps((games, out)) == before


def test_threads_and_buffers_change_no_result(game):
    one, many = (Environment(ENCODINGS[game], 4099, starts=playable(game), max_plies=9, threads=n) for n in (1, 3))
    rng, out = np.random.default_rng(0), None
    for _ in range(20):
        actions = random_actions(one, rng)
        step, earlier, out = one.step(actions), out, many.step(actions, out=out)
        assert all(map(np.array_equal, step, out))
        assert earlier is None or all(old is new for old, new in zip(earlier, out, strict=True))
    assert np.array_equal(one.mask(), many.mask())


def test_threads_may_share_an_environment(game):
    games = Environment(ENCODINGS[game], 4, max_plies=30)

    def play(seed):
        rng = np.random.default_rng(seed)
        for _ in range(300):
            with suppress(IllegalMoveError):  # another thread has moved
                games.step(random_actions(games, rng))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(play, range(4)))
    assert np.array_equal(games.mask(), games.encoding.mask(games.positions))


def test_a_forked_child_steps_with_threads():
    script = """if True:
        import multiprocessing, fastgen
        games = fastgen.Environment("lc0", 4096, threads=2)
        def step():
            games.step(games.mask().argmax(axis=1))
        step()
        child = multiprocessing.get_context("fork").Process(target=step)
        child.start(), child.join(60), print(child.exitcode)"""
    assert processes.python("-c", script) == "0"


def test_each_game_takes_every_start_and_reset_chooses_rows():
    starts = [ChessBoard.from_chess960_pos(number) for number in range(6)]
    games, seen = Environment("lc0", 4, starts=starts), []
    for _ in starts:
        seen.append(games.positions.fens())
        games.reset()
    assert seen[0].tolist() == [board.fen() for board in starts[:4]]
    assert all(set(own) == {board.fen() for board in starts} for own in np.transpose(seen))
    for rows in ([1, 3], np.array([False, True, False, True]), slice(1, None, 2)):
        games.reset()
        games.step(games.mask().argmax(axis=1))
        games.reset([])
        games.reset(rows)
        assert games.plies.tolist() == [1, 0, 1, 0]
    for wrong in (4, [0.5], "all", [True], True):
        with pytest.raises(ArgumentError, match="no index for 4 games"):
            games.reset(wrong)


@pytest.mark.parametrize(
    ("encoding", "options", "cause"),
    [
        ("lc0", {"size": 0}, "size must"),
        ("lc0", {"size": 10**15}, "memory"),
        ("lc0", {"max_plies": 0}, "max_plies must"),
        ("lc0", {"no_capture_limit": 60}, "rule of xiangqi"),
        ("px0", {"no_capture_limit": None}, "give max_plies"),
        ("lc0", {"starts": []}, "at least one"),
        ("lc0", {"starts": "7k/5Q2/6K1/8/8/8/8/8 b"}, "row 0 of starts has no legal move"),
        ("lc0", {"starts": "7k/8/6K1/8/8/8/8/8 b"}, "insufficient"),
        ("lc0", {"starts": "7k/8/6K1/8/8/8/8/R7 b - - 100 90"}, "halfmove clock"),
    ],
)
def test_bad_options(encoding, options, cause):
    with pytest.raises(FastgenError, match=cause):
        Environment(encoding, **{"size": 2, **options})


def test_wrong_starts_and_incomplete_labels():
    with pytest.raises(ArgumentError, match="holds xiangqi"):
        Environment("lc0", 1, starts=XiangqiBoard())
    with pytest.raises(PositionError, match="row 0 of starts is not valid"):
        Environment("lc0", 1, starts=Positions.from_fens(["x"], errors="flag"))
    for name, move in (("px0", "Black's a7c9"), ("lc0", "Black's a2a1r")):
        with pytest.raises(ArgumentError, match=f"no label for {move}"):
            Environment(Encoding.from_labels(Encoding(name).labels), 1)


def test_the_first_pickle_format_goes_on_with_its_history():
    saved = pickle.loads((Path(__file__).parents[1] / "data" / "environments_v1.pickle").read_bytes())
    for games, reason in zip(saved, ("threefold_repetition", "repetition"), strict=True):
        assert games.plies.tolist() == [7]
        step = games.step(games.encoding.encode(games.positions, THERE_AND_BACK[games.encoding.game][-1:]))
        assert step.outcome(0).reason == reason


@pytest.mark.parametrize(
    "change", [{"version": 3}, {"plies": b"\xff" * 16}, {"next_starts": b"\1" * 16}, {"history": b"\0" * 8}]
)
def test_a_damaged_pickle_is_refused(change):
    with pytest.raises(FastgenError, match=r"damaged|upgrade"):
        object.__new__(Environment).__setstate__(Environment("lc0", 2).__getstate__() | change)


def test_ctrl_c_leaves_no_step_half_done(monkeypatch):
    games, advance = Environment("lc0", 40_000, threads=1), environment.advance[CHESS]

    def interrupted(*arguments):
        advance(*arguments)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setitem(environment.advance, CHESS, interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            games.step(np.full(len(games), games.encoding.index(ChessBoard(), "e4")))
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert set(games.plies.tolist()) == {1}


def test_boards_as_starts():
    assert len(Environment("px0", 2, starts=(XiangqiBoard() for _ in range(2)))) == 2
    assert len(Environment("px0", 2, starts=XiangqiBoard(no_capture_limit=9), no_capture_limit=9)) == 2
    with pytest.raises(ArgumentError, match="no_capture_limit=9: the environment's value must match"):
        Environment("px0", 2, starts=XiangqiBoard(no_capture_limit=9))
    with pytest.raises(ArgumentError, match=r"row 0: .* is not a board"):
        Environment("lc0", 2, starts=[ChessBoard().fen(), ChessBoard()])
    with pytest.raises(ArgumentError, match="from_boards"):
        Positions.from_fens([ChessBoard()])
