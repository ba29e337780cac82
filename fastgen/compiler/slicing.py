"""Arithmetic for bit-slicing, where each bit of a vector belongs to another position.

A `Cell` is such a vector. A `Number` holds a small integer for each position, as a cell for each binary digit.
"""

import operator
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

from llvmlite import ir
from numba.core import types
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

from fastgen.compiler.bitboard import WORD, WORD_BITS, Bitboard, BitboardType, constant, convert
from fastgen.compiler.lanes import VECTOR
from fastgen.compiler.primitive import I32, I64, Definition, call_llvm, primitive
from fastgen.compiler.target import LANES, TARGET

Cell: TypeAlias = Annotated[Bitboard, VECTOR]
_HAS_TERNARY_LOGIC = "avx512f" in TARGET.needs and LANES == 8
_CHOICE, _PARITY, _MAJORITY = 0xCA, 0x96, 0xE8  # truth tables
_ZERO = constant(VECTOR, 0)


class Number:
    """`Number(value, digits)` has one value in all positions. `digits` is a constant.

    A result has the digits of the left operand, and wraps around. On the right, a cell counts as 1 or 0, and a tuple
    as the sum of its items, which is quicker than adding them in turn. `&` keeps the positions of a cell.
    """

    def __init__(self, value: int, digits: int) -> None: ...
    def __add__(self, other: Any) -> "Number": ...
    def __sub__(self, other: Any) -> "Number": ...
    def __mul__(self, other: "Number") -> "Number": ...
    def __and__(self, other: Bitboard) -> "Number": ...


class NumberType(types.Type):
    def __init__(self, digits: int) -> None:
        self.digits, self.llvm = digits, ir.ArrayType(VECTOR.llvm, digits)
        super().__init__(f"Number{digits}x{LANES}")

    def __reduce__(self) -> tuple[Any, ...]:
        return NumberType, (self.digits,)

    def can_convert_from(self, typingctx: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, NumberType) and other.digits < self.digits else None


@register_model(NumberType)
class _NumberModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: NumberType) -> None:
        super().__init__(manager, kind, kind.llvm)


def _ternary(builder: Any, table: int, *values: Any) -> Any:
    return call_llvm(builder, "llvm.x86.avx512.pternlog.q.512", VECTOR.llvm, *values, I32(table))


def _full_adder(builder: Any, first: Any, second: Any, third: Any) -> tuple[Any, Any]:
    """The digit and the carry of a sum of three. `first` is used last, so let it be the running sum."""
    if _HAS_TERNARY_LOGIC:
        return _ternary(builder, _PARITY, first, second, third), _ternary(builder, _MAJORITY, first, second, third)
    either = builder.xor(second, third)
    return builder.xor(either, first), builder.or_(builder.and_(second, third), builder.and_(either, first))


def _digits(builder: Any, value: Any, kind: Any) -> list[tuple[int, Any]]:
    """The cells that make up an operand, each with its place."""
    if isinstance(kind, NumberType):
        return [(place, builder.extract_value(value, place)) for place in range(kind.digits)]
    if isinstance(kind, BitboardType):
        return [(0, convert(builder, value, kind, VECTOR))]
    return [pair for at, item in enumerate(kind) for pair in _digits(builder, builder.extract_value(value, at), item)]


def _sum(builder: Any, digits: list[tuple[int, Any]], kind: NumberType) -> Any:
    """Add as on paper, a column at a time. Each adder turns three cells into one and a carry."""
    number, carries = kind.llvm(None), list[Any]()
    for column in range(kind.digits):
        digit, *rest = [cell for place, cell in digits if place == column] + carries or [_ZERO]
        carries = []
        for second, third in zip(rest[::2], rest[1::2], strict=False):
            digit, carry = _full_adder(builder, digit, second, third)
            carries.append(carry)
        if len(rest) % 2:
            carries.append(builder.and_(digit, rest[-1]))
            digit = builder.xor(digit, rest[-1])
        number = builder.insert_value(number, digit, column)
    return number


def _inverted(builder: Any, digits: list[tuple[int, Any]]) -> list[tuple[int, Any]]:
    return [(place, builder.xor(cell, constant(VECTOR, -1))) for place, cell in digits]


def _add(builder: Any, left: Any, right: Any, kind: NumberType) -> Any:
    return _sum(builder, left + right, kind)


def _subtract(builder: Any, left: Any, right: Any, kind: NumberType) -> Any:
    inverse = _sum(builder, _inverted(builder, left) + right, kind)  # since ~(~a + b) is a - b
    return _sum(builder, _inverted(builder, _digits(builder, inverse, kind)), kind)


def _multiply(builder: Any, left: Any, right: Any, kind: NumberType) -> Any:
    return _sum(builder, [(i + j, builder.and_(first, second)) for i, first in left for j, second in right], kind)


def _is_operand(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return all(map(_is_operand, kind))
    return isinstance(kind, NumberType) or kind in (WORD, VECTOR)


def _define(operations: tuple[Any, ...], emit: Callable[..., Any]) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = (_digits(builder, *each) for each in zip(values, signature.args, strict=True))
        return emit(builder, left, right, signature.return_type)

    def resolve(left: Any, right: Any) -> Any:
        return left if isinstance(left, NumberType) and _is_operand(right) else None

    for operation in operations:
        type_callable(operation)(lambda _: resolve)
        lower_builtin(operation, NumberType, types.Any)(lower)


_define((operator.add, operator.iadd), _add)
_define((operator.sub, operator.isub), _subtract)
_define((operator.mul, operator.and_), _multiply)  # a cell is a number of one digit


@type_callable(Number)
def _type_number(_: Any) -> Any:
    return lambda value, digits: NumberType(digits.literal_value) if isinstance(digits, types.IntegerLiteral) else None


@lower_builtin(Number, types.Integer, types.IntegerLiteral)
def _lower_number(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, value = signature.return_type, context.cast(builder, values[0], signature.args[0], types.int64)
    bits = (builder.ashr(builder.shl(value, I64(WORD_BITS - 1 - at)), I64(WORD_BITS - 1)) for at in range(kind.digits))
    return _sum(builder, [(at, convert(builder, bit, types.int64, VECTOR)) for at, bit in enumerate(bits)], kind)


@lower_cast(NumberType, NumberType)
def _widen(context: Any, builder: Any, kind: NumberType, target: NumberType, value: Any) -> Any:
    return _sum(builder, _digits(builder, value, kind), target)


def _with_carry(*kinds: Any) -> Definition:
    def emit(context: Any, builder: Any, left: Any, right: Any) -> Any:
        longer = NumberType(kinds[0].digits + 1)
        both = _digits(builder, left, kinds[0]) + _digits(builder, right, kinds[1])
        *digits, (_, carry) = _digits(builder, _sum(builder, both, longer), longer)
        return context.make_tuple(builder, result, [_sum(builder, digits, kinds[0]), carry])

    result = types.Tuple((kinds[0], VECTOR))
    return (result, emit) if isinstance(kinds[0], NumberType) and kinds[0] == kinds[1] else None


@primitive(_with_carry)
def with_carry(left: Number, right: Number) -> tuple[Number, Bitboard]:
    """The sum of two numbers of one length, and the positions in which it wraps around."""


def _digits_of(kind: Any) -> Definition:
    return (types.UniTuple(VECTOR, kind.digits), lambda _, __, value: value) if isinstance(kind, NumberType) else None


@primitive(_digits_of)
def digits_of(number: Number) -> tuple[Bitboard, ...]:
    """The lowest first."""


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


def _transposing(unit: int) -> Callable[[Any], Definition]:
    eight = types.UniTuple(VECTOR, 8)

    def emit(context: Any, builder: Any, cells: Any) -> Any:
        values = [builder.extract_value(cells, index) for index in range(len(eight))]
        for gap in (4, 2, 1):
            for index in (index for index in range(len(values)) if not index & gap):
                values[index], values[index + gap] = _exchange(builder, values[index], values[index + gap], gap * unit)
        return context.make_tuple(builder, eight, values)

    return lambda kind: (eight, emit) if kind == eight else None


@primitive(_transposing(8))
def transpose_bytes(eight: tuple[Bitboard, ...]) -> tuple[Bitboard, ...]:
    """In each lane, byte j of vector i becomes byte i of vector j."""


@primitive(_transposing(1))
def transpose_bits(eight: tuple[Bitboard, ...]) -> tuple[Bitboard, ...]:
    """In each byte, bit j of vector i becomes bit i of vector j."""
