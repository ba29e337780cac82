"""The disk cache of compiled kernels.

numba's own cache misses edits to a callee in another file, lets two processes claim one data file,
and fails at import when it finds nowhere to write. This one has no index: an entry is one file,
named by a hash of all that shaped its code, and moved into place when complete. Whatever goes
wrong with it costs a recompile and nothing else.
"""

import itertools
import os
import pickle
import re
import secrets
import shutil
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import config, serialize
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import NullCache
from numba.core.codegen import RuntimeLinker
from numba.core.compiler import CompileResult
from platformdirs import user_cache_path

from fastgen.compiler.target import CPU_NAME, FEATURES, LANES, TRIPLE

FORMAT_VERSION = 1
PACKAGE = Path(__file__).parent.parent
UNUSED_SECONDS = 30 * 24 * 3600
_BUILD_NAME = re.compile(r"kernels-v\d+-[0-9a-f]{32}")
_CHECKSUM_BYTES = sha256().digest_size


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


def _source_digest(*paths: Path) -> str | None:
    """None if there is no source to read, as in a zip file or at a prompt."""
    try:
        return _digest(*(sha256(path.read_bytes()).digest() for path in paths)) if paths else None
    except OSError:
        return None


def _package_digest() -> str | None:
    return _source_digest(*sorted(PACKAGE.rglob("*.py")))


_PACKAGE_DIGEST = _package_digest()


def _is_private(directory: Path) -> bool:
    """Entries are pickles and machine code, so nobody else may be able to write them."""
    if not hasattr(os, "geteuid"):
        return True
    status = directory.stat()
    return status.st_uid in (0, os.geteuid()) and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _remove_unused_builds(root: Path) -> None:
    for build in root.iterdir():
        if _BUILD_NAME.fullmatch(build.name) and build.stat().st_mtime < time.time() - UNUSED_SECONDS:
            shutil.rmtree(build, ignore_errors=True)


@cache
def _open_directory() -> Path | str:
    """The directory for this source, toolchain and CPU, or why there is none."""
    if _PACKAGE_DIGEST is None:
        return "fastgen's source files cannot be read"
    toolchain = sys.version, np.__version__, numba.__version__, llvmlite.__version__
    machine = TRIPLE, CPU_NAME, sorted(FEATURES), LANES
    name = f"kernels-v{FORMAT_VERSION}-{_digest(_PACKAGE_DIGEST, toolchain, machine)}"
    try:
        root = Path(os.environ.get("FASTGEN_CACHE_DIR") or user_cache_path("fastgen")).expanduser().absolute()
        build = root / name
        is_new = not build.is_dir()
        build.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not _is_private(build):
            return f"other users can write to {build}"
    except (OSError, RuntimeError) as error:  # RuntimeError: there is no home directory
        return str(error)
    with suppress(OSError):
        os.utime(build)
        if is_new:
            _remove_unused_builds(root)
    return build


def cache_directory() -> Path | None:
    directory = _open_directory()
    return directory if isinstance(directory, Path) else None


def cache_problem() -> str | None:
    """Why newly compiled kernels cannot be kept, if they cannot."""
    directory = _open_directory()
    if isinstance(directory, str):
        return directory
    return None if os.access(directory, os.W_OK) else f"{directory} is read-only"


def _links_late(library: Any) -> bool:
    """Recursion into another function or signature goes through a pointer that only this process fills."""
    return any(variable.name.startswith(RuntimeLinker.PREFIX) for variable in library._final_module.global_variables)


class KernelCache(NullCache):
    """The entries of one kernel: a checksum, then a pickle of its machine code."""

    def __init__(self, function: Callable[..., Any]) -> None:
        code = function.__code__
        source = _source_digest(Path(code.co_filename))
        # What a closure captured is in no source file, so nothing could tell its entries apart.
        is_cacheable = source is not None and function.__closure__ is None
        self._key = (source, function.__module__, function.__qualname__, code.co_firstlineno) if is_cacheable else None

    def _identity(self, signature: Any) -> object:
        """All that shapes this version's code, beyond the directory's name. None: it cannot be told."""
        return self._key and (self._key, signature)

    def _dumps(self, entry: Any) -> bytes:
        return serialize.dumps(entry)

    def _rebuild(self, target_context: Any, payload: bytes) -> Any:
        # numba would start its runtime here. Kernels have no use for it, and it doubles the start-up time.
        return CompileResult._rebuild(target_context, *pickle.loads(payload))

    def _path(self, signature: Any) -> Path | None:
        directory = cache_directory()
        if directory is None or (identity := self._identity(signature)) is None:
            return None
        options = config.BOUNDSCHECK, int(config.OPT), config.LOOP_VECTORIZE, config.SLP_VECTORIZE
        return directory / _digest(identity, options)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        path = self._path(sig)
        if path is None:
            return None
        try:
            entry = path.read_bytes()
        except OSError:
            return None
        checksum, payload = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
        if checksum != sha256(path.name.encode() + payload).digest():
            return None
        result = self._rebuild(target_context, payload)
        target_context.codegen()._rtlinker._defined.add(result.fndesc.mangled_name)  # for callers that link late
        return result

    def save_overload(self, sig: Any, data: Any) -> None:
        path = self._path(sig)
        # A dynamic global is an address in this process. Changed source may have been imported late.
        if path is None or data.library.has_dynamic_globals or _package_digest() != _PACKAGE_DIGEST:
            return
        if _links_late(data.library):
            return
        payload = self._dumps(data._reduce())
        draft = path.with_suffix(f".{secrets.token_hex(8)}")
        try:
            draft.write_bytes(sha256(path.name.encode() + payload).digest() + payload)
            draft.replace(path)
        except OSError:
            with suppress(OSError):
                draft.unlink()
