"""The limits on arguments, and the checks that enforce them before any kernel runs."""

import operator
import os
from typing import Any

from fastgen.errors import ArgumentError, quote

MAX_DEPTH = 128
MAX_THREADS = 1024
MAX_STACK = 1 << 20
MEGABYTE = 1 << 20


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


def checked_depth(depth: int) -> int:
    return whole_number("depth", depth, 0, MAX_DEPTH)


def checked_threads(threads: int | None) -> int:
    """None means every core that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, 1, MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


def most_megabytes() -> int:
    """The machine's memory, where the system tells it. It would grant more, and kill the process later."""
    try:
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // MEGABYTE
    except (AttributeError, ValueError, OSError):
        return MEGABYTE


def checked_megabytes(name: str, megabytes: int) -> int:
    """In bytes."""
    return whole_number(f"{name} in MB", megabytes, 1, most_megabytes()) * MEGABYTE


def checked_hash(hash_mb: int | None) -> int:
    if hash_mb is not None and whole_number("the hash size", hash_mb, 0) > 0:
        raise ArgumentError(f"fastgen has no hash table, so the hash size must be 0, not {quote(hash_mb)}")
    return 0
