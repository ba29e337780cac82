import numpy as np
import pytest

from fastgen.compiler import LANES, Bitboard, append, append_codes, count, kernel, load, times, total
from fastgen.spec.arrays import aligned_zeros
from fastgen.spec.records import CODES_AT_ONCE


@kernel
def copy_chosen(source, filled, target):
    values, choices = load(source, 0, filled, (Bitboard(0), Bitboard(0)))
    return append(target, 1, (values, Bitboard(7)), choices), total(count(values) + 0), bool(choices)


def test_append_keeps_exactly_the_chosen_lanes_in_order():
    values = [2**63 + 2**lane for lane in range(LANES)]
    for choice in range(2**LANES):
        kept = [value for lane, value in enumerate(values) if choice >> lane & 1]
        source = np.array([values, [(choice >> lane & 1) << 40 for lane in range(LANES)]], np.uint64)
        target = np.zeros((2, LANES + 1), np.uint64)
        assert copy_chosen(source, LANES, target) == (1 + len(kept), 2 * LANES, bool(kept))
        assert target[:, : 1 + len(kept)].tolist() == [[0, *kept], [0] + [7] * len(kept)]


def test_load_clears_the_unused_lanes():
    for filled in range(LANES + 1):
        result = copy_chosen(np.ones((2, LANES), np.uint64), filled, np.zeros((2, LANES + 1), np.uint64))
        assert result == (1 + filled, filled, filled > 0)


@kernel
def appended(codes, size, mask, first, stride):
    return append_codes(codes, size, Bitboard(mask), first, stride)


@pytest.mark.parametrize("mask", [0, 1, 1 << 63, 0x8000_0100_0000_0005, 0xAAAA_AAAA_AAAA_AAAA, 0xFFFF_FFFF << 32])
def test_codes_are_appended_and_nothing_beyond_their_room_is_touched(mask):
    codes, expected = (
        np.full(3 + CODES_AT_ONCE + 8, 7, np.uint16),
        [(65 * index - 9) % 2**16 for index in Bitboard(mask)],
    )
    size = appended(codes[:-8], 3, np.uint64(mask), -9, 65)
    assert codes[:size].tolist() == [7, 7, 7, *expected]
    assert codes[-8:].tolist() == [7] * 8


def test_aligned_arrays_start_a_cache_line():
    arrays = [aligned_zeros((size, 3), np.uint16) for size in range(1, 9)]
    assert [(array.ctypes.data % 64, array.shape, array.any()) for array in arrays] == [
        (0, (size, 3), False) for size in range(1, 9)
    ]


@kernel
def products(source, target):
    first, second = load(source, 0, LANES, (Bitboard(0), Bitboard(0)))
    append(target, 0, (first & 0 | times(first, second),), first | 1)  # in one lane a product is a plain integer


def test_counts_multiply_in_each_lane():
    source = np.array(
        [[65535 - 999 * lane for lane in range(LANES)], [65535 >> lane for lane in range(LANES)]], np.uint64
    )
    products(source, target := np.zeros((1, LANES), np.uint64))
    assert target[0].tolist() == source.prod(axis=0).tolist()
