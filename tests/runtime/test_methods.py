"""Kernels as compiled methods, on a toy class."""

import inspect
import sys

import numpy as np
import pytest

import fastgen
from fastgen.compiler import WideBitboard, kernel
from fastgen.compiler.native import call_method, int_value, new_int, state_of
from fastgen.runtime.entries import ANY_GAME, Part
from fastgen.runtime.loader import compiled_member, load
from fastgen.spec.board import Native
from tests.support import processes

HEADER, ENTRY = np.dtype([("shift", np.int64)], align=True), np.dtype([("value", np.uint64)], align=True)


@kernel
def shifted(toy, index):
    at = int_value(index)
    if at == -1:
        return 0
    headers, entries = state_of(toy)
    if at >= len(entries):
        return call_method("beyond", toy, index)
    return new_int(WideBitboard(entries[at].value) << headers[0].shift)


@kernel
def missing(toy, _):
    return call_method("no_such_method", toy, 0)


TOY = Part("toy methods", __name__, has_game=False, state=lambda _: (HEADER, ENTRY))


class Declared:
    @TOY.method
    def shifted(toy: Native, index: int) -> int: ...

    @TOY.method
    def missing(toy: Native, _: int) -> int: ...


class Toy(Native):
    def beyond(self, index):
        if index == 99:
            raise KeyError(index)
        return "beyond"


def shifted_in_python(self, index):
    """An entry, shifted."""


Toy.shifted = compiled_member(Declared.shifted, ANY_GAME, Toy, "shifted", shifted_in_python)
Toy.missing = compiled_member(Declared.missing, ANY_GAME, Toy, "missing", lambda self: None)


@pytest.fixture
def toy():
    load(ANY_GAME, TOY)
    toy = Toy()
    toy._state = bytearray(np.array([3, 5, 2**64 - 1], np.uint64).tobytes())
    return toy


def test_the_state_is_read_afresh_at_each_call(toy):
    assert [toy.shifted(index) for index in range(3)] == [40, 2**67 - 8, "beyond"]
    toy._state += np.ones(1000, np.uint64).tobytes()
    assert toy.shifted(1001) == 8


@pytest.mark.parametrize("state", [None, b"12345678" * 4, bytearray(), bytearray(7), bytearray(15)])
def test_a_missing_or_short_state_has_no_entries(toy, state):
    toy._state = state
    assert toy.shifted(0) == Toy().shifted(0) == "beyond"


def test_errors_arrive(toy):
    for call, error in (
        (lambda: toy.shifted(99), KeyError),
        (lambda: toy.shifted("1"), TypeError),
        (toy.missing, AttributeError),
    ):
        with pytest.raises(error):
            call()


def test_cpython_checks_self_and_the_number_of_arguments(toy):
    for call in (lambda: Toy.shifted(object(), 0), toy.shifted, lambda: toy.missing(1), lambda: toy.shifted(index=0)):
        with pytest.raises(TypeError):
            call()
    with pytest.raises(TypeError, match="not laid out"):
        compiled_member(Declared.shifted, ANY_GAME, dict, "shifted", shifted_in_python)


def test_help_sees_the_signature_and_the_docstring(toy):
    assert str(inspect.signature(toy.shifted)) == "(index, /)"
    assert toy.shifted.__doc__ == "An entry, shifted."


def test_nothing_leaks(toy):
    index, blocks = 10**6, sys.getallocatedblocks()
    counts = sys.getrefcount(index), sys.getrefcount(toy)
    for _ in range(100_000):
        assert toy.shifted(1) != toy.shifted(index)
    assert (sys.getrefcount(index), sys.getrefcount(toy)) == counts
    assert sys.getallocatedblocks() - blocks < 500


def test_a_boards_methods_are_the_same_before_and_after_the_first_board(game):
    program = f"""if True:
        import fastgen
        kind = fastgen.{game.title()}Board
        before = dict(vars(kind))
        try:
            object.__new__(kind).pop()
        except TypeError:
            kind().push("--")
            print(vars(kind) == before, type(before["push"]).__name__)"""
    assert processes.python("-c", program) == "True method_descriptor"


def test_the_methods_in_python_do_what_the_compiled_ones_do(game):
    quick, general = (getattr(fastgen, f"{game.title()}Board")() for _ in range(2))
    for ply in range(60):
        moves = quick.legal_moves
        assert fastgen.Board.legal_moves.fget(general) == moves
        assert fastgen.Board.legal_captures.fget(general) == quick.legal_captures
        move = moves[7 * ply % len(moves)]
        assert fastgen.Board.parse_move(general, move.uci()) is quick.parse_move(move.uci())
        assert fastgen.Board.push(general, move) is quick.push(move)
    while quick.move_stack:
        assert fastgen.Board.pop(general) == quick.pop()
        assert general.fen() == quick.fen()
    with pytest.raises(fastgen.EmptyStackError):
        fastgen.Board.pop(general)


def test_a_mixed_in_class_gets_its_arguments():
    class Registry:
        def __init_subclass__(cls, game=None):
            cls.variant = game

        def __new__(cls, *arguments):
            cls.arguments = arguments
            return super().__new__(cls)

    class Mixed(fastgen.ChessBoard, Registry, game="crazy"):
        pass

    assert len(Mixed("startpos").legal_moves) == 20
    assert Mixed.variant == "crazy"
    assert Mixed.arguments == (("startpos",))
