"""`fastgen.serve` with users' functions, and the example engine."""

import io
import subprocess
import sys
import threading

import chess
import chess.engine
import numpy as np
import pytest

import fastgen
from examples import engine as example
from fastgen import ArgumentError, SearchResult, jit
from fastgen.board.boards import board_at
from tests.support import processes
from tests.support.random_positions import random_positions


@pytest.fixture
def served(monkeypatch, capsys):
    def serve(think, commands, **options):
        monkeypatch.setattr(sys, "stdin", io.StringIO(commands.replace(";", "\n")))
        fastgen.serve(think, **options)
        return capsys.readouterr().out.splitlines()

    return serve


@pytest.mark.parametrize("move", ["e4", chess.Move.from_uci("e2e4"), np.uint16(5900), SearchResult("e2e4")])
def test_a_move_in_any_form(served, move):
    assert served(lambda board, limits: move, "go depth 1")[-1] == "bestmove e2e4"


def deepening(board, limits):
    for depth in range(1, 10**9):
        yield SearchResult(limits.moves[0], np.int32(depth), depth=depth, nodes=100 * depth)


@pytest.mark.parametrize(("limit", "lines"), [("depth 3", 3), ("nodes 150", 2)])
def test_a_generator_is_left_at_the_limit(served, limit, lines):
    *progress, answer = served(deepening, f"go {limit} searchmoves a2a3")
    assert (len(progress), answer) == (lines, "bestmove a2a3")
    assert progress[1].startswith("info depth 2 score cp 2 nodes 200 nps ")


@pytest.mark.parametrize(
    "commands", ["go movetime 20", "go wtime 300 btime 300", "go infinite;stop", "go ponder movetime 9;ponderhit"]
)
def test_a_generator_is_left_in_time(served, commands):
    assert served(deepening, commands)[-1].startswith("bestmove ")


def test_what_the_function_is_told(served):
    seen = []

    def think(board, limits):
        seen.append(
            (
                board.game,
                len(board.move_stack),
                limits.seconds,
                limits.depth,
                limits.nodes,
                limits.mate,
                len(limits.moves),
            )
        )
        assert [limits.stop.is_set(), jit.is_set(limits.stop)] == [False, False]
        board.push(move := limits.moves.pop())
        return move

    commands = (
        "position startpos moves e2e4;go movetime 90000 nodes 7;ucci;banmoves h2e2;go depth 2 mate 1;go time 3000"
    )
    assert "error" not in "".join(served(think, commands, game=None))
    assert seen[:2] == [("chess", 1, 90, None, 7, None, 20), ("xiangqi", 0, None, 2, None, 1, 43)]
    assert 99 < seen[2][2] < 100


def fails_late(board, limits):
    yield SearchResult("d4", depth=1)
    raise KeyError("two\nlines")


@pytest.mark.parametrize(
    ("think", "cause", "move"),
    [
        (lambda board, limits: 1 / 0, "ZeroDivisionError", "(none)"),
        (lambda board, limits: sys.exit(3), "SystemExit", "(none)"),
        (lambda board, limits: "e2e5", "'e2e5' is illegal", "(none)"),
        (lambda board, limits: "h2h3", "not among limits.moves", "(none)"),
        (lambda board, limits: "--", "null move", "(none)"),
        (lambda board, limits: None, "gave no move", "(none)"),
        (lambda board, limits: SearchResult("d4", float("nan")), "score must be a finite number", "(none)"),
        (lambda board, limits: SearchResult("d4", pv=["d4", "d5", "d4"]), "move 3 of the pv", "d2d4 ponder d7d5"),
        (fails_late, "KeyError", "d2d4"),
    ],
)
def test_a_fault_is_reported_and_the_engine_goes_on(served, think, cause, move):
    lines = served(think, "go depth 5 searchmoves d2d4;" * 2)
    assert [cause in line for line in lines if line.startswith("info string error")] == [True, True]
    assert [line for line in lines if not line.startswith("info")] == [f"bestmove {move}"] * 2


def test_a_function_that_does_not_stop_holds_up_neither_the_answer_nor_quit(served):
    release = threading.Event()

    def stuck(board, limits):
        yield SearchResult("e4")
        release.wait()

    try:
        assert served(stuck, "go movetime 200")[-1] == "bestmove e2e4"
        assert served(lambda board, limits: release.wait(), "go infinite;quit") == ["bestmove (none)"]
    finally:
        release.set()


def test_without_a_legal_move_the_function_is_not_called(served):
    assert served(lambda board, limits: 1 / 0, "position fen 7k/5Q2/6K1/8/8/8/8/8 b;go depth 1") == ["bestmove (none)"]


@pytest.mark.parametrize(
    ("score", "shown"), [(31_997, "mate 2"), (-31_998, "mate -1"), (100_000, "cp 100000"), (12.6, "cp 13")]
)
def test_scores(served, score, shown):
    assert f"score {shown} " in served(lambda board, limits: SearchResult("e4", score), "go depth 1")[0]


def test_options(served):
    events = []
    options = {"Hash": (16, 1, 64), "Own Book": False, "File": "", "Style": ["Solid", "Wild"], "Heat": 0.5}
    settings = "hash value 65", "Own Book value true", "File value a b.nn", "style value wild", "Heat value 2", "Reset"
    lines = served(
        lambda board, limits: events.append(dict(limits.options)) or "e4",
        f"uci;isready;isready;ucinewgame;{''.join(f'setoption name {each};' for each in settings)}go depth 1",
        name="Mine 1.0",
        options=options | {"Reset": lambda: 1 / 0},
        prepare=lambda board: events.append(board.game),
        new_game=lambda: events.append("new"),
    )
    assert lines[0] == "id name Mine 1.0"
    assert {
        "option name Hash type spin default 16 min 1 max 64",
        "option name File type string default <empty>",
        "option name Style type combo default Solid var Solid var Wild",
        "option name Reset type button",
        "info string error: hash must be a whole number from 1 to 64, not 65",
        "info string error: Reset failed: ZeroDivisionError: division by zero",
    } <= set(lines)
    assert events[:2] == ["chess", "new"]
    assert [events[2][name] for name in options] == [16, True, "a b.nn", "Wild", 2.0]
    assert "option hashsize type spin min 1 max 64 default 16" in served(print, "ucci", game="xiangqi", options=options)


@pytest.mark.parametrize(
    "options",
    [
        {"name": "a\nbestmove"},
        {"game": "go"},
        {"prepare": 3},
        {"options": ["Hash"]},
        *(
            {"options": each}
            for each in ({"A": (5, 6, 7)}, {"A": None}, {"a value": 1}, {"A": 1, "a": 2}, {"ponder": True})
        ),
    ],
)
def test_bad_arguments(served, options):
    with pytest.raises(ArgumentError):
        served(print, "uci", **options)


def test_the_examples_first_layer_equals_a_recomputed_one(game):
    for board in map(board_at, random_positions(game, 60)):
        search = example.new_search(board, np.zeros(1, example.ENTRY), np.zeros(1, np.int64))
        network = example.Network(
            np.random.default_rng(0).integers(-99, 99, (2, 10, 90, 20), np.int32), np.ones(20, np.int32)
        )
        example.refresh(search.stack[0], network, search.sums[0])
        for move in board.legal_moves:
            example.play(search, network, 0, move.code)
            board.push(move)
            rows = [network.first[side, kind, square] for square, (kind, side) in board.piece_map().items()]
            assert search.sums[1].tolist() == np.sum(rows, axis=0).tolist()
            board.pop()


def test_the_example_plays_with_python_chess_and_finds_mates_in_both_games():
    """One test, so that the example is compiled once."""
    command, board = [sys.executable, "examples/engine.py"], chess.Board()
    with chess.engine.SimpleEngine.popen_uci(command, timeout=processes.TIMEOUT, cwd=processes.ROOT) as engine:
        engine.configure({"Hash": 2})
        for _ in range(6):
            board.push(engine.play(board, chess.engine.Limit(white_clock=1, black_clock=1), ponder=True).move)
        assert engine.analyse(board, chess.engine.Limit(depth=3))["depth"] == 3
        with engine.analysis(board) as endless:
            assert board.is_legal(next(iter(endless))["pv"][0])
        assert (
            engine.analyse(chess.Board("r6k/6pp/7N/8/8/1Q6/8/6K1 w"), chess.engine.Limit(mate=2))["score"]
            .white()
            .mate()
            == 2
        )
    process = processes.start("examples/engine.py", stdin=subprocess.PIPE)
    output = process.communicate("ucci\nposition fen 4k4/R8/9/9/9/9/9/9/9/3K4R w\ngo depth 2\n", processes.TIMEOUT)[0]
    assert "info depth 2 score 9999 pv " in output


def test_an_unfinished_line_does_not_hide_the_answer(served):
    def think(board, limits):
        print("info string", limits.seconds, end="\n...")
        return "e2e4"

    assert served(think, "go wtime 5 btime 5") == ["info string 0.0", "bestmove e2e4"]


def test_a_function_that_never_ends_does_not_hang_the_next_search(served, monkeypatch):
    monkeypatch.setattr("fastgen.engine.request._STUCK_SECONDS", 0.1)
    release = threading.Event()

    def think(board, limits):
        yield "e2e4"
        release.wait()

    first, message, second = served(think, "go movetime 50;go movetime 50")
    release.set()
    assert (first, "still running" in message, second) == ("bestmove e2e4", True, "bestmove (none)")
