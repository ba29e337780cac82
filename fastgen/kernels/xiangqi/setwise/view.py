"""The lean position that the set-wise kernels work on, one in each lane."""

from typing import NamedTuple

import numpy as np

from fastgen.compiler import Bitboard, inline, load_quad, local_array, signed, store_quad
from fastgen.kernels.common.groups import Group
from fastgen.kernels.common.placement import layer_bit
from fastgen.kernels.xiangqi.position import Pieces, split_layers
from fastgen.kernels.xiangqi.setwise.fills import BACK_RANK, BANK, ROW, Banks, swap
from fastgen.spec.arrays import Words
from fastgen.spec.records import LAYERS, Record
from fastgen.spec.xiangqi import BANK_RANKS, FILES, RANKS, XIANGQI


class View(NamedTuple):
    """Seen from the side to move, which plays north. All zero is a position without moves."""

    us: Banks
    low: Banks  # the three layers of piece kinds
    middle: Banks
    high: Banks


_WORDS = len(View._fields) * len(Banks._fields)
assert XIANGQI.view_words == _WORDS


@inline
def _rank(first: Bitboard, second: Bitboard, rank: int) -> Bitboard:
    """The bits of one rank, from the two words of a mask."""
    start = FILES * rank
    if start >= 64:
        return second >> start - 64 & BACK_RANK
    return (first >> start | second << 64 - start if start + FILES > 64 else first >> start) & BACK_RANK


@inline
def _layer(words: Words, number: int) -> Banks:
    return Banks(Bitboard(words[number]), Bitboard(words[LAYERS + number]))


@inline
def view_of(position: Record) -> View:
    """The four layers are converted at once, as the lanes of one vector."""
    first, second = load_quad(position.layers, 0), load_quad(position.layers, LAYERS)
    red = black = first & 0
    for rank in range(BANK_RANKS):
        red |= _rank(first, second, rank) << ROW * rank
        black |= _rank(first, second, RANKS - 1 - rank) << ROW * rank
    words, is_black = local_array(np.uint64(0), _WORDS), -signed(position.turn)
    store_quad(words, 0, red ^ (red ^ black) & is_black)
    store_quad(words, LAYERS, black ^ (red ^ black) & is_black)
    low, middle, high, blacks = _layer(words, 0), _layer(words, 1), _layer(words, 2), _layer(words, 3)
    return View(blacks ^ (low | middle | high) & ~is_black, low, middle, high)


@inline
def pieces_in(view: View) -> Pieces[Banks]:
    return split_layers(view.us, view.low, view.middle, view.high)


@inline
def empty_points(pieces: Pieces[Banks]) -> Banks:
    return (pieces.us | pieces.them) ^ BANK


@inline
def passed(view: View) -> View:
    """The same placement with the other side to move."""
    return View(swap(pieces_in(view).them), swap(view.low), swap(view.middle), swap(view.high))


@inline
def child_view(view: View, group: Group[Banks], target: Banks) -> View:
    """The position after the group's move to `target`, which is one point a lane."""
    kept = ~(group.origins | target)
    low = view.low & kept | target & layer_bit(group.kind, 0)
    middle = view.middle & kept | target & layer_bit(group.kind, 1)
    high = view.high & kept | target & layer_bit(group.kind, 2)
    return View(swap(pieces_in(view).them & kept), swap(low), swap(middle), swap(high))


@inline
def arrival(view: View, group: Group[Banks], target: Banks) -> Banks:
    """Where the child sees what has moved."""
    return swap(target)
