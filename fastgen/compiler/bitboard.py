"""The bitboard types.

numba's own integers are unsafe as bitboards: uint64 turns into int64 or float64 when it meets a
signed number, and int64 arithmetic is compiled as if it never overflowed. A bitboard is unsigned,
wraps around, and stays a bitboard whatever integer it meets.

In a kernel, a `Bitboard` may be one word or a vector with one position in each lane. The same
source serves both: a single word that meets a vector is copied to every lane.
"""

from collections.abc import Iterator
from numbers import Integral
from operator import index
from typing import Any, ClassVar, Protocol, Self, TypeVar

from llvmlite import ir
from numba.core import types
from numba.core.imputils import lower_constant
from numba.core.typeconv import Conversion
from numba.extending import box, lower_builtin, lower_cast, models, register_model, type_callable, typeof_impl

from fastgen.compiler.primitive import I32, I64

WORD_BITS = 64


class BitboardType(types.IterableType):
    def __init__(self, bits: int, lanes: int) -> None:
        self.bits, self.lanes = bits, lanes
        self.llvm = ir.IntType(bits) if lanes == 1 else ir.VectorType(ir.IntType(bits), lanes)
        super().__init__(f"Bitboard{bits}x{lanes}")

    def __reduce__(self) -> tuple[Any, ...]:
        return BitboardType, (self.bits, self.lanes)

    @property
    def iterator_type(self) -> "BitIteratorType":
        return BitIteratorType(self)

    def unify(self, typingctx: Any, other: Any) -> "BitboardType | None":
        return common_type(self, other)

    def can_convert_from(self, typingctx: Any, other: Any) -> Any:
        return Conversion.safe if common_type(self, other) == self else None


class BitIteratorType(types.SimpleIteratorType):
    def __init__(self, source: BitboardType) -> None:
        self.source = source
        super().__init__(f"iter({source})", types.int64)


@register_model(BitboardType)
class _BitboardModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: BitboardType) -> None:
        super().__init__(manager, kind, kind.llvm)


@register_model(BitIteratorType)
class _BitIteratorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: BitIteratorType) -> None:
        super().__init__(manager, kind, kind.source.llvm.as_pointer())


WORD, WIDE = BitboardType(WORD_BITS, 1), BitboardType(2 * WORD_BITS, 1)


class Mask(Protocol):
    """What code for both games may do with a set of squares, however many words it has."""

    def __and__(self, other: Any, /) -> Self: ...
    def __or__(self, other: Any, /) -> Self: ...
    def __xor__(self, other: Any, /) -> Self: ...
    def __invert__(self) -> Self: ...


AnyMask = TypeVar("AnyMask", bound=Mask)


class _Bits(int):
    """The Python side of a bitboard: an int whose operators do what they do in a kernel."""

    _numba_type_: ClassVar[BitboardType]
    __array_ufunc__ = None  # NumPy's scalars leave their operators to these

    def __new__(cls, value: Any) -> Self:
        return super().__new__(cls, index(value) % (1 << cls._numba_type_.bits))

    def __eq__(self, other: object) -> bool:
        """A negative number counts by its bits, so a key still equals its copy in an int64 array."""
        return int(type(self)(other)) == int(self) if isinstance(other, Integral) else other == int(self)

    def __ne__(self, other: object) -> bool:
        return (self == other) ^ True

    __hash__ = int.__hash__
    __str__ = int.__repr__

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self:#x})"

    def __and__(self, other: int) -> Self:
        return type(self)(int(self) & index(other))

    def __or__(self, other: int) -> Self:
        return type(self)(int(self) | index(other))

    def __xor__(self, other: int) -> Self:
        return type(self)(int(self) ^ index(other))

    def __add__(self, other: int) -> Self:
        return type(self)(int(self) + index(other))

    def __mul__(self, other: int) -> Self:
        return type(self)(int(self) * index(other))

    __rand__, __ror__, __rxor__, __radd__, __rmul__ = __and__, __or__, __xor__, __add__, __mul__

    def __sub__(self, other: int) -> Self:
        return type(self)(int(self) - index(other))

    def __rsub__(self, other: int) -> Self:
        return type(self)(index(other) - int(self))

    def __lshift__(self, places: int) -> Self:
        return type(self)(int(self) << index(places) % self._numba_type_.bits)

    def __rshift__(self, places: int) -> Self:
        return type(self)(int(self) >> index(places) % self._numba_type_.bits)

    def __mod__(self, size: int) -> int:
        return int(self) % index(size)

    def __invert__(self) -> Self:
        return type(self)(~int(self))

    def __neg__(self) -> Self:
        return type(self)(-int(self))

    def __iter__(self) -> Iterator[int]:
        return (place for place in range(self.bit_length()) if place in self)

    def __len__(self) -> int:
        return self.bit_count()

    def __contains__(self, place: int) -> bool:
        return place >= 0 and int(self) >> index(place) & 1 == 1


@typeof_impl.register(_Bits)
def _typeof_bits(value: _Bits, _: Any) -> BitboardType:
    return value._numba_type_


class Bitboard(_Bits):
    """64 bits. Shift counts are taken modulo 64; `for` yields the indices of the set bits."""

    _numba_type_ = WORD


class WideBitboard(_Bits):
    """The same with 128 bits, in two machine words. It has no vector form."""

    _numba_type_ = WIDE


_WORDWISE: set[type] = set()
_Class = TypeVar("_Class", bound=type)


def wordwise(cls: _Class) -> _Class:
    """Let kernels treat a NamedTuple of bitboards as one mask: operators work on each word."""
    _WORDWISE.add(cls)
    return cls


def is_wordwise(kind: Any) -> bool:
    return isinstance(kind, types.BaseNamedTuple) and kind.instance_class in _WORDWISE


def word_types(kind: Any) -> list[Any]:
    return list(kind.types) if is_wordwise(kind) else [kind]


def common_type(*kinds: Any) -> BitboardType | None:
    """The bitboard type in which the words of these masks and integers meet, if there is one."""
    words = [word for kind in kinds for word in word_types(kind) if not isinstance(word, types.Integer)]
    if not words or not all(isinstance(word, BitboardType) for word in words):
        return None
    widest: BitboardType = max(words, key=lambda word: word.lanes)
    return widest if all(word.bits == widest.bits and word.lanes in (1, widest.lanes) for word in words) else None


def resize(builder: Any, value: Any, bits: int, *, signed: bool = False) -> Any:
    if value.type.width == bits:
        return value
    change = builder.trunc if value.type.width > bits else builder.sext if signed else builder.zext
    return change(value, ir.IntType(bits))


def convert(builder: Any, value: Any, kind: Any, target: BitboardType) -> Any:
    """An integer or a bitboard as a `target`. Negative numbers fill with ones, as Python's do."""
    if value.type == target.llvm:
        return value
    value = resize(builder, value, target.bits, signed=isinstance(kind, types.Integer) and kind.signed)
    if target.lanes == 1:
        return value
    first = builder.insert_element(target.llvm(ir.Undefined), value, I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(I32, target.lanes)(None))


def words_of(builder: Any, value: Any, kind: Any, target: BitboardType) -> list[Any]:
    """The words of a mask or an integer, each as a `target`."""
    if not is_wordwise(kind):
        return [convert(builder, value, kind, target)]
    return [convert(builder, builder.extract_value(value, i), word, target) for i, word in enumerate(kind.types)]


def constant(kind: BitboardType, value: int) -> Any:
    return kind.llvm(value if kind.lanes == 1 else [value] * kind.lanes)


@lower_constant(BitboardType)
def _lower_constant(context: Any, builder: Any, kind: BitboardType, value: int) -> Any:
    return constant(kind, int(value))


@lower_cast(types.Integer, BitboardType)
@lower_cast(BitboardType, BitboardType)
def _lower_cast(context: Any, builder: Any, kind: Any, target: BitboardType, value: Any) -> Any:
    return convert(builder, value, kind, target)


def _define_constructor(cls: type, target: BitboardType) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return convert(builder, values[0], signature.args[0], target)

    type_callable(cls)(
        lambda _: lambda kind: target if isinstance(kind, types.Integer) or kind in (WORD, WIDE) else None
    )
    for kind in (types.Integer, BitboardType):
        lower_builtin(cls, kind)(lower)


_define_constructor(Bitboard, WORD)
_define_constructor(WideBitboard, WIDE)


@box(BitboardType)
def _box(kind: BitboardType, value: Any, c: Any) -> Any:
    """Python sees a plain int."""
    if kind.lanes > 1:
        raise TypeError("a vector of bitboards cannot be returned to Python")
    wide = resize(c.builder, value, WIDE.bits)
    low, high, places = (
        c.pyapi.long_from_ulonglong(resize(c.builder, part, WORD_BITS))
        for part in (wide, c.builder.lshr(wide, WIDE.llvm(WORD_BITS)), I64(WORD_BITS))
    )
    raised = c.pyapi.number_lshift(high, places)
    result = c.pyapi.number_or(raised, low)
    for temporary in (low, high, places, raised):
        c.pyapi.decref(temporary)
    return result
