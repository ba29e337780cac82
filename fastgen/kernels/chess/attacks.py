"""What one piece attacks, and which pieces attack one square."""

from fastgen.compiler import TARGET, Bitboard, by_cpu, inline, linked_table, lowest, pext, rotate, signed, unsigned
from fastgen.kernels.chess import tables
from fastgen.kernels.chess.position import FILE_A, FILE_B, FILE_H, Pieces, pawn_step, pieces_for, pieces_of
from fastgen.kernels.chess.tables import (
    ACROSS_ATTACKS,
    ANTIDIAGONALS,
    AS_BISHOP,
    AS_ROOK,
    BISHOP_LINES,
    BLOCKERS,
    DIAGONALS,
    FILE_ATTACKS,
    INNER_BITS,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    OFFSETS,
    PAWN_ATTACKS,
    RANK_LINES,
    ROOK_LINES,
)
from fastgen.kernels.common.placement import piece_at
from fastgen.spec.chess import BISHOP, FILES, KING, KNIGHT, PAWN, ROOK, ChessRecord
from fastgen.spec.records import KIND_BITS, KIND_MASK

_slider_table = linked_table(tables.pext_attacks)

# A product with one of these collects the six inner squares of a line in its top bits:
# by file for a rank or a diagonal, by rank for the a-file.
_COLLECT_FILES = FILE_B
_COLLECT_RANKS = Bitboard(sum(1 << 64 - INNER_BITS + rank - 1 - FILES * rank for rank in range(1, 7)))
_COLLECTED = 64 - INNER_BITS


@inline
def _look_up(slider: int, square: int, occupied: Bitboard) -> Bitboard:
    return _slider_table(pext(occupied, Bitboard(BLOCKERS[slider, square])) + OFFSETS[slider, square])


@inline
def _across(line: Bitboard, square: int, occupied: Bitboard) -> Bitboard:
    return line & ACROSS_ATTACKS[square & 7, unsigned((occupied & line) * _COLLECT_FILES >> _COLLECTED)]


@inline
def compact_attacks(slider: int, square: int, occupied: Bitboard) -> Bitboard:
    """More instructions than the look-up, but 10 KB of tables where that has 860."""
    if slider == AS_BISHOP:
        diagonal = _across(Bitboard(DIAGONALS[square]), square, occupied)
        return diagonal | _across(Bitboard(ANTIDIAGONALS[square]), square, occupied)
    file = square & 7
    blockers = unsigned((occupied >> file & FILE_A) * _COLLECT_RANKS >> _COLLECTED)
    return Bitboard(FILE_ATTACKS[square >> 3, blockers]) << file | _across(
        Bitboard(RANK_LINES[square]), square, occupied
    )


slider_attacks = by_cpu(TARGET.has_fast_pext, _look_up, compact_attacks)


@inline
def bit(square: int) -> Bitboard:
    return Bitboard(1) << square


@inline
def attackers(pieces: Pieces, side: int, square: int, occupied: Bitboard) -> Bitboard:
    """The pieces of `them` that attack a square. `side` is ours; pieces not in `occupied` are gone."""
    return (
        pieces.pawns & PAWN_ATTACKS[side, square]
        | pieces.knights & KNIGHT_ATTACKS[square]
        | pieces.kings & KING_ATTACKS[square]
        | pieces.diagonal & slider_attacks(AS_BISHOP, square, occupied)
        | pieces.straight & slider_attacks(AS_ROOK, square, occupied)
    ) & (pieces.them & occupied)


@inline
def checkers_of_opponent(position: ChessRecord) -> Bitboard:
    """The pieces that check the side not to move. It avoids the large table, seldom cached for new FENs."""
    pieces = pieces_of(position)
    king, occupied = lowest(pieces.kings & pieces.them), pieces.us | pieces.them
    return pieces.us & (
        pieces.pawns & PAWN_ATTACKS[position.turn ^ 1, king]
        | pieces.knights & KNIGHT_ATTACKS[king]
        | pieces.kings & KING_ATTACKS[king]
        | pieces.diagonal & compact_attacks(AS_BISHOP, king, occupied)
        | pieces.straight & compact_attacks(AS_ROOK, king, occupied)
    )


@inline
def checkers(position: ChessRecord) -> Bitboard:
    pieces = pieces_of(position)
    return attackers(pieces, signed(position.turn), lowest(pieces.kings & pieces.us), pieces.us | pieces.them)


@inline
def as_mask(position: ChessRecord, bits: int) -> Bitboard:
    return Bitboard(bits)


@inline
def occupied_by(position: ChessRecord, side: int) -> Bitboard:
    return pieces_for(position, side).us


@inline
def attackers_among(position: ChessRecord, side: int, square: int, occupied: Bitboard) -> Bitboard:
    """That side's pieces which attack the square, pinned or not, once all outside `occupied` are gone."""
    return attackers(pieces_for(position, side ^ 1), side ^ 1, square, occupied)


@inline
def attackers_of(position: ChessRecord, side: int, square: int) -> Bitboard:
    pieces = pieces_of(position)
    return attackers_among(position, side, square, pieces.us | pieces.them)


@inline
def attacks_with(position: ChessRecord, piece: int, square: int, occupied: Bitboard) -> Bitboard:
    kind, attacks = piece & KIND_MASK, Bitboard(0)
    if kind == PAWN:
        return Bitboard(PAWN_ATTACKS[piece >> KIND_BITS, square])
    if kind in (KNIGHT, KING):
        return Bitboard(KNIGHT_ATTACKS[square] if kind == KNIGHT else KING_ATTACKS[square])
    if kind & BISHOP:
        attacks |= slider_attacks(AS_BISHOP, square, occupied)
    if kind & ROOK:
        attacks |= slider_attacks(AS_ROOK, square, occupied)
    return attacks


@inline
def attacks_from(position: ChessRecord, square: int) -> Bitboard:
    pieces = pieces_of(position)
    return attacks_with(position, piece_at(position.layers, square), square, pieces.us | pieces.them)


@inline
def attacked_by(position: ChessRecord, side: int) -> Bitboard:
    pieces, step = pieces_for(position, side), pawn_step(side)
    occupied, pawns = pieces.us | pieces.them, pieces.pawns & pieces.us
    attacks = rotate(pawns & ~FILE_A, step - 1) | rotate(pawns & ~FILE_H, step + 1)
    for square in pieces.knights & pieces.us:
        attacks |= KNIGHT_ATTACKS[square]
    for square in pieces.diagonal & pieces.us:
        attacks |= slider_attacks(AS_BISHOP, square, occupied)
    for square in pieces.straight & pieces.us:
        attacks |= slider_attacks(AS_ROOK, square, occupied)
    return attacks | KING_ATTACKS[lowest(pieces.kings & pieces.us)]


@inline
def line_through(position: ChessRecord, first: int, second: int) -> Bitboard:
    if bit(second) & ROOK_LINES[first]:
        return Bitboard(ROOK_LINES[first]) & ROOK_LINES[second] | bit(first) | bit(second)
    if bit(second) & BISHOP_LINES[first]:
        return Bitboard(BISHOP_LINES[first]) & BISHOP_LINES[second] | bit(first) | bit(second)
    return Bitboard(0)


@inline
def pinned(position: ChessRecord, side: int) -> Bitboard:
    """That side's pieces whose leaving would uncover an attack on their king."""
    pieces, found = pieces_for(position, side), Bitboard(0)
    king, occupied = lowest(pieces.kings & pieces.us), pieces.us | pieces.them
    known = attackers(pieces, side, king, occupied)
    for square in pieces.us & (slider_attacks(AS_ROOK, king, occupied) | slider_attacks(AS_BISHOP, king, occupied)):
        if attackers(pieces, side, king, occupied ^ bit(square)) & ~known:
            found |= bit(square)
    return found


checkers_among = attackers_among  # a king is attacked like any other piece
