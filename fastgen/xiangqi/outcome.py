"""What ends a game, beyond having no move. `docs/rules.md` states the repetition rules in words."""

from collections.abc import MutableSequence

import numpy as np
from numpy.typing import NDArray

from fastgen.common.planes import BLACK, KIND_MASK, NO_PIECE, WHITE, piece_at
from fastgen.common.record import Moves, Records
from fastgen.compiler import Bitboard, inline, kernel, local_array, lowest, signed
from fastgen.xiangqi.attacks import bit, checkers, horse_leg, horse_posts
from fastgen.xiangqi.move import MAX_MOVES, decode
from fastgen.xiangqi.movegen import legal_moves
from fastgen.xiangqi.play import play
from fastgen.xiangqi.position import Position, pieces_for
from fastgen.xiangqi.squares import (
    ADVISOR,
    BANK_RANKS,
    CANNON,
    CHARIOT,
    ELEPHANT,
    FILES,
    GENERAL,
    HORSE,
    SOLDIER,
    SQUARES,
)

# How grave a side's conduct in a repetition is. The graver one loses.
INNOCENT, CHASE, CHASE_OF_TIED_CHARIOT, PERPETUAL_CHECK = range(4)
_PIECES = 32
_ANYWHERE = -1

# Pieces keep a number from 0 to 31 as they move, so that a set of them is a mask.
Numbers = MutableSequence[int]
PieceSets = MutableSequence[Bitboard]


@inline
def lacks_material(position: Position) -> bool:
    """Whether no piece is left that can cross the river."""
    pieces = pieces_for(position, WHITE)
    return not pieces.chariots | pieces.cannons | pieces.horses | pieces.soldiers


@inline
def _can_move(position: Position, side: int, origin: int, target: int) -> bool:
    """Whether that side could legally do so, if it were to move."""
    moves, copy = local_array(np.uint16(0), MAX_MOVES), local_array(position, 1)
    copy[0] = position
    copy[0].turn = side
    for index in range(legal_moves(copy[0], moves)):
        start, end = decode(signed(moves[index]))
        if end == target and origin in (start, _ANYWHERE):
            return True
    return False


@inline
def _is_threat(position: Position, capture: int) -> bool:
    origin, target = decode(capture)
    attacker, victim = piece_at(position.planes, origin) & KIND_MASK, piece_at(position.planes, target) & KIND_MASK
    defender = signed(position.turn) ^ 1
    is_at_home = (target // FILES < BANK_RANKS) == (defender == WHITE)
    if attacker in (GENERAL, SOLDIER) or victim in (NO_PIECE, GENERAL) or victim == SOLDIER and is_at_home:
        return False
    # The attacker is worth less, so protection does not help.
    if attacker != CHARIOT and victim == CHARIOT or attacker in (ADVISOR, ELEPHANT) and victim in (HORSE, CANNON):
        return True
    if attacker == victim and _can_move(position, defender, target, origin):  # an offer to exchange
        return False
    child = local_array(position, 1)
    play(position, capture, child[0])
    return not _can_move(child[0], defender, _ANYWHERE, target)


@inline
def _find_threats(position: Position, side: int, numbers: Numbers, victims: PieceSets) -> None:
    """For each of the side's pieces, those that it threatens. The other side is not in check."""
    moves, copy = local_array(np.uint16(0), MAX_MOVES), local_array(position, 1)
    copy[0] = position
    copy[0].turn = side
    for number in range(_PIECES):
        victims[number] = Bitboard(0)
    for index in range(legal_moves(copy[0], moves)):
        if _is_threat(copy[0], signed(moves[index])):
            origin, target = decode(signed(moves[index]))
            victims[numbers[origin]] |= Bitboard(1) << numbers[target]


@inline
def _tied_chariots(position: Position, numbers: Numbers) -> Bitboard:
    """Those of the side to move that stand on the leg of a horse which would otherwise give check."""
    pieces, tied = pieces_for(position, signed(position.turn)), Bitboard(0)
    general = lowest(pieces.generals & pieces.us)
    for horse in pieces.horses & pieces.them & horse_posts(general):
        leg = horse_leg(horse, general)
        if bit(leg) & pieces.chariots & pieces.us:
            tied |= Bitboard(1) << numbers[leg]
    return tied


@inline
def _conduct(positions: Records, moves: Moves, side: int) -> int:
    numbers, pieces = local_array(0, SQUARES), pieces_for(positions[0], side)
    for number, square in enumerate(pieces.us | pieces.them):
        numbers[square] = number
    before, after = local_array(Bitboard(0), _PIECES), local_array(Bitboard(0), _PIECES)
    always_checks, always_chased, always_tied = True, ~Bitboard(0), ~Bitboard(0)
    for ply in range(len(moves)):
        is_ours, checks = positions[ply].turn == side, bool(checkers(positions[ply + 1]))
        may_chase = is_ours and not checks and bool(always_chased)
        if may_chase:
            _find_threats(positions[ply], side, numbers, before)
        origin, target = decode(signed(moves[ply]))
        numbers[target] = numbers[origin]
        chased = Bitboard(0)
        if may_chase:
            _find_threats(positions[ply + 1], side, numbers, after)
            for number in range(_PIECES):
                chased |= after[number] & ~before[number]
        if is_ours:
            always_checks, always_chased = always_checks and checks, always_chased & chased
            always_tied &= _tied_chariots(positions[ply + 1], numbers)
    if always_checks:
        return PERPETUAL_CHECK
    return CHASE_OF_TIED_CHARIOT if always_chased & always_tied else CHASE if always_chased else INNOCENT


@kernel
def judge_repetition(positions: Records, moves: Moves, conduct: NDArray[np.int64]) -> None:
    """Fill in the conduct of each side. `moves[i]` leads from `positions[i]` to the next, and captures nothing."""
    for side in range(BLACK + 1):
        conduct[side] = _conduct(positions, moves, side)
