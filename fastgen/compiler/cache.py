"""The disk cache of kernels that numba runs in this process: users' own, and `fastgen.jit` when Python calls it.

numba's own cache misses edits to a callee in another file, lets two processes claim one data file, and fails at import
when it finds nowhere to write. This one keeps its files as `runtime/cache.py` does.
"""

import itertools
import os
import pickle
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core import config, serialize
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import NullCache
from numba.core.codegen import RuntimeLinker
from numba.core.compiler import CompileResult

from fastgen.compiler.target import TARGET, TRIPLE
from fastgen.runtime.cache import FORMAT_VERSION, open_folder, read_checked, remove_unused_folders, write_checked
from fastgen.runtime.snapshot import PACKAGE
from fastgen.spec.arrays import Words

LINKED_PREFIX = "table."  # of a symbol, before the name of the function that makes a large table
_COMPILED_FOLDERS = "spec", "compiler", "kernels", "jit"  # all that such a kernel can use


def _reseed_symbols() -> None:
    """Make symbols unique across processes.

    numba tells functions of one name apart by a counter that starts at 1 in every process, so
    entries written by two processes can clash, and a chess call can then run the xiangqi code.
    """
    FunctionIdentity._unique_ids = itertools.count(secrets.randbits(56))


_reseed_symbols()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reseed_symbols)


def _digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:32]


def source_digest(*paths: Path) -> str | None:
    """A hash of these files, or None if there is no source to read, as in a zip file or at a prompt."""
    try:
        return _digest(*(sha256(path.read_bytes()).digest() for path in paths)) if paths else None
    except OSError:
        return None


def _package_digest() -> str | None:
    return source_digest(*sorted(path for name in _COMPILED_FOLDERS for path in (PACKAGE / name).rglob("*.py")))


_PACKAGE_DIGEST = _package_digest()


def is_package_unchanged() -> bool:
    """Whether fastgen's source is as it was at import. If not, what was compiled must not be kept."""
    return _package_digest() == _PACKAGE_DIGEST


@cache
def _folder() -> Path | None:
    """The one for this source, toolchain and CPU."""
    if _PACKAGE_DIGEST is None:
        return None
    toolchain = sys.version, np.__version__, numba.__version__, llvmlite.__version__
    folder = open_folder(f"kernels-v{FORMAT_VERSION}-{_digest(_PACKAGE_DIGEST, toolchain, TRIPLE, TARGET)}")
    if isinstance(folder, str):
        return None
    remove_unused_folders(folder.parent)
    return folder


def _links_late(module: Any) -> bool:
    """Recursion into another function or signature goes through a pointer that only this process fills."""
    return any(variable.name.startswith(RuntimeLinker.PREFIX) for variable in module.global_variables)


class KernelCache(NullCache):
    """The entries of one kernel: a line with the linked tables that it uses, then a pickle of its machine code."""

    def __init__(self, function: Callable[..., Any]) -> None:
        code = function.__code__
        source = source_digest(Path(code.co_filename))
        # What a closure captured is in no source file, so nothing could tell its entries apart.
        is_cacheable = source is not None and function.__closure__ is None
        self._key: Any = (
            (source, function.__module__, function.__qualname__, code.co_firstlineno) if is_cacheable else None
        )

    def _identity(self, signature: Any) -> object:
        """All that shapes this version's code, beyond the directory's name. None: it cannot be told."""
        return self._key and (self._key, signature)

    def _dumps(self, entry: Any) -> bytes:
        return serialize.dumps(entry)

    def _entry(self, compiled: Any) -> tuple[Any, bytes]:
        """A compiled function's LLVM module, and the bytes to store for it."""
        return compiled.library._final_module, self._dumps(compiled._reduce())

    def _rebuild(self, target_context: Any, payload: bytes) -> Any:
        # numba would start its runtime here. Kernels have no use for it, and it doubles the start-up time.
        return CompileResult._rebuild(target_context, *pickle.loads(payload))

    def _path(self, signature: Any) -> Path | None:
        directory = _folder()
        if directory is None or (identity := self._identity(signature)) is None:
            return None
        options = config.BOUNDSCHECK, int(config.OPT), config.LOOP_VECTORIZE, config.SLP_VECTORIZE
        return directory / _digest(identity, options)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        path = self._path(sig)
        if path is None or (entry := read_checked(path)) is None:
            return None
        tables, _, payload = entry.partition(b"\n")
        for symbol in tables.decode().split():
            link_table(symbol)
        if (result := self._rebuild(target_context, payload)) is None:
            return None
        target_context.codegen()._rtlinker._defined.add(result.fndesc.mangled_name)  # for callers that link late
        return result

    def save_overload(self, sig: Any, data: Any) -> None:
        path = self._path(sig)
        # A dynamic global is an address in this process.
        if path is None or data.library.has_dynamic_globals or not is_package_unchanged():
            return
        module, payload = self._entry(data)
        if _links_late(module):
            return
        symbols = (variable.name for variable in module.global_variables)
        tables = " ".join(symbol for symbol in symbols if symbol.startswith(LINKED_PREFIX))
        with suppress(OSError):
            write_checked(path, tables.encode() + b"\n" + payload)


@cache
def link_table(symbol: str) -> Words:
    """Make the table, and tell LLVM where it is. Machine code holds its address, so it is never freed."""
    table = np.ascontiguousarray(resolve_name(symbol.removeprefix(LINKED_PREFIX))(), np.uint64)
    llvm.add_symbol(symbol, table.ctypes.data)
    return table
