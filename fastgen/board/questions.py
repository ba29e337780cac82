"""One native method for every small question about a board: `board._ask(QUESTION | argument)`."""

import numpy as np

from fastgen.compiler import WideBitboard, inline, kernel, local_array, signed
from fastgen.compiler.native import Address, Native, call_method, int_value, new_int, state_of
from fastgen.kernels import rules
from fastgen.kernels.board import Entries, Header, advance, current_list, is_sound
from fastgen.kernels.common.placement import PIECE_CODES, piece_at, squares_with
from fastgen.kernels.common.record import Record
from fastgen.kernels.common.symbols import NULL_MOVE
from fastgen.kernels.rules import MAX_MOVES

_ARGUMENT_BITS = 32
_ARGUMENT = (1 << _ARGUMENT_BITS) - 1
(
    PLY,
    KEY,
    TURN,
    HALFMOVE_CLOCK,
    FULLMOVE_NUMBER,
    CHECKERS,
    LACKS_MATERIAL,
    MOVE_COUNT,
    PIECE_AT,  # a square; the caller checks that it is on the board
    ATTACKS_FROM,  # a square
    ATTACKERS_OF,  # square * 2 + side
    SQUARES_WITH,  # a piece, or only its side's bit
    PINNED,  # a side
    OCCURRENCE,  # n: 1 + the ply at which the position occurred for the nth time counting back, or 0
    # These take any move code, and answer 0 if it is not legal.
    IS_LEGAL,
    IS_CAPTURE,
    EFFECT,
    PUSH,
) = range(0, 18 << _ARGUMENT_BITS, 1 << _ARGUMENT_BITS)
QUIET, CHECK, MATE = 1, 2, 3  # effects
PUSHED, NO_ROOM = 1, 2


@inline
def _occurrence(header: Header, entries: Entries, times: int) -> int:
    position = entries[header.ply].position
    for ply in range(header.ply, max(header.ply - signed(position.halfmove_clock), 0) - 1, -2):
        times -= rules.same_position(entries[ply].position, position)
        if times == 0:
            return ply + 1
    return 0


@inline
def _is_legal(header: Header, entries: Entries, move: int) -> bool:
    if move == NULL_MOVE:  # in check it would let the king be taken
        return not rules.checkers(entries[header.ply].position)
    slot, found = current_list(header, entries), False
    for code in header.lists[slot][: header.sizes[slot]]:
        found |= code == move
    return found


@inline
def _about_move(header: Header, entries: Entries, question: int, move: int) -> int:
    position, children = entries[header.ply].position, local_array(entries[0].position, 1)
    if not _is_legal(header, entries, move):
        return 0
    if question in (IS_LEGAL, IS_CAPTURE):
        return int(question == IS_LEGAL or move != NULL_MOVE and rules.is_capture(position, move))
    rules.play_or_pass(position, move, children[0])
    if question == EFFECT:
        if not rules.checkers(children[0]):
            return QUIET
        return CHECK if rules.legal_moves(children[0], local_array(np.uint16(0), MAX_MOVES)) else MATE
    if header.ply + 1 == len(entries):
        return NO_ROOM
    entries[header.ply + 1].position = children[0]
    advance(header, entries, move)
    return PUSHED


@inline
def _about_position(position: Record, question: int, argument: int) -> WideBitboard:
    if question == KEY:
        return WideBitboard(position.key)
    if question == TURN:
        return WideBitboard(position.turn)
    if question == HALFMOVE_CLOCK:
        return WideBitboard(position.halfmove_clock)
    if question == FULLMOVE_NUMBER:
        return WideBitboard(position.fullmove_number)
    if question == CHECKERS:
        return WideBitboard(rules.checkers(position))
    if question == LACKS_MATERIAL:
        return WideBitboard(int(rules.lacks_material(position)))
    if question == PIECE_AT:
        return WideBitboard(piece_at(position.layers, argument))
    if question == ATTACKS_FROM:
        return WideBitboard(rules.attacks_from(position, argument))
    if question == ATTACKERS_OF:
        return WideBitboard(rules.attackers_of(position, argument & 1, argument >> 1))
    if question == SQUARES_WITH:
        return squares_with(position.layers, argument % PIECE_CODES)
    return WideBitboard(rules.pinned(position, argument & 1))


@kernel
def ask(board: Native, request: Address) -> Address:
    number = int_value(request)
    if number == -1:
        return 0
    headers, entries = state_of(board)
    if not is_sound(headers, entries):
        return call_method(board, "_refuse", 0)
    header, question, argument = headers[0], number & ~_ARGUMENT, number & _ARGUMENT
    if question == PLY:
        answer = header.ply
    elif question == MOVE_COUNT:
        answer = header.sizes[current_list(header, entries)]
    elif question == OCCURRENCE:
        answer = _occurrence(header, entries, argument)
    elif question >= IS_LEGAL:
        answer = _about_move(header, entries, question, argument)
    else:
        return new_int(_about_position(entries[header.ply].position, question, argument))
    return new_int(WideBitboard(answer))
