"""The shape of the package: what is public, and which way imports run."""

import ast
import re

import fastgen
from tests.support import processes

PACKAGE = processes.ROOT / "fastgen"
# Each may import only from the lines above it.
LAYERS = [
    ["naming"],
    ["errors"],
    ["cluster", "files", "limits", "compiler", "pictures"],
    ["common"],
    ["chess", "xiangqi"],
    ["rules"],
    ["board"],
    ["jit", "counting"],
    ["checking", "engine", "records"],
    ["batch"],
    ["analysis", "selfplay"],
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


def test_only_the_compiler_layer_touches_numba():
    assert {owner for owner, name in imports() if name[0] in ("numba", "llvmlite")} == {"compiler"}


def test_no_gpl_oracle_is_imported():
    assert not {name[0] for _, name in imports()} & {"chess", "pyffish", "bulletchess"}


def test_the_engines_kernels_use_the_public_api_alone():
    for name in ("alphabeta", "evaluation", "ordering", "state", "table"):
        used = re.findall(r"^from (fastgen\S*) import (\w+)", (PACKAGE / "engine" / f"{name}.py").read_text(), re.M)
        assert [
            each for each in used if each != ("fastgen", "jit") and each[0].split(".")[1] not in ("jit", "engine")
        ] == []
        assert used


def test_the_manual_names_all_of_jit():
    page = (processes.ROOT / "docs" / "engines.md").read_text("utf-8")
    assert [name for name in fastgen.jit.__all__ if not re.search(rf"`(@?jit\.)?{name}\b", page)] == []


def test_importing_loads_no_numba():
    assert processes.python("-c", "import sys, fastgen; print('numba' in sys.modules)") == "False"


def test_every_internal_of_numba_is_checked_at_import():
    from fastgen.compiler.internals import INTERNALS, TESTED_SERIES

    checked = {f"{module}.{name.split('.')[0]}" for module, names in INTERNALS.items() for name in names.split()}
    used = {".".join(name) for _, name in imports() if name[:2] in (["numba", "core"], ["numba", "np"])}
    assert used == checked
    assert f'"numba>={TESTED_SERIES},' in (processes.ROOT / "pyproject.toml").read_text()
