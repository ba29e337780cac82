"""Telling which positions have the same tree of moves.

A view is seen from the side to move, so swapping the colours changes nothing. A mirror image has the same counts too.
"""

from fastgen.compiler import Bitboard, inline, unsigned
from fastgen.kernels import setwise
from fastgen.kernels.setwise import View
from fastgen.spec.arrays import Words

_ODD_NUMBER = Bitboard(0x9E37_79B9_7F4A_7C15)  # 2**64 over the golden ratio


@inline
def canonical(view: View) -> View:
    """The same one of a single view and its mirror image, whichever is given."""
    view = setwise.settled(view)
    image = setwise.mirrored(view)
    words, image_words = setwise.words_in(view), setwise.words_in(image)
    for index in range(len(words)):
        if words[index] != image_words[index]:
            return view if unsigned(words[index]) < unsigned(image_words[index]) else image
    return view


@inline
def stir(state: Bitboard, word: int) -> Bitboard:
    """One step of a quick 64-bit hash."""
    state = (state ^ word) * _ODD_NUMBER
    return state ^ state >> 32


@inline
def hash_column(views: Words, column: int) -> Bitboard:
    """It only picks a slot: the views themselves are compared."""
    state = Bitboard(0)
    for row in range(len(views)):
        state = stir(state, views[row, column])
    return stir(state, 0)
