"""The compiled methods of a board. `spec/board.py` describes the memory that they work on.

They hold the GIL, get Python objects as their addresses, and return a new reference, or 0 with an exception set. They
serve the usual case and leave any other, errors included, to Python's version of the method, whose name starts with an
underscore.
"""

import numpy as np

from fastgen.compiler import WideBitboard, inline, kernel, local_array, signed, unsigned
from fastgen.compiler.native import (
    call_method,
    int_value,
    new_int,
    new_list,
    new_none,
    new_reference,
    set_list_item,
    state_of,
    text_of,
    tuple_item,
)
from fastgen.kernels import rules
from fastgen.kernels.common.placement import piece_at, squares_with
from fastgen.kernels.endings import ending
from fastgen.spec import board as asked
from fastgen.spec.arrays import Moves, Records, Text, Words
from fastgen.spec.board import LISTS, UNLISTED, Address, Header, Native, OneHeader, Plies
from fastgen.spec.endings import FORCED_CHESS_DRAWS, LOSS, XIANGQI_DRAWS, DrawRules
from fastgen.spec.records import MAX_MOVES, NULL_MOVE, PIECE_CODES, Record


@inline
def is_sound(headers: OneHeader, plies: Plies) -> bool:
    """It is not in a board that was never initialised."""
    return len(headers) == 1 and 0 <= headers[0].ply < len(plies)


@inline
def current_list(header: Header, plies: Plies) -> int:
    """The number of the list that holds the legal moves, which are generated if need be."""
    slot = header.ply % LISTS
    if header.listed[slot] != header.ply + 1:
        header.sizes[slot] = rules.legal_moves(plies[header.ply].position, header.lists[slot])
        header.listed[slot], header.hints[slot] = header.ply + 1, 0
    return slot


@inline
def advance(header: Header, plies: Plies, move: int) -> None:
    """Step to the next ply, whose position has just been written."""
    header.ply += 1
    plies[header.ply].move = move
    header.listed[header.ply % LISTS] = UNLISTED


@inline
def _move_list(board: Native, only_captures: bool) -> Address:
    headers, plies = state_of(board)
    if not is_sound(headers, plies):
        return call_method(board, "_refuse", 0)
    header, codes, size = headers[0], local_array(0, MAX_MOVES), 0
    slot = current_list(header, plies)
    for code in header.lists[slot][: header.sizes[slot]]:
        codes[size] = code
        size += not only_captures or rules.is_capture(plies[header.ply].position, code)
    table = header.table
    moves = new_list(size)  # from here on the state may have moved
    for index in range(size if moves else 0):
        set_list_item(moves, index, tuple_item(table, codes[index]))
    return moves


@kernel
def legal_moves(board: Native, _: Address) -> Address:
    return _move_list(board, False)


@kernel
def legal_captures(board: Native, _: Address) -> Address:
    return _move_list(board, True)


@kernel
def parse_move(board: Native, text: Address) -> Address:
    letters, codes = text_of(text), local_array(np.uint16(0), MAX_MOVES)
    headers, plies = state_of(board)
    if is_sound(headers, plies) and rules.read_move(plies[headers[0].ply].position, letters, codes) == 1:
        return new_reference(tuple_item(headers[0].table, signed(codes[0])))
    return call_method(board, "_parse_move", text)


@kernel
def push(board: Native, move: Address) -> Address:
    """The argument is only compared, by address, with the legal moves: it may be any object."""
    headers, plies = state_of(board)
    if is_sound(headers, plies) and headers[0].ply + 1 < len(plies):
        header = headers[0]
        slot = current_list(header, plies)
        size, index = header.sizes[slot], header.hints[slot]  # a walk takes the moves in order
        for _ in range(size):
            code, following = signed(header.lists[slot, unsigned(index)]), index + 1 if index + 1 < size else 0
            if tuple_item(header.table, code) == move:
                header.hints[slot] = following
                rules.play(plies[header.ply].position, code, plies[header.ply + 1].position)
                advance(header, plies, code)
                return new_none()
            index = following
    return call_method(board, "_push", move)


@kernel
def pop(board: Native, _: Address) -> Address:
    headers, plies = state_of(board)
    if not is_sound(headers, plies) or headers[0].ply == 0:
        return call_method(board, "_pop", 0)
    header = headers[0]
    header.ply -= 1
    return new_reference(tuple_item(header.table, signed(plies[header.ply + 1].move)))


@inline
def _occurrence(header: Header, plies: Plies, times: int) -> int:
    position = plies[header.ply].position
    for ply in range(header.ply, max(header.ply - signed(position.halfmove_clock), 0) - 1, -2):
        times -= rules.same_position(plies[ply].position, position)
        if times == 0:
            return ply + 1
    return 0


@inline
def _ending(header: Header, plies: Plies, clock: int) -> int:
    position = plies[header.ply].position
    usual = XIANGQI_DRAWS if rules.is_xiangqi(position) else FORCED_CHESS_DRAWS
    draws = DrawRules(clock, usual.clock_reason, usual.occurrences, usual.repetition_reason)
    can_move = header.sizes[current_list(header, plies)] > 0
    reason, score = ending(position, can_move, _occurrence(header, plies, draws.occurrences) > 0, draws)
    return reason | asked.LOST * (score == LOSS)


@inline
def _is_legal(header: Header, plies: Plies, move: int) -> bool:
    if move == NULL_MOVE:  # in check it would let the king be taken
        return not rules.checkers(plies[header.ply].position)
    slot, found = current_list(header, plies), False
    for code in header.lists[slot][: header.sizes[slot]]:
        found |= code == move
    return found


@kernel
def _play(position: Record, move: int, child: Record) -> None:
    """One copy for the calls that are not a tree walk's, which makes the part quicker to compile."""
    rules.play_or_pass(position, move, child)


@inline
def _about_move(header: Header, plies: Plies, question: int, move: int) -> int:
    position, children = plies[header.ply].position, local_array(plies[0].position, 1)
    if not _is_legal(header, plies, move):
        return 0
    if question in (asked.IS_LEGAL, asked.IS_CAPTURE):
        return int(question == asked.IS_LEGAL or move != NULL_MOVE and rules.is_capture(position, move))
    _play(position, move, children[0])
    if question == asked.EFFECT:
        if not rules.checkers(children[0]):
            return asked.QUIET
        return asked.CHECK if rules.legal_moves(children[0], local_array(np.uint16(0), MAX_MOVES)) else asked.MATE
    if header.ply + 1 == len(plies):
        return asked.NO_ROOM
    plies[header.ply + 1].position = children[0]
    advance(header, plies, move)
    return asked.PUSHED


@inline
def _about_position(position: Record, question: int, argument: int) -> WideBitboard:
    if question == asked.KEY:
        return WideBitboard(position.key)
    if question == asked.TURN:
        return WideBitboard(position.turn)
    if question == asked.HALFMOVE_CLOCK:
        return WideBitboard(position.halfmove_clock)
    if question == asked.FULLMOVE_NUMBER:
        return WideBitboard(position.fullmove_number)
    if question == asked.CHECKERS:
        return WideBitboard(rules.checkers(position))
    if question == asked.LACKS_MATERIAL:
        return WideBitboard(int(rules.lacks_material(position)))
    if question == asked.CASTLING_ROOKS:
        return WideBitboard(rules.castling_rooks(position))
    if question == asked.PIECE_AT:
        return WideBitboard(piece_at(position.layers, argument))
    if question == asked.ATTACKS_FROM:
        return WideBitboard(rules.attacks_from(position, argument))
    if question == asked.ATTACKERS_OF:
        return WideBitboard(rules.attackers_of(position, argument & 1, argument >> 1))
    if question == asked.SQUARES_WITH:
        return squares_with(position.layers, argument % PIECE_CODES)
    return WideBitboard(rules.pinned(position, argument & 1))


@kernel
def ask(board: Native, request: Address) -> Address:
    number = int_value(request)
    if number == -1:
        return 0
    headers, plies = state_of(board)
    if not is_sound(headers, plies):
        return call_method(board, "_refuse", 0)
    header, question, argument = headers[0], number & ~asked.ARGUMENT, number & asked.ARGUMENT
    if question == asked.PLY:
        answer = header.ply
    elif question == asked.MOVE_COUNT:
        answer = header.sizes[current_list(header, plies)]
    elif question == asked.POP:
        answer = header.ply = max(header.ply - 1, 0)
    elif question == asked.ENDING:
        answer = _ending(header, plies, argument)
    elif question == asked.OCCURRENCE:
        answer = _occurrence(header, plies, argument)
    elif question >= asked.IS_LEGAL:
        answer = _about_move(header, plies, question, argument)
    else:
        return new_int(_about_position(plies[header.ply].position, question, argument))
    return new_int(WideBitboard(answer))


@kernel
def identity_keys(plies: Plies, keys: Words) -> None:
    for ply in range(len(plies)):
        keys[ply] = unsigned(rules.identity_key(plies[ply].position))


@kernel
def play_all(headers: OneHeader, plies: Plies, codes: Moves) -> None:
    for code in codes:
        ply = headers[0].ply
        _play(plies[ply].position, code, plies[ply + 1].position)
        advance(headers[0], plies, code)


@kernel
def read_move(records: Records, text: Text, moves: Moves) -> int:
    return rules.read_move(records[0], text, moves)


@kernel
def list_choices(records: Records, moves: Moves) -> int:
    return rules.legal_moves(records[0], moves)
