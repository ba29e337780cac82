"""numba's integer traps, and the bitboard types that end them."""

import operator
import random
from typing import NamedTuple

import numba
import numpy as np
import pytest

from fastgen.compiler import Bitboard, WideBitboard, count, flip, if_any, kernel, lowest, lowest_bit, rotate, wordwise

TOP = Bitboard(1 << 63)
EDGES = [0, 1, 2, 2**62, 2**62 + 1, 2**63 - 1, 2**63, 2**63 + 1, 2**64 - 1]
BINARY = operator.and_, operator.or_, operator.xor, operator.add, operator.sub, operator.mul


@kernel
def binary(a, b):
    a, b = Bitboard(a), Bitboard(b)
    return a & b, a | b, a ^ b, a + b, a - b, a * b


@kernel
def wide_binary(a_high, a_low, b_high, b_low):
    a, b = WideBitboard(a_high) << 64 | a_low, WideBitboard(b_high) << 64 | b_low
    return a & b, a | b, a ^ b, a + b, a - b, a * b


@kernel
def shifts(value, places):
    narrow, wide = Bitboard(value), WideBitboard(value)
    return narrow << places, narrow >> places, wide << places, wide << 64 >> places, rotate(narrow, places)


@kernel
def unary(value):
    mask, indices = Bitboard(value), 0
    for index in mask:
        indices += index
    return ~mask, count(mask), if_any(mask), lowest_bit(mask), flip(mask), indices, not mask, lowest(mask | TOP)


@kernel
def mixed(value, number, condition):
    mask = Bitboard(value)
    return (mask - 1) >> 1, (mask & -1) >> 1, mask * number >> 1, (mask if condition else 0) >> 1, mask == number


@kernel
def has_several(value):
    mask = Bitboard(value)
    return bool(mask & TOP) and mask & mask - 1 != 0


def test_operators_wrap_around_as_unsigned_words():
    for a in EDGES:
        for b in EDGES:
            expected = tuple(operation(a, b) % 2**64 for operation in BINARY)
            assert binary(np.uint64(a), np.uint64(b)) == expected
            assert tuple(operation(Bitboard(a), b) for operation in BINARY) == expected


def test_wide_operators_carry_between_the_words():
    rng = random.Random(0)
    for _ in range(200):
        words = rng.choices(EDGES, k=4)
        a, b = words[0] << 64 | words[1], words[2] << 64 | words[3]
        assert wide_binary(*map(np.uint64, words)) == tuple(operation(a, b) % 2**128 for operation in BINARY)


@pytest.mark.parametrize("places", [0, 1, 63, 64, 65, 127, 128, -1])
def test_every_shift_count_is_defined(places):
    value, short, long = 2**63 + 5, places % 64, places % 128
    rotated = (value << short | value >> 64 - short) % 2**64
    expected = (value << short) % 2**64, value >> short, (value << long) % 2**128, value << 64 >> long, rotated
    assert shifts(np.uint64(value), places) == expected
    assert (Bitboard(value) << places, Bitboard(value) >> places) == expected[:2]


@pytest.mark.parametrize("value", EDGES)
def test_bit_operations(value):
    indices = [index for index in range(64) if value >> index & 1]
    flipped = int.from_bytes(value.to_bytes(8, "big"), "little")
    first = [*indices, 63][0]
    expected = (
        ~value % 2**64,
        len(indices),
        (2**64 - 1) * bool(value),
        value & -value,
        flipped,
        sum(indices),
        not value,
        first,
    )
    assert unary(np.uint64(value)) == expected


def test_meeting_a_signed_number_makes_neither_int64_nor_float():
    top = 2**64 - 1
    assert mixed(np.uint64(top), 1, True) == (top - 1 >> 1, top >> 1, top >> 1, top >> 1, False)
    assert mixed(np.uint64(2**62 + 1), 2**62, False)[3:] == (0, False)
    assert mixed(np.uint64(2**62), 2**62, False)[4] is True


def test_overflow_is_not_assumed_away():
    assert has_several(np.uint64(2**63)) is False
    assert has_several(np.uint64(2**63 + 1)) is True


def test_words_of_64_bits_enter_a_kernel_that_has_an_int64_version():
    assert unary(1)[1] == 1
    assert unary(np.uint64(2**64 - 1))[1] == 64


def test_what_has_no_safe_meaning_does_not_compile():
    for function in (lambda: TOP < 1, lambda: TOP & 0.5, lambda: TOP & WideBitboard(1), lambda: TOP // 2):
        with pytest.raises(numba.TypingError):
            numba.njit(function)()


@wordwise
class Pair(NamedTuple):
    first: Bitboard
    second: Bitboard


class Plain(NamedTuple):
    first: int
    second: int


@kernel
def on_pairs(first, second):
    pair = Pair(Bitboard(first), Bitboard(second))
    return (
        (pair << 1 ^ Pair(TOP, TOP)) & ~Bitboard(4),
        count(pair),
        lowest_bit(pair),
        bool(pair),
        not pair,
        bool(Plain(0, 0)),
    )


def test_masks_of_two_words():
    assert on_pairs(0, 7) == ((2**63, 2**63 + 10), 3, (0, 1), True, False, True)
    assert on_pairs(6, 7)[2] == (2, 0)
    assert on_pairs(0, 0)[1:5] == (0, (0, 0), False, True)
