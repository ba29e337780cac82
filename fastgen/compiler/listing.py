"""Vector instructions for lists and text: writing a code for each bit of a mask, and testing many bytes at once."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numpy.typing import NDArray

from fastgen.compiler.bitboard import WORD, WORD_BITS, Bitboard
from fastgen.compiler.bits import count, unsigned
from fastgen.compiler.decorators import inline
from fastgen.compiler.lanes import QUAD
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


def _spread(builder: Any, number: Any) -> Any:
    vector = builder.insert_element(_BYTES(ir.Undefined), builder.trunc(number, _BYTES.element), I32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(I32, BYTES_AT_ONCE)(None))


def _bytes_between(text: Any, *numbers: Any) -> Definition:
    def emit(context: Any, builder: Any, array: Any, at: Any, low: Any, high: Any) -> Any:
        loaded = builder.load(_pointer(context, builder, text, array, at), align=1)
        above, width = builder.sub(loaded, _spread(builder, low)), _spread(builder, builder.sub(high, low))
        inside = builder.icmp_unsigned("<=", above, width)
        return builder.zext(builder.bitcast(inside, ir.IntType(BYTES_AT_ONCE)), I64)

    return (WORD, emit) if _is_text(text) and numbers == (types.int64,) * 3 else None


@primitive(_bytes_between)
def bytes_between(text: NDArray[np.uint8], at: int, low: int, high: int) -> Bitboard:
    """Bit i is set if `low <= text[at + i] <= high`. The text must have BYTES_AT_ONCE from `at` on."""


def _low_bits(text: Any, at: Any) -> Definition:
    def emit(context: Any, builder: Any, array: Any, start: Any) -> Any:
        halves = ir.VectorType(I32, 2 * QUAD.lanes)(None)
        for half in (0, 1):
            place = builder.add(start, I64(half * BYTES_AT_ONCE))
            loaded = builder.load(_pointer(context, builder, text, array, place), align=1)
            for bit in range(QUAD.lanes):
                found = builder.icmp_unsigned("!=", builder.and_(loaded, _spread(builder, I64(1 << bit))), _BYTES(None))
                halves = builder.insert_element(halves, builder.bitcast(found, I32), I32(2 * bit + half))
        return builder.bitcast(halves, QUAD.llvm)

    return (QUAD, emit) if _is_text(text) and at == types.int64 else None


@primitive(_low_bits)
def low_bits(text: NDArray[np.uint8], at: int) -> Bitboard:
    """Four lanes, as from `load_quad`. Lane i has bit i of each of 64 bytes."""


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
