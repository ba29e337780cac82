"""Making numba quicker in a process that compiles nothing but parts.

Most of a first start is numba's own Python code, which types each function and writes its LLVM code. It is built for
any program, and answers the same questions again and again.
Nothing here changes the code that results. It does change numba itself, so it never runs in a user's process.
"""

import sys
from functools import cache, partial
from typing import Any

from numba.core import entrypoints, types
from numba.core.base import BaseContext
from numba.core.registry import cpu_target

from fastgen.compiler.decorators import leave_out_machine_code


def _remember_call_types() -> None:
    """numba tries each known version of an operator whenever it meets one, up to five times for one use."""
    resolve, known = types.Function.get_call_type, {}

    def get_call_type(function: Any, context: Any, args: Any, kws: Any) -> Any:
        if kws or not all(isinstance(kind, types.Type) for kind in args):
            return resolve(function, context, args, kws)
        if (key := (function, *args)) not in known:
            known[key] = resolve(function, context, args, kws)
        return known[key]

    types.Function.get_call_type = get_call_type


def _remember_sizes() -> None:
    """numba has LLVM parse a small module to learn the size of each variable."""
    context = cpu_target.target_context
    BaseContext.get_abi_sizeof = staticmethod(cache(partial(BaseContext.get_abi_sizeof, context)))


def _leave_out_extensions() -> None:
    """numba would import SciPy and other packages' extensions. No part uses them, and no cache key covers them."""
    entrypoints.init_all = lambda: None
    sys.modules["scipy"] = None  # type: ignore[assignment]


@cache
def compile_only_parts() -> None:
    """Call this before any kernel is imported."""
    leave_out_machine_code()
    _remember_call_types()
    _remember_sizes()
    _leave_out_extensions()
