"""What ends a game, beyond having no move. `docs/rules.md` states the repetition rules in words."""

from collections.abc import MutableSequence

import numpy as np

from fastgen.compiler import Bitboard, inline, kernel, local_array, lowest, signed
from fastgen.kernels.common.placement import Past, key_before, piece_at
from fastgen.kernels.xiangqi.attacks import attacks_from, bit, checkers, checkers_of, horse_leg, horse_posts, lines
from fastgen.kernels.xiangqi.movegen import legal_moves
from fastgen.kernels.xiangqi.play import key_after, pass_turn, play
from fastgen.kernels.xiangqi.position import decode, encode, pieces_for
from fastgen.spec.arrays import Moves
from fastgen.spec.endings import CHASE, CHASE_OF_TIED_CHARIOT, INNOCENT, PERPETUAL_CHECK
from fastgen.spec.records import FIRST, KIND_MASK, MAX_MOVES, NULL_MOVE, Record
from fastgen.spec.xiangqi import (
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

_PIECES = 32
_ANYWHERE = -1

# Pieces keep a number from 0 to 31 as they move, so that a set of them is a mask.
Numbers = MutableSequence[int]
PieceSets = MutableSequence[Bitboard]


@inline
def lacks_material(position: Record) -> bool:
    """Whether no piece is left that can cross the river."""
    pieces = pieces_for(position, FIRST)
    return not pieces.chariots | pieces.cannons | pieces.horses | pieces.soldiers


@kernel
def _can_move(position: Record, side: int, origin: int, target: int) -> bool:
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
def _is_threat(position: Record, capture: int) -> bool:
    origin, target = decode(capture)
    attacker, victim = piece_at(position.layers, origin) & KIND_MASK, piece_at(position.layers, target) & KIND_MASK
    defender = signed(position.turn) ^ 1
    is_at_home = (target // FILES < BANK_RANKS) == (defender == FIRST)
    if attacker in (GENERAL, SOLDIER) or victim == SOLDIER and is_at_home:
        return False
    # The attacker is worth less, so protection does not help.
    if attacker != CHARIOT and victim == CHARIOT or attacker in (ADVISOR, ELEPHANT) and victim in (HORSE, CANNON):
        return True
    if attacker == victim and _can_move(position, defender, target, origin):  # an offer to exchange
        return False
    child = local_array(position, 1)
    play(position, capture, child[0])
    return not _can_move(child[0], defender, _ANYWHERE, target)


@kernel
def _find_threats(position: Record, side: int, numbers: Numbers, victims: PieceSets) -> None:
    """For each of the side's pieces, those that it threatens. The other side is not in check.

    While its own general is in check, every attack counts: a move that answers the check chases none of those pieces.
    """
    pair = local_array(position, 2)
    pair[0] = position
    pair[0].turn = side
    pieces, is_in_check = pieces_for(position, side), bool(checkers_of(position, side))
    for number in range(_PIECES):
        victims[number] = Bitboard(0)
    for origin in pieces.us:
        for target in attacks_from(position, origin) & pieces.them & ~pieces.generals:
            play(pair[0], encode(origin, target), pair[1])
            if is_in_check or not checkers_of(pair[1], side) and _is_threat(pair[0], encode(origin, target)):
                victims[numbers[origin]] |= Bitboard(1) << numbers[target]


@inline
def _tied_chariots(position: Record, numbers: Numbers) -> Bitboard:
    """The mover's chariots that stand on the leg of a horse which would otherwise give check."""
    pieces, tied = pieces_for(position, signed(position.turn)), Bitboard(0)
    general = lowest(pieces.generals & pieces.us)
    for horse in pieces.horses & pieces.them & horse_posts(general):
        leg = horse_leg(horse, general)
        if bit(leg) & pieces.chariots & pieces.us:
            tied |= Bitboard(1) << numbers[leg]
    return tied


@inline
def _step_to(position: Record, key: Bitboard, child: Record) -> int:
    """Play the move that leads to a key, and return it. If there is none, the turn was passed."""
    moves = local_array(np.uint16(0), MAX_MOVES)
    for index in range(legal_moves(position, moves)):
        if key_after(position, moves[index]) == key:
            play(position, moves[index], child)
            return signed(moves[index])
    pass_turn(position, child)
    return NULL_MOVE


@inline
def _conduct(line: Past, plies: int, side: int) -> int:
    """The span ends in the position that it began with, so it can be replayed from there by its keys alone."""
    pair = local_array(line.stack[0], 2)
    pair[0] = line.stack[line.ply]
    position, child = pair[0], pair[1]
    numbers, pieces = local_array(0, SQUARES), pieces_for(position, side)
    for number, square in enumerate(pieces.us | pieces.them):
        numbers[square] = number
    before, after = local_array(Bitboard(0), _PIECES), local_array(Bitboard(0), _PIECES)
    always_checks, always_chased, always_tied = True, ~Bitboard(0), ~Bitboard(0)
    for back in range(plies - 1, -1, -1):
        move = _step_to(position, key_before(line, back), child)
        if move == NULL_MOVE and checkers(position):  # the keys are another game's
            return INNOCENT
        is_ours, checks = position.turn == side, bool(checkers(child))
        may_chase = is_ours and not checks and bool(always_chased)
        if may_chase:
            _find_threats(position, side, numbers, before)
        origin, target = decode(move)
        numbers[target] = numbers[origin]
        chased = Bitboard(0)
        if may_chase:
            _find_threats(child, side, numbers, after)
            for number in range(_PIECES):
                chased |= after[number] & ~before[number]
        if is_ours:
            always_checks, always_chased = always_checks and checks, always_chased & chased
            always_tied &= _tied_chariots(child, numbers)
        if not (always_checks or always_chased):
            break
        pair[0] = child
    if always_checks:
        return PERPETUAL_CHECK
    return CHASE_OF_TIED_CHARIOT if always_chased & always_tied else CHASE if always_chased else INNOCENT


@kernel
def judge_repetition(position: Record, line: Past, plies: int) -> tuple[int, int]:
    """The conduct of the side to move and of the other. The position ends the line, and also stood `plies` ago."""
    conduct, turn = local_array(0, 2), signed(position.turn)
    for other in range(2):
        conduct[other] = _conduct(line, plies, turn ^ other)
    return conduct[0], conduct[1]


@inline
def keep_possible_wins(position: Record, moves: Moves, size: int) -> int:
    """Keep the moves that give check, or all of them if the opponent might be stalemated."""
    theirs, kept = pieces_for(position, signed(position.turn) ^ 1), 0
    general = lowest(theirs.generals & theirs.us)
    point, crossing = bit(general), lines(general)
    legs = point << FILES - 1 | point << FILES + 1 | point >> FILES - 1 | point >> FILES + 1
    # A step that begins and ends away from the general stays legal, unless its piece is captured.
    sure_of_a_step = 0
    for square in (theirs.chariots | theirs.soldiers) & theirs.us & ~(crossing | legs):
        beside = bit(square) << FILES | bit(square) >> FILES | bit(square) << 1 | bit(square) >> 1
        sure_of_a_step += bool(attacks_from(position, square) & beside & ~(theirs.us | crossing))
    if sure_of_a_step < 2:
        return size
    child = local_array(position, 1)[0]
    for index in range(size):
        origin, target = decode(signed(moves[index]))
        posts = crossing | horse_posts(general) & -bool(theirs.horses & bit(origin))
        if posts & bit(target) | (crossing | legs) & bit(origin):
            play(position, signed(moves[index]), child)
            moves[kept] = moves[index]
            kept += bool(checkers(child))
    return kept
