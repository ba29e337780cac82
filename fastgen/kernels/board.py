"""The memory of a board, and the native methods that walk a tree in it.

The state is a header, then an entry for each ply. Native methods serve the usual case and leave any
other, errors included, to Python's version of the method, whose name starts with an underscore.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import WideBitboard, inline, kernel, local_array, signed, unsigned
from fastgen.compiler.native import (
    Address,
    Native,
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
from fastgen.kernels.chess.rights import rooks_with_rights
from fastgen.kernels.common.placement import piece_at, squares_with
from fastgen.kernels.rules import MAX_MOVES
from fastgen.spec.arrays import Moves, Records, Text, Words
from fastgen.spec.board import (
    ARGUMENT,
    ATTACKERS_OF,
    ATTACKS_FROM,
    CHECK,
    CHECKERS,
    EFFECT,
    FULLMOVE_NUMBER,
    HALFMOVE_CLOCK,
    IS_CAPTURE,
    IS_LEGAL,
    KEY,
    LACKS_MATERIAL,
    LISTS,
    MATE,
    MOVE_COUNT,
    NO_ROOM,
    OCCURRENCE,
    PIECE_AT,
    PLY,
    PUSHED,
    QUIET,
    SQUARES_WITH,
    TURN,
    Entries,
    Header,
)
from fastgen.spec.records import NULL_MOVE, PIECE_CODES, Record

_UNLISTED = 0


@inline
def is_sound(headers: NDArray[Any], entries: Entries) -> bool:
    """It is not in a board that was never initialised."""
    return len(headers) == 1 and 0 <= headers[0].ply < len(entries)


@inline
def current_list(header: Header, entries: Entries) -> int:
    """The number of the list that holds the legal moves, which are generated if need be."""
    slot = header.ply % LISTS
    if header.listed[slot] != header.ply + 1:
        header.sizes[slot] = rules.legal_moves(entries[header.ply].position, header.lists[slot])
        header.listed[slot], header.hints[slot] = header.ply + 1, 0
    return slot


@inline
def advance(header: Header, entries: Entries, move: int) -> None:
    """Step to the next entry, whose position has just been written."""
    header.ply += 1
    entries[header.ply].move = move
    header.listed[header.ply % LISTS] = _UNLISTED


@inline
def _move_list(board: Native, only_captures: bool) -> Address:
    headers, entries = state_of(board)
    if not is_sound(headers, entries):
        return call_method(board, "_refuse", 0)
    header, codes, size = headers[0], local_array(0, MAX_MOVES), 0
    slot = current_list(header, entries)
    for code in header.lists[slot][: header.sizes[slot]]:
        codes[size] = code
        size += not only_captures or rules.is_capture(entries[header.ply].position, code)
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
    headers, entries = state_of(board)
    if is_sound(headers, entries) and rules.read_move(entries[headers[0].ply].position, letters, codes) == 1:
        return new_reference(tuple_item(headers[0].table, signed(codes[0])))
    return call_method(board, "_parse_move", text)


@kernel
def push(board: Native, move: Address) -> Address:
    """The argument is only compared, by address, with the legal moves: it may be any object."""
    headers, entries = state_of(board)
    if is_sound(headers, entries) and headers[0].ply + 1 < len(entries):
        header = headers[0]
        slot = current_list(header, entries)
        size, index = header.sizes[slot], header.hints[slot]  # a walk takes the moves in order
        for _ in range(size):
            code, following = signed(header.lists[slot, unsigned(index)]), index + 1 if index + 1 < size else 0
            if tuple_item(header.table, code) == move:
                header.hints[slot] = following
                rules.play(entries[header.ply].position, code, entries[header.ply + 1].position)
                advance(header, entries, code)
                return new_none()
            index = following
    return call_method(board, "_push", move)


@kernel
def pop(board: Native, _: Address) -> Address:
    headers, entries = state_of(board)
    if not is_sound(headers, entries) or headers[0].ply == 0:
        return call_method(board, "_pop", 0)
    header = headers[0]
    header.ply -= 1
    return new_reference(tuple_item(header.table, signed(entries[header.ply + 1].move)))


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
    header, question, argument = headers[0], number & ~ARGUMENT, number & ARGUMENT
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


@kernel
def identity_keys(entries: Entries, keys: Words) -> None:
    for ply in range(len(entries)):
        keys[ply] = unsigned(rules.identity_key(entries[ply].position))


@kernel
def play_all(headers: NDArray[Any], entries: Entries, codes: Moves) -> None:
    for code in codes:
        ply = headers[0].ply
        rules.play_or_pass(entries[ply].position, code, entries[ply + 1].position)
        advance(headers[0], entries, code)


@kernel
def read_move_entry(records: Records, text: Text, moves: Moves) -> int:
    return rules.read_move(records[0], text, moves)


@kernel
def _castling_rights(records: Records) -> int:
    return rooks_with_rights(records[0])
