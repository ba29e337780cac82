"""Processes, the same on every system: starting and ending others, standard streams, signals, and forks."""

import io
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from types import FrameType
from typing import Any, TypeVar

from fastgen.spec.errors import FastgenError

IS_WINDOWS = os.name == "nt"
_QUOTED = re.compile(r""""[^"]*"|(?<!\S)'[^'"]*'(?!\S)""")  # in double quotes, or a whole word in single ones
KILLED_STATUS = 128  # plus the signal, as a shell reports it
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
Item = TypeVar("Item")
_process = [os.getpid()]  # looked at for every item, so without a system call
_inherited: list[Any] = []  # the parent's iterators, whose files and threads are not this process's to close

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _process.__setitem__(0, os.getpid()))


def split_words(command: str) -> list[str]:
    """Split a command as the system's shell would. On Windows a backslash or a lone apostrophe is ordinary."""
    if IS_WINDOWS:
        command = _QUOTED.sub(lambda found: f'"{found[0][1:-1]}"', command)
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if IS_WINDOWS:
        lexer.escape, lexer.quotes = "", '"'
    return list(lexer)


def joined_words(words: list[str]) -> str:
    """A command that the user can paste into the system's shell."""
    return subprocess.list2cmdline(words) if IS_WINDOWS else shlex.join(words)


def start_apart(words: list[str], **options: Any) -> subprocess.Popen[bytes]:
    """Start a process with pipes for input and output, in a group of its own, where it does not hear Ctrl-C."""
    pipe, own_group = subprocess.PIPE, getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    return subprocess.Popen(words, stdin=pipe, stdout=pipe, start_new_session=True, creationflags=own_group, **options)


def _family(process: subprocess.Popen[bytes], started: float) -> list[Any]:
    """What it has started, as far as that can be traced."""
    import psutil

    found = []
    with suppress(psutil.Error):
        if process.poll() is None:
            return psutil.Process(process.pid).children(recursive=True)
        if process.returncode and IS_WINDOWS:  # an orphan there still names its parent, but the search is slow
            for each in psutil.process_iter(["ppid", "create_time"]):
                if each.info["ppid"] == process.pid and (each.info["create_time"] or 0) >= started:
                    found += [each, *each.children(recursive=True)]
    return found


@contextmanager
def ending_with_its_family(process: subprocess.Popen[bytes], started: float) -> Iterator[None]:
    """The block may ask a process from `start_apart` to quit. Then it is killed, with all that it has started.

    `started` is a `time.time()` from before its start.
    """
    import psutil

    family = []
    try:
        family = _family(process, started)  # once it has quit, that is harder to tell
        yield
    finally:
        process.kill()
        for each in family:
            with suppress(psutil.Error):
                each.kill()
        if sys.platform != "win32":  # its group also holds its orphans
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def take_standard_input() -> int:
    """A new descriptor for it, for a thread to wait on. Whoever else reads standard input then finds it empty.

    On Windows, a library such as NumPy or SciPy inspects standard input as it loads, and hangs while a thread reads it.
    """
    standard = sys.stdin.fileno()
    taken, nothing = os.dup(standard), os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, standard)
    os.close(nothing)
    return taken


def print_any_character() -> None:
    """Files and pipes get UTF-8. A terminal keeps its encoding, and shows what that lacks as an escape."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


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


def shared_stream_error(name: str) -> FastgenError:
    cause = f"{name} was opened before this process was forked, so each process would get only part of it"
    return FastgenError(f"{cause}: pass a path, or open it in the process that reads it")


def _continued(start: Callable[[], Generator[Item]], stream: str | None, owner: int) -> Generator[Item]:
    items, taken, to_skip = start(), 0, 0
    try:
        while True:
            if owner != _process[0]:
                _inherited.append(items)
                if stream:
                    raise shared_stream_error(stream)
                items, to_skip, owner = start(), taken, _process[0]
            item = next(islice(items, to_skip, None) if to_skip else items, None)
            if item is None:
                return
            taken, to_skip = taken + 1, 0
            yield item
    finally:
        if owner == _process[0]:
            items.close()
        else:
            _inherited.append(items)


def across_forks(start: Callable[[], Generator[Item]], stream: str | None) -> Generator[Item]:
    """The items of `start()`. A fork shares each open file's offset, so a child starts again and skips what it had.

    `stream` names an input that cannot be read again, such as a pipe. A child then gets an error.
    """
    return _continued(start, stream, _process[0])
