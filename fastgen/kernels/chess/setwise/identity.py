"""Set-wise: when two views are the same position, or have the same tree of moves."""

from fastgen.compiler import Bitboard, if_any, inline
from fastgen.kernels.chess.position import RANK_1, RANK_6, RANK_8
from fastgen.kernels.chess.setwise.safety import passant_capturers
from fastgen.kernels.chess.setwise.view import View, pieces_in

_FILE_SWAPS = ((1, Bitboard(0x5555555555555555)), (2, Bitboard(0x3333333333333333)), (4, Bitboard(0x0F0F0F0F0F0F0F0F)))


@inline
def words_in(view: View) -> tuple[Bitboard, ...]:
    return view.us, view.low, view.middle, view.high, view.rights


@inline
def own_words(view: View) -> tuple[Bitboard, ...]:
    return view.us & view.low, view.us & view.middle, view.us & view.high


@inline
def victims(view: View) -> Bitboard:
    return pieces_in(view).them | view.rights & RANK_6


@inline
def settled(view: View) -> View:
    """The view without an en passant square whose capture is illegal."""
    illegal = RANK_6 & ~if_any(passant_capturers(pieces_in(view), view.rights))
    return View(view.us, view.low, view.middle, view.high, view.rights & ~illegal)


@inline
def _mirror(mask: Bitboard, chosen: Bitboard) -> Bitboard:
    image = mask
    for distance, files in _FILE_SWAPS:
        image = (image & files) << distance | image >> distance & files
    return mask ^ (mask ^ image) & chosen


@inline
def mirrored(view: View, chosen: Bitboard) -> View:
    """Castling is not symmetric, so a view with such rights stays as it is."""
    where = chosen & ~if_any(view.rights & (RANK_1 | RANK_8))
    us, low, middle, high, rights = view
    return View(
        _mirror(us, where), _mirror(low, where), _mirror(middle, where), _mirror(high, where), _mirror(rights, where)
    )
