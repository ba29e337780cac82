"""Bit operations that Python has no operator for. Those on masks work lane by lane."""

from collections.abc import Callable
from functools import reduce
from typing import Any, SupportsInt

from llvmlite import ir
from numba.core import types

from fastgen.compiler.bitboard import (
    WORD,
    WORD_BITS,
    AnyMask,
    Bitboard,
    BitboardType,
    Mask,
    common_type,
    constant,
    is_wordwise,
    resize,
    words_of,
)
from fastgen.compiler.operators import lowest_index, machine_words, merged_words
from fastgen.compiler.primitive import I1, I32, I64, Definition, call_llvm, primitive, suffix


def _is_scalar(kind: Any) -> bool:
    return isinstance(kind, BitboardType) and kind.lanes == 1


def _all_ones_if_any(builder: Any, value: Any) -> Any:
    return builder.sext(builder.icmp_unsigned("!=", value, value.type(None)), value.type)


def _count(mask: Any) -> Definition:
    if (kind := common_type(mask)) is None:
        return None

    def emit(context: Any, builder: Any, value: Any) -> Any:
        words = [word for part in words_of(builder, value, mask, kind) for word in machine_words(builder, part)]
        return reduce(builder.add, (call_llvm(builder, f"llvm.ctpop.{suffix(w.type)}", w.type, w) for w in words))

    return kind if kind.lanes > 1 else types.int64, emit


@primitive(_count)
def count(mask: Mask) -> int:
    """The number of set bits. A vector of masks gives a vector of counts."""


def _times(*counts: Any) -> Definition:
    kind = counts[0]

    def emit(context: Any, builder: Any, first: Any, second: Any) -> Any:
        if getattr(kind, "lanes", 1) != 2:
            return builder.mul(first, second)
        halves = ir.VectorType(I32, 4)  # NEON cannot multiply 64-bit lanes, and would take them out one by one
        return builder.bitcast(builder.mul(builder.bitcast(first, halves), builder.bitcast(second, halves)), first.type)

    is_scalar = all(each in (WORD, types.int64) for each in counts)
    return (types.int64, emit) if is_scalar else (kind, emit) if kind == counts[1] else None


@primitive(_times)
def times(first: int, second: int) -> int:
    """The product of two counts, each from 0 to 65,535."""


def _if_any(mask: Any) -> Definition:
    if (kind := common_type(mask)) is None:
        return None
    return kind, lambda context, builder, value: _all_ones_if_any(builder, merged_words(builder, value, mask))


@primitive(_if_any)
def if_any(mask: Mask) -> Bitboard:
    """A word of ones where the mask has any bit, else zero: an `if` that needs no branch."""


def _lowest_bit(mask: Any) -> Definition:
    if (kind := common_type(mask)) is None:
        return None

    def emit(context: Any, builder: Any, value: Any) -> Any:
        zero, still_looking, parts = constant(kind, 0), constant(kind, -1), []
        for part in words_of(builder, value, mask, kind):
            parts.append(builder.and_(builder.and_(part, builder.sub(zero, part)), still_looking))
            still_looking = builder.select(builder.icmp_unsigned("==", part, zero), still_looking, zero)
        return context.make_tuple(builder, mask, parts) if is_wordwise(mask) else parts[0]

    return mask, emit


@primitive(_lowest_bit)
def lowest_bit(mask: AnyMask) -> AnyMask:
    """The mask with only its first set bit left."""


def _lowest(mask: Any) -> Definition:
    return (types.int64, lambda context, builder, value: lowest_index(builder, value)) if _is_scalar(mask) else None


@primitive(_lowest)
def lowest(mask: Mask) -> int:
    """The index of the first set bit of a single, non-empty bitboard."""


def _highest(mask: Any) -> Definition:
    def emit(context: Any, builder: Any, value: Any) -> Any:
        return builder.sub(I64(WORD_BITS - 1), call_llvm(builder, "llvm.ctlz.i64", I64, value, I1(0)))

    return (types.int64, emit) if mask == WORD else None


@primitive(_highest)
def highest(mask: Bitboard) -> int:
    """The index of the last set bit of a single word that is not empty."""


def _flip(mask: Any) -> Definition:
    if not isinstance(mask, BitboardType):
        return None
    return mask, lambda context, builder, value: call_llvm(builder, f"llvm.bswap.{suffix(mask.llvm)}", mask.llvm, value)


@primitive(_flip)
def flip(mask: Bitboard) -> Bitboard:
    """The bytes in reverse order: a chess board seen from the other side."""


def _rotate(mask: Any, places: Any) -> Definition:
    if (mask, places) != (WORD, types.int64):
        return None
    return WORD, lambda context, builder, value, by: call_llvm(builder, "llvm.fshl.i64", I64, value, value, by)


@primitive(_rotate)
def rotate(mask: Bitboard, places: int) -> Bitboard:
    """Shift a single bitboard left, or right if `places` is negative; bits that leave come round."""


def _pext(value: Any, selection: Any) -> Definition:
    if (value, selection) != (WORD, WORD):
        return None
    return WORD, lambda context, builder, *values: call_llvm(builder, "llvm.x86.bmi.pext.64", I64, *values)


@primitive(_pext)
def pext(value: Bitboard, selection: Bitboard) -> Bitboard:
    """The selected bits, packed together. Reach it through `by_cpu` only: elsewhere LLVM aborts."""


def _rarely(condition: Any) -> Definition:
    def emit(context: Any, builder: Any, value: Any) -> Any:
        return call_llvm(builder, "llvm.expect.i1", I1, value, I1(0))

    return (types.boolean, emit) if condition == types.boolean else None


@primitive(_rarely)
def rarely(condition: bool) -> bool:
    """The condition, with a hint that it is seldom true: registers then go to the usual path."""


def _as_integer(result: Any) -> Callable[[Any], Definition]:
    def define(kind: Any) -> Definition:
        if isinstance(kind, types.IntEnumMember):
            kind = kind.dtype
        if isinstance(kind, types.Integer | types.Boolean):
            return result, lambda context, builder, value: context.cast(builder, value, kind, result)
        return (result, lambda context, builder, value: resize(builder, value, WORD_BITS)) if _is_scalar(kind) else None

    return define


@primitive(_as_integer(types.int64))
def signed(value: SupportsInt) -> int:
    """The value as an int64. Read small fields through this: numba would do their arithmetic unsigned."""


@primitive(_as_integer(types.uint64))
def unsigned(value: SupportsInt) -> int:
    """The low 64 bits as a uint64: to store, or to index without numba's test for a negative index.

    Do no arithmetic on it.
    """
