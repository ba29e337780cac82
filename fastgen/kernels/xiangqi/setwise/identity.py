"""Set-wise: when two views are the same position, or have the same tree of moves."""

from fastgen.compiler import Bitboard, inline
from fastgen.kernels.xiangqi.setwise.fills import ROW, Banks
from fastgen.kernels.xiangqi.setwise.view import View, pieces_in
from fastgen.spec.xiangqi import BANK_RANKS

_FILE_A = Bitboard(sum(1 << ROW * rank for rank in range(BANK_RANKS)))
# Nine files are reversed by swapping the outer thirds, and then the outer files of each third.
_FILE_SWAPS = ((6, _FILE_A * 0b000_000_111), (2, _FILE_A * 0b001_001_001))


@inline
def words_in(view: View) -> tuple[Bitboard, ...]:
    us, low, middle, high = view
    return us.home, us.away, low.home, low.away, middle.home, middle.away, high.home, high.away


@inline
def own_words(view: View) -> tuple[Bitboard, ...]:
    low, middle, high = view.us & view.low, view.us & view.middle, view.us & view.high
    return low.home, low.away, middle.home, middle.away, high.home, high.away


@inline
def victims(view: View) -> Banks:
    return pieces_in(view).them


@inline
def settled(view: View) -> View:
    return view


@inline
def _mirror(mask: Banks, chosen: Bitboard) -> Banks:
    image = mask
    for distance, files in _FILE_SWAPS:
        differing = (image ^ image >> distance) & files
        image ^= differing | differing << distance
    return mask ^ (mask ^ image) & chosen


@inline
def mirrored(view: View, chosen: Bitboard) -> View:
    us, low, middle, high = view
    return View(_mirror(us, chosen), _mirror(low, chosen), _mirror(middle, chosen), _mirror(high, chosen))
