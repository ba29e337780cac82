"""A compiler process. It reads orders from standard input, and answers each with an object or with a message."""

import gc
import os
import pickle
import sys
import threading
import traceback
from contextlib import ExitStack, suppress
from importlib import import_module
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from queue import SimpleQueue
from typing import IO, Any

from fastgen.runtime.building import GREETING, Order
from fastgen.runtime.cache import ObjectCode, read_object, remove_old_objects, write_object
from fastgen.runtime.processes import take_standard_input

_PACKAGE = "fastgen"


class _GivenSources(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    """Imports fastgen from the text that the cache key was made of. The files or their bytecode might differ."""

    def __init__(self) -> None:
        self.sources = {_PACKAGE: ("__init__.py", b"")}

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name in self.sources:
            return spec_from_loader(name, self)
        if name.startswith(f"{_PACKAGE}."):
            raise ImportError(
                f"{name} is not among the part's sources: import it by its full name, in an import statement"
            )
        return None

    def get_filename(self, name: str) -> str:
        return self.sources[name][0]

    def get_data(self, path: str) -> bytes:
        return dict(self.sources.values())[path]


def _compile(order: Order, given: _GivenSources) -> ObjectCode:
    given.sources |= order.sources
    compiler = import_module("fastgen.compiler.parts")
    compiler.compile_only_parts()
    import_module(order.declared_in)
    part = import_module("fastgen.runtime.entries").PARTS[order.part]
    game = order.game and getattr(import_module(f"fastgen.spec.{order.game}"), order.game.upper())
    return ObjectCode(*compiler.compile_part(part, game))


def _obtain(order: Order, given: _GivenSources) -> ObjectCode:
    """A part's code. One process compiles it while the others wait, on a lock that ends with its process."""
    if order.path is None:
        return _compile(order, given)
    from filelock import FileLock

    with ExitStack() as cleanup:
        with suppress(OSError, NotImplementedError):  # the cache is read-only, or its file system has no locks
            cleanup.enter_context(FileLock(order.path.with_name(f"{order.path.name.rpartition('-')[0]}.lock")))
        if compiled := read_object(order.path):
            return compiled
        compiled = _compile(order, given)
        with suppress(OSError):
            write_object(order.path, compiled)
            remove_old_objects(order.path)
        return compiled


def _take_orders(file: IO[bytes], orders: SimpleQueue[Order]) -> None:
    """The end of the input means that whoever waits for this process is gone."""
    try:
        while True:
            orders.put(Order(*pickle.load(file)))
    finally:
        os._exit(0)


def _message(order: Order, error: Exception) -> str:
    if type(error).__name__ == "ToolchainError":  # by name, since the class is from the other copy of fastgen
        return str(error)
    return f"the part {order.part!r} cannot be compiled:\n{''.join(traceback.format_exception(error))}"


def serve() -> None:
    gc.disable()  # numba makes many objects and little garbage
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    answers.write(b"\n" + GREETING)
    answers.flush()

    given, orders = _GivenSources(), SimpleQueue[Order]()
    for name in [name for name in sys.modules if name.partition(".")[0] == _PACKAGE]:
        del sys.modules[name]
    sys.meta_path.insert(0, given)
    threading.Thread(target=_take_orders, args=(os.fdopen(take_standard_input(), "rb"), orders), daemon=True).start()
    while order := orders.get():
        answer: Any
        try:
            answer = tuple(_obtain(order, given))
        except Exception as error:
            answer = _message(order, error)
        pickle.dump(answer, answers)
        answers.flush()
