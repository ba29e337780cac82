"""The shape of the package: what is public, and which way imports run."""

import ast
import inspect
import re
from graphlib import TopologicalSorter
from importlib import import_module

import pytest

import fastgen
from fastgen.kernels import rules, setwise, sliced
from tests.support import processes

PACKAGE = processes.ROOT / "fastgen"
# Each may import only from the lines above it.
LAYERS = [
    ["spec"],
    ["runtime"],
    ["compiler"],
    ["kernels"],
    ["board", "worker"],
    ["jit", "counting"],
    ["checking", "engine", "sources"],
    ["formats"],
    ["games"],
    ["positions"],
    ["analysis", "selfplay", "books"],
    ["__init__"],
    ["cli"],
    ["__main__"],
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names}


def imports():
    for path in PACKAGE.rglob("*.py"):
        owner = path.relative_to(PACKAGE).with_suffix("").parts[0]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((owner, (prefix + alias.name).split(".")) for alias in node.names)


def test_imports_run_one_way():
    edges = {(owner, name[1]) for owner, name in imports() if name[0] == "fastgen" and name[1] != owner}
    edges = {(owner, "__init__" if used in fastgen.__all__ else used) for owner, used in edges}
    assert len(edges) > 20
    assert [(owner, used) for owner, used in edges if LEVELS[used] >= LEVELS[owner]] == []


def test_no_modules_import_each_other():
    modules = {".".join(path.relative_to(processes.ROOT).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
    uses = {name: set() for name in modules}
    for name, path in modules.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                uses[name] |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)} & modules.keys()
    assert len(list(TopologicalSorter(uses).static_order())) == len(modules)  # a circle raises


def test_only_jit_and_the_gpu_reach_compiled_code_without_an_entry_point():
    files = {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        if re.search(r"from fastgen\.(kernels|compiler)\b", path.read_text("utf-8"))
    }
    assert [name for name in files if not name.startswith(("compiler/", "kernels/", "jit/", "counting/gpu/"))] == []


def test_only_the_thread_helper_makes_pools():
    assert [path.name for path in PACKAGE.rglob("*.py") if "PoolExecutor" in path.read_text("utf-8")] == []


@pytest.mark.parametrize("interface", [rules, setwise, sliced])
def test_both_games_have_each_rule_as_it_is_declared(interface, game):
    text = inspect.getsource(interface)
    declared = [node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef) and node.decorator_list]
    declared = [node for node in declared if isinstance(node.decorator_list[0], ast.Call)]
    assert len(declared) > 8
    for node in declared:
        module = import_module(f"fastgen.kernels.{game}.{node.decorator_list[0].args[0].value}")
        parameters = inspect.signature(getattr(module, node.name).py_func).parameters
        assert list(parameters) == [argument.arg for argument in node.args.args], node.name


def test_only_the_compiler_layer_touches_numba():
    assert {owner for owner, name in imports() if name[0] in ("numba", "llvmlite")} == {"compiler", "runtime"}
    assert {owner for owner, name in imports() if name[0] == "numba"} == {"compiler"}


def test_no_gpl_oracle_is_imported():
    assert not {name[0] for _, name in imports()} & {"chess", "pyffish", "bulletchess"}


def test_the_engines_kernels_use_only_what_jit_offers():
    text = "".join(path.read_text("utf-8") for path in (PACKAGE / "kernels" / "engine").glob("*.py"))
    used = set(re.findall(r"\bjit\.(\w+)", text))
    assert len(used) > 20
    assert used <= set(fastgen.jit.__all__)
    assert set(re.findall(r"^from fastgen\.kernels\b\.?(\w* import \w+|engine)", text, re.M)) == {
        " import vocabulary",
        "vocabulary import ADVISOR",
        "engine",
    }


def test_importing_loads_no_numba():
    assert processes.python("-c", "import sys, fastgen; print('numba' in sys.modules)") == "False"


def test_every_internal_of_numba_is_checked_at_import():
    from fastgen.compiler.internals import INTERNALS, REQUIREMENT

    checked = {f"{module}.{name.split('.')[0]}" for module, names in INTERNALS.items() for name in names.split()}
    used = {".".join(name) for _, name in imports() if name[:2] in (["numba", "core"], ["numba", "np"])}
    assert used == checked - {"numba.core.compiler_machinery.PassManager"}  # reached through a pipeline
    assert f'"{REQUIREMENT}"' in (processes.ROOT / "pyproject.toml").read_text()
