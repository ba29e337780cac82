"""Compiling users' functions."""

from collections.abc import Callable
from typing import Any, cast

from numba.core import config

from fastgen.compiler import integers, waiting  # noqa: F401 (they register with numba)
from fastgen.compiler.borrowing import BorrowingCompiler
from fastgen.compiler.decorators import OPTIONS, Function, Inline, InlineCompiler, Widening
from fastgen.compiler.user_cache import UserCache
from fastgen.spec.errors import ArgumentError


class _UserInline(Inline):
    """It gets machine code of its own only if Python calls it."""

    for_python: Callable[..., Any]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.for_python(*args, **kwargs)


class _InlineBorrowing(BorrowingCompiler, InlineCompiler):
    pass


def user_kernel(function: Function, *, parallel: bool, inline: bool) -> Function:
    if config.DISABLE_JIT:
        raise ArgumentError("fastgen does not work under NUMBA_DISABLE_JIT: to debug a kernel, remove its decorator")
    options = {**OPTIONS, "_nrt": True, "parallel": parallel, "error_model": "python"}
    compiled = Widening(function, targetoptions=options | {"forceinline": False}, pipeline_class=BorrowingCompiler)
    compiled._cache = UserCache(compiled)
    is_recursive = function.__name__ in (*function.__code__.co_names, *function.__code__.co_freevars)
    if inline and not parallel and not is_recursive:
        for_python, compiled = compiled, _UserInline(function, options, _InlineBorrowing)
        compiled.for_python = for_python
    return cast(Function, compiled)
