"""Other processes, and the standard streams that connect this one to them. The same on every system."""

import io
import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

IS_WINDOWS = os.name == "nt"


def split_words(command: str) -> list[str]:
    """As the system's shell would. On Windows a backslash and an apostrophe are ordinary characters of a path."""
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


class Family:
    """A process from `start_apart`, and all that it starts."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process, self._descendants = process, set[Any]()

    def note_descendants(self) -> None:
        """Call this before the process is asked to end: its orphans can no longer be traced to it."""
        import psutil

        if self._process.poll() is None:
            with suppress(psutil.Error):
                self._descendants.update(psutil.Process(self._process.pid).children(recursive=True))

    def kill(self) -> None:
        import psutil

        self.note_descendants()
        self._process.kill()
        for descendant in self._descendants:
            with suppress(psutil.Error):
                descendant.kill()
        if sys.platform != "win32":  # the group also holds the orphans that were never noted
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()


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
