"""Telling the user what is no fault, such as why nothing happens for some seconds."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_NOTEBOOKS = "ipykernel", "marimo"
_listeners: list[Callable[[str], None]] = []


@contextmanager
def on_notice(listener: Callable[[str], None]) -> Iterator[None]:
    """Within the block, the listener gets every thread's notices, and none is printed."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def tell_listener(message: str) -> bool:
    """Pass on a notice that only a command prints. Returns whether there was a listener."""
    for listener in (listeners := _listeners[-1:]):
        listener(message)
    return bool(listeners)


def give_notice(message: str) -> None:
    """Tell a listener, or else a person at a terminal or in a notebook. A program's log is left alone."""
    if tell_listener(message):
        return
    with suppress(AttributeError, OSError, ValueError):  # standard error may be missing or closed
        if any(name in sys.modules for name in _NOTEBOOKS) or sys.stderr.isatty():
            print(f"fastgen: {message}", file=sys.stderr, flush=True)
