"""Reading a move whose ranks may count from 0 or from 1: SAN, and pyffish's coordinates.

WinBoard writes Che2, c5 and exe6; pychess.org Che3, Pc6 and A10e9; pyffish h3e3. Only a whole game can tell which
numbering is meant, so these are read in game files, and not on a board.
"""

from fastgen.compiler import inline, kernel, signed
from fastgen.kernels.common.fen import LOWER_CASE, ZERO, piece_codes
from fastgen.kernels.common.placement import piece_at, piece_of, squares_with
from fastgen.kernels.xiangqi.movegen import is_legal
from fastgen.kernels.xiangqi.position import encode
from fastgen.spec.arrays import Text
from fastgen.spec.records import ILLEGAL, KIND_MASK, NO_PIECE, NOT_A_MOVE, Record
from fastgen.spec.xiangqi import FILES, KINDS, RANKS, SOLDIER, WXF_KINDS

_CODES = piece_codes(KINDS | WXF_KINDS)
_A, _UPPER_A, _UPPER_Z, _X, _ONE = b"aAZx1"
_MARKS = tuple(b"+#")
_ANY = -2


@inline
def _last(text: Text, start: int, stop: int) -> int:
    return signed(text[stop - 1]) if stop > start else 0


@inline
def _square_before(text: Text, start: int, stop: int, first_rank: int) -> tuple[int, int, int]:
    """The file and the rank that end at `stop`, each _ANY if it is left out, and where they begin."""
    file = rank = _ANY
    if 0 <= _last(text, start, stop) - ZERO < RANKS:
        is_ten = _last(text, start, stop) == ZERO and _last(text, start, stop - 1) == _ONE
        rank, stop = (RANKS if is_ten else _last(text, start, stop) - ZERO) - first_rank, stop - 1 - is_ten
    if 0 <= _last(text, start, stop) - _A < FILES:
        file, stop = _last(text, start, stop) - _A, stop - 1
    return file, rank, stop


@kernel
def read_ranked_move(position: Record, text: Text, first_rank: int) -> int:
    start, stop, kind = 0, len(text), NO_PIECE
    stop -= _last(text, start, stop) in _MARKS
    if stop and _UPPER_A <= signed(text[0]) <= _UPPER_Z:
        start, kind = 1, signed(_CODES[text[0] | LOWER_CASE]) & KIND_MASK
    to_file, to_rank, stop = _square_before(text, start, stop, first_rank)
    captures = _last(text, start, stop) == _X
    file, rank, stop = _square_before(text, start, stop - captures, first_rank)
    if stop > start or _ANY in (to_file, to_rank) or start and kind == NO_PIECE:
        return NOT_A_MOVE
    if not start and _ANY in (file, rank):
        kind = SOLDIER
    target, found = FILES * to_rank + to_file, ILLEGAL
    if not 0 <= to_rank < RANKS or captures and piece_at(position.layers, target) == NO_PIECE:
        return ILLEGAL
    # WinBoard names a soldier's file only if it leaves it, or captures.
    is_bare = not start and file == _ANY
    for origin in squares_with(position.layers, piece_of(kind, signed(position.turn))):
        fits = file in (_ANY, origin % FILES) and rank in (_ANY, origin // FILES)
        if fits and is_legal(position, encode(origin, target)):
            if is_bare and origin % FILES == to_file:
                return encode(origin, target)
            found = encode(origin, target) if found == ILLEGAL else NOT_A_MOVE
    return ILLEGAL if found == NOT_A_MOVE else found
