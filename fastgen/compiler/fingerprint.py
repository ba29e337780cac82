"""A description of all that numba would freeze into a user's function: its code, and all that the code names."""

import builtins
import dis
import sys
from collections.abc import Iterator
from enum import Enum
from hashlib import sha256
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core import types
from numba.core.dispatcher import Dispatcher

from fastgen.compiler.bitboard import BitboardType

# The name of the cache's directory covers the versions of these.
_VERSIONED = {"builtins", "fastgen", "numba", "numpy", *sys.stdlib_module_names}
_PLAIN = type(None), bool, int, float, complex, str, bytes, type(...)
_PLAIN_TYPES = types.Number, types.Boolean, types.NoneType, types.UnicodeType, types.CharSeq, types.UnicodeCharSeq


class UnknownValueError(Exception):
    """Its effect on the compiled code could change unseen."""


def _loads(code: CodeType) -> Iterator[list[str]]:
    """Each global name that the code loads, with the attributes that it then takes: ["np", "random", "seed"]."""
    chain: list[str] = []
    for step in dis.get_instructions(code):
        if chain and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            chain.append(step.argval)
        elif step.opname != "EXTENDED_ARG":
            yield from [chain] * bool(chain)
            chain = [step.argval] if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF") else []
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _loads(inner)


class Fingerprint:
    def __init__(self) -> None:
        self._seen: dict[int, int] = {}  # functions may call each other in a circle

    def of_function(self, function: Any) -> object:
        if id(function) in self._seen:
            return self._seen[id(function)]
        self._seen[id(function)] = len(self._seen)
        code, names = function.__code__, {**vars(builtins), **function.__globals__}
        names |= {
            name: cell.cell_contents for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True)
        }
        used = []
        for name, *attributes in _loads(code):
            value = names.get(name)
            while isinstance(value, ModuleType) and attributes:
                value = getattr(value, attributes.pop(0), None)
            used.append(self.of_value(value))
        return function.__module__, function.__qualname__, self.of_value((code, function.__defaults__)), used

    def of_value(self, value: Any) -> object:
        if isinstance(value, Enum):
            return self.of_value(type(value)), value.name
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return type(value).__name__, value.dtype, value.shape, value.strides, sha256(value.tobytes()).digest()
        if isinstance(value, _PLAIN):
            return type(value).__name__, repr(value)
        if isinstance(value, tuple | frozenset):
            parts = [self.of_value(part) for part in value]
            return self.of_value(type(value)), parts if isinstance(value, tuple) else sorted(map(repr, parts))
        if isinstance(value, CodeType):
            shape = value.co_argcount, value.co_kwonlyargcount, value.co_flags, value.co_varnames
            return shape, value.co_code, value.co_exceptiontable, value.co_names, self.of_value(value.co_consts)
        if isinstance(value, np.dtype):
            return value
        if isinstance(value, types.Type):
            return self.of_type(value)
        return self._of_definition(value)

    def _of_definition(self, value: Any) -> object:
        if isinstance(value, Dispatcher) and not value.py_func.__module__.startswith("fastgen."):
            fixed = [] if value._can_compile else value.nopython_signatures
            return sorted(value.targetoptions.items()), value.locals, fixed, self.of_function(value.py_func)
        name = getattr(value, "__qualname__", None) or getattr(value, "__name__", None)
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        if isinstance(getattr(value, "__self__", None), np.random.RandomState) or np.__dict__.get(name or "") is value:
            home = "numpy"
        if name and home and home.partition(".")[0] in _VERSIONED and not self._wraps_code(value):
            return home, name
        if isinstance(value, type) and issubclass(value, Enum):
            return home, name, [(key, self.of_value(member.value)) for key, member in value.__members__.items()]
        if isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields"):
            return home, name, value._fields, self.of_value(tuple(getattr(value, "_field_defaults", {}).items()))
        if isinstance(value, type) and issubclass(value, BaseException):
            return home, name
        raise UnknownValueError(name or type(value).__name__)

    @staticmethod
    def _wraps_code(value: Any) -> bool:
        """numba's own objects, such as a jitclass or a vectorized function, can hold a user's code."""
        is_definition = isinstance(value, ModuleType | FunctionType | Dispatcher | type)
        return (
            hasattr(value, "class_type") or not is_definition and type(value).__module__.startswith(("numba", "ctypes"))
        )

    def of_type(self, kind: Any) -> object:
        """An argument's type. Its name alone does not tell two named tuples apart."""
        if isinstance(kind, types.BaseTuple):
            return self.of_value(getattr(kind, "instance_class", None)), [self.of_type(part) for part in kind]
        if isinstance(kind, types.EnumMember):
            return self.of_value(kind.instance_class)
        if isinstance(kind, types.Omitted):
            return self.of_value(kind.value)
        if isinstance(kind, types.DictType | types.ListType):
            return kind.name, self.of_type(getattr(kind, "keyvalue_type", None) or kind.item_type)
        if isinstance(kind, (*_PLAIN_TYPES, types.Array, types.Record, types.NumPyRandomGeneratorType, BitboardType)):
            return kind.name
        raise UnknownValueError(kind.name)
