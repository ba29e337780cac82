"""Loading parts with llvmlite alone, and turning their entry points into Python functions and methods."""

import ctypes
import os
import threading
from collections.abc import Iterable
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numpy as np

from fastgen.runtime.cache import ObjectCode, mark_used, open_folder, read_object
from fastgen.runtime.entries import OBJECT_PREFIX, EntryPoint, Part, arrays_in
from fastgen.runtime.jobs import Job, job_for
from fastgen.runtime.processes import signals_deferred
from fastgen.runtime.profiling import name_for_perf
from fastgen.runtime.target import chosen_target, prebuilt_folder
from fastgen.spec.board import Native
from fastgen.spec.errors import ToolchainError
from fastgen.spec.game import GameSpec

_NO_ARGUMENT, _ONE_ARGUMENT, _ANY_ARGUMENTS = 0x4, 0x8, 0x80  # CPython's METH_NOARGS, METH_O and METH_FASTCALL
_KEYWORDS = 0x2  # METH_KEYWORDS
_WORD_BYTES = 8
_loaded: set[tuple[Part, GameSpec | None]] = set()


def _new_locks() -> None:
    """Two, so that a part that is on disk need not wait for another thread's compiler."""
    global _linking, _compiling
    _linking, _compiling = threading.Lock(), threading.Lock()


_linking: threading.Lock
_compiling: threading.Lock
_new_locks()
if hasattr(os, "register_at_fork"):
    # A thread that holds a lock does not live on in the child. So a fork waits for llvmlite's, and renews these.
    _release = partial(llvm.ffi.lib._lock.__exit__, None, None, None)
    os.register_at_fork(before=llvm.ffi.lib._lock.__enter__, after_in_parent=_release, after_in_child=_release)
    os.register_at_fork(after_in_child=_new_locks)


class _Definition(ctypes.Structure):
    """CPython's PyMethodDef. With no flags and a closure, it is its PyGetSetDef too."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
        ("closure", ctypes.c_void_p),
    )


def _python_api(name: str, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(ctypes.py_object, *parameters)((name, ctypes.pythonapi))


def _address_in_python(symbol: str) -> int | None:
    try:
        if symbol.startswith(OBJECT_PREFIX):
            module, _, name = symbol.removeprefix(OBJECT_PREFIX).partition(":")
            found = getattr(import_module(module), name)
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(found))  # the code may outlive the module
            return id(found)
        return ctypes.cast(ctypes.pythonapi[symbol], ctypes.c_void_p).value
    except AttributeError:
        return None


@cache
def _definition(part: Part, symbol: str, game: GameSpec | None) -> _Definition:
    """CPython points to it for as long as the process runs, so it is never freed."""
    definition = _Definition()
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(definition))
    return definition


def compiled_member(entry: EntryPoint[Any], game: GameSpec | None, owner: type[Native], name: str, general: Any) -> Any:
    """A method or property that CPython calls like that of a C extension, five times as quickly as numba's dispatcher.

    `general` is the version in Python, which gives the help. The class gets the member when it is defined, and keeps
    it. Only the address of the code is filled in later, so `owner` must `load` the part before it is used.
    """
    if not issubclass(owner, Native) or Native.__basicsize__ != object.__basicsize__ + _WORD_BYTES * len(
        Native.__slots__
    ):
        raise TypeError(f"{owner.__name__} is not laid out as compiled methods need; they run on 64-bit CPython only")
    definition, (_, *given) = _definition(entry.part, entry.symbol, game), entry.c_parameters
    # Until then an instance is called, which is a TypeError and not a crash.
    definition.code = definition.code or _address_in_python("PyObject_CallNoArgs")
    definition.name, doc, maker = name.encode(), general.__doc__ or "", "PyDescr_NewGetSet"
    if not isinstance(general, property):
        names = general.__code__.co_varnames[1 : general.__code__.co_argcount]
        definition.flags = (
            _NO_ARGUMENT if given == ["_"] else _ONE_ARGUMENT if len(given) == 1 else _ANY_ARGUMENTS | _KEYWORDS
        )
        doc = f"{name}($self, {', '.join([*names, '/'] if len(given) == 1 else ['/', *names])})\n--\n\n{doc}"
        maker = "PyDescr_NewMethod"
    definition.doc = doc.encode()
    return _python_api(maker, ctypes.py_object, ctypes.c_void_p)(owner, ctypes.addressof(definition))


def set_operator(entry: EntryPoint[Any], game: GameSpec, owner: type, name: str, model: Any) -> None:
    """Put loaded code into a slot of a class, where CPython calls it directly. `model` is a built-in's same slot."""
    slot = ctypes.c_void_p.from_address(id(model) + type(model).__basicsize__ - 2 * _WORD_BYTES)  # its d_base
    new_wrapper = _python_api("PyDescr_NewWrapper", ctypes.py_object, ctypes.c_void_p, ctypes.c_void_p)
    setattr(owner, name, new_wrapper(owner, slot, _definition(entry.part, entry.symbol, game).code))


def _bind(entry: EntryPoint[Any], game: GameSpec | None, address: int) -> None:
    definition = _definition(entry.part, entry.symbol, game)
    definition.code = address
    if entry.is_export:
        entry[game] = address
    elif not entry.is_method:
        definition.name, definition.flags = entry.name.encode(), _ANY_ARGUMENTS
        # The wrapper gets this as `self`, and compares each array that it is given with it.
        expected = np.ndarray, *(array.dtype for array in arrays_in(entry.parameters(game)))
        new_function = _python_api("PyCFunction_NewEx", ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
        entry[game] = new_function(ctypes.addressof(definition), expected, None)


def _addresses(job: Job, compiled: ObjectCode) -> list[int] | str:
    """Link the code, and give the entry points' addresses; or a lacking symbol, whose call would crash."""
    try:
        llvm.check_jit_execution()
    except OSError as error:
        advice = "under macOS's hardened runtime it needs com.apple.security.cs.allow-unsigned-executable-memory"
        raise ToolchainError(f"this process may not run compiled code: SELinux may forbid it, and {advice}") from error
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    for symbol in compiled.imports:
        if not llvm.address_of_symbol(symbol):
            if (address := _address_in_python(symbol)) is None:
                return symbol
            llvm.add_symbol(symbol, address)
    engine.add_object_file(llvm.ObjectFileRef.from_data(compiled.code))
    engine.finalize_object()
    addresses = [engine.get_function_address(entry.symbol) for entry in job.part.entries]
    if 0 in addresses:
        return job.part.entries[addresses.index(0)].symbol
    name_for_perf(compiled.code, job.part.entries[0].symbol, addresses[0])
    engine.detach()  # never free the code: a thread may still run it while the process exits
    return addresses


def _link(job: Job, compiled: ObjectCode) -> str | None:
    """Returns a symbol that is lacking, if one is."""
    with signals_deferred(), _linking:  # llvmlite would free an object twice if it were interrupted
        if (job.part, job.game) not in _loaded:
            if isinstance(addresses := _addresses(job, compiled), str):
                return addresses
            for entry, address in zip(job.part.entries, addresses, strict=True):
                _bind(entry, job.game, address)
            _loaded.add((job.part, job.game))
    return None


def cache_path(job: Job) -> Path | None:
    folder = open_folder()
    return folder / job.file_name() if isinstance(folder, Path) and job.sources else None


def stored_object(job: Job) -> tuple[Path, ObjectCode] | None:
    """A part's machine code, from the installation or else from the cache."""
    if job.sources and (folder := prebuilt_folder()):
        path = folder / job.file_name(is_prebuilt=True)
        if compiled := read_object(path):
            return path, compiled
    if (cached := cache_path(job)) and (compiled := read_object(cached)):
        mark_used(cached)
        return cached, compiled
    return None


def _load_stored(job: Job) -> bool:
    found = stored_object(job)
    return found is not None and _link(job, found[1]) is None


def load_all(wanted: Iterable[tuple[GameSpec | None, Part]]) -> None:
    """Make the entry points of these parts callable. Those that are not on disk are compiled side by side, in order."""
    needed = dict.fromkeys((part, game if part.has_game else None) for game, part in wanted)
    jobs = [job_for(part, game, chosen_target()) for part, game in needed if (part, game) not in _loaded]
    if not (missing := [job for job in jobs if not _load_stored(job)]):
        return
    from fastgen.runtime.building import announce, build
    from fastgen.runtime.threads import holding

    announce(missing)
    with holding(_compiling):
        missing = [job for job in missing if (job.part, job.game) not in _loaded]
        for job, compiled in zip(missing, build([(job, cache_path(job)) for job in missing]), strict=True):
            if symbol := _link(job, compiled):
                raise ToolchainError(f"the kernels of {job} need {symbol}, which this Python lacks")


def load(game: GameSpec | None, *parts: Part) -> None:
    """A job that needs several parts names them all here first, the slowest to compile first."""
    for part in parts:
        if (part, game if part.has_game else None) not in _loaded:
            load_all((game, each) for each in parts)


EntryPoint.load = load
