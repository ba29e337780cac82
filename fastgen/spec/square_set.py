"""Sets of squares as users see them. Once there is a board, `kernels/square_sets.py` speeds their operators up."""

import ctypes
import struct
from collections.abc import Iterator
from operator import index
from typing import Any, SupportsIndex, TypeVar

from fastgen.spec.errors import ArgumentError, public, quote

_Class = TypeVar("_Class", bound=type)
_CAN_BE_SUBCLASSED, _DEALLOCATOR = 1 << 10, 52  # CPython's Py_TPFLAGS_BASETYPE and Py_tp_dealloc


def _laid_out_as_int(cls: _Class) -> _Class:
    """The class without the garbage collector's header, which a `class` statement adds and which doubles its cost.

    Its instances are freed as ints are, which leaves the class's reference count alone. So the class lives for ever.
    """

    class Specification(ctypes.Structure):
        """CPython's PyType_Spec."""

        _fields_ = (
            ("name", ctypes.c_char_p),
            ("sizes", ctypes.c_int * 2),
            ("flags", ctypes.c_uint),
            ("slots", ctypes.c_char_p),
        )

    create = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object)
    slot_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_int)(("PyType_GetSlot", ctypes.pythonapi))
    slots = struct.pack("iPiP", _DEALLOCATOR, slot_of(int, _DEALLOCATOR), 0, 0)
    wanted = Specification(f"fastgen.{cls.__name__}".encode(), flags=_CAN_BE_SUBCLASSED, slots=slots)
    made = create(("PyType_FromSpecWithBases", ctypes.pythonapi))(ctypes.addressof(wanted), (int,))
    for name, member in vars(cls).items():
        setattr(made, name, member)
    return made


def _mask(other: Any) -> Any:
    """python-chess's sets are no ints."""
    return other.mask if hasattr(other, "carry_rippler") else other


def _as_set(result: Any) -> Any:
    """A negative number has no end of bits, and stays an int."""
    return result if result is NotImplemented or result < 0 else SquareSet(result)


@public
@_laid_out_as_int
class SquareSet(int):
    """A set of squares. It is an int with bit i set for square i, and also supports `for`, `len` and `in`.

    `&`, `|` and `^` give another set. Between two sets, `-` is the set difference. All other arithmetic is an int's.

    >>> squares = fastgen.SquareSet(0b1011)
    >>> list(squares), len(squares), 2 in squares, list(squares - fastgen.SquareSet(0b101))
    ([0, 1, 3], 3, False, [1, 3])
    """

    __slots__ = ()

    def __iter__(self) -> Iterator[int]:
        return (square for square in range(self.bit_length() * (self > 0)) if self >> square & 1)

    __len__ = int.bit_count

    def __contains__(self, square: SupportsIndex) -> bool:
        if isinstance(square, str):
            raise ArgumentError(f"a SquareSet holds numbers: use board.parse_square({quote(square)})")
        return index(square) >= 0 and self >> index(square) & 1 == 1

    def __and__(self, other: int) -> "SquareSet":
        return _as_set(int.__and__(self, _mask(other)))

    def __or__(self, other: int) -> "SquareSet":
        return _as_set(int.__or__(self, _mask(other)))

    def __xor__(self, other: int) -> "SquareSet":
        return _as_set(int.__xor__(self, _mask(other)))

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __sub__(self, other: int) -> int:
        """The set difference of two SquareSets. Less a plain int it is a number, as in `mask & mask - 1`."""
        is_set = isinstance(other, SquareSet) or _mask(other) is not other
        return _as_set(int(self) & ~_mask(other)) if is_set else int.__sub__(self, other)

    def __repr__(self) -> str:
        return f"SquareSet({self:#x})"

    __str__ = int.__repr__


# For the compiled operators. Each has CPython's number for its slot, and leaves unusual operands to its version here.
OPERATORS = {"and": 8, "or": 31, "xor": 38, "sub": 36}
IN_PYTHON = tuple(vars(SquareSet)[f"__{name}__"] for name in (*OPERATORS, "iter"))
SMALL_SETS = tuple(map(SquareSet, range(1025)))  # CPython shares its small ints, so those cannot be made sets
