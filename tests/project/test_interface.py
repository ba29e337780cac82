"""What users' programs may rely on. `python -m tests.support.interface` lists it."""

import inspect
import pickle

import fastgen
from tests.support import processes


def test_names_arguments_and_flags_are_those_pinned():
    """A change may add a line, or an optional argument at the end of one. Nothing may go."""
    pinned = (processes.ROOT / "tests" / "data" / "interface.txt").read_text("utf-8")
    assert processes.python("-m", "tests.support.interface").splitlines() == pinned.splitlines()


def test_classes_name_no_internal_module():
    values = [getattr(fastgen, name) for name in fastgen.__all__]
    assert {value.__module__ for value in values if inspect.isclass(value)} == {"fastgen"}
    assert set(fastgen.__all__) <= set(dir(fastgen))


def test_type_checkers_resolve_the_lazy_names():
    """They read the imports under TYPE_CHECKING, which never run."""
    source = inspect.getsource(fastgen).replace("if TYPE_CHECKING:", "if True:")
    seen = {"__name__": "fastgen"}
    exec(source, seen)
    assert {name: seen[name] for name in fastgen.__all__} == {name: getattr(fastgen, name) for name in fastgen.__all__}


def test_functions_pickled_by_release_1_open():
    """In a new process, where the pickle makes the first import of fastgen."""
    script = """
import pickle, sys
with open(sys.argv[1], "rb") as file:
    functions = pickle.load(file)
import fastgen
print(sum(value is eval(name) for name, value in functions.items()), len(functions))
"""
    same, stored = processes.python("-c", script, str(processes.ROOT / "tests/data/functions_v1.pickle")).split()
    assert same == stored == "46"


def test_stored_results_and_later_functions_open():
    stored = pickle.loads((processes.ROOT / "tests/data/results_v1.pickle").read_bytes())
    assert [name for name, value in stored["functions"].items() if value is not eval(name)] == []
    assert len(stored["functions"]) == 15
    difference, mismatch, entry = stored["difference"], stored["mismatch"], stored["entry"]
    assert (difference.missing, difference.depth, "Missing: a1b2" in str(difference)) == (["a1b2"], 1, True)
    assert (mismatch.nodes, mismatch.expected, mismatch.difference.missing) == (9, 12, ["g2g1b", "g2g1n", "g2g1r"])
    assert (entry.move.uci(), entry.weight, entry.games, entry.wins, entry.draws) == ("e2e4", 3, 2, 1, 1)
