"""What an engine's author meets: passing state, slips, editing, and calling C."""

import ctypes
import ctypes.util
import sys
import traceback
from typing import Any, NamedTuple

import numba
import numpy as np
import pytest

import fastgen
from fastgen import jit
from fastgen.compiler.passing import TupleAddress
from tests.support import processes


class Inner(NamedTuple):
    first: Any
    second: Any


class State(NamedTuple):
    counts: Any
    inner: Inner
    step: int


def new_state():
    return State(np.zeros(2, np.int64), Inner(np.arange(3), np.ones((2, 2))), 5)


@jit.kernel(inline=True)
def bump(state):
    state.counts[0] += state.step


@jit.kernel
def inner_sum(inner):
    return inner.first[2] + inner[1].sum()


@jit.kernel
def descend(state, depth):
    bump(state)
    return inner_sum(state.inner) if depth == 0 else descend(state, depth - 1)


@numba.njit
def plain_caller(state):
    return descend(state, 0)


@jit.kernel
def uses_it_whole(state=None):
    if state is None:
        return -1
    counts, _, step = state
    return plain_caller(state) + descend(State(counts, state[1], 100), 0) + step + len(state)


@jit.kernel
def keeps_it(state):
    return state, [state.inner]


@jit.kernel
def assigns_to_it(state):
    state = State(state.counts.copy(), state.inner, 1)
    return descend(state, 1)


@jit.kernel
def yields_from_it(state):
    for index in range(3):
        yield state.inner.first[index]


def test_a_tuple_of_arrays_is_passed_by_its_address():
    assert descend(state := new_state(), 3) == 6
    assert state.counts[0] == 20
    assert [type(signature[0]) for signature in descend.signatures] == [TupleAddress]


def test_such_a_tuple_serves_as_any_other():
    state = new_state()
    assert uses_it_whole(state) == 20
    assert uses_it_whole() == -1
    assert state.counts[0] == 105
    assert assigns_to_it(state) == 6
    assert state.counts[0] == 105
    assert list(yields_from_it(state)) == [0, 1, 2]
    whole, (inner,) = keeps_it(new_state())
    assert whole.step == 5
    assert inner.first.tolist() == [0, 1, 2]


def test_its_arrays_are_neither_leaked_nor_freed():
    state = new_state()
    keeps_it(state), uses_it_whole(state)
    before = [sys.getrefcount(each) for each in (state.counts, *state.inner)]
    for _ in range(100):
        descend(state, 2), keeps_it(state), uses_it_whole(state)
    assert [sys.getrefcount(each) for each in (state.counts, *state.inner)] == before


@jit.kernel
def calls_a_method(position):
    return position.is_check()  # here


@jit.kernel
def misspells_a_function(position):
    return jit.is_chek(position)  # here


@jit.kernel
def misspells_a_local(position):
    total = jit.turn(position)
    return total + totl  # noqa: F821  # here


@jit.kernel
def gives_nothing(position):
    jit.turn(position)


@jit.kernel
def uses_nothing(position):
    return -gives_nothing(position)  # here


@jit.kernel
def forgets_its_last_return(position, depth=1):
    if depth == 0:
        return 1
    _ = -forgets_its_last_return(position, depth - 1)  # here


@jit.kernel
def orders_masks(position):
    return jit.occupied(position) > 0  # here


@jit.kernel
def calls_one_that_does(position):
    return orders_masks(position) + 1


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (calls_a_method, r"write jit.is_check\(position\)"),
        (misspells_a_function, "is it is_check"),
        (misspells_a_local, "is it total"),
        (uses_nothing, "gives_nothing lack a `return`"),
        (forgets_its_last_return, "`return` is missing"),
        (calls_one_that_does, "mask != 0"),
    ],
)
def test_a_slip_names_the_line_in_a_few_lines(function, cause):
    with pytest.raises(numba.TypingError, match=cause) as caught:
        function(fastgen.ChessBoard().stack(1)[0])
    assert str(caught.value).endswith("# here")
    assert len("".join(traceback.format_exception(caught.value)).splitlines()) < 20


def test_no_result_is_fine_where_the_caller_asks():
    @jit.kernel
    def find(number):
        if number:
            return 1

    assert jit.kernel(lambda number: 0 if find(number) is None else 7)(0) == 0
    assert find(0) is None


ENGINE = """
from typing import NamedTuple
import numpy as np, fastgen
from fastgen import jit
from numba.core.event import install_recorder

class State(NamedTuple):
    stack: object
    moves: object

@jit.kernel
def score(state):
    return jit.legal_moves(state.stack[0], state.moves) + jit.see(state.stack[0], state.moves[0]) + {edit}

@jit.kernel
def same(state): return state

def run():
    state = State(fastgen.ChessBoard().stack(1), np.zeros(jit.MAX_MOVES, np.uint16))
    assert type(same(state)) is State
    with install_recorder("numba:compile") as events:
        print(score(state), *[event.data["dispatcher"].__name__ for _, event in events.buffer if event.is_start])

if __name__ == "__main__": run()
"""


def test_an_edit_compiles_only_the_edit_and_a_script_shares_its_code(tmp_path):
    script, edits = tmp_path / "my_engine.py", np.random.default_rng().integers(1 << 40, size=2)
    script.write_text(ENGINE.replace("{edit}", str(edits[0])))
    processes.python(script)
    assert processes.python("-B", "-c", "import my_engine; my_engine.run()", cwd=tmp_path) == str(20 + edits[0])
    script.write_text(ENGINE.replace("{edit}", str(edits[1])))
    assert processes.python("-B", "-c", "import my_engine; my_engine.run()", cwd=tmp_path) == f"{20 + edits[1]} score"
    assert processes.python(script) == str(20 + edits[1])


CALLS_C = """
import ctypes, ctypes.util, sys
from fastgen import jit
function = getattr(ctypes.CDLL(ctypes.util.find_library("m")), sys.argv[1])
function.argtypes, function.restype = [ctypes.c_double], ctypes.c_double

@jit.kernel
def inner(number): return function(number)

@jit.kernel
def outer(number): return inner(number) + 1

print(outer(2.5), sum(outer.stats.cache_hits.values()))
"""


@pytest.mark.skipif(not ctypes.util.find_library("m"), reason="there is no C library for mathematics")
def test_a_kernel_that_calls_c_is_cached(tmp_path):
    (script := tmp_path / "probe.py").write_text(CALLS_C)
    assert processes.python("-W", "error", script, "floor").startswith("3.0 ")
    assert processes.python("-W", "error", script, "floor") == "3.0 1"
    assert processes.python("-W", "error", script, "ceil").startswith("4.0 ")
