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


def _bytes_between(text: Any, *numbers: Any) -> Definition:
    def emit(context: Any, builder: Any, array: Any, at: Any, low: Any, high: Any) -> Any:
        def spread(number: Any) -> Any:
            vector = builder.insert_element(_BYTES(ir.Undefined), builder.trunc(number, _BYTES.element), I32(0))
            return builder.shuffle_vector(vector, vector, ir.VectorType(I32, BYTES_AT_ONCE)(None))

        view = context.make_array(text)(context, builder, array)
        if context.enable_boundscheck:
            for index in (at, builder.add(at, I64(BYTES_AT_ONCE - 1))):
                cgutils.do_boundscheck(context, builder, index, view.nitems)
        loaded = builder.load(builder.bitcast(builder.gep(view.data, [at]), _BYTES.as_pointer()), align=1)
        inside = builder.icmp_unsigned("<=", builder.sub(loaded, spread(low)), spread(builder.sub(high, low)))
        return builder.zext(builder.bitcast(inside, ir.IntType(BYTES_AT_ONCE)), I64)

    is_text = isinstance(text, types.Array) and (text.dtype, text.ndim, text.layout) == (types.uint8, 1, "C")
    return (WORD, emit) if is_text and numbers == (types.int64,) * 3 else None


@primitive(_bytes_between)
def bytes_between(text: NDArray[np.uint8], at: int, low: int, high: int) -> Bitboard:
    """Bit i is set if `low <= text[at + i] <= high`. The text must have BYTES_AT_ONCE from `at` on."""
