"""What one piece attacks, and which pieces attack a general's square."""

from fastgen.compiler import Bitboard, WideBitboard, inline, lowest, signed, unsigned
from fastgen.kernels.common.placement import piece_at
from fastgen.kernels.xiangqi.position import Pieces, pieces_for
from fastgen.kernels.xiangqi.tables import (
    AS_CHARIOT,
    BITS,
    CENTRE,
    FILE_LINES,
    HORSE_JUMPS,
    INNER_BITS,
    LINE_ATTACKS,
    LINES,
    ON_FILE_A,
    OVER_SCREEN,
    SOLDIER_ORIGINS,
    STEP_WINDOWS,
)
from fastgen.spec.arrays import Words
from fastgen.spec.records import FIRST, KIND_MASK, Record
from fastgen.spec.xiangqi import CANNON, CHARIOT, ELEPHANT, FILES, HORSE, RANKS, SOLDIER, SQUARES

# The eight inner points of a file lie nine bits apart. The product collects them in the top byte.
_INNER_FILE, _COLLECT = Bitboard(0x8040201008040201), Bitboard(0x0101010101010101)
_INNER_RANK, _WHOLE_RANK = (1 << INNER_BITS) - 1, (1 << FILES) - 1
_NORTH, _EAST, _NORTH_EAST, _NORTH_WEST = FILES, 1, FILES + 1, FILES - 1
_HERE = Bitboard(1 << CENTRE)


@inline
def mask_at(table: Words, index: int) -> WideBitboard:
    row = unsigned(index)
    return WideBitboard(table[row, 1]) << 64 | table[row, 0]


# A GPU has room for 64 KB of tables, and gets a copy for every mention and for every constant argument.
# So each table is named in one function, whose arguments are computed.


@inline
def bit(square: int) -> WideBitboard:
    return mask_at(BITS, square)


@inline
def lines(square: int) -> WideBitboard:
    """The other points of its file and rank."""
    return mask_at(LINES, square)


@inline
def file_line(square: int) -> WideBitboard:
    return mask_at(FILE_LINES, square)


@inline
def horse_posts(square: int) -> WideBitboard:
    return mask_at(HORSE_JUMPS, square)


@inline
def soldier_posts(side: int, square: int) -> WideBitboard:
    """The points from which a soldier of that side attacks the square."""
    return mask_at(SOLDIER_ORIGINS, side * SQUARES + square)


@inline
def _step_entry(index: int) -> Bitboard:
    return Bitboard(STEP_WINDOWS[unsigned(index)])


@inline
def step_window(piece: int, square: int) -> Bitboard:
    """Where a piece that is no chariot or cannon could go on an empty board."""
    return _step_entry(piece * SQUARES + square)


@inline
def _along(row: int, inner: Bitboard) -> int:
    return signed(LINE_ATTACKS[unsigned(row), unsigned(inner)])


@inline
def _on_board(square: int, along_file: int, along_rank: int) -> WideBitboard:
    file = square % FILES
    return mask_at(ON_FILE_A, along_file) << file | WideBitboard(along_rank & _WHOLE_RANK) << square - file


@inline
def _inner_points(square: int, occupied: WideBitboard) -> tuple[Bitboard, Bitboard]:
    """The occupied inner points of the square's file and of its rank, as two indices."""
    file = square % FILES
    on_file = (Bitboard(occupied >> file + FILES) & _INNER_FILE) * _COLLECT >> 64 - INNER_BITS
    return on_file, Bitboard(occupied >> square - file + 1) & _INNER_RANK


@inline
def line_attacks(screens: int, square: int, occupied: WideBitboard) -> WideBitboard:
    """The points seen AS_CHARIOT, or OVER_SCREEN as by a cannon, up to and including a piece."""
    on_file, on_rank = _inner_points(square, occupied)
    row = screens * RANKS
    return _on_board(square, _along(row + square // FILES, on_file), _along(row + square % FILES, on_rank))


@inline
def cannon_attacks(square: int, occupied: WideBitboard) -> WideBitboard:
    """Where a cannon may roll, and the pieces of either side that it could take."""
    return (
        line_attacks(AS_CHARIOT, square, occupied) & ~occupied | line_attacks(OVER_SCREEN, square, occupied) & occupied
    )


@inline
def window(mask: WideBitboard, square: int) -> Bitboard:
    return Bitboard(mask << CENTRE >> square)


# In the next two, a step may wrap round the board's edge; the table of steps discards it.


@inline
def horse_window(square: int, occupied: WideBitboard) -> Bitboard:
    empty = ~window(occupied, square)
    straight = (empty & _HERE << _NORTH) << _NORTH | (empty & _HERE >> _NORTH) >> _NORTH
    sideways = (empty & _HERE << _EAST) << _EAST | (empty & _HERE >> _EAST) >> _EAST
    jumps = straight << _EAST | straight >> _EAST | sideways << _NORTH | sideways >> _NORTH
    return jumps & step_window(HORSE, square)


@inline
def elephant_jumps(square: int, empty: Bitboard) -> Bitboard:
    """`empty` is a window, like the result."""
    jumps = Bitboard(0)
    for offset in (_NORTH_EAST, _NORTH_WEST):
        jumps |= (empty & _HERE << offset) << offset | (empty & _HERE >> offset) >> offset
    return jumps & step_window(ELEPHANT, square)


@inline
def horse_leg(horse: int, target: int) -> int:
    """The point that blocks the jump. Seen from the target, it is a diagonal neighbour."""
    distance = target - horse
    if abs(distance) > _NORTH + 2:
        return horse + (_NORTH if distance > 0 else -_NORTH)
    return horse + (_EAST if distance in (_NORTH + 2, 2 - _NORTH) else -_EAST)


@inline
def attackers(
    pieces: Pieces[WideBitboard], side: int, square: int, occupied: WideBitboard, them: WideBitboard
) -> WideBitboard:
    """The pieces of `them` that would check our general on this square. `side` is ours."""
    found = pieces.soldiers & them & soldier_posts(side ^ 1, square)
    # The generals may not face each other, so theirs counts as a chariot.
    on_lines = them & lines(square)
    chariots = (pieces.chariots | pieces.generals) & on_lines
    if chariots:
        found |= chariots & line_attacks(AS_CHARIOT, square, occupied)
    cannons = pieces.cannons & on_lines
    if cannons:
        found |= cannons & line_attacks(OVER_SCREEN, square, occupied)
    for horse in pieces.horses & them & horse_posts(square):
        if not occupied & bit(horse_leg(horse, square)):
            found |= bit(horse)
    return found


@inline
def checkers_of(position: Record, side: int) -> WideBitboard:
    pieces = pieces_for(position, side)
    return attackers(pieces, side, lowest(pieces.generals & pieces.us), pieces.us | pieces.them, pieces.them)


@inline
def checkers(position: Record) -> WideBitboard:
    return checkers_of(position, signed(position.turn))


@inline
def as_mask(position: Record, bits: int) -> WideBitboard:
    return WideBitboard(bits)


@inline
def occupied_by(position: Record, side: int) -> WideBitboard:
    return pieces_for(position, side).us


@inline
def piece_attacks(piece: int, square: int, occupied: WideBitboard) -> WideBitboard:
    """Where the piece could capture if an enemy stood there, pins aside."""
    kind = piece & KIND_MASK
    if kind in (CHARIOT, CANNON):
        return line_attacks(AS_CHARIOT if kind == CHARIOT else OVER_SCREEN, square, occupied)
    if kind == HORSE:
        near = horse_window(square, occupied)
    elif kind == ELEPHANT:
        near = elephant_jumps(square, ~window(occupied, square))
    else:
        near = step_window(piece if kind == SOLDIER else kind, square)
    return WideBitboard(near) << square >> CENTRE


@inline
def attacks_with(position: Record, piece: int, square: int, occupied: WideBitboard) -> WideBitboard:
    return piece_attacks(piece, square, occupied)


@inline
def attacked_by(position: Record, side: int) -> WideBitboard:
    pieces, attacks = pieces_for(position, side), WideBitboard(0)
    for square in pieces.us:
        attacks |= piece_attacks(piece_at(position.layers, square), square, pieces.us | pieces.them)
    return attacks


@inline
def line_through(position: Record, first: int, second: int) -> WideBitboard:
    if lines(first) & bit(second):
        return lines(first) & lines(second) | bit(first) | bit(second)
    return WideBitboard(0)


@inline
def attacks_from(position: Record, square: int) -> WideBitboard:
    pieces = pieces_for(position, FIRST)
    return piece_attacks(piece_at(position.layers, square), square, pieces.us | pieces.them)


@inline
def checkers_among(position: Record, side: int, square: int, occupied: WideBitboard) -> WideBitboard:
    """That side's pieces which would check a general on the square, once all outside `occupied` are gone."""
    pieces = pieces_for(position, side ^ 1)
    return attackers(pieces, side ^ 1, square, occupied, pieces.them & occupied)


@inline
def attackers_among(position: Record, side: int, square: int, occupied: WideBitboard) -> WideBitboard:
    """That side's pieces which attack the square, pinned or not, once all outside `occupied` are gone."""
    pieces = pieces_for(position, side ^ 1)
    them = pieces.them & occupied
    found = attackers(pieces, side ^ 1, square, occupied, them & ~pieces.generals)
    for origin in (pieces.generals | pieces.advisors | pieces.elephants) & them:
        is_near = abs(origin - square) <= CENTRE
        if is_near and piece_attacks(piece_at(position.layers, origin), origin, occupied) & bit(square):
            found |= bit(origin)
    return found


@inline
def attackers_of(position: Record, side: int, square: int) -> WideBitboard:
    pieces = pieces_for(position, FIRST)
    return attackers_among(position, side, square, pieces.us | pieces.them)


@inline
def pinned(position: Record, side: int) -> WideBitboard:
    """That side's pieces whose leaving would uncover an attack on their general, or the other general."""
    pieces, found = pieces_for(position, side), WideBitboard(0)
    general, occupied = lowest(pieces.generals & pieces.us), pieces.us | pieces.them
    known = attackers(pieces, side, general, occupied, pieces.them)
    for square in pieces.us & ~pieces.generals:
        if attackers(pieces, side, general, occupied ^ bit(square), pieces.them) & ~known:
            found |= bit(square)
    return found
