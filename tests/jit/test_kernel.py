"""jit.kernel: its cache never gives stale or broken code."""

import gc
import sys
import threading
from queue import SimpleQueue

import numba
import numpy as np
import pytest
from numba.core.caching import NullCache

from fastgen import ArgumentError, jit
from fastgen.compiler import users
from fastgen.runtime.notices import on_notice
from tests.support import processes

HELPER = """
import numba, numpy as np
WEIGHTS = np.array([{weight}])
@numba.njit
def bonus(): return {bonus}
@numba.njit
def weight(): return WEIGHTS[0]
"""
SCRIPT = """
import enum, os, sys
from typing import NamedTuple
import numba, numpy as np
import helper
from fastgen import jit
from numba.core.event import install_recorder

SETTING = int(os.environ.get("SETTING", 0))
Pair = NamedTuple("Pair", [(name, int) for name in os.environ.get("FIELDS", "ab")])

@jit.kernel(inline=True)
def setting(): return SETTING

@jit.kernel
def total(): return helper.WEIGHTS[0] + helper.bonus() + setting()

@jit.kernel
def weighted(): return helper.weight()

@jit.kernel
def first(pair): return pair.a

@jit.kernel
def with_constants(depth, flag):
    return int(flag) if depth == 0 else with_constants(depth - 1, False) + with_constants(0, True)

@jit.kernel
def from_a_constant(): return with_constants(3, True)

@jit.kernel
def even(number): return True if number == 0 else odd(number - 1)

@jit.kernel
def odd(number): return False if number == 0 else even(number - 1)

@jit.kernel(parallel=True)
def squares(size):
    found = np.zeros(size, np.int64)
    for index in numba.prange(size):
        found[index] = index * index
    return found

def adder(amount): return jit.kernel(lambda number: number + amount)

with install_recorder("numba:compile") as compiled:
    print(eval(sys.argv[1]), "compiled" if compiled.buffer else "cached")
"""


@pytest.fixture
def run(tmp_path):
    def run(expression, weight=1, bonus=10, **env):
        (tmp_path / "helper.py").write_text(HELPER.format(weight=weight, bonus=bonus))
        (tmp_path / "script.py").write_text(SCRIPT)
        return processes.python("-B", "script.py", expression, cwd=tmp_path, env={"FASTGEN_CACHE_DIR": tmp_path, **env})

    return run


def test_a_change_to_anything_that_it_uses_recompiles(run):
    assert [run("total()"), run("total()")] == ["11 compiled", "11 cached"]
    assert run("total()", bonus=20) == "21 compiled"
    assert run("total()", weight=2) == "12 compiled"
    assert run("total()", SETTING=100) == "111 compiled"


@pytest.mark.slow
def test_a_callee_compiled_with_an_older_global_does_not_poison_the_cache(run):
    assert run("(helper.weight(), helper.WEIGHTS.fill(2), weighted())") == "(1, None, 1) compiled"
    assert run("weighted()", weight=2) == "2 compiled"
    assert run("(helper.weight(), weighted(), len(weighted.stats.cache_hits))", weight=2) == "(2, 2, 1) compiled"


@pytest.mark.slow
def test_recursion_closures_allocation_and_a_scripts_named_tuple_are_cached(run):
    calls = "with_constants(np.int32(2), True), from_a_constant(), adder(1)(1), adder(2)(1), squares(3).tolist()"
    expression = f"({calls}, first(Pair(5, 6)), first(Pair(7, 8)), len(first.signatures))"
    assert [run(expression), run(expression)] == [
        f"(2, 3, 2, 3, [0, 1, 4], 5, 7, 1) {how}" for how in ("compiled", "cached")
    ]
    assert run("first(Pair(5, 6))", FIELDS="ba") == "6 compiled"


@pytest.mark.slow
def test_mutual_recursion_works_in_every_process(run):
    assert [run("even(6), odd(6)").split(")")[0] for _ in range(2)] == ["(True, False"] * 2


def test_what_cannot_be_watched_is_not_cached():
    @numba.extending.register_jitable
    def helper():
        return 3

    with pytest.warns(UserWarning, match="cannot watch .*helper"):
        assert jit.kernel(lambda: helper())() == 3


def test_an_overloaded_method_is_not_cached():
    numba.extending.overload_method(numba.types.Integer, "tripled")(lambda number: lambda number: 3 * number)
    with pytest.warns(UserWarning, match="overload of tripled"):
        assert jit.kernel(lambda number: number.tripled())(2) == 6


def test_an_array_that_prevents_caching_is_reported():
    column = np.ones((3, 3))[:, 0]
    with pytest.warns(UserWarning, match="not contiguous"):
        assert jit.kernel(lambda index: column[index])(1) == 1


def counts_references(function, *arguments):
    compiled = jit.kernel(function)
    compiled._cache = NullCache()  # cached code cannot be inspected
    compiled(*arguments)
    return "@NRT_decref" in compiled.inspect_llvm(compiled.signatures[0])


def test_only_a_function_that_borrows_is_spared_reference_counts():
    def borrows(rows):
        total = 0
        for index, item in enumerate(rows[0, :2]):
            total += item // rows[1, index]
        return total

    assert not counts_references(borrows, np.ones((2, 2)))
    assert counts_references(lambda rows: rows[rows[0] > 0][0, 0], np.ones((2, 2)))


def test_arrays_are_neither_freed_early_nor_leaked():
    same, make = numba.njit(lambda array: array), jit.kernel(inline=True)(lambda size: np.ones(size))

    @jit.kernel
    def shift(array):
        array[1:] = array[:-1]
        return array[2]

    @jit.kernel
    def two_sums(size):
        first, second = same(make(size)), np.full(size, 7)
        return first.sum(), second.sum()

    array = np.arange(3.0)
    references = sys.getrefcount(array)
    assert jit.kernel(lambda array: same(array)[1])(array) == 1
    assert shift(array) == 1
    assert two_sums(100) == ((100, 700))
    gc.collect()  # of the compiler's frames
    assert sys.getrefcount(array) == references


def test_kernels_that_differ_only_in_a_slice_are_cached_apart():
    """Python 3.14 keeps a slice as a constant."""
    totals = jit.kernel(lambda array: array[1:].sum()), jit.kernel(lambda array: array[2:].sum())
    assert [total(np.arange(4)) for total in totals] == [6, 5]


def test_python_sees_a_view_as_a_view(capsys):
    jit.kernel(lambda array: print(array[:2]))(np.arange(8))
    assert capsys.readouterr().out == "[0 1]\n"


def test_a_recursive_function_is_not_inlined():
    @jit.kernel(inline=True)
    def factorial(number):
        return 1 if number == 0 else number * factorial(number - 1)

    assert factorial(5) == 120


def test_small_integers_arrive_signed():
    assert jit.kernel(inline=True)(lambda small, large: small - large)(np.uint8(1), np.uint8(2)) == -1


def test_only_a_function_is_taken():
    with pytest.raises(ArgumentError, match="plain Python function"):
        jit.kernel("int64(int64)")


@jit.kernel
def spin(started, stop):
    started[0] = 1
    while not jit.is_set(stop):
        pass


def test_a_kernel_frees_the_gil_and_sees_a_flag():
    started, stop = np.zeros(1, np.int64), np.zeros(1, np.int64)
    spin(np.zeros(1, np.int64), np.ones(1, np.int64))
    thread = threading.Thread(target=spin, args=(started, stop), daemon=True)
    thread.start()
    while not started[0] and thread.is_alive():
        thread.join(0.01)
    assert thread.is_alive()
    stop[0] = 1
    thread.join(processes.TIMEOUT)
    assert not thread.is_alive()


def test_a_long_wait_is_announced(monkeypatch):
    monkeypatch.setattr(users, "QUIET_SECONDS", 0)
    notices = SimpleQueue()

    def probe(number):
        return 3 * number

    compiled = jit.kernel(probe)
    compiled._cache = NullCache()
    with on_notice(notices.put):
        assert compiled(2) == 6
        assert notices.get(timeout=processes.TIMEOUT).startswith("Compiling probe")
