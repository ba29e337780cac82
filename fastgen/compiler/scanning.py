"""Looking at many bytes of a text at once."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numpy.typing import NDArray

from fastgen.compiler.bitboard import WORD, Bitboard
from fastgen.compiler.primitive import I32, I64, Definition, primitive

BYTES_AT_ONCE = 32
_BYTES = ir.VectorType(ir.IntType(8), BYTES_AT_ONCE)


def _is_text(kind: Any) -> bool:
    return isinstance(kind, types.Array) and (kind.dtype, kind.ndim, kind.layout) == (types.uint8, 1, "C")


def _pointer(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    view = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for index in (at, builder.add(at, I64(BYTES_AT_ONCE - 1))):
            cgutils.do_boundscheck(context, builder, index, view.nitems)
    return builder.bitcast(builder.gep(view.data, [at]), _BYTES.as_pointer())


def _bytes_between(text: Any, *numbers: Any) -> Definition:
    def emit(context: Any, builder: Any, array: Any, at: Any, low: Any, high: Any) -> Any:
        def spread(number: Any) -> Any:
            vector = builder.insert_element(_BYTES(ir.Undefined), builder.trunc(number, _BYTES.element), I32(0))
            return builder.shuffle_vector(vector, vector, ir.VectorType(I32, BYTES_AT_ONCE)(None))

        loaded = builder.load(_pointer(context, builder, text, array, at), align=1)
        inside = builder.icmp_unsigned("<=", builder.sub(loaded, spread(low)), spread(builder.sub(high, low)))
        return builder.zext(builder.bitcast(inside, ir.IntType(BYTES_AT_ONCE)), I64)

    return (WORD, emit) if _is_text(text) and numbers == (types.int64,) * 3 else None


@primitive(_bytes_between)
def bytes_between(text: NDArray[np.uint8], at: int, low: int, high: int) -> Bitboard:
    """Bit i is set if `low <= text[at + i] <= high`. The text must have BYTES_AT_ONCE from `at` on."""


def _copy_bytes(source: Any, start: Any, target: Any, place: Any) -> Definition:
    def emit(context: Any, builder: Any, text: Any, at: Any, copy: Any, to: Any) -> Any:
        loaded = builder.load(_pointer(context, builder, source, text, at), align=1)
        builder.store(loaded, _pointer(context, builder, target, copy, to), align=1)
        return context.get_dummy_value()

    fits = _is_text(source) and _is_text(target) and target.mutable and start == place == types.int64
    return (types.none, emit) if fits else None


@primitive(_copy_bytes)
def copy_bytes(source: NDArray[np.uint8], start: int, target: NDArray[np.uint8], place: int) -> None:
    """Copy BYTES_AT_ONCE."""
