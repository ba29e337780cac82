"""The legal moves of one position: as a list of codes, or whether any number is one of them."""

from typing import NamedTuple

from fastgen.compiler import (
    Bitboard,
    WideBitboard,
    append_codes,
    count,
    inline,
    kernel,
    lowest,
    rotate,
    signed,
    unsigned,
)
from fastgen.kernels.common.placement import ALL_MOVES, CAPTURES, QUIETS, piece_at, piece_of
from fastgen.kernels.xiangqi.attacks import (
    attackers,
    bit,
    cannon_attacks,
    elephant_jumps,
    file_line,
    horse_leg,
    horse_posts,
    horse_window,
    line_attacks,
    lines,
    piece_attacks,
    soldier_posts,
    step_window,
    window,
)
from fastgen.kernels.xiangqi.position import BOARD, Pieces, decode, encode, pieces_for
from fastgen.kernels.xiangqi.tables import AS_CHARIOT, CENTRE
from fastgen.spec.arrays import Moves
from fastgen.spec.records import FIRST, KIND_MASK, Record
from fastgen.spec.xiangqi import ADVISOR, BANK_RANKS, CANNON, FILES, GENERAL, SOLDIER, SQUARES, TARGET_STRIDE

_BANK = BANK_RANKS * FILES
_OWN_BANK = Bitboard((1 << _BANK) - 1)


@inline
def _add_far(moves: Moves, size: int, origin: int, targets: WideBitboard) -> int:
    size = append_codes(moves, size, Bitboard(targets), encode(origin, 0), TARGET_STRIDE)
    return append_codes(moves, size, Bitboard(targets >> 64), encode(origin, 64), TARGET_STRIDE)


@inline
def _add_near(moves: Moves, size: int, origin: int, targets: Bitboard, allowed: WideBitboard) -> int:
    """`targets` is a window on the origin."""
    return append_codes(moves, size, targets & window(allowed, origin), encode(origin, origin - CENTRE), TARGET_STRIDE)


@inline
def _bank(mask: WideBitboard, side: int) -> Bitboard:
    """That side's half of the board."""
    return Bitboard(mask) & _OWN_BANK if side == FIRST else Bitboard(mask >> _BANK) & _OWN_BANK


@inline
def _add_pieces(
    moves: Moves, size: int, pieces: Pieces[WideBitboard], side: int, movers: WideBitboard, allowed: WideBitboard
) -> int:
    """The moves of `movers` to `allowed`, whatever they do to the general."""
    occupied = pieces.us | pieces.them
    for origin in pieces.chariots & movers:
        size = _add_far(moves, size, origin, line_attacks(AS_CHARIOT, origin, occupied) & allowed)
    for origin in pieces.cannons & movers:
        size = _add_far(moves, size, origin, cannon_attacks(origin, occupied) & allowed)
    for origin in pieces.horses & movers:
        size = _add_near(moves, size, origin, horse_window(origin, occupied), allowed)
    # The soldiers that have not crossed go in one step. They and their targets lie in the first word.
    soldiers, step = pieces.soldiers & movers, FILES - 2 * FILES * side
    at_home = Bitboard(soldiers) & (_OWN_BANK ^ -side)
    ahead = rotate(at_home, step) & Bitboard(allowed)
    if side == FIRST:
        size = append_codes(moves, size, ahead, encode(-step, 0), TARGET_STRIDE + 1)
    for origin in soldiers ^ WideBitboard(at_home):
        size = _add_near(moves, size, origin, step_window(piece_of(SOLDIER, side), origin), allowed)
    if side != FIRST:  # so that the origins ascend for both sides
        size = append_codes(moves, size, ahead, encode(-step, 0), TARGET_STRIDE + 1)

    # Advisors and elephants stay on their bank, which fits one word.
    start, near, empty = _BANK * side, _bank(allowed, side), ~_bank(occupied, side)
    for place in _bank(pieces.advisors & movers, side):
        targets = rotate(step_window(ADVISOR, start + place), place - CENTRE) & near
        size = append_codes(moves, size, targets, encode(start + place, start), TARGET_STRIDE)
    for place in _bank(pieces.elephants & movers, side):
        jumps = elephant_jumps(start + place, rotate(empty, CENTRE - place))
        size = append_codes(
            moves, size, rotate(jumps, place - CENTRE) & near, encode(start + place, start), TARGET_STRIDE
        )
    return size


class _Threats(NamedTuple):
    suspects: WideBitboard  # the pieces whose moves need testing: in check all, else those that shield the general
    hopes: WideBitboard  # the only points on which a suspect's move can prove legal,
    screens: WideBitboard  # unless it is one of these, the screen of a checking cannon
    forbidden: WideBitboard  # where the other pieces may not land


@inline
def _threats(pieces: Pieces[WideBitboard], side: int, general: int) -> _Threats:
    us, them = pieces.us, pieces.them
    occupied, screens, forbidden = us | them, WideBitboard(0), WideBitboard(0)
    hopes = pieces.soldiers & them & soldier_posts(side ^ 1, general)
    suspects = us if hopes else WideBitboard(0)
    for enemy in (pieces.chariots | pieces.cannons | pieces.generals) & them & lines(general):
        between = bit(max(general, enemy)) - bit(min(general, enemy) + 1)
        if bit(enemy) & file_line(general):
            between &= file_line(general)
        spare_screens = count(between & occupied) - bool(bit(enemy) & pieces.cannons)
        if spare_screens == 0:
            suspects, hopes, screens = us, hopes | between | bit(enemy), screens | between & us
        elif spare_screens == 1:
            suspects, hopes = suspects | between & us, hopes | between | bit(enemy)
        elif spare_screens < 0:  # a cannon that only lacks a screen
            forbidden |= between
    for horse in pieces.horses & them & horse_posts(general):
        leg = bit(horse_leg(horse, general))
        suspects, hopes = suspects | (leg & us if leg & occupied else us), hopes | leg | bit(horse)
    return _Threats(suspects, hopes, screens, forbidden)


@inline
def _generate(position: Record, moves: Moves, sort: int) -> int:
    side = signed(position.turn)
    pieces = pieces_for(position, side)
    us, them, general = pieces.us, pieces.them, lowest(pieces.generals & pieces.us)
    suspects, hopes, screens, forbidden = _threats(pieces, side, general)
    wanted = ~us if sort == ALL_MOVES else them if sort == CAPTURES else ~(us | them)

    candidates = _add_near(moves, 0, general, step_window(GENERAL, general), wanted)
    movers, allowed = suspects & ~screens, hopes
    while movers | screens:
        candidates = _add_pieces(moves, candidates, pieces, side, movers, allowed & wanted)
        movers, allowed, screens = screens, BOARD, WideBitboard(0)
    size = 0
    for index in range(candidates):
        move = moves[unsigned(index)]
        origin, target = decode(signed(move))
        occupied = (us | them) ^ bit(origin) | bit(target)
        moves[unsigned(size)] = move
        size += not attackers(pieces, side, target if origin == general else general, occupied, them & ~bit(target))
    return _add_pieces(moves, size, pieces, side, us & ~suspects, wanted & ~forbidden)


@kernel
def legal_moves(position: Record, moves: Moves) -> int:
    """Fill `moves`, which has room for MAX_MOVES, and return their number."""
    return _generate(position, moves, ALL_MOVES)


@kernel
def some_moves(position: Record, moves: Moves, captures: bool) -> int:
    """List the legal captures alone, or the other legal moves."""
    return _generate(position, moves, CAPTURES if captures else QUIETS)


@kernel
def is_legal(position: Record, move: int) -> bool:
    (origin, target), side = decode(move), signed(position.turn)
    pieces = pieces_for(position, side)
    if move != encode(origin, target) or max(origin, target) >= SQUARES or not bit(origin) & pieces.us:
        return False
    piece, occupied = piece_at(position.layers, origin), pieces.us | pieces.them
    reach = cannon_attacks(origin, occupied) if piece & KIND_MASK == CANNON else piece_attacks(piece, origin, occupied)
    if not bit(target) & reach & ~pieces.us:
        return False
    general = target if bit(origin) & pieces.generals else lowest(pieces.generals & pieces.us)
    return not attackers(pieces, side, general, occupied ^ bit(origin) | bit(target), pieces.them & ~bit(target))
