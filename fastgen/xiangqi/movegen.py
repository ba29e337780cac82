"""The legal moves of one position, as a list of codes."""

from fastgen.common.record import Moves
from fastgen.compiler import WideBitboard, count, inline, kernel, lowest, signed, unsigned
from fastgen.xiangqi.attacks import attackers, bit, elephant_attacks, horse_attacks, horse_leg, line_attacks, mask_at
from fastgen.xiangqi.move import decode, encode
from fastgen.xiangqi.position import Pieces, Position, pieces_for
from fastgen.xiangqi.squares import SQUARES
from fastgen.xiangqi.tables import (
    ADVISOR_STEPS,
    AS_CHARIOT,
    FILE_LINES,
    GENERAL_STEPS,
    HORSE_JUMPS,
    LINES,
    OVER_SCREEN,
    SOLDIER_ORIGINS,
    SOLDIER_STEPS,
)


@inline
def _add_targets(moves: Moves, size: int, origin: int, targets: WideBitboard) -> int:
    for target in targets:
        moves[unsigned(size)] = encode(origin, target)
        size += 1
    return size


@inline
def _add_pieces(
    moves: Moves, size: int, pieces: Pieces[WideBitboard], side: int, movers: WideBitboard, allowed: WideBitboard
) -> int:
    """The moves of `movers` to `allowed`, whatever they do to the general."""
    occupied = pieces.us | pieces.them
    for origin in pieces.chariots & movers:
        size = _add_targets(moves, size, origin, line_attacks(AS_CHARIOT, origin, occupied) & allowed)
    for origin in pieces.cannons & movers:
        rolls, shots = line_attacks(AS_CHARIOT, origin, occupied), line_attacks(OVER_SCREEN, origin, occupied)
        size = _add_targets(moves, size, origin, (rolls & ~occupied | shots & occupied) & allowed)
    for origin in pieces.horses & movers:
        size = _add_targets(moves, size, origin, horse_attacks(origin, occupied) & allowed)
    for origin in pieces.soldiers & movers:
        size = _add_targets(moves, size, origin, mask_at(SOLDIER_STEPS, side * SQUARES + origin) & allowed)
    for origin in pieces.advisors & movers:
        size = _add_targets(moves, size, origin, mask_at(ADVISOR_STEPS, origin) & allowed)
    for origin in pieces.elephants & movers:
        size = _add_targets(moves, size, origin, elephant_attacks(origin, occupied) & allowed)
    return size


@inline
def _suspects(pieces: Pieces[WideBitboard], side: int, general: int) -> tuple[WideBitboard, WideBitboard]:
    """Our pieces whose moves need testing, and the points where the others may not land.

    In check that is every piece; otherwise, those whose leaving could expose the general.
    """
    us, them = pieces.us, pieces.them
    occupied, suspects, forbidden = us | them, WideBitboard(0), WideBitboard(0)
    if pieces.soldiers & them & mask_at(SOLDIER_ORIGINS, (side ^ 1) * SQUARES + general):
        suspects = us
    for enemy in (pieces.chariots | pieces.cannons | pieces.generals) & them & mask_at(LINES, general):
        between = bit(max(general, enemy)) - bit(min(general, enemy) + 1)
        if bit(enemy) & mask_at(FILE_LINES, general):
            between &= mask_at(FILE_LINES, general)
        spare_screens = count(between & occupied) - bool(bit(enemy) & pieces.cannons)
        if spare_screens == 0:
            suspects = us
        elif spare_screens == 1:
            suspects |= between & us
        elif spare_screens < 0:  # a cannon that only lacks a screen
            forbidden |= between
    for horse in pieces.horses & them & mask_at(HORSE_JUMPS, general):
        leg = bit(horse_leg(horse, general))
        suspects |= leg & us if leg & occupied else us
    return suspects, forbidden


@kernel
def legal_moves(position: Position, moves: Moves) -> int:
    """Fill `moves`, which has room for MAX_MOVES, and return their number."""
    side = signed(position.turn)
    pieces = pieces_for(position, side)
    us, them, general = pieces.us, pieces.them, lowest(pieces.generals & pieces.us)
    suspects, forbidden = _suspects(pieces, side, general)

    candidates = _add_targets(moves, 0, general, mask_at(GENERAL_STEPS, general) & ~us)
    if suspects:
        candidates = _add_pieces(moves, candidates, pieces, side, suspects, ~us)
    size = 0
    for index in range(candidates):
        move = moves[index]
        origin, target = decode(signed(move))
        occupied = (us | them) ^ bit(origin) | bit(target)
        moves[unsigned(size)] = move
        size += not attackers(pieces, side, target if origin == general else general, occupied, them & ~bit(target))
    return _add_pieces(moves, size, pieces, side, us & ~suspects, ~(us | forbidden))
