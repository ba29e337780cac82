"""The table of counts that threads share, without locks.

An entry holds one limb of each statistic, and before them the two halves of a 128-bit key, each XORed with a
checksum of the limbs. An entry that is torn between two writers, or damaged, then matches no key.
"""

from fastgen.compiler import Bitboard, WideBitboard, inline, keep_stores, prefetch, signed, unsigned
from fastgen.kernels.counting.identity import Key, absorb, stir
from fastgen.spec.arrays import Integers, Words
from fastgen.spec.counting import (
    KEY_WORDS,
    LIMB_BITS,
    LIMB_MASK,
    LINE_WORDS,
    WAYS,
)

# Above the first limb of an entry: whether the count has a further limb, and the depth.
_CONTINUES, _DEPTH_SHIFT = 1 << LIMB_BITS, LIMB_BITS + 1


@inline
def _bucket(table: Words, key: Key) -> int:
    return signed(WideBitboard(key.high) * len(table) >> 64)


@inline
def expect(table: Words, key: Key) -> None:
    """Start to fetch the key's bucket."""
    bucket = table[_bucket(table, key)]
    for word in range(0, len(bucket), LINE_WORDS):
        prefetch(bucket, word)


@inline
def _checksum(limbs: Integers) -> Bitboard:
    state = Bitboard(0)
    for limb in limbs:
        state = stir(state, limb)
    return state


@inline
def _read(table: Words, key: Key, limbs: Integers) -> bool:
    bucket, width = table[_bucket(table, key)], KEY_WORDS + len(limbs)
    for way in range(WAYS):
        start = way * width
        checksum = key.low ^ bucket[start]
        if checksum == key.high ^ bucket[start + 1]:
            for column in range(len(limbs)):
                limbs[column] = signed(bucket[start + KEY_WORDS + column])
            keep_stores()  # what is checked must be this copy, not a second reading
            return _checksum(limbs) == checksum
    return False


@inline
def _write(table: Words, key: Key, limbs: Integers) -> None:
    """Store an entry in place of the bucket's shallowest; the key decides among equals."""
    bucket, width = table[_bucket(table, key)], KEY_WORDS + len(limbs)
    first = signed(key.low >> 1) % WAYS
    start = first * width
    for way in range(WAYS):
        if signed(bucket[way * width + KEY_WORDS]) >> _DEPTH_SHIFT < signed(bucket[start + KEY_WORDS]) >> _DEPTH_SHIFT:
            start = way * width
    checksum = _checksum(limbs)
    bucket[start], bucket[start + 1] = unsigned(key.low ^ checksum), unsigned(key.high ^ checksum)
    for column in range(len(limbs)):
        bucket[start + KEY_WORDS + column] = unsigned(limbs[column])


@inline
def recall(table: Words, key: Key, count: Integers) -> bool:
    """Whether the table has every limb of the count. Each further limb has an entry and a key of its own."""
    continues = True
    for limb in range(len(count)):
        if not continues:
            count[limb].fill(0)
        elif _read(table, key, count[limb]):
            continues, key = count[limb, 0] & _CONTINUES != 0, absorb(key, limb)
            count[limb, 0] &= LIMB_MASK
        else:
            return False
    return True


@inline
def remember(table: Words, key: Key, depth: int, count: Integers) -> None:
    """The count's first column, the nodes, is its largest."""
    last = len(count) - 1
    while last and count[last, 0] == 0:
        last -= 1
    for limb in range(last + 1):
        count[limb, 0] |= depth << _DEPTH_SHIFT | _CONTINUES * (limb < last)
        _write(table, key, count[limb])
        count[limb, 0] &= LIMB_MASK
        key = absorb(key, limb)


@inline
def carry(limbs: Integers) -> None:
    for limb in range(len(limbs) - 1):
        for column in range(limbs.shape[1]):
            limbs[limb + 1, column] += limbs[limb, column] >> LIMB_BITS
            limbs[limb, column] &= LIMB_MASK
