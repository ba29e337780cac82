"""Compiling users' functions."""

from collections.abc import Callable
from typing import Any, cast

from numba.core import config, types
from numba.core.registry import CPUDispatcher

from fastgen.compiler import integers  # noqa: F401 (it registers with numba)
from fastgen.compiler.borrowing import BorrowingCompiler
from fastgen.compiler.decorators import OPTIONS, Function, Inline, InlineCompiler
from fastgen.compiler.user_cache import UserCache
from fastgen.spec.errors import ArgumentError


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < types.int64.bitwidth else kind


class _Widening(CPUDispatcher):
    """Constants and small integers arrive as int64, so that a recursive call has its caller's types."""

    def fold_argument_types(self, args: Any, kws: Any) -> Any:
        parameters, kinds = super().fold_argument_types(args, kws)
        return parameters, tuple(map(_widened, kinds))

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(self.fold_argument_types(args, kws)[1], {})

    def typeof_pyval(self, value: Any) -> Any:
        return _widened(super().typeof_pyval(value))


class _UserInline(_Widening, Inline):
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
    compiled = _Widening(function, targetoptions=options | {"forceinline": False}, pipeline_class=BorrowingCompiler)
    compiled._cache = UserCache(compiled)
    is_recursive = function.__name__ in (*function.__code__.co_names, *function.__code__.co_freevars)
    if inline and not parallel and not is_recursive:
        for_python, compiled = compiled, _UserInline(function, options, _InlineBorrowing)
        compiled.for_python = for_python
    return cast(Function, compiled)
