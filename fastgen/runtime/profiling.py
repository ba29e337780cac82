"""Telling Linux's `perf` the names of compiled functions, if FASTGEN_PERF_MAP is set."""

import os
import re
from collections.abc import Iterator

import llvmlite.binding as llvm
import numpy as np

_SYMBOL = np.dtype(
    [("name", "u4"), ("info", "u1"), ("other", "u1"), ("section", "u2"), ("start", "u8"), ("size", "u8")]
)
_FUNCTION, _TYPE_MASK = 2, 15  # in an ELF symbol's info


def _plain_name(symbol: str) -> str:
    """numba spells a module and a function as C++ would: _ZN, and then each word after its length."""
    words, rest = list[str](), symbol.removeprefix("_ZN")
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        words, rest = [*words, rest[length.end() : end]], rest[end:]
    return ".".join(words) or symbol


def _functions(code: bytes) -> Iterator[tuple[str, int, int]]:
    """The name, offset and size of each function in an ELF object."""
    file = llvm.ObjectFileRef.from_data(code)
    sections = {each.name(): each.data() for each in file.sections() if each.name() in (b".symtab", b".strtab")}
    for symbol in np.frombuffer(sections.get(b".symtab", b""), _SYMBOL):
        if symbol["info"] & _TYPE_MASK == _FUNCTION:
            name = sections[b".strtab"][symbol["name"] :].partition(b"\0")[0]
            yield name.decode(), int(symbol["start"]), int(symbol["size"])


def name_for_perf(code: bytes, symbol: str, address: int) -> None:
    """`symbol` is any function of the object, and `address` where that has been loaded."""
    if not os.environ.get("FASTGEN_PERF_MAP") or not (functions := list(_functions(code))):
        return
    base = address - next(start for name, start, _ in functions if name == symbol)
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW
    with os.fdopen(os.open(f"/tmp/perf-{os.getpid()}.map", flags, 0o600), "w") as file:  # perf looks nowhere else
        file.writelines(f"{base + start:x} {size:x} {_plain_name(name)}\n" for name, start, size in functions)
