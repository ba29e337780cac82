"""What bit-slicing needs: whole vectors in a flat array, and transposing eight of them."""

from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import types

from fastgen.compiler.bitboard import WORD_BITS, Bitboard, constant, convert
from fastgen.compiler.lanes import VECTOR, is_words, pointer_to
from fastgen.compiler.primitive import I32, I64, Definition, call_llvm, primitive
from fastgen.compiler.target import LANES, TARGET
from fastgen.spec.arrays import Words

Eight: TypeAlias = tuple[Bitboard, Bitboard, Bitboard, Bitboard, Bitboard, Bitboard, Bitboard, Bitboard]
_EIGHT = types.UniTuple(VECTOR, 8)


_HAS_TERNARY_LOGIC = "avx512f" in TARGET.needs and LANES == 8
_CHOICE, _PARITY, _MAJORITY = 0xCA, 0x96, 0xE8  # truth tables


def _ternary(builder: Any, table: int, *values: Any) -> Any:
    return call_llvm(builder, "llvm.x86.avx512.pternlog.q.512", VECTOR.llvm, *values, I32(table))


def _add_bits(*kinds: Any) -> Definition:
    def emit(context: Any, builder: Any, first: Any, second: Any, third: Any) -> Any:
        if _HAS_TERNARY_LOGIC:
            digits = [_ternary(builder, table, first, second, third) for table in (_PARITY, _MAJORITY)]
        else:
            either = builder.xor(second, third)
            digits = [builder.xor(either, first), builder.or_(builder.and_(second, third), builder.and_(either, first))]
        return context.make_tuple(builder, types.UniTuple(VECTOR, 2), digits)

    return (types.UniTuple(VECTOR, 2), emit) if kinds == (VECTOR,) * 3 else None


@primitive(_add_bits)
def add_bits(first: Bitboard, second: Bitboard, third: Bitboard) -> tuple[Bitboard, Bitboard]:
    """At each bit, the digit and the carry of the sum of three. Let `first` be the running sum: it is used last."""


def _cell(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return pointer_to(context, builder, kind, array, [builder.mul(index, I64(LANES))], VECTOR)


def _get(cells: Any, index: Any) -> Definition:
    def emit(context: Any, builder: Any, array: Any, at: Any) -> Any:
        return builder.load(_cell(context, builder, cells, array, at), align=8)

    return (VECTOR, emit) if is_words(cells, 1) and index == types.int64 else None


@primitive(_get)
def get(cells: Words, index: int) -> Bitboard:
    """One of the vectors that lie end to end in `cells`."""


def _put(cells: Any, index: Any, kind: Any) -> Definition:
    def emit(context: Any, builder: Any, array: Any, at: Any, value: Any) -> Any:
        builder.store(convert(builder, value, kind, VECTOR), _cell(context, builder, cells, array, at), align=8)
        return context.get_dummy_value()

    return (types.none, emit) if is_words(cells, 1) and index == types.int64 else None


@primitive(_put)
def put(cells: Words, index: int, value: int) -> None:
    """The reverse of `get`."""


def _get_eight(words: Any, start: Any, stride: Any) -> Definition:
    def emit(context: Any, builder: Any, array: Any, first: Any, step: Any) -> Any:
        places = (builder.add(first, builder.mul(step, I64(number))) for number in range(len(_EIGHT)))
        pointers = (pointer_to(context, builder, words, array, [place], VECTOR) for place in places)
        return context.make_tuple(builder, _EIGHT, [builder.load(pointer, align=8) for pointer in pointers])

    return (_EIGHT, emit) if is_words(words, 1) and start == stride == types.int64 else None


@primitive(_get_eight)
def get_eight(words: Words, start: int, stride: int) -> Eight:
    """Vectors that begin `stride` words apart."""


def _exchange(builder: Any, first: Any, second: Any, bits: int) -> tuple[Any, Any]:
    """Within each field of twice `bits`, swap the first's upper half with the second's lower half."""
    if bits >= 8 and TARGET.instruction_set == "avx512":  # one permutation does the work of a shift and a blend
        size = LANES * WORD_BITS // bits
        parts = [builder.bitcast(value, ir.VectorType(ir.IntType(bits), size)) for value in (first, second)]
        orders = ([index - index % 2 + half + index % 2 * size for index in range(size)] for half in (0, 1))
        lower, upper = (builder.shuffle_vector(*parts, ir.VectorType(I32, size)(order)) for order in orders)
        return builder.bitcast(lower, VECTOR.llvm), builder.bitcast(upper, VECTOR.llvm)
    halves = sum(1 << place for place in range(WORD_BITS) if not place & bits)
    mask, distance = constant(VECTOR, halves), constant(VECTOR, bits)
    if _HAS_TERNARY_LOGIC:  # as LLVM would not find by itself
        return (
            _ternary(builder, _CHOICE, mask, first, builder.shl(second, distance)),
            _ternary(builder, _CHOICE, mask, builder.lshr(first, distance), second),
        )
    differing = builder.and_(builder.xor(builder.lshr(first, distance), second), mask)
    return builder.xor(first, builder.shl(differing, distance)), builder.xor(second, differing)


def _transposing(unit: int) -> Any:
    def emit(context: Any, builder: Any, eight: Any) -> Any:
        values = [builder.extract_value(eight, index) for index in range(len(_EIGHT))]
        for gap in (4, 2, 1):
            for index in (index for index in range(len(values)) if not index & gap):
                values[index], values[index + gap] = _exchange(builder, values[index], values[index + gap], gap * unit)
        return context.make_tuple(builder, _EIGHT, values)

    return lambda kind: (_EIGHT, emit) if kind == _EIGHT else None


@primitive(_transposing(8))
def transpose_bytes(eight: Eight) -> Eight:
    """In each lane, byte j of vector i becomes byte i of vector j."""


@primitive(_transposing(1))
def transpose_bits(eight: Eight) -> Eight:
    """In each byte, bit j of vector i becomes bit i of vector j."""
