"""Another program, whose output is read line by line with a deadline."""

import os
import queue
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from fastgen.runtime.processes import ending_with_its_family, split_words, start_apart
from fastgen.spec.errors import ArgumentError, EngineError, quote

_LONGEST_LINE, _LINES_AHEAD, _LINES_SHOWN = 1 << 12, 1 << 12, 3
_POLL_SECONDS, _EXIT_SECONDS = 0.1, 0.3


def split_command(command: str | list[str]) -> list[str]:
    if not isinstance(command, str):
        return command or split_command("")
    try:
        words = [command] if Path(command).is_file() else None
    except (OSError, ValueError):
        words = None
    try:
        words = words or split_words(command)
    except ValueError as error:
        raise ArgumentError(f"the engine's command {quote(command)} cannot be read: {error}") from None
    if not words:
        raise ArgumentError("the engine's command is empty")
    return words


class Process:
    def __init__(self, words: list[str], *, joins_streams: bool = False) -> None:
        """With `joins_streams`, its standard error is read as part of its output."""
        self._started = time.time()
        try:
            self._process = start_apart(words, stderr=subprocess.STDOUT if joins_streams else subprocess.PIPE)
        except ValueError as error:
            raise ArgumentError(f"the engine's command {quote(words)} cannot be run: {error}") from None
        except OSError as error:
            hint = f"; for the file here, write ./{words[0]}" * (os.sep not in words[0] and Path(words[0]).is_file())
            raise EngineError(f"the engine {quote(words[0])} cannot be started: {error.strerror}{hint}") from None
        self._lines = queue.Queue[str | None](_LINES_AHEAD)
        self._last_lines, self._complaints = deque[str](maxlen=_LINES_SHOWN), deque[str | None](maxlen=_LINES_SHOWN + 1)
        self._is_stopped = self._has_ended = False
        self._readers = [
            threading.Thread(target=self._read, args=each, daemon=True)
            for each in ((self._process.stdout, self._lines.put), (self._process.stderr, self._complaints.append))
            if each[0] is not None
        ]
        for reader in self._readers:
            reader.start()

    def _read(self, stream: IO[bytes], keep: Callable[[str | None], None]) -> None:
        with stream:
            for line in iter(partial(stream.readline, _LONGEST_LINE), b""):
                if self._is_stopped:
                    return
                if text := line.decode(errors="replace").replace("\0", "").strip("\ufeff \t\r\n"):
                    keep(text)
        keep(None)

    def send(self, *lines: str) -> None:
        """If the program has gone, the next reading tells."""
        assert self._process.stdin is not None
        self._last_lines.clear()
        with suppress(OSError, ValueError):
            self._process.stdin.write("".join(f"{line}\n" for line in lines).encode())
            self._process.stdin.flush()

    def read_line(self, deadline: float) -> str:
        """Raises EOFError or TimeoutError. Empty lines are left out."""
        while not self._has_ended:
            if time.monotonic() > deadline:
                raise TimeoutError
            has_exited = self._process.poll() is not None  # a child of its own may keep the pipe open
            wait = _EXIT_SECONDS if has_exited else max(0, min(_POLL_SECONDS, deadline - time.monotonic()))
            try:
                line = self._lines.get(timeout=wait)
            except queue.Empty:
                self._has_ended = has_exited
                continue
            if line is not None:
                self._last_lines.append(line)
                return line
            self._has_ended = True
        raise EOFError

    def how_it_ended(self) -> str:
        try:
            status = self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            return "closed its output"
        self._readers[-1].join(_EXIT_SECONDS)
        return (
            f"exited with status {status}" if status >= 0 else f"died of signal {-status} ({signal.strsignal(-status)})"
        )

    def complaints(self) -> list[str]:
        """The last lines on standard error."""
        return [line for line in self._complaints.copy() if line]

    def last_words(self) -> str:
        """For the end of an error message."""
        sources: dict[str, Sequence[str]] = {
            "Its last output": self._last_lines,
            "On standard error": self.complaints(),
        }
        return "".join(
            f"\n{name}: {', '.join(quote(line) for line in lines if line)}"
            for name, lines in sources.items()
            if any(lines)
        )

    def stop(self) -> None:
        assert self._process.stdin is not None
        try:
            with ending_with_its_family(self._process, self._started):
                self.send("quit")
                with suppress(OSError):
                    self._process.stdin.close()
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_EXIT_SECONDS)
        finally:
            self._is_stopped = True
            with suppress(queue.Empty):  # a reader may be waiting for room
                while True:
                    self._lines.get_nowait()
