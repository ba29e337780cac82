"""The one guard on every output that is made from input files. It sees to it that none of the user's data is lost."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from fastgen.runtime.files import replacing
from fastgen.runtime.notices import tell_listener
from fastgen.spec.errors import ArgumentError, FastgenError, MissingInputWarning, printable, warn


def identity_of(file: Any) -> tuple[int, int] | None:
    """The same for a path, a link to it and an open file. None unless it is a regular file."""
    with suppress(OSError, ValueError, AttributeError, TypeError):
        found = Path(file).stat() if isinstance(file, str | os.PathLike) else os.fstat(file.fileno())
        return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None
    return None


@dataclass(eq=False)
class Origin:
    """An input file, and what a result made from it lacks. Its reader fills that in as it goes."""

    identity: tuple[int, int] | None = None
    is_in_folder: bool = False
    is_read: bool = False  # to its end
    loss: str | None = None  # the first thing that would be lost if its games were written over it
    lost_comment: str | None = None  # the same, for what only counts if comments are kept
    _notices: list[Callable[[], object]] = field(default_factory=list)  # reading runs ahead, so they wait their turn

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_notices": []}

    def lose(self, cause: str) -> None:
        self.loss = self.loss or cause

    def warn(self, message: str, category: type[Warning] = UserWarning) -> None:
        self._notices.append(partial(warn, message, category))

    def miss(self, message: str) -> None:
        """Note input that no result will have, and warn of it."""
        self.lose("part of it could not be read")
        self.warn(message, MissingInputWarning)

    def guess(self, file: str, encoding: str) -> None:
        self.lose(f"its text was only guessed to be {encoding} (confirm that with --encoding)")
        notice = f"fastgen: {file} is not UTF-8, and is read as {encoding}; --encoding names another"
        self._notices.append(partial(tell_listener, notice))

    def take_notices(self) -> list[Callable[[], object]]:
        notices, self._notices = self._notices, []
        return notices


class _Terminal:
    """Standard output, where a person sees it."""

    closed = False

    def __init__(self, stream: Any) -> None:
        self._stream, self.flush = stream, stream.flush

    def write(self, data: Any) -> None:
        self._stream.write(
            printable(data) if isinstance(data, str) else printable(bytes(data).decode(errors="replace")).encode()
        )


class Output:
    """Write to `file`, and clear `is_empty` once the result has a game or a row."""

    file: Any

    def __init__(self, target: Any, can_replace_input: bool) -> None:
        self._is_path, self._can_replace_input = isinstance(target, Path), can_replace_input
        self._name, self._identity = target if self._is_path else "the output", identity_of(target)
        self._has_data = self._is_path and self._identity is not None and target.stat().st_size > 0
        self._replaced: set[Origin] = set()
        self.is_empty = True

    def take_from(self, origin: Origin) -> None:
        """Raises if the output must not go on, since it is that very file."""
        if origin.identity is None or origin.identity != self._identity:
            return
        if not self._is_path and not origin.is_read:
            raise ArgumentError(
                "the output is added to one of the inputs, which would never end: write to another file"
            )
        if origin.is_in_folder:
            advice = "delete it first, or write to another folder"
            raise ArgumentError(f"{self._name} exists in a folder of inputs, and would be replaced: {advice}")
        if not self._can_replace_input:
            raise ArgumentError(f"{self._name} is both an input and an output")
        self._replaced.add(origin)

    def check_result(self, has_comments: bool) -> None:
        if self.is_empty and self._has_data:
            raise FastgenError(f"{self._name} is left as it was, since the result is empty")
        for origin in self._replaced if self._is_path else ():
            if loss := origin.loss or has_comments and origin.lost_comment:
                raise FastgenError(
                    f"{self._name} is left as it was: it is also an input, and {loss}. Write to another file"
                )


@contextmanager
def guarded(
    target: Any, origins: Iterable[Origin], *, can_replace_input: bool = False, has_comments: bool = True
) -> Iterator[Output]:
    """Open a Path, or take an open file. A file is replaced only by a whole result that is not empty.

    Only games can replace their own input, and only if reading it lost or guessed nothing.
    """
    output = Output(target, can_replace_input)
    for origin in origins:
        output.take_from(origin)
    if isinstance(target, Path):
        with replacing(target) as output.file:
            yield output
            output.check_result(has_comments)
    else:
        output.file = _Terminal(target) if getattr(target, "isatty", bool)() else target
        yield output
