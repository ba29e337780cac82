"""Compiling users' code: their kernels, and the functions that fastgen offers to them."""

import io
import pickle
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, cast

import numpy as np
from numba.core import config, errors, serialize, types
from numba.core.compiler import CompileResult
from numba.core.datamodel import default_manager
from numba.core.registry import CPUDispatcher
from numba.np.numpy_support import as_dtype

from fastgen.compiler import integers  # noqa: F401 (it registers with numba)
from fastgen.compiler.cache import KernelCache
from fastgen.compiler.decorators import OPTIONS, Function, Inline, kernel
from fastgen.compiler.fingerprint import Fingerprint, UnknownValueError, is_users, note_compiled
from fastgen.compiler.primitive import Definition, primitive
from fastgen.errors import ArgumentError

BOUNDS_CHECKED = bool(config.BOUNDSCHECK)
_WARNED: dict[Any, Any] = {}


def _raise_later(message: Any) -> Definition:
    def emit(context: Any, builder: Any, _: Any) -> Any:
        python = context.get_python_api(builder)
        gil = python.gil_ensure()
        python.err_set_string("PyExc_ValueError", message.literal_value)
        python.gil_release(gil)
        return context.get_dummy_value()

    return (types.none, emit) if isinstance(message, types.StringLiteral) else None


@primitive(_raise_later)
def raise_later(message: str) -> None:
    """Go on, but fail on the return to Python, with a SystemError whose cause has this message.

    A `raise` in reach makes a recursive `numba.njit` function count references, which triples the time of a walk.
    """


class _Pickler(serialize.NumbaPickler):
    def persistent_id(self, value: Any) -> str | None:
        """A script's class goes by name. A copy of it would be another type, and never match an argument."""
        is_in_script = isinstance(value, type) and vars(sys.modules["__main__"]).get(value.__name__) is value
        return value.__name__ if is_in_script and value.__module__ == "__main__" else None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: str) -> Any:
        return getattr(sys.modules["__main__"], name)


class _UserCache(KernelCache):
    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def _identity(self, signature: Any) -> object:
        function, fingerprint = self._dispatcher.py_func, Fingerprint()
        options = sorted(self._dispatcher.targetoptions.items())
        try:
            return options, fingerprint.of_function(function), [fingerprint.of_type(kind) for kind in signature]
        except UnknownValueError as unknown:
            message = (
                f"{function.__name__} is compiled anew in every process: fastgen cannot watch {unknown} for changes"
            )
            warnings.warn_explicit(
                message, UserWarning, function.__code__.co_filename, function.__code__.co_firstlineno, registry=_WARNED
            )
            return None

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        note_compiled(self._dispatcher)
        with suppress(ImportError, AttributeError):  # it names a module or a class that this process lacks
            return super().load_overload(sig, target_context)
        return None

    def _dumps(self, entry: Any) -> bytes:
        _Pickler(buffer := io.BytesIO(), protocol=4).dump(entry)
        return buffer.getvalue()

    def _rebuild(self, target_context: Any, payload: bytes) -> Any:
        if is_users(self._dispatcher):
            target_context.refresh()  # a user's code may need numba's runtime
        return CompileResult._rebuild(target_context, *_Unpickler(io.BytesIO(payload)).load())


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

    def add_overload(self, cres: Any) -> None:
        # A caller that counts references would free what it gets from a kernel that does not.
        if not self.targetoptions["_nrt"] and default_manager[cres.signature.return_type].contains_nrt_meminfo():
            raise errors.TypingError(
                f"{self.py_func.__name__} returns an array or container, so it needs allocates=True"
            )
        super().add_overload(cres)

    def compile(self, sig: Any) -> Any:
        try:
            return super().compile(sig)
        except Exception as error:
            if not self.targetoptions["_nrt"] and (
                "NRT required" in str(error) or "Only accept returning" in str(error)
            ):
                error.add_note(f"{self.py_func.__name__} may need @jit.kernel(allocates=True)")
            raise


class _UserInline(_Widening, Inline):
    """It gets machine code of its own only if Python calls it."""

    for_python: Callable[..., Any]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.for_python(*args, **kwargs)


def user_kernel(function: Function, *, allocates: bool, parallel: bool, inline: bool) -> Function:
    if config.DISABLE_JIT:
        raise ArgumentError("fastgen does not work under NUMBA_DISABLE_JIT: call a kernel's py_func to debug it")
    options = {"_nrt": allocates or parallel, "parallel": parallel, "forceinline": False, "error_model": "python"}
    compiled = _Widening(function, targetoptions={**OPTIONS, **options})
    compiled._cache = _UserCache(compiled)
    if inline and not parallel:
        for_python, compiled = compiled, _UserInline(function)
        compiled.targetoptions |= options | {"forceinline": True}
        compiled.for_python = for_python
    return cast(Function, compiled)


def _example(kind: Any) -> Any:
    """A Python value of a numba type, or the type's name."""
    kind = types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)
    if isinstance(kind, types.Omitted | types.NoneType):
        return getattr(kind, "value", None)
    if isinstance(kind, types.Tuple | types.UniTuple):
        return tuple(map(_example, kind))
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
