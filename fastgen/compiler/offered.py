"""Functions that users call, from their compiled code or from Python."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from numba.core import errors, types
from numba.np.numpy_support import as_dtype

from fastgen.compiler import integers  # noqa: F401 (it registers with numba)
from fastgen.compiler.bitboard import Bitboard, BitboardType
from fastgen.compiler.decorators import Inline, kernel
from fastgen.spec.errors import ArgumentError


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
