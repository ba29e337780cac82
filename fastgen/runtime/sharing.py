"""What objects need so that threads can share them on free-threaded Python. With the GIL, nothing here has an effect.

A board's compiled methods take their own lock, in `compiler/wrappers.py`.
"""

import ctypes
import threading
from collections.abc import Generator
from typing import Any, TypeVar

from fastgen.spec.board import IS_FREE_THREADED

Item = TypeVar("Item")
_set_immortal = getattr(ctypes.pythonapi, "_Py_SetImmortal", None) if IS_FREE_THREADED else None


def immortal(value: Item) -> Item:
    """Stop counting references to a constant that every board uses, for which threads would queue up."""
    if _set_immortal:
        _set_immortal(ctypes.py_object(value))
    return value


class _InTurns(Generator[Item, None, None]):
    def __init__(self, generator: Generator[Item, None, None]) -> None:
        self._generator, self._lock = generator, threading.RLock()

    def send(self, value: None) -> Item:
        with self._lock:
            return self._generator.send(value)

    def throw(self, *error: Any) -> Item:
        with self._lock:
            return self._generator.throw(*error)


def in_turns(generator: Generator[Item, None, None]) -> Generator[Item, None, None]:
    """Let threads share a generator that users get. CPython 3.14 aborts if two resume one at once."""
    return _InTurns(generator) if IS_FREE_THREADED else generator
