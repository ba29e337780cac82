"""Writing a move in WXF. It has four characters, so it fits in a word."""

from fastgen.compiler import Bitboard, count, inline, signed
from fastgen.kernels.common.fen import ZERO
from fastgen.kernels.common.placement import piece_at, squares_with
from fastgen.kernels.common.symbols import letters_by_kind
from fastgen.kernels.xiangqi.attacks import bit, file_line
from fastgen.kernels.xiangqi.position import decode
from fastgen.spec.arrays import Moves
from fastgen.spec.records import KIND_MASK, SECOND, Record
from fastgen.spec.xiangqi import ADVISOR, ELEPHANT, FILES, HORSE, KINDS, WXF_KINDS

_LETTERS = letters_by_kind(KINDS | WXF_KINDS)
_PLUS, _MINUS, _EQUALS = b"+-="


@inline
def _file_digit(position: Record, square: int) -> int:
    """Each side counts from its own right."""
    return ZERO + (square % FILES + 1 if position.turn == SECOND else FILES - square % FILES)


@inline
def _mover(position: Record, piece: int, origin: int) -> int:
    """The first two characters. The direction tells two advisors or elephants on a file apart."""
    alike, letter = squares_with(position.layers, piece), signed(_LETTERS >> 8 * (piece & KIND_MASK) & 0xFF)
    stack = alike & file_line(origin)
    if count(stack) == 1 or piece & KIND_MASK in (ADVISOR, ELEPHANT):
        return letter | _file_digit(position, origin) << 8
    below = count(stack & bit(origin) - 1)
    in_front = below if position.turn == SECOND else count(stack) - 1 - below
    is_only_pair = count(stack) == 2
    for square in alike ^ stack:
        is_only_pair &= count(alike & file_line(square)) == 1
    if is_only_pair:
        return letter | (_MINUS if in_front else _PLUS) << 8
    return ZERO + 1 + in_front | _file_digit(position, origin) << 8


@inline
def move_text(position: Record, move: int, legal: Moves, effect: int) -> Bitboard:
    origin, target = decode(signed(move))
    piece = piece_at(position.layers, origin)
    forward = (target // FILES - origin // FILES) * (-1 if position.turn == SECOND else 1)
    direction = _PLUS if forward > 0 else _MINUS if forward < 0 else _EQUALS
    names_file = forward == 0 or piece & KIND_MASK in (HORSE, ADVISOR, ELEPHANT)
    number = _file_digit(position, target) if names_file else ZERO + abs(forward)
    return Bitboard(_mover(position, piece, origin) | direction << 16 | number << 24)
