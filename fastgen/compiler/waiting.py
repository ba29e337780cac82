"""Saying so when numba keeps the user waiting for a kernel in this process. Importing this starts the watch."""

import threading
from contextlib import suppress
from typing import Any

from numba.core import event

from fastgen.compiler.decorators import Widening
from fastgen.runtime.notices import give_notice

QUIET_SECONDS = 2.0


class _Watch(event.Listener):
    """Compiling a function compiles its callees, so only the outermost is timed. numba compiles one at a time."""

    def __init__(self) -> None:
        self._depth = 0
        self._timer: threading.Timer | None = None

    def on_start(self, started: Any) -> None:
        self._depth += 1
        if self._depth == 1 and isinstance(dispatcher := started.data["dispatcher"], Widening):
            message = f"Compiling {dispatcher.py_func.__name__} with numba, which takes some seconds."
            self._timer = threading.Timer(QUIET_SECONDS, give_notice, [message])
            with suppress(RuntimeError):  # no thread can start
                self._timer.start()

    def on_end(self, ended: Any) -> None:
        self._depth = max(self._depth - 1, 0)
        if self._depth == 0 and self._timer:
            self._timer.cancel()


event.register("numba:compile", _Watch())
