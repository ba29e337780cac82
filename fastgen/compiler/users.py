"""Users' side of the compiler: their own kernels, and the functions of `fastgen.jit` that they call."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

import numpy as np
from numba.core import config, errors, event, types
from numba.np.numpy_support import as_dtype

from fastgen.compiler import integers  # noqa: F401 (it registers with numba)
from fastgen.compiler.bitboard import Bitboard, BitboardType
from fastgen.compiler.borrowing import BorrowingCompiler
from fastgen.compiler.decorators import OPTIONS, Function, Inline, InlineCompiler, Widening, kernel
from fastgen.compiler.user_cache import UserCache
from fastgen.runtime.notices import give_notice
from fastgen.spec.errors import ArgumentError
from fastgen.spec.lazy import cached_property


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


def _example(kind: Any) -> Any:
    """A Python value of a numba type, or the type's name."""
    kind = types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)
    if isinstance(kind, types.Omitted | types.NoneType):
        return getattr(kind, "value", None)
    if isinstance(kind, types.Tuple | types.UniTuple):
        return tuple(map(_example, kind))
    if isinstance(kind, BitboardType):
        return Bitboard(0)
    if isinstance(kind, types.IntEnumMember):
        return next(iter(kind.instance_class))
    with suppress(errors.NumbaError):
        if not isinstance(kind, types.Array):
            return np.zeros(1, as_dtype(kind))[0]
        array = np.zeros((4,) * kind.ndim, as_dtype(kind.dtype))[..., :: 1 if kind.layout == "C" else 2]
        array.flags.writeable = kind.mutable
        return array
    return str(kind)


class Offered(Inline):
    """Inlined into users' compiled code, and also callable from Python.

    `check_types` gets the arguments by name: real ones from Python, and stand-ins of the same types
    when a caller is compiled. `call_checked` gets a compiled version and the real ones.
    """

    check_types: Callable[[Mapping[str, Any]], None]
    call_checked: Callable[[Callable[..., Any], Mapping[str, Any]], Any]

    def _by_name(self, args: Sequence[Any], kws: Mapping[str, Any]) -> dict[str, Any]:
        return dict(self._compiler.pysig.bind(*args, **kws).arguments)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        try:
            self.check_types({name: _example(kind) for name, kind in self._by_name(args, kws).items()})
        except (ArgumentError, TypeError) as error:
            raise errors.TypingError(f"jit.{self.py_func.__name__}: {error}") from None
        return super().get_call_template(args, kws)

    @cached_property
    def _for_python(self) -> Callable[..., Any]:
        return kernel(self.py_func)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        arguments = self._by_name(args, kwargs)
        self.check_types(arguments)
        return self.call_checked(self._for_python, arguments)

    def __reduce__(self) -> str:
        return str(self.py_func.__name__)


QUIET_SECONDS = 2.0


class _Watch(event.Listener):
    """Says so when numba keeps the user waiting. A function is compiled with its callees, so the outermost is timed."""

    def __init__(self) -> None:
        self._depth = 0
        self._timer: threading.Timer | None = None

    def on_start(self, started: Any) -> None:
        self._depth += 1
        if self._depth == 1 and isinstance(dispatcher := started.data["dispatcher"], Widening):
            message = f"Compiling {dispatcher.py_func.__name__} with numba, which takes some seconds."
            self._timer = threading.Timer(QUIET_SECONDS, give_notice, [message])
            with suppress(RuntimeError):  # no thread can start
                self._timer.start()

    def on_end(self, ended: Any) -> None:
        self._depth = max(self._depth - 1, 0)
        if self._depth == 0 and self._timer:
            self._timer.cancel()


event.register("numba:compile", _Watch())
