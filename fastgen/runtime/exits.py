"""Signals that end the process: cleaning up first, and keeping them from code that must not be interrupted."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

KILLED_STATUS = 128  # plus the signal, as a shell reports it
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Killed(BaseException):
    """As KeyboardInterrupt, for SIGTERM and SIGHUP. Its argument is the signal."""


def _unwind(number: int, _: object) -> None:
    raise Killed(number)


@contextmanager
def unwinding_when_killed() -> Iterator[None]:
    """A signal that would end the process first leaves the block, so that its cleanup runs. Then it takes effect.

    A program's own handlers stay in place, and only the main thread can hear signals.
    """
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in _ENDING_SIGNALS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in numbers:
            signal.signal(number, _unwind)
        yield
    except Killed as killed:
        if killed.args[0] in numbers:
            signal.signal(killed.args[0], signal.SIG_DFL)
            signal.raise_signal(killed.args[0])
        raise
    finally:
        for number in numbers:
            if signal.getsignal(number) is _unwind:
                signal.signal(number, signal.SIG_DFL)


@contextmanager
def signals_deferred() -> Iterator[None]:
    """Python's handlers for Ctrl-C and termination may raise, so they run afterwards."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {int(number): handler for number in numbers if callable(handler := signal.getsignal(number))}
    caught = dict[int, FrameType | None]()
    try:
        for number in handlers:
            signal.signal(number, caught.__setitem__)
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number, frame in caught.items():
            handlers[number](number, frame)
