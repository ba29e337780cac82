"""numba-cuda, made ready for fastgen's kernels. Importing this raises ImportError where it is not installed."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np

from fastgen.compiler.bitboard import WIDE, WORD, Bitboard, WideBitboard
from fastgen.compiler.cache import KernelCache, is_package_unchanged, source_digest
from fastgen.runtime.cache import read_checked, write_checked
from fastgen.runtime.notices import give_notice

# numba-cuda 0.30 looks for this alias, which NumPy 2.5 removed.
vars(np).setdefault("row_stack", np.vstack)

import_module("numba_cuda")  # without it, `numba.cuda` is an older target that numba itself carries
numba_cuda = import_module("numba.cuda")
IS_SIMULATED = bool(import_module("numba.cuda.core.config").ENABLE_CUDASIM)

if not IS_SIMULATED:
    # It has its own `typeof`, which would take a bitboard for an int.
    _typeof = import_module("numba.cuda.typing.typeof").typeof_impl
    _typeof.register(Bitboard, lambda *_: WORD)
    _typeof.register(WideBitboard, lambda *_: WIDE)


@cache
def _toolchain() -> list[tuple[str, str]]:
    """numba-cuda, NVIDIA's packages, and the compiler that was found, which may be the system's."""
    names = ((each.name or "", each.version) for each in distributions())
    compiler = "nvvm", str(import_module("numba.cuda.cudadrv.nvvm").NVVM().get_version())
    return [compiler, *sorted(each for each in names if "cuda" in each[0] or each[0].startswith("nvidia"))]


@cache
def _announce() -> None:
    give_notice("Compiling kernels for this GPU, which takes some seconds. Later runs reuse them.")


class _CardCache(KernelCache):
    """Machine code for one model of card. `name` tells apart the closures of one function."""

    def __init__(self, function: Callable[..., None], name: str) -> None:
        self._key = source_digest(Path(function.__code__.co_filename)), name

    def _identity(self, signature: Any) -> object:
        model = tuple(numba_cuda.get_current_device().compute_capability)
        return self._key[0] and (self._key, signature, model, _toolchain())

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (path := self._path(sig)) and (entry := read_checked(path)):
            return pickle.loads(entry)
        _announce()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        if (path := self._path(sig)) and is_package_unchanged():
            with suppress(OSError):
                write_checked(path, self._dumps(data))


def cached_kernel(function: Callable[..., None], name: str) -> Any:
    """A GPU kernel without a cap on its registers: it gets from 18 to 239, and so spills none."""
    kernel = numba_cuda.jit(function)
    kernel._cache = _CardCache(function, name)
    return kernel
