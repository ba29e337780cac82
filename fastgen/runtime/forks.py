"""Iterators over files that stay right in a forked process, such as a worker of PyTorch's loader."""

import os
from collections.abc import Callable, Generator
from itertools import islice
from typing import Any, TypeVar

from fastgen.spec.errors import FastgenError

Item = TypeVar("Item")
_process = [os.getpid()]  # looked at for every item, so without a system call
_inherited: list[Any] = []  # the parent's iterators, whose files and threads are not this process's to close

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _process.__setitem__(0, os.getpid()))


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
