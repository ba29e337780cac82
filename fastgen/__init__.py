"""A JIT-compiled bitboard move generator for chess and xiangqi.

The names in `__all__` are public. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from fastgen.errors import FastgenError, FenError, PositionError

__all__ = ["FastgenError", "FenError", "PositionError", "divide", "perft"]

# Resolved on first use, so that `import fastgen` and `fastgen --help` load no numba.
_LAZY_NAMES = {"divide": "fastgen.counting.perft", "perft": "fastgen.counting.perft"}

if TYPE_CHECKING:
    from fastgen.counting.perft import divide, perft
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY_NAMES:
            raise AttributeError(f"module 'fastgen' has no attribute {name!r}")
        globals()[name] = getattr(import_module(_LAZY_NAMES[name]), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
