"""Writing one 16-bit code for each set bit of a bitboard."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numpy.typing import NDArray

from fastgen.compiler.bitboard import WORD, WORD_BITS, Bitboard
from fastgen.compiler.bits import count, unsigned
from fastgen.compiler.decorators import inline
from fastgen.compiler.primitive import I1, I32, I64, Definition, call_llvm, primitive
from fastgen.compiler.switch import by_cpu
from fastgen.compiler.target import TARGET
from fastgen.spec.records import CODES_AT_ONCE

_CODE = ir.IntType(16)
_CODES, _INDICES = ir.VectorType(_CODE, CODES_AT_ONCE), ir.VectorType(ir.IntType(8), WORD_BITS)
_LIST = types.uint16[::1]


def _store_codes(codes: Any, *kinds: Any) -> Definition:
    def emit(context: Any, builder: Any, array: Any, size: Any, mask: Any, first: Any, stride: Any) -> Any:
        def spread(number: Any) -> Any:
            vector = builder.insert_element(_CODES(ir.Undefined), builder.trunc(number, _CODE), I32(0))
            return builder.shuffle_vector(vector, vector, ir.VectorType(I32, CODES_AT_ONCE)(None))

        view = context.make_array(codes)(context, builder, array)
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, builder.add(size, I64(CODES_AT_ONCE - 1)), view.nitems)
        chosen, all_indices = builder.bitcast(mask, ir.VectorType(I1, WORD_BITS)), _INDICES(list(range(WORD_BITS)))
        packed = call_llvm(builder, "llvm.x86.avx512.mask.compress.v64i8", _INDICES, all_indices, all_indices, chosen)
        front = builder.shuffle_vector(packed, packed, ir.VectorType(I32, CODES_AT_ONCE)(list(range(CODES_AT_ONCE))))
        values = builder.add(builder.mul(builder.zext(front, _CODES), spread(stride)), spread(first))
        builder.store(values, builder.bitcast(builder.gep(view.data, [size]), _CODES.as_pointer()), align=2)
        return context.get_dummy_value()

    return (types.none, emit) if (codes, *kinds) == (_LIST, types.int64, WORD, types.int64, types.int64) else None


@primitive(_store_codes)
def store_codes(codes: NDArray[np.uint16], size: int, mask: Bitboard, first: int, stride: int) -> None:
    """The first CODES_AT_ONCE codes in one store."""


@inline
def _all_at_once(codes: NDArray[np.uint16], size: int, mask: Bitboard, first: int, stride: int) -> int:
    store_codes(codes, size, mask, first, stride)  # a loop's end would be mispredicted for most masks
    return size + count(mask)


@inline
def _one_by_one(codes: NDArray[np.uint16], size: int, mask: Bitboard, first: int, stride: int) -> int:
    for index in mask:
        codes[unsigned(size)] = first + index * stride
        size += 1
    return size


# Append `first + index * stride` for each bit of a mask that has at most CODES_AT_ONCE, and return
# the new size. `codes` needs room for CODES_AT_ONCE more, however few there are.
append_codes = by_cpu("avx512vbmi2" in TARGET.needs, _all_at_once, _one_by_one)
