"""Other processes, and the standard streams that connect this one to them. The same on every system."""

import io
import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

IS_WINDOWS = os.name == "nt"
_QUOTED = re.compile(r""""[^"]*"|(?<!\S)'[^'"]*'(?!\S)""")  # in double quotes, or a whole word in single ones


def split_words(command: str) -> list[str]:
    """As the system's shell would. On Windows a backslash is an ordinary character, and so is a lone apostrophe."""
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
    """With pipes for its input and output, and in a process group of its own, where it does not hear Ctrl-C."""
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
