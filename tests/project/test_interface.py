"""What users' programs may rely on. `python -m tests.support.interface` lists it."""

import inspect
import pickle

import fastgen
from tests.support import processes


def test_names_arguments_and_flags_are_those_pinned():
    """A change may add a line, or an optional argument at the end of one. Anything else needs an upgrade step."""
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


def test_stored_results_open():
    stored = pickle.loads((processes.ROOT / "tests/data/results_v1.pickle").read_bytes())
    assert [name for name, value in stored["functions"].items() if value is not eval(name)] == []
    assert len(stored["functions"]) == 15
    difference, mismatch, entry = stored["difference"], stored["mismatch"], stored["entry"]
    assert difference.missing == ["a1b2"]
    assert difference.depth == 1
    assert "Missing: a1b2" in str(difference)
    assert mismatch.nodes == 9
    assert mismatch.expected == 12
    assert mismatch.difference.missing == ["g2g1b", "g2g1n", "g2g1r"]
    assert entry.move.uci() == "e2e4"
    assert entry.weight == 3
    assert entry.games == 2
    assert entry.wins == 1
    assert entry.draws == 1
