"""The limits on arguments, and the checks that enforce them before any kernel runs."""

import operator
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from numbers import Real
from pathlib import Path
from typing import Any, TypeGuard

from fastgen.spec.errors import ArgumentError, quote

MAX_DEPTH = 128
MAX_THREADS = 1024
MOST_RANDOM = 10**9  # positions that `verify` makes up
MAX_STACK = 1 << 20
_LONGEST_SAMPLING = 86_400  # seconds
MEGABYTE = 1 << 20
_OWN_MEGABYTES = 300  # what the process needs beside a table


def whole_number(name: str, value: Any, least: int, most: int | None = None) -> int:
    """NumPy's integers pass; floats and bools do not."""
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None
    if number is None or number < least or (most is not None and number > most):
        limits = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise ArgumentError(f"{name} must be a whole number {limits}, not {quote(value)}")
    return number


def checked_flag(name: str, value: Any) -> bool:
    """NumPy's bools pass. A text such as "no" would be true."""
    is_numpy_bool = getattr(value, "dtype", None) == "bool" and getattr(value, "ndim", 0) == 0  # without importing it
    if not (isinstance(value, bool) or is_numpy_bool):
        raise ArgumentError(f"{name} must be True or False, not {quote(value)}")
    return bool(value)


def is_iterable(value: object) -> TypeGuard[Iterable[Any]]:
    """A NumPy array without dimensions claims to be, and is not."""
    return isinstance(value, Iterable) and getattr(value, "ndim", 1) != 0


def checked_names(option: str, names: Any) -> list[str]:
    """The names in a list, or in a text with commas."""
    found = names.split(",") if isinstance(names, str) else list(names) if is_iterable(names) else [names]
    if not all(isinstance(name, str) and name.encode(errors="replace").decode() == name for name in found):
        raise ArgumentError(f"{option} must be a list of names, not {quote(names)}")
    return list(dict.fromkeys(name.strip() for name in found if name.strip()))


def checked_depth(depth: int) -> int:
    return whole_number("depth", depth, 0, MAX_DEPTH)


def checked_threads(threads: int | None) -> int:
    """The number of threads. None means every core that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, 1, MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


def checked_timeout(seconds: int | None, name: str = "--timeout") -> int | None:
    return None if seconds is None else whole_number(name, seconds, 1, 10**9)


def _machine_bytes() -> int:
    """On Linux what is available, since it grants more and kills the process later. Other systems make room."""
    if sys.platform == "linux":  # without psutil, whose import would slow the start
        with suppress(OSError, IndexError):
            return 1024 * int(re.findall(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())[0])
    import psutil

    return int(psutil.virtual_memory().total)


def _group_limits() -> Iterator[int]:
    """The memory limits in bytes of Linux's control groups, as in a container."""
    groups = [Path("/")]
    with suppress(OSError, IndexError):
        own = Path(re.findall(r"^\d+:(?:memory)?:(/.*)", Path("/proc/self/cgroup").read_text(), re.MULTILINE)[0])
        groups = [own, *own.parents]
    for group in groups:
        for name in (f"{group}/memory.max", f"memory{group}/memory.limit_in_bytes"):
            with suppress(OSError, ValueError):
                yield int(Path(f"/sys/fs/cgroup/{name}").read_text())


def most_megabytes() -> int:
    """The memory that there is for this process."""
    return min([_machine_bytes(), *_group_limits()]) // MEGABYTE


def checked_megabytes(name: str, megabytes: int) -> int:
    """A size in MB that fits in memory, as bytes."""
    is_small = type(megabytes) is int and 1 <= megabytes <= _OWN_MEGABYTES  # asking the system takes half a millisecond
    return (megabytes if is_small else whole_number(f"{name} in MB", megabytes, 1, most_megabytes())) * MEGABYTE


def checked_hash(hash_mb: int | None, *, is_local: bool = True) -> int | None:
    if hash_mb is None:
        return None
    hash_mb = whole_number("the hash size in MB", hash_mb, 0)
    if hash_mb and is_local and hash_mb > (room := max(1, most_megabytes() - _OWN_MEGABYTES)):
        raise ArgumentError(f"a hash size of {quote(hash_mb)} MB does not fit: there is memory for {room:,} MB")
    return hash_mb


@contextmanager
def table_must_fit(megabytes: int) -> Iterator[None]:
    """The process may have a lower limit than the machine."""
    try:
        yield
    except MemoryError:
        raise ArgumentError(f"a hash table of {megabytes:,} MB does not fit in this process's memory") from None


def checked_device(device: str) -> str:
    if not isinstance(device, str) or device not in ("cpu", "cuda"):
        raise ArgumentError(f"device must be 'cpu' or 'cuda', not {quote(device)}")
    return device


def checked_sampling_time(seconds: object) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, Real) or not 0 < float(seconds) <= _LONGEST_SAMPLING:
        raise ArgumentError(f"seconds must be above 0 and at most {_LONGEST_SAMPLING:,}, not {quote(seconds)}")
    return float(seconds)
