"""The cache of kernels that numba runs in-process, with toy kernels in a private copy of the package."""

import os
import shutil
import time

import pytest

from tests.support import processes

CALLEES = """
import numpy as np
from fastgen.compiler import inline

CHESS, XIANGQI = (np.dtype([("boards", "u8", size)]) for size in (8, 18))

@inline
def chess_moves(position): return 2

@inline
def xiangqi_moves(position): return 3
"""
CALLERS = """
import numpy as np
from fastgen.kernels.callees import *
from fastgen.compiler import by_type, kernel, linked_table

moves = by_type({CHESS: chess_moves, XIANGQI: xiangqi_moves})
def numbers(): return np.arange(200_000)

look_up = linked_table(numbers)

@kernel
def walk(stack, depth):
    return 1 if depth == 0 else moves(stack[0]) * walk(stack, depth - 1)

@kernel
def perft(stack): return walk(stack, 3)

@kernel
def first(array): return array[0]

@kernel
def item(array, index): return array[index]

@kernel
def big(index): return look_up(index)

@kernel
def with_literal(depth, flag): return flag if depth == 0 else with_literal(depth - 1, False) + 1

@kernel
def even(number): return True if number == 0 else odd(number - 1)

@kernel
def odd(number): return False if number == 0 else even(number - 1)

def adder(amount): return kernel(lambda number: number + amount)

chess, xiangqi = np.zeros(1, CHESS), np.zeros(1, XIANGQI)
"""
PROGRAM = """
from numba.core.event import install_recorder
from fastgen.kernels.callers import *
with install_recorder("numba:compile") as compiled:
    {setup}
    print({expression}, "compiled" if compiled.buffer else "cached")
"""


class Install:
    def __init__(self, folder):
        self.folder, self.package, self.cache = folder, folder / "fastgen", folder / "cache"
        shutil.copytree(processes.ROOT / "fastgen", self.package)
        (self.package / "kernels/callees.py").write_text(CALLEES)
        (self.package / "kernels/callers.py").write_text(CALLERS)

    def start(self, expression, setup="pass", **env):
        env = {"PYTHONPATH": self.folder, "FASTGEN_CACHE_DIR": self.cache, "PYTHONDONTWRITEBYTECODE": 1, **env}
        return processes.start("-c", PROGRAM.format(expression=expression, setup=setup), env=env, cwd=self.folder)

    def run(self, *arguments, **env):
        result = processes.finish(self.start(*arguments, **env))
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def entries(self):
        return sorted(path for path in self.cache.rglob("*") if path.is_file())


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_games_cached_by_different_processes_never_mix(install):
    assert install.run("perft(chess)") == "8 compiled"
    assert install.run("perft(xiangqi)") == "27 compiled"
    entries = install.entries()
    assert install.run("perft(chess), perft(xiangqi)") == "8 27 cached"
    assert install.entries() == entries


def test_editing_a_callee_in_another_file_recompiles(install):
    assert install.run("perft(chess)") == "8 compiled"
    (install.package / "kernels/callees.py").write_text(CALLEES.replace("return 2", "return 4"))
    assert install.run("perft(chess)") == "64 compiled"


@pytest.mark.slow
def test_a_kernel_outside_the_package_follows_its_own_file_and_the_package(install):
    user, setup = install.folder / "user.py", "from user import mine"
    user.write_text("from fastgen.kernels.callers import *\n@kernel\ndef mine(stack): return moves(stack[0]) + 10")
    assert [install.run("mine(chess)", setup) for _ in range(2)] == ["12 compiled", "12 cached"]
    user.write_text(user.read_text().replace("10", "20"))
    assert install.run("mine(chess)", setup) == "22 compiled"
    (install.package / "kernels/callees.py").write_text(CALLEES.replace("return 2", "return 4"))
    assert install.run("mine(chess)", setup) == "24 compiled"


def test_nothing_is_saved_once_the_source_has_changed_under_the_process(install):
    assert install.run("perft(chess)", "open('fastgen/kernels/callees.py', 'a').write('#')") == "8 compiled"
    assert install.entries() == []


@pytest.mark.slow
def test_closures_are_never_cached(install):
    assert install.run("adder(1)(1)") == "2 compiled"
    assert install.run("adder(5)(1), adder(1)(1)") == "6 2 compiled"


@pytest.mark.parametrize(
    ("expression", "value"),
    [("with_literal(3, True)", "3"), ("walk(chess, np.int32(3))", "8"), ("even(7), odd(7)", "False True")],
    ids=["literal", "int32", "mutual"],
)
@pytest.mark.slow
def test_recursion_that_crashes_numbas_cache(install, expression, value):
    for _ in range(3):
        assert install.run(expression).startswith(value)


def test_a_table_too_large_to_freeze_is_linked_and_cached(install):
    assert [install.run("big(199_999)") for _ in range(2)] == ["199999 compiled", "199999 cached"]


@pytest.mark.slow
def test_several_processes_at_once_with_different_signatures(install):
    expressions = ["first(np.array([7]))", "first(np.array([2.5]))"] * 2
    results = [processes.finish(process) for process in [install.start(each) for each in expressions]]
    assert [result.stdout.split()[0] for result in results] == ["7", "2.5"] * 2
    assert install.run(", ".join(expressions[:2])) == "7 2.5 cached"
    assert len(install.entries()) == 2


@pytest.mark.slow
def test_bounds_checks_and_the_cpu_are_in_the_key(install):
    assert install.run("item(np.arange(9)[:3], 5)") == "5 compiled"
    assert "IndexError" in processes.finish(install.start("item(np.arange(9)[:3], 5)", NUMBA_BOUNDSCHECK=1)).stderr
    assert install.run("item(np.arange(9), 5)", **processes.GENERIC) == "5 compiled"
    assert install.run("item(np.arange(9), 5)") == "5 cached"


@pytest.mark.slow
def test_damaged_and_swapped_entries_are_replaced(install):
    both = "first(np.array([7])), first(np.array([2.5]))"
    install.run(both)
    for damage in (lambda one, other: one[:100], lambda one, other: one[:-9] + b"x" * 9, lambda one, other: other):
        path, other_path = install.entries()
        path.write_bytes(damage(path.read_bytes(), other_path.read_bytes()))
        assert install.run(both) == "7 2.5 compiled"
    assert install.run(both) == "7 2.5 cached"


@pytest.mark.slow
def test_the_package_is_never_written_to_and_an_unusable_cache_costs_a_recompile(install):
    before = sorted(install.package.rglob("*"))
    install.cache.write_text("a file, so that not even root can make a directory here")
    assert [install.run("perft(chess)") for _ in range(2)] == ["8 compiled"] * 2
    assert sorted(install.package.rglob("*")) == before


@pytest.mark.skipif(os.name != "posix", reason="needs file modes and limits")
@pytest.mark.slow
def test_a_full_disk_leaves_no_entry(install):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert install.run("perft(chess)", limit) == "8 compiled"
    assert install.entries() == []


@pytest.mark.skipif(os.name != "posix", reason="needs file modes and limits")
@pytest.mark.slow
def test_a_directory_that_others_can_write_is_not_trusted(install):
    install.run("perft(chess)")
    install.entries()[0].parent.chmod(0o777)
    assert install.run("perft(chess)") == "8 compiled"


@pytest.mark.slow
def test_only_its_own_long_unused_directories_are_removed(install):
    old, recent, foreign = (
        install.cache / name for name in (f"kernels-v1-{'a' * 32}", f"kernels-v1-{'b' * 32}", "notes")
    )
    for directory, days in ((old, 40), (recent, 20), (foreign, 40)):
        directory.mkdir(parents=True)
        os.utime(directory, (time.time() - days * 86400,) * 2)
    install.run("perft(chess)")
    assert [directory.exists() for directory in (old, recent, foreign)] == [False, True, True]
