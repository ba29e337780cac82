"""What a position holds: its side, its key, its pieces and their attacks."""

from fastgen.compiler import Bitboard, rarely, signed, unsigned
from fastgen.jit.arguments import Key, Mask, offered
from fastgen.jit.constants import NO_PIECE, NO_SIDE, PAWN, PIECE_TYPES, kind_of, type_of
from fastgen.jit.guards import checked_square, kernel_side
from fastgen.kernels import rules
from fastgen.kernels.common.placement import piece_at, piece_of, squares_with
from fastgen.spec.errors import ArgumentError
from fastgen.spec.records import KIND_BITS, Record


@offered
def is_xiangqi(position: Record) -> bool:
    """It is known when the caller is compiled, so an `if` on it costs nothing."""
    return rules.is_xiangqi(position)


@offered
def turn(position: Record) -> int:
    """The side to move: WHITE (which is RED) or BLACK. `1 - side` is the other."""
    return signed(position.turn == 0)


@offered
def key(position: Record) -> Key:
    """As `board.key`."""
    return Bitboard(position.key)


@offered
def halfmove_clock(position: Record) -> int:
    """The plies since the last capture or, in chess, pawn move."""
    return signed(position.halfmove_clock)


@offered
def piece_type_at(position: Record, square: int) -> int:
    """NO_PIECE on an empty square."""
    return type_of(position, piece_at(position.layers, checked_square(position, square)))


@offered
def side_at(position: Record, square: int) -> int:
    """NO_SIDE on an empty square."""
    piece = piece_at(position.layers, checked_square(position, square))
    return piece >> KIND_BITS ^ 1 if piece else NO_SIDE


@offered
def mask(position: Record, bits: int) -> Mask:
    """An integer as a mask of this game: `mask(position, 1) << square` holds one square."""
    return rules.as_mask(position, bits)


@offered
def pieces(position: Record, piece_type: int, side: int) -> Mask:
    """It is empty for a type that the game does not have."""
    if rarely(unsigned(signed(piece_type) - PAWN) >= unsigned(PIECE_TYPES - PAWN)):
        raise ArgumentError("a piece type is from jit.PAWN to jit.CANNON")
    kind = kind_of(position, signed(piece_type))
    found = squares_with(position.layers, piece_of(kind, kernel_side(side)))
    return rules.as_mask(position, found & -signed(kind != NO_PIECE))


@offered
def king(position: Record, side: int) -> int:
    """The square of that side's king or general."""
    return rules.king_of(position, kernel_side(side))


@offered
def occupied_by(position: Record, side: int) -> Mask:
    """All of that side's pieces."""
    return rules.occupied_by(position, kernel_side(side))


@offered
def occupied(position: Record) -> Mask:
    """All pieces."""
    return rules.occupied_by(position, 0) | rules.occupied_by(position, 1)


@offered
def attacks(position: Record, square: int) -> Mask:
    """Where the piece on the square could capture if an enemy stood there. Pins are ignored."""
    return rules.attacks_from(position, checked_square(position, square))


@offered
def attackers(position: Record, side: int, square: int) -> Mask:
    """That side's pieces whose `attacks` hold the square."""
    return rules.attackers_of(position, kernel_side(side), checked_square(position, square))


@offered
def pinned(position: Record, side: int) -> Mask:
    """That side's pieces whose leaving the board would uncover an attack on their king."""
    return rules.pinned(position, kernel_side(side))


@offered
def checkers(position: Record) -> Mask:
    """The pieces that give check."""
    return rules.checkers(position)


@offered
def is_check(position: Record) -> bool:
    """Whether the side to move is in check."""
    return bool(rules.checkers(position))
