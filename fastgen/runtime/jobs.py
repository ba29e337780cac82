"""A part to be compiled for one game and target: the files that it is built from, and the name of its object.

Its sources are the modules that its kernels, its declarations and the compiler import, directly or not. The compiler is
given these very bytes and can import no others, so the digest in the name cannot miss a file that shaped the code.
"""

import re
import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite

from fastgen.runtime.cache import FORMAT_VERSION
from fastgen.runtime.entries import PARTS, Part
from fastgen.runtime.snapshot import AT_IMPORT, PACKAGE
from fastgen.runtime.target import this_host
from fastgen.spec.errors import ToolchainError
from fastgen.spec.game import GameSpec
from fastgen.spec.target import Target

COMPILER = "fastgen.compiler.parts"
# Imports, and the modules that a rule of `kernels/rules.py` stands for.
_USES = re.compile(
    rb"\n *(?:(?:from|import) (fastgen\.[\w.]+)(?: import (\([^)]*|.*))?"
    rb'|@by_game\("([\w.]+)"\))'
)


class Source(NamedTuple):
    path: str
    text: bytes


Sources = dict[str, Source]  # by the name of the module


@cache
def _read(module: str) -> Source | None:
    """A module's source, also from a zip file. It is read once, so that all parts see the same text."""
    if not module.startswith("fastgen."):  # the package's own __init__ only lists public names
        return None
    loader: Any = __spec__.loader
    stem = str(PACKAGE.parent.joinpath(*module.split(".")))
    for path in (f"{stem}.py", str(Path(stem, "__init__.py"))):
        with suppress(OSError):
            source = Source(path, loader.get_data(path))
            break
    else:
        return None
    if AT_IMPORT.get(path, source.text) != source.text:
        raise ToolchainError(f"{path} has changed since this process imported fastgen: start it again")
    return source


@cache
def _uses(module: str, game: str | None) -> list[str]:
    """The names that a module imports. Some of them may be no modules."""
    source, found = _read(module), [module.rpartition(".")[0]]
    for imported, names, rules in _USES.findall(b"\n" + source.text) if source else ():
        if rules:
            found.append(f"fastgen.kernels.{game}.{rules.decode()}")
            continue
        found.append(imported := imported.decode())
        if (package := _read(imported)) and package.path.endswith("__init__.py"):
            found += [f"{imported}.{name.decode()}" for name in re.findall(rb"\b[a-z]\w*", names)]
    return found


def sources_of(part: Part, game: GameSpec | None) -> Sources | None:
    """A part's sources, or None if they cannot be read, as in a frozen program. It is then not cached."""
    name = game.name if game else None
    roots = [COMPILER, part.module, part.declared_in, *[f"fastgen.spec.{name}"] * bool(game)]
    sources, waiting = Sources(), list(roots)
    while waiting:
        module = waiting.pop()
        if module not in sources and (source := _read(module)):
            sources[module] = source
            waiting += _uses(module, name)
    return sources if sources.keys() >= set(roots) else None


def digest_of(sources: Sources) -> str:
    """A hash of the sources, which does not depend on where the package is installed."""
    digest = sha256()
    for module, source in sorted(sources.items()):
        digest.update(f"{module} {len(source.text)} ".encode() + source.text)
    return digest.hexdigest()


_DECLARATIONS = "counting", "engine", "board", "gamefiles", "positions", "selfplay", "histories", "books", "position"


def all_parts() -> list[Part]:
    """Roughly the slowest to compile first."""
    modules = [import_module(f"fastgen.runtime.parts.{name}").__name__ for name in _DECLARATIONS]
    return [part for module in modules for part in PARTS.values() if part.declared_in == module]


def _digest(*values: object) -> str:
    return sha256(repr(values).encode()).hexdigest()


@cache
def _compiler_versions() -> tuple[object, ...]:
    """numba's is in the name of its metadata folder. To ask numba or importlib would double the time to start."""
    installed = Path(llvmlite.__file__).parent.parent.glob("numba-*")
    return llvmlite.__version__, sorted(path.name for path in installed)


class Job(NamedTuple):
    part: Part
    game: GameSpec | None
    target: Target
    sources: Sources | None

    def __str__(self) -> str:
        return f"{self.game.name}-{self.part.name}" if self.game else self.part.name

    def file_name(self, *, is_prebuilt: bool = False) -> str:
        """An object needs no compiler to run, so a prebuilt one is not tied to the versions that built it."""
        assert self.sources is not None
        python = sys.implementation.cache_tag, object.__basicsize__, tuple.__basicsize__
        machine = _digest(FORMAT_VERSION, python, this_host().system, self.target)
        compiler = None if is_prebuilt else _compiler_versions()
        return f"{self}-{machine[:8]}-{_digest(machine, compiler, digest_of(self.sources))[:32]}.o"


def job_for(part: Part, game: GameSpec | None, target: Target) -> Job:
    game = game if part.has_game else None
    return Job(part, game, target, sources_of(part, game))


def all_jobs(games: list[GameSpec], target: Target) -> list[Job]:
    return [job_for(part, game, target) for part in all_parts() for game in (games if part.has_game else games[:1])]
