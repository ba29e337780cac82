"""The options that the decorators set, and kernels on threads."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

from fastgen.compiler import atomic_add, atomic_load, inline, kernel, linked_table
from fastgen.compiler.cache import link_table
from fastgen.compiler.memory import LINKED_PREFIX


@inline
def double(number):
    return 2 * number


@kernel
def doubles(array):
    return double(1) + double(2) + double(array[1:][0]) // array[0]


def test_inline_functions_have_one_version_and_leave_no_calls_or_reference_counts():
    fresh = kernel(doubles.py_func)
    fresh._cache.load_overload = lambda *_: None
    assert fresh(np.array([1, 4])) == 14
    assert len(double.signatures) == 1
    code = fresh.inspect_llvm(fresh.signatures[0])
    assert "NRT_" not in code
    assert not [line for line in code.splitlines() if " call " in line and "6double" in line]


def test_a_kernel_stays_a_call_even_if_an_inline_function_compiles_it_first():
    amount = 1
    callee = kernel(lambda number: number + amount)  # a closure, so never from the cache
    middle = inline(lambda number: callee(number))
    assert kernel(lambda: middle(1))() == 2
    assert "alwaysinline" not in callee.inspect_llvm(callee.signatures[0])


def test_python_cannot_call_an_inline_function():
    with pytest.raises(TypeError, match="only compiled code"):
        double(1)


def test_a_users_own_function_can_call_one():
    assert numba.njit(lambda: double(21))() == 42


def test_kernels_cannot_allocate():
    with pytest.raises(Exception, match="NRT"):
        kernel(lambda: np.zeros(3).sum())()


def test_the_dispatcher_checks_dtypes():
    assert doubles(np.array([1, 4])) == 14
    assert doubles(np.array([1.0, 4.5])) == 15


def squares():
    return np.arange(5) ** 2


def test_a_linked_table_is_never_replaced():
    look_up, symbol = linked_table(squares), f"{LINKED_PREFIX}{__name__}.squares"
    assert kernel(lambda index: look_up(index))(3) == 9
    assert link_table(symbol) is link_table(symbol)


@kernel
def spin(started, stop):
    atomic_add(started, 1)
    while not atomic_load(stop):
        pass


def test_a_running_kernel_releases_the_gil_and_sees_the_stop_flag():
    started, stop = np.zeros(1, np.int64), np.zeros(1, np.int64)
    thread = threading.Thread(target=spin, args=(started, stop), daemon=True)
    thread.start()
    while thread.is_alive() and not started[0]:
        thread.join(0.01)
    assert thread.is_alive()
    stop[0] = 1
    thread.join(60)
    assert not thread.is_alive()


@kernel
def increment(counter, times):
    for _ in range(times):
        atomic_add(counter, 1)


def test_atomic_additions_are_never_lost():
    counter = np.zeros(1, np.int64)
    increment(counter, 0)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(increment, [counter] * 4, [10**6] * 4))
    assert counter[0] == 4 * 10**6
