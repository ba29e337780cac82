"""Moving bitboards between memory and vector lanes.

A tuple of bitboards lies in memory as one column of a two-dimensional uint64 array, a row to each
word, so that neighbouring columns load as one vector a word.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from llvmlite import ir
from numba.core import cgutils, types

from fastgen.compiler.bitboard import WORD, WORD_BITS, Bitboard, BitboardType, convert
from fastgen.compiler.primitive import I32, I64, Definition, call_llvm, primitive, suffix
from fastgen.compiler.target import LANES, TARGET
from fastgen.spec.arrays import Words

Value = TypeVar("Value")
VECTOR = BitboardType(WORD_BITS, LANES)
QUAD = BitboardType(WORD_BITS, 4)
_PAIR = ir.VectorType(I32, 2)


def is_words(kind: Any, dimensions: int) -> bool:
    return isinstance(kind, types.Array) and (kind.dtype, kind.ndim, kind.layout) == (types.uint64, dimensions, "C")


def pointer_to(context: Any, builder: Any, kind: Any, array: Any, indices: list[Any], target: BitboardType) -> Any:
    """The address of `target.lanes` neighbouring words, checked if numba checks bounds."""
    view = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        shape = cgutils.unpack_tuple(builder, view.shape)
        last = builder.add(indices[-1], I64(target.lanes - 1))
        for index, size in (*zip(indices, shape, strict=True), (last, shape[-1])):
            cgutils.do_boundscheck(context, builder, index, size)
    pointer = cgutils.get_item_pointer(context, builder, kind, view, indices)
    return builder.bitcast(pointer, target.llvm.as_pointer())


def _across_lanes(kind: Any) -> Any:
    if isinstance(kind, BitboardType):
        return VECTOR
    return types.BaseTuple.from_types([_across_lanes(part) for part in kind], getattr(kind, "instance_class", None))


def _leaves(builder: Any, value: Any, kind: Any) -> Iterator[tuple[Any, BitboardType]]:
    if isinstance(kind, BitboardType):
        yield value, kind
    else:
        for index, part in enumerate(kind):
            yield from _leaves(builder, builder.extract_value(value, index), part)


def _assemble(context: Any, builder: Any, kind: Any, leaves: Iterator[Any]) -> Any:
    if isinstance(kind, BitboardType):
        return next(leaves)
    return context.make_tuple(builder, kind, [_assemble(context, builder, part, leaves) for part in kind])


def _nonzero_lanes(builder: Any, value: Any) -> Any:
    """An int64 with a bit for each lane that is not zero."""
    flags = builder.icmp_unsigned("!=", value, value.type(None))
    if isinstance(value.type, ir.VectorType):
        if value.type.count == QUAD.lanes and TARGET.instruction_set == "avx512":  # or LLVM would mask a whole byte
            flags = builder.shuffle_vector(flags, flags.type(None), ir.VectorType(I32, 8)(list(range(8))))
        flags = builder.bitcast(flags, ir.IntType(flags.type.count))
    return builder.zext(flags, I64)


def _packing_orders(module: Any) -> Any:
    """For each choice among four lanes, the order of 32-bit halves that moves those to the front."""
    name, row = "fastgen_packing_orders", ir.VectorType(I32, 2 * QUAD.lanes)
    if name not in module.globals:
        rows = []
        for choice in range(1 << QUAD.lanes):
            order = sorted(range(QUAD.lanes), key=lambda lane: not choice >> lane & 1)
            rows.append(row([2 * lane + half for lane in order for half in (0, 1)]))
        table = ir.GlobalVariable(module, ir.ArrayType(row, len(rows)), name)
        table.linkage, table.global_constant, table.initializer = "internal", True, table.value_type(rows)
    return module.globals[name]


def _pack(builder: Any, value: Any, keep: Any, kind: BitboardType) -> Any:
    """The lanes of `value` in which `keep` is not zero, moved to the front."""
    if kind.lanes == 1:
        return value
    # Without AVX-512, LLVM's own `compress` goes through memory, a lane at a time.
    if kind.lanes == 2:
        first, second = (builder.shuffle_vector(value, value, _PAIR(order)) for order in ([0, 1], [1, 1]))
        is_first_kept = builder.icmp_unsigned("!=", builder.shuffle_vector(keep, keep, _PAIR([0, 0])), keep.type(None))
        return builder.select(is_first_kept, first, second)
    if kind == QUAD and "avx2" in TARGET.needs:
        order = builder.load(builder.gep(_packing_orders(builder.module), [I32(0), _nonzero_lanes(builder, keep)]))
        packed = call_llvm(builder, "llvm.x86.avx2.permd", order.type, builder.bitcast(value, order.type), order)
        return builder.bitcast(packed, kind.llvm)
    flags = builder.icmp_unsigned("!=", keep, keep.type(None))
    name = f"llvm.experimental.vector.compress.{suffix(kind.llvm)}"
    return call_llvm(builder, name, kind.llvm, value, flags, kind.llvm(None))


def _append(rows: Any, size: Any, item: Any, keep: Any) -> Definition:
    if not (is_words(rows, 2) and size == types.int64 and keep in (WORD, VECTOR)):
        return None

    def emit(context: Any, builder: Any, array: Any, column: Any, value: Any, kept: Any) -> Any:
        for row, (leaf, kind) in enumerate(_leaves(builder, value, item)):
            packed = _pack(builder, convert(builder, leaf, kind, keep), kept, keep)
            builder.store(packed, pointer_to(context, builder, rows, array, [I64(row), column], keep), align=8)
        return builder.add(column, call_llvm(builder, "llvm.ctpop.i64", I64, _nonzero_lanes(builder, kept)))

    return types.int64, emit


@primitive(_append)
def append(rows: Words, size: int, item: Any, keep: Bitboard) -> int:
    """Store the lanes in which `keep` is not zero from column `size` on, and return the new size.

    It writes as many columns as `keep` has lanes, so `rows` needs that much room.
    """


def _load(rows: Any, column: Any, size: Any, like: Any) -> Definition:
    if not (is_words(rows, 2) and column == size == types.int64):
        return None
    result = _across_lanes(like)

    def emit(context: Any, builder: Any, array: Any, start: Any, filled: Any, _: Any) -> Any:
        numbers = VECTOR.llvm(list(range(LANES)) if LANES > 1 else 0)
        in_use = builder.icmp_signed("<", numbers, convert(builder, filled, size, VECTOR))
        pointers = (pointer_to(context, builder, rows, array, [I64(row), start], VECTOR) for row in itertools.count())
        vectors = (builder.select(in_use, builder.load(pointer, align=8), VECTOR.llvm(None)) for pointer in pointers)
        return _assemble(context, builder, result, vectors)

    return result, emit


@primitive(_load)
def load(rows: Words, column: int, size: int, like: Value) -> Value:
    """A tuple shaped as `like`, with a column in each of the first `size` lanes and zero in the rest.

    It reads LANES columns whatever `size` is.
    """


def _load_one(rows: Any, column: Any, like: Any) -> Definition:
    if not (is_words(rows, 2) and column == types.int64):
        return None

    def emit(context: Any, builder: Any, array: Any, start: Any, _: Any) -> Any:
        pointers = (pointer_to(context, builder, rows, array, [I64(row), start], WORD) for row in itertools.count())
        return _assemble(context, builder, like, map(builder.load, pointers))

    return like, emit


@primitive(_load_one)
def load_one(rows: Words, column: int, like: Value) -> Value:
    """One column, as a tuple of single words shaped as `like`."""


def _reducing(operation: str, result: Any) -> Callable[[Any], Definition]:
    def emit(context: Any, builder: Any, value: Any) -> Any:
        if not isinstance(value.type, ir.VectorType):
            return value
        return call_llvm(builder, f"llvm.vector.reduce.{operation}.{suffix(value.type)}", I64, value)

    return lambda kind: (result, emit) if isinstance(kind, BitboardType | types.Integer) else None


@primitive(_reducing("add", types.int64))
def total(counts: int) -> int:
    """The sum over all lanes."""


@primitive(_reducing("or", WORD))
def union(masks: Bitboard) -> Bitboard:
    """The OR of all lanes, as a single word."""


def _lane_flags(mask: Any) -> Definition:
    if not isinstance(mask, BitboardType):
        return None
    return types.int64, lambda context, builder, value: _nonzero_lanes(builder, value)


@primitive(_lane_flags)
def lane_flags(mask: Bitboard) -> int:
    """A number whose bit i is set if lane i is not zero."""


def _load_quad(words: Any, start: Any) -> Definition:
    if not (is_words(words, 1) and start == types.int64):
        return None

    def emit(context: Any, builder: Any, array: Any, index: Any) -> Any:
        return builder.load(pointer_to(context, builder, words, array, [index], QUAD), align=8)

    return QUAD, emit


@primitive(_load_quad)
def load_quad(words: Words, start: int) -> Bitboard:
    """Four neighbouring words as four lanes, on every target."""


def _store_quad(words: Any, start: Any, quad: Any) -> Definition:
    if not (is_words(words, 1) and start == types.int64 and quad == QUAD):
        return None

    def emit(context: Any, builder: Any, array: Any, index: Any, value: Any) -> Any:
        builder.store(value, pointer_to(context, builder, words, array, [index], QUAD), align=8)
        return context.get_dummy_value()

    return types.none, emit


@primitive(_store_quad)
def store_quad(words: Words, start: int, quad: Bitboard) -> None:
    """The reverse of `load_quad`."""
