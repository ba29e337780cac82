"""The compiled methods of a board. `spec/board.py` describes the memory that they work on.

They hold the GIL or the state's lock, get Python objects as their addresses, and return a new reference, or 0 with an
exception set. They serve the usual case and leave any other, errors included, to Python's version of the method.
"""

import numpy as np

from fastgen.compiler import WideBitboard, inline, kernel, local_array, signed, unsigned
from fastgen.compiler.native import (
    argument_at,
    call_method,
    call_with,
    class_of,
    forward,
    int_value,
    new_dict,
    new_int,
    new_list,
    new_none,
    new_reference,
    release,
    set_dict_item,
    set_list_item,
    small_int,
    state_of,
    text_of,
    tuple_item,
)
from fastgen.kernels import rules
from fastgen.kernels.common.placement import piece_at, piece_of, squares_with
from fastgen.kernels.endings import effect_on, ending
from fastgen.spec import board as questions
from fastgen.spec.arrays import Moves, Records, Text, Words
from fastgen.spec.board import LISTS, UNLISTED, Address, Header, Native, OneHeader, Plies
from fastgen.spec.endings import FORCED_CHESS_DRAWS, LOSS, XIANGQI_DRAWS, DrawRules
from fastgen.spec.pieces import PieceType
from fastgen.spec.records import MAX_MOVES, MOVE_CODES, NULL_MOVE, PIECE_CODES, Record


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


@inline
def _legal_code(header: Header, plies: Plies, move: Address, is_played: bool) -> int:
    """NULL_MOVE if it is none of the legal moves. It is only compared with them by address, so it may be any object."""
    slot = current_list(header, plies)
    size, index = header.sizes[slot], header.hints[slot]  # a walk takes the moves in order
    for _ in range(size):
        code, following = signed(header.lists[slot, unsigned(index)]), index + 1 if index + 1 < size else 0
        if tuple_item(header.table, code) == move:
            header.hints[slot] = following if is_played else index
            return code
        index = following
    return NULL_MOVE


@kernel
def push(board: Native, move: Address) -> Address:
    headers, plies = state_of(board)
    if is_sound(headers, plies) and headers[0].ply + 1 < len(plies):
        header = headers[0]
        code = _legal_code(header, plies, move, True)
        if code != NULL_MOVE:
            rules.play(plies[header.ply].position, code, plies[header.ply + 1].position)
            advance(header, plies, code)
            return new_none()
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
    return reason | questions.LOST * (score == LOSS)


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
def _about_move(header: Header, plies: Plies, question: int, argument: int) -> int:
    position, children = plies[header.ply].position, local_array(plies[0].position, 1)
    move, notation = argument % MOVE_CODES, argument // MOVE_CODES
    if not _is_legal(header, plies, move):
        return 0
    if question in (questions.IS_LEGAL, questions.IS_CAPTURE):
        return int(question == questions.IS_LEGAL or move != NULL_MOVE and rules.is_capture(position, move))
    _play(position, move, children[0])
    if question == questions.EFFECT:
        return effect_on(children[0])
    if question == questions.MOVE_TEXT:
        return signed(rules.move_text(position, move, effect_on(children[0]), notation)) if move != NULL_MOVE else 0
    if header.ply + 1 == len(plies):
        return questions.NO_ROOM
    plies[header.ply + 1].position = children[0]
    advance(header, plies, move)
    return questions.PUSHED


@kernel
def _about_position(position: Record, question: int, argument: int) -> WideBitboard:
    if question == questions.KEY:
        return WideBitboard(position.key)
    if question == questions.TURN:
        return WideBitboard(position.turn)
    if question == questions.HALFMOVE_CLOCK:
        return WideBitboard(position.halfmove_clock)
    if question == questions.FULLMOVE_NUMBER:
        return WideBitboard(position.fullmove_number)
    if question == questions.CHECKERS:
        return WideBitboard(rules.checkers(position))
    if question == questions.LACKS_MATERIAL:
        return WideBitboard(int(rules.lacks_material(position)))
    if question == questions.CASTLING_ROOKS:
        return WideBitboard(rules.castling_rooks(position))
    if question == questions.PIECE_AT:
        return WideBitboard(piece_at(position.layers, argument))
    if question == questions.ATTACKS_FROM:
        return WideBitboard(rules.attacks_from(position, argument))
    if question == questions.ATTACKERS_OF:
        return WideBitboard(rules.attackers_of(position, argument & 1, argument >> 1))
    if question == questions.SQUARES_WITH:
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
    header, question, argument = headers[0], number & ~questions.ARGUMENT, number & questions.ARGUMENT
    if question == questions.PLY:
        answer = header.ply
    elif question == questions.MOVE_COUNT:
        answer = header.sizes[current_list(header, plies)]
    elif question == questions.POP:
        answer = header.ply = max(header.ply - 1, 0)
    elif question == questions.ENDING:
        answer = _ending(header, plies, argument)
    elif question == questions.OCCURRENCE:
        answer = _occurrence(header, plies, argument)
    elif question >= questions.IS_LEGAL:
        answer = _about_move(header, plies, question, argument)
    else:
        return new_int(_about_position(plies[header.ply].position, question, argument))
    return new_int(WideBitboard(answer))


# The numbers of the QUICK_METHODS.
(
    _PIECE_AT,
    _PIECE_TYPE_AT,
    _COLOR_AT,
    _ATTACKS,
    _KING,
    _IS_CAPTURE,
    _PIECES,
    _ATTACKERS,
    _IS_ATTACKED_BY,
    _IS_PINNED,
    _PIECE_MAP,
) = range(len(questions.QUICK_METHODS))
_UNUSUAL = -1  # an argument, or a call, that is left to Python
_LAST_PIECE_TYPE = int(max(PieceType))


@inline
def _square(objects: Address, position: Record, given: Address) -> int:
    square = small_int(given) if class_of(given) == tuple_item(objects, questions.INT_CLASS) else _UNUSUAL
    return square if 0 <= square < rules.facts(position).squares else _UNUSUAL


@inline
def _side(objects: Address, given: Address) -> int:
    for index in range(questions.SPELLINGS):
        if given == tuple_item(objects, questions.SIDE_SPELLINGS + index):
            return index & 1
    return _UNUSUAL


@inline
def _kind(objects: Address, position: Record, given: Address) -> int:
    is_int = class_of(given) in (
        tuple_item(objects, questions.INT_CLASS),
        tuple_item(objects, questions.PIECE_TYPE_CLASS),
    )
    piece_type = small_int(given) if is_int else _UNUSUAL
    kind = rules.facts(position).kinds >> 4 * piece_type & 15 if 0 <= piece_type <= _LAST_PIECE_TYPE else 0
    return kind if kind else _UNUSUAL


@inline
def _new_bool(objects: Address, value: bool) -> Address:
    return new_reference(tuple_item(objects, questions.SIDE_SPELLINGS + (0 if value else 1)))


@kernel
def _new_square_set(objects: Address, mask: WideBitboard) -> Address:
    number = new_int(mask)
    squares = call_with(tuple_item(objects, questions.SQUARE_SET_CLASS), number) if number else 0
    release(number)
    return squares


@inline
def _piece_map(objects: Address, position: Record) -> Address:
    own = local_array(position, 1)
    own[0] = position
    found = new_dict()  # from here on the state may have moved
    for square in rules.occupied_by(own[0], 0) | rules.occupied_by(own[0], 1):
        if found and set_dict_item(
            found, square, tuple_item(objects, questions.PIECES + piece_at(own[0].layers, square))
        ):
            return release(found)
    return found


@inline
def _answer_for_one(header: Header, plies: Plies, method: int, given: Address) -> Address:
    objects, position = header.objects, plies[header.ply].position
    if method == _IS_CAPTURE:
        code = _legal_code(header, plies, given, False)
        return _UNUSUAL if code == NULL_MOVE else _new_bool(objects, rules.is_capture(position, code))
    if method == _KING:
        side = _side(objects, given)
        return _UNUSUAL if side == _UNUSUAL else new_int(WideBitboard(rules.king_of(position, side)))
    square = _square(objects, position, given)
    if square == _UNUSUAL:
        return _UNUSUAL
    if method == _ATTACKS:
        return _new_square_set(objects, _about_position(position, questions.ATTACKS_FROM, square))
    return new_reference(tuple_item(objects, method * PIECE_CODES + piece_at(position.layers, square)))


@inline
def _answer_for_two(objects: Address, position: Record, method: int, first: Address, second: Address) -> Address:
    if method == _PIECES:
        kind, side = _kind(objects, position, first), _side(objects, second)
        if kind == _UNUSUAL or side == _UNUSUAL:
            return _UNUSUAL
        return _new_square_set(objects, squares_with(position.layers, piece_of(kind, side)))
    side, square = _side(objects, first), _square(objects, position, second)
    if side == _UNUSUAL or square == _UNUSUAL:
        return _UNUSUAL
    if method == _IS_PINNED:
        return _new_bool(objects, bool(_about_position(position, questions.PINNED, side) >> square & 1))
    attackers = _about_position(position, questions.ATTACKERS_OF, square << 1 | side)
    return _new_square_set(objects, attackers) if method == _ATTACKERS else _new_bool(objects, bool(attackers))


@kernel
def answer(board: Native, method: int, arguments: Address, size: int, keywords: Address) -> Address:
    headers, plies = state_of(board)
    if not is_sound(headers, plies):
        return call_method(board, "_refuse", 0)
    header, result = headers[0], _UNUSUAL
    objects, position = header.objects, plies[header.ply].position
    if keywords or size != (1 if method < _PIECES else 2 if method < _PIECE_MAP else 0):
        pass
    elif size == 1:
        result = _answer_for_one(header, plies, method, argument_at(arguments, 0))
    elif size == 2:
        result = _answer_for_two(objects, position, method, argument_at(arguments, 0), argument_at(arguments, 1))
    else:
        result = _piece_map(objects, position)
    if result == _UNUSUAL:
        return forward(tuple_item(objects, questions.IN_PYTHON + method), board, arguments, size, keywords)
    return result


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
