"""Telling which positions have the same tree of moves.

A view is seen from the side to move, so swapping the colours changes nothing. A mirror image has the same counts too.
"""

from typing import NamedTuple

from fastgen.compiler import Bitboard, if_any, inline, lowest_bit
from fastgen.kernels import setwise
from fastgen.kernels.setwise import View
from fastgen.spec.arrays import Words

_ODD_NUMBER = Bitboard(0x9E37_79B9_7F4A_7C15)  # 2**64 over the golden ratio
_OTHER_ODD_NUMBER = Bitboard(0xBB67_AE85_84CA_A73B)  # the fraction of the root of three


@inline
def either_image(view: View) -> View:
    """The same one of a view and its mirror image, whichever is given. The first bit that differs decides."""
    words, image_words = setwise.words_in(view), setwise.words_in(setwise.mirrored(view, ~Bitboard(0)))
    is_chosen = is_decided = words[0] & 0
    for index in range(len(words)):
        differing = lowest_bit(words[index] ^ image_words[index])
        is_chosen, is_decided = (
            is_chosen | if_any(differing & words[index]) & ~is_decided,
            is_decided | if_any(differing),
        )
    return setwise.mirrored(view, is_chosen)


@inline
def canonical(view: View) -> View:
    return either_image(setwise.settled(view))


class Key(NamedTuple):
    """A hash of 128 bits."""

    low: Bitboard
    high: Bitboard


@inline
def absorb(key: Key, word: int) -> Key:
    """Mix a word into a key. That permutes the keys, and a change of any bit spreads through both halves."""
    low = (key.low ^ word) * _ODD_NUMBER
    low ^= low >> 32
    high = (key.high ^ low) * _OTHER_ODD_NUMBER
    high ^= high >> 29
    return Key(low + high, high)


@inline
def key_of(view: View, depth: int, salt: Words) -> Key:
    """Lane by lane. It is equal for mirror images. `salt` is two random words, so that no collision comes twice."""
    words = setwise.words_in(either_image(view))
    key = Key(words[0] & 0 | salt[0], words[0] & 0 | salt[1])
    for word in words:
        key = absorb(key, word)
    return absorb(absorb(key, depth), 0)


@inline
def stir(state: Bitboard, word: int) -> Bitboard:
    """One step of a quick 64-bit hash."""
    state = (state ^ word) * _ODD_NUMBER
    return state ^ state >> 32


@inline
def hash_column(views: Words, column: int) -> Bitboard:
    """A view's hash. It only picks a slot: the views themselves are compared."""
    state = Bitboard(0)
    for row in range(len(views)):
        state = stir(state, views[row, column])
    return stir(state, 0)
