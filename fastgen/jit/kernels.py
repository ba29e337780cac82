"""Compiling users' functions, and stopping them."""

from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any, overload

from fastgen.compiler.decorators import Function
from fastgen.compiler.users import user_kernel
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.limits import checked_flag


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, parallel: bool = ..., inline: bool = ...) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, parallel: bool = False, inline: bool = False) -> Any:
    """Compile your function like `numba.njit(nogil=True)`, and keep the result in a cache that never goes stale.

    It is compiled again when its code changes, or any function, constant or array that it uses, or fastgen. If it
    only reads and writes arrays that it is given, it is spared numba's reference counts, which can triple the time of a
    tree walk. [Engines](../engines.md#compiling-your-functions) says what cannot be cached.

    Args:
        function: A plain Python function.
        parallel: Let it use `numba.prange`.
        inline: Compile it into each caller.
    """
    options = {"parallel": parallel, "inline": inline}
    options = {name: checked_flag(name, value) for name, value in options.items()}
    if function is None:
        return partial(kernel, **options)
    if not isinstance(function, FunctionType):
        raise ArgumentError(f"jit.kernel takes a plain Python function, not {quote(function)}")
    return user_kernel(function, **options)
