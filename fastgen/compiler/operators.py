"""Python's operators on bitboards, in kernels. Importing this module teaches them to numba."""

import itertools
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable

from fastgen.compiler.bitboard import (
    WIDE,
    WORD_BITS,
    BitboardType,
    BitIteratorType,
    common_type,
    constant,
    is_wordwise,
    resize,
    words_of,
)
from fastgen.compiler.primitive import I1, I64, call_llvm, suffix

_MASKS = BitboardType, types.NamedUniTuple
_OPERANDS = [pair for pair in itertools.product((*_MASKS, types.Integer), repeat=2) if set(pair) != {types.Integer}]


def _result_type(*kinds: Any) -> Any:
    word = common_type(*kinds)
    shapes = [kind for kind in kinds if is_wordwise(kind)]
    if word is None or not shapes:
        return word
    return types.NamedUniTuple(word, len(shapes[0]), shapes[0].instance_class)


def _on_each_word(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = common_type(*signature.args)
        assert word is not None
        operands = [words_of(builder, value, kind, word) for value, kind in zip(values, signature.args, strict=True)]
        size = max(map(len, operands))  # a single word meets each word of the other operand
        words = [emit(builder, word, *(words[i % len(words)] for words in operands)) for i in range(size)]
        result = signature.return_type
        return context.make_tuple(builder, result, words) if is_wordwise(result) else words[0]

    return lower


def _define_binary(operations: tuple[Any, ...], instruction: str, operands: list[Any]) -> None:
    def emit(builder: Any, word: BitboardType, left: Any, right: Any) -> Any:
        if instruction in ("shl", "lshr"):  # LLVM leaves longer shifts undefined
            right = builder.and_(right, constant(word, word.bits - 1))
        return getattr(builder, instruction)(left, right)

    def resolve(left: Any, right: Any) -> Any:
        fits = any(isinstance(left, first) and isinstance(right, second) for first, second in operands)
        return _result_type(left, right) if fits else None

    for operation in operations:
        type_callable(operation)(lambda _: resolve)
        for pair in operands:
            lower_builtin(operation, *pair)(_on_each_word(emit))


# Carries do not cross from word to word, so arithmetic is for single words only.
_SINGLE_WORDS = [pair for pair in _OPERANDS if types.NamedUniTuple not in pair]
_define_binary((operator.and_, operator.iand), "and_", _OPERANDS)
_define_binary((operator.or_, operator.ior), "or_", _OPERANDS)
_define_binary((operator.xor, operator.ixor), "xor", _OPERANDS)
_define_binary((operator.lshift, operator.ilshift), "shl", _OPERANDS)
_define_binary((operator.rshift, operator.irshift), "lshr", _OPERANDS)
_define_binary((operator.add, operator.iadd), "add", _SINGLE_WORDS)
_define_binary((operator.sub, operator.isub), "sub", _SINGLE_WORDS)
_define_binary((operator.mul, operator.imul), "mul", _SINGLE_WORDS)

type_callable(operator.invert)(lambda _: lambda mask: _result_type(mask))
for _kind in _MASKS:
    lower_builtin(operator.invert, _kind)(_on_each_word(lambda b, word, value: b.xor(value, constant(word, -1))))


def merged_words(builder: Any, value: Any, kind: Any) -> Any:
    """The union of a mask's words."""
    word = common_type(kind)
    assert word is not None
    return reduce(builder.or_, words_of(builder, value, kind, word))


def _has_any_bit(builder: Any, value: Any, kind: Any) -> Any:
    """Any bit in any lane, so that all lanes take a branch or leave a loop together."""
    merged = merged_words(builder, value, kind)
    if isinstance(merged.type, ir.VectorType):
        merged = call_llvm(builder, f"llvm.vector.reduce.or.{suffix(merged.type)}", merged.type.element, merged)
    return builder.icmp_unsigned("!=", merged, merged.type(0))


def _define_truth(operation: Any, *, negate: bool) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (kind,) = signature.args
        # This is asked about every named tuple in the process; the others keep their usual truth.
        truth = _has_any_bit(builder, values[0], kind) if common_type(kind) else I1(len(kind) > 0)
        return builder.not_(truth) if negate else truth

    type_callable(operation)(lambda _: lambda mask: types.boolean if common_type(mask) else None)
    for kind in _MASKS:
        lower_builtin(operation, kind)(lower)


_define_truth(bool, negate=False)
_define_truth(operator.not_, negate=True)


def _define_comparison(operation: Any, predicate: str) -> None:
    def resolve(left: Any, right: Any) -> Any:
        word = _result_type(left, right)
        return types.boolean if isinstance(word, BitboardType) and word.lanes == 1 else None

    type_callable(operation)(lambda _: resolve)
    for pair in _SINGLE_WORDS:
        lower_builtin(operation, *pair)(
            _on_each_word(lambda b, _, left, right: b.icmp_unsigned(predicate, left, right))
        )


_define_comparison(operator.eq, "==")
_define_comparison(operator.ne, "!=")


def machine_words(builder: Any, value: Any) -> list[Any]:
    """A wide bitboard as its two words, low first: a GPU cannot count bits in 128 at once."""
    if value.type != WIDE.llvm:
        return [value]
    return [resize(builder, part, WORD_BITS) for part in (value, builder.lshr(value, WIDE.llvm(WORD_BITS)))]


def lowest_index(builder: Any, value: Any) -> Any:
    """Zero gives the number of bits."""
    words = machine_words(builder, value)
    low, *high = (call_llvm(builder, "llvm.cttz.i64", I64, word, I1(0)) for word in words)
    if not high:
        return low
    return builder.select(builder.icmp_unsigned("!=", words[0], I64(0)), low, builder.add(high[0], I64(WORD_BITS)))


@lower_builtin("getiter", BitboardType)
def _lower_iter(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return cgutils.alloca_once_value(builder, values[0])


@lower_builtin("iternext", BitIteratorType)
def _lower_next(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # Written out because numba-cuda ignores what numba's `iternext_impl` wraps.
    rest, pair = builder.load(values[0]), context.make_helper(builder, signature.return_type)
    pair.first, pair.second = lowest_index(builder, rest), builder.icmp_unsigned("!=", rest, rest.type(0))
    builder.store(builder.and_(rest, builder.sub(rest, rest.type(1))), values[0])
    return pair._getvalue()
