"""Bitboards where users expect an integer: in arrays, as indices, in `%`. Importing this teaches numba.

There is no general conversion, since numba would then pick its own signed operators for bitboards.
"""

import operator
from functools import partial
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing import signature
from numba.core.typing.builtins import NumberClassAttribute
from numba.core.typing.templates import AbstractTemplate, infer, infer_getattr, infer_global, make_callable_template
from numba.extending import NativeValue, lower_builtin, lower_cast, overload, overload_method, type_callable, unbox

from fastgen.compiler.bitboard import WIDE, WORD, WORD_BITS, BitboardType, resize
from fastgen.compiler.bits import count, signed, unsigned
from fastgen.compiler.primitive import I64

_SCALARS = WORD, WIDE
_overload = partial(overload, strict=False)  # numba would compare the annotations too


@lower_cast(BitboardType, types.Integer)
def _lower_to_integer(context: Any, builder: Any, kind: BitboardType, target: Any, value: Any) -> Any:
    if kind == WIDE:
        with cgutils.if_unlikely(builder, builder.icmp_unsigned(">", value, WIDE.llvm((1 << WORD_BITS) - 1))):
            context.call_conv.return_user_exc(builder, OverflowError, ("the mask does not fit in 64 bits",))
    return resize(builder, value, target.bitwidth)


def _as_integers(kind: Any) -> Any:
    if isinstance(kind, types.Tuple | types.UniTuple):
        return types.BaseTuple.from_types([_as_integers(part) for part in kind])
    return types.uint64 if kind in _SCALARS else kind


class _InContainers(AbstractTemplate):
    """Answers with the signature for uint64, and numba then casts the arguments to it."""

    def generic(self, args: Any, kws: Any) -> Any:
        container, *rest = args
        plain = [_as_integers(kind) for kind in rest]
        if isinstance(container, types.Array | types.UniTuple) and plain != rest:
            return self.context.resolve_function_type(self.key, (container, *plain), kws)
        return None


for _operation in (operator.getitem, operator.setitem):
    infer_global(_operation)(type("InContainers", (_InContainers,), {"key": _operation}))


@infer
class _InFields(AbstractTemplate):
    key = "static_setitem"

    def generic(self, args: Any, kws: Any) -> Any:
        record, name, value = args
        if isinstance(record, types.Record) and value in _SCALARS and isinstance(record.typeof(name), types.Integer):
            return signature(types.void, record, types.literal(name), record.typeof(name))
        return None


class _Constructors(NumberClassAttribute):
    """`np.uint64(key)` and its like."""

    def resolve___call__(self, number_class: Any) -> Any:
        def typer(value: Any) -> Any:
            return number_class.instance_type if value in _SCALARS else None

        usual = super().resolve___call__(number_class).templates[0]
        return types.Function([make_callable_template(usual.key, typer), usual])


for _integer in types.integer_domain:
    infer_getattr(type("Constructors", (_Constructors,), {"key": types.NumberClass(_integer)}))

type_callable(operator.neg)(lambda _: lambda mask: mask if mask in _SCALARS else None)
lower_builtin(operator.neg, BitboardType)(lambda context, builder, _, values: builder.neg(values[0]))


@_overload(int)
def _int(mask: Any) -> Any:
    def exactly(mask: Any) -> int:
        if mask >> WORD_BITS - 1:  # a uint64 would turn signed unseen, at its first sum
            raise OverflowError("the key or mask does not fit in an int64: take a part of it, such as key % size")
        return signed(mask)

    return exactly if mask in _SCALARS else None


@overload_method(BitboardType, "bit_count", strict=False)
def _bit_count(mask: Any) -> Any:
    return lambda mask: count(mask)


@overload_method(BitboardType, "__hash__", strict=False)
def _hash(mask: Any) -> Any:
    return (lambda mask: hash(unsigned(mask))) if mask == WORD else None


@_overload(len)
def _len(mask: Any) -> Any:
    return (lambda mask: count(mask)) if mask in _SCALARS else None


@_overload(operator.contains)
def _contains(mask: Any, place: Any) -> Any:
    if mask not in _SCALARS or not isinstance(place, types.Integer):
        return None
    bits = mask.bits
    return lambda mask, place: (unsigned(place) < unsigned(bits)) & (mask >> place & 1 != 0)


@_overload(operator.mod)
def _mod(key: Any, size: Any) -> Any:
    def remainder(key: Any, size: Any) -> int:
        if size <= 0:
            raise ValueError("a key can only be divided by a positive number")
        return signed(unsigned(key) % unsigned(size))

    return remainder if key == WORD and isinstance(size, types.Integer) else None


@unbox(BitboardType)
def _unbox(kind: BitboardType, number: Any, c: Any) -> Any:
    """Take back a mask that `fastgen.jit` has given to Python."""
    plain, places = c.pyapi.number_long(number), c.pyapi.long_from_ulonglong(I64(WORD_BITS))
    high = c.pyapi.number_rshift(plain, places)
    low_bits = cgutils.get_or_insert_function(
        c.builder.module, ir.FunctionType(I64, [number.type]), "PyLong_AsUnsignedLongLongMask"
    )
    low_word, high_word = (resize(c.builder, c.builder.call(low_bits, [part]), WIDE.bits) for part in (plain, high))
    for temporary in (plain, places, high):
        c.pyapi.decref(temporary)
    value = c.builder.or_(c.builder.shl(high_word, WIDE.llvm(WORD_BITS)), low_word)
    return NativeValue(resize(c.builder, value, kind.bits))
