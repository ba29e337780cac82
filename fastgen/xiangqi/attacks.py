"""What one piece attacks, and which pieces attack a general's square."""

from fastgen.compiler import Bitboard, WideBitboard, Words, inline, lowest, signed, unsigned
from fastgen.xiangqi.position import Pieces, Position, pieces_for
from fastgen.xiangqi.squares import FILES, SQUARES
from fastgen.xiangqi.tables import (
    AS_CHARIOT,
    ELEPHANT_JUMPS,
    HORSE_JUMPS,
    INNER_BITS,
    LINE_ATTACKS,
    LINES,
    ON_FILE_A,
    OVER_SCREEN,
    SOLDIER_ORIGINS,
)

# The eight inner points of a file lie nine bits apart. The product collects them in the top byte.
_INNER_FILE, _COLLECT = Bitboard(0x8040201008040201), Bitboard(0x0101010101010101)
_INNER_RANK, _WHOLE_RANK = (1 << INNER_BITS) - 1, (1 << FILES) - 1
_NORTH, _EAST, _NORTH_EAST, _NORTH_WEST = FILES, 1, FILES + 1, FILES - 1


@inline
def mask_at(table: Words, index: int) -> WideBitboard:
    row = unsigned(index)
    return WideBitboard(table[row, 1]) << 64 | table[row, 0]


@inline
def bit(square: int) -> WideBitboard:
    return WideBitboard(1) << square


@inline
def line_attacks(screens: int, square: int, occupied: WideBitboard) -> WideBitboard:
    """The points seen AS_CHARIOT, or OVER_SCREEN as by a cannon, up to and including a piece."""
    rank = square // FILES
    file, rank_start = square - rank * FILES, rank * FILES
    on_file = unsigned((Bitboard(occupied >> file + FILES) & _INNER_FILE) * _COLLECT >> 64 - INNER_BITS)
    on_rank = unsigned(Bitboard(occupied >> rank_start + 1) & _INNER_RANK)
    along_file = mask_at(ON_FILE_A, LINE_ATTACKS[screens, unsigned(rank), on_file]) << file
    return along_file | WideBitboard(LINE_ATTACKS[screens, unsigned(file), on_rank] & _WHOLE_RANK) << rank_start


@inline
def _both_ways(mask: WideBitboard, offset: int) -> WideBitboard:
    return mask << offset | mask >> offset


# In the next three, a step may wrap round the board's edge; the table of jumps discards it.


@inline
def horse_attacks(square: int, occupied: WideBitboard) -> WideBitboard:
    horse, empty = bit(square), ~occupied
    north, south = (horse << _NORTH & empty) << _NORTH, (horse >> _NORTH & empty) >> _NORTH
    east, west = (horse << _EAST & empty) << _EAST, (horse >> _EAST & empty) >> _EAST
    return (_both_ways(north | south, _EAST) | _both_ways(east | west, _NORTH)) & mask_at(HORSE_JUMPS, square)


@inline
def elephant_attacks(square: int, occupied: WideBitboard) -> WideBitboard:
    eyes, attacks = bit(square), WideBitboard(0)
    for offset in (_NORTH_EAST, _NORTH_WEST):
        attacks |= (eyes << offset & ~occupied) << offset | (eyes >> offset & ~occupied) >> offset
    return attacks & mask_at(ELEPHANT_JUMPS, square)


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
    found = pieces.soldiers & them & mask_at(SOLDIER_ORIGINS, (side ^ 1) * SQUARES + square)
    # The generals may not face each other, so theirs counts as a chariot.
    on_lines = them & mask_at(LINES, square)
    chariots = (pieces.chariots | pieces.generals) & on_lines
    if chariots:
        found |= chariots & line_attacks(AS_CHARIOT, square, occupied)
    cannons = pieces.cannons & on_lines
    if cannons:
        found |= cannons & line_attacks(OVER_SCREEN, square, occupied)
    for horse in pieces.horses & them & mask_at(HORSE_JUMPS, square):
        if not occupied & bit(horse_leg(horse, square)):
            found |= bit(horse)
    return found


@inline
def checkers_of(position: Position, side: int) -> WideBitboard:
    pieces = pieces_for(position, side)
    return attackers(pieces, side, lowest(pieces.generals & pieces.us), pieces.us | pieces.them, pieces.them)


@inline
def checkers(position: Position) -> WideBitboard:
    return checkers_of(position, signed(position.turn))
