"""The cache entries of users' functions."""

import io
import pickle
import sys
import warnings
from contextlib import suppress
from typing import Any

from numba.core import serialize
from numba.core.compiler import CompileResult

from fastgen.compiler.cache import KernelCache
from fastgen.compiler.fingerprint import Fingerprint, UnknownValueError, note_compiled

_WARNED: dict[Any, Any] = {}


class _Pickler(serialize.NumbaPickler):
    def persistent_id(self, value: Any) -> str | None:
        """A script's class goes by name. A copy of it would be another type, and never match an argument."""
        is_in_script = isinstance(value, type) and vars(sys.modules["__main__"]).get(value.__name__) is value
        return value.__name__ if is_in_script and value.__module__ == "__main__" else None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: str) -> Any:
        return getattr(sys.modules["__main__"], name)


class UserCache(KernelCache):
    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def _identity(self, signature: Any) -> object:
        function, fingerprint = self._dispatcher.py_func, Fingerprint()
        options = sorted(self._dispatcher.targetoptions.items())
        try:
            return options, fingerprint.of_function(function), [fingerprint.of_type(kind) for kind in signature]
        except UnknownValueError as unknown:
            self._warn(f"fastgen cannot watch {unknown} for changes")
            return None

    def _warn(self, cause: str) -> None:
        code = self._dispatcher.py_func.__code__
        message = f"{code.co_name} is compiled anew in every process: {cause}"
        warnings.warn_explicit(message, UserWarning, code.co_filename, code.co_firstlineno, registry=_WARNED)

    def save_overload(self, sig: Any, data: Any) -> None:
        if data.library.has_dynamic_globals:
            self._warn("it uses a global array that is larger than 1 MB, or not contiguous")
        super().save_overload(sig, data)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        note_compiled(self._dispatcher)
        with suppress(ImportError, AttributeError):  # it names a module or a class that this process lacks
            return super().load_overload(sig, target_context)
        return None

    def _dumps(self, entry: Any) -> bytes:
        _Pickler(buffer := io.BytesIO(), protocol=4).dump(entry)
        return buffer.getvalue()

    def _rebuild(self, target_context: Any, payload: bytes) -> Any:
        target_context.refresh()  # the code may need numba's runtime
        return CompileResult._rebuild(target_context, *_Unpickler(io.BytesIO(payload)).load())
