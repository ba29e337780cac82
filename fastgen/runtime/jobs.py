"""A part to be compiled for one game and target, and the names under which its object file is kept."""

import sys
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import llvmlite
import llvmlite.binding as llvm

from fastgen.runtime.cache import FORMAT_VERSION
from fastgen.runtime.entries import PARTS, Part
from fastgen.runtime.sources import Sources, digest_of, sources_of
from fastgen.spec.game import GameSpec
from fastgen.spec.target import Target

_DECLARATIONS = "counting", "engine", "board", "gamefiles", "positions", "selfplay", "position"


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
        machine = _digest(FORMAT_VERSION, python, llvm.get_process_triple(), self.target)
        compiler = None if is_prebuilt else _compiler_versions()
        return f"{self}-{machine[:8]}-{_digest(machine, compiler, digest_of(self.sources))[:32]}.o"


def job_for(part: Part, game: GameSpec | None, target: Target) -> Job:
    game = game if part.has_game else None
    return Job(part, game, target, sources_of(part, game))


def all_jobs(games: list[GameSpec], target: Target) -> list[Job]:
    return [job_for(part, game, target) for part in all_parts() for game in (games if part.has_game else games[:1])]
