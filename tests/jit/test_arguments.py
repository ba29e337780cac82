"""Bad arguments to fastgen.jit."""

import numba
import numpy as np
import pytest

from fastgen import ArgumentError, ChessBoard, FastgenError, IllegalMoveError, PositionError, XiangqiBoard, jit
from tests.support import processes
from tests.support.boards import BOARDS

both_ways = pytest.mark.parametrize("way", [numba.njit, lambda function: function], ids=["numba", "python"])
NO_KEYS = np.zeros(0, np.uint64)


@both_ways
@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda stack: jit.piece_type_at(stack[0], 90), "square"),
        (lambda stack: jit.attacks(stack[0], -1), "square"),
        (lambda stack: jit.attackers(stack[0], 2, 0), "side"),
        (lambda stack: jit.pieces(stack[0], 10, jit.WHITE), "piece type"),
        (lambda stack: jit.pieces(stack[0], jit.NO_PIECE, jit.WHITE), "piece type"),
        (lambda stack: jit.repetitions(stack, 2, NO_KEYS), "ply"),
        (lambda stack: jit.repetitions(stack, -1, NO_KEYS), "ply"),
        (lambda stack: jit.repetition_result(stack, 0, NO_KEYS), "not a repetition"),
        (lambda stack: jit.see(stack[0], 1 | 18 << 7, (1, 2)), "values"),
        (lambda stack: jit.is_set(np.zeros(0, np.int64)), "empty"),
    ],
)
def test_values_out_of_range(way, call, cause):
    with pytest.raises(ArgumentError, match=cause):
        way(call)(XiangqiBoard().stack(2))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda stack: jit.key(stack), "position must be a position record"),
        (lambda stack: jit.legal_moves(stack[0], np.zeros(600, np.int16)), "moves must be .* array of int16"),
        (lambda stack: jit.legal_moves(stack[0], np.zeros((2, 600), np.uint16)), "2-dimensional"),
        (lambda stack: jit.legal_moves(stack[0], np.zeros(2000, np.uint16)[::2]), "strided"),
        (lambda stack: jit.legal_moves(stack[0], READ_ONLY), "read-only"),
        (lambda stack: jit.play(stack[0], 1.0, stack[1]), "move must be an integer"),
        (lambda stack: jit.play(stack[0], "e2e4", stack[1]), "move must be an integer"),
        (lambda stack: jit.repetitions(stack, 0, np.zeros(1, np.int64)), "history must be"),
    ],
)
def test_wrong_types(call, cause):
    with pytest.raises(ArgumentError, match=cause):
        call(ChessBoard().stack(2))
    with pytest.raises(numba.TypingError, match=cause):
        numba.njit(call)(ChessBoard().stack(2))


READ_ONLY = np.frombuffer(bytes(2000), np.uint16)


@both_ways
def test_records_of_two_games_do_not_mix(way):
    with pytest.raises((ArgumentError, numba.TypingError), match="different games"):
        way(lambda first, second: jit.play_null(first[0], second[0]))(XiangqiBoard().stack(1), ChessBoard().stack(1))


@both_ways
def test_no_null_move_in_check(way):
    with pytest.raises(IllegalMoveError, match="check"):
        way(lambda stack: jit.play_null(stack[0], stack[0]))(ChessBoard("R3k3/8/8/8/8/8/8/4K3 b").stack(1))


def test_a_short_list_is_never_written():
    position, moves = ChessBoard().stack(1)[0], np.zeros(jit.MAX_MOVES, np.uint16)
    with pytest.raises(ArgumentError, match="room"):
        jit.legal_moves(position, moves[:256])
    with pytest.raises(SystemError) as caught:
        numba.njit(lambda position, moves: jit.legal_moves(position, moves))(position, moves[:256])
    assert "room" in str(caught.value.__cause__)
    assert not moves.any()


def test_python_checks_what_compiled_code_trusts(game):
    board = BOARDS[game]()
    stack = board.stack(2)
    for move in (jit.NULL_MOVE, 65535, -1, 1 << 70):
        with pytest.raises(FastgenError, match="move"):
            jit.play(stack[0], move, stack[1])
    with pytest.raises(PositionError, match="no position"):
        jit.count_moves(np.zeros_like(stack)[0])
    stack.flags.writeable = False
    with pytest.raises(ArgumentError, match="read-only"):
        jit.play(stack[0], board.legal_moves[0].code, stack[1])


@pytest.mark.slow
def test_bounds_checks_catch_an_illegal_move_in_compiled_code():
    program = """
import fastgen, numba
from fastgen import jit
try: numba.njit(lambda stack: jit.play(stack[0], 12 | 36 << 6, stack[1]))(fastgen.ChessBoard().stack(2))
except fastgen.IllegalMoveError as error: print(error)
"""
    assert "not legal" in processes.python("-c", program, env=processes.BOUNDS_CHECKED)


@pytest.mark.parametrize("size", [0, -1, 2.0, 1 << 40])
def test_the_size_of_a_stack(size):
    with pytest.raises(ArgumentError, match="size"):
        ChessBoard().stack(size)
