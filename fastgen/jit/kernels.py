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
    """Like `numba.njit(nogil=True)`, with a disk cache that is safe for this kind of code.

    The function is compiled again when its code changes, or any function or global value that it uses, or fastgen.
    If it only borrows its arrays, it is spared numba's reference counts.

    Args:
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
