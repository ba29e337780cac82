"""The lean position that the set-wise kernels work on, one in each lane."""

from typing import NamedTuple

from fastgen.compiler import Bitboard, WideBitboard, inline, signed
from fastgen.kernels.common.groups import Group
from fastgen.kernels.common.placement import layer_bit
from fastgen.kernels.xiangqi.position import Pieces, layer, pieces_for, split_layers
from fastgen.kernels.xiangqi.setwise.fills import BACK_RANK, BANK, ROW, Banks, swap
from fastgen.spec.records import SECOND, Record
from fastgen.spec.xiangqi import BANK_RANKS, FILES, RANKS, XIANGQI


class View(NamedTuple):
    """Seen from the side to move, which plays north. All zero is a position without moves."""

    us: Banks
    low: Banks  # the three layers of piece kinds
    middle: Banks
    high: Banks


assert len(View._fields) * len(Banks._fields) == XIANGQI.view_words


@inline
def _banks_of(mask: WideBitboard, side: int) -> Banks:
    red = black = Bitboard(0)
    for rank in range(BANK_RANKS):
        red |= (Bitboard(mask >> FILES * rank) & BACK_RANK) << ROW * rank
        black |= (Bitboard(mask >> FILES * (RANKS - 1 - rank)) & BACK_RANK) << ROW * rank
    return Banks(black, red) if side == SECOND else Banks(red, black)


@inline
def view_of(position: Record) -> View:
    layers, side = position.layers, signed(position.turn)
    low, middle, high = (
        _banks_of(layer(layers, 0), side),
        _banks_of(layer(layers, 1), side),
        _banks_of(layer(layers, 2), side),
    )
    return View(_banks_of(pieces_for(position, side).us, side), low, middle, high)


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
