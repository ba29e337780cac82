"""The compiled methods of a board. `spec/board.py` describes the memory that they work on.

They hold the GIL or the state's lock, get Python objects as their addresses, and return a new reference, or 0 with an
exception set. They serve the usual case and leave any other, errors included, to Python's version of the method.
"""

import numpy as np

from fastgen.compiler import WideBitboard, inline, kernel, local_array, signed, unsigned
from fastgen.compiler.native import (
    argument_at,
    call_method,
    class_of,
    forward,
    get_slot,
    int_value,
    is_sound,
    new_bool,
    new_dict,
    new_int,
    new_list,
    new_none,
    new_pair,
    new_reference,
    python_object,
    release,
    set_dict_item,
    set_list_item,
    set_slot,
    small_int,
    state_of,
    text_of,
    tuple_item,
)
from fastgen.kernels import rules
from fastgen.kernels.common.placement import piece_at, piece_of, squares_with
from fastgen.kernels.endings import effect_on, ending
from fastgen.kernels.square_sets import combine as combine
from fastgen.kernels.square_sets import iterate as iterate
from fastgen.kernels.square_sets import new_square_set
from fastgen.spec import board as questions
from fastgen.spec.arrays import Moves, Records, Text, Words
from fastgen.spec.board import (
    BY_SIDE_SLOT,
    LISTS,
    UNLISTED,
    Address,
    Header,
    Native,
    Objects,
    OneHeader,
    Plies,
    Quick,
    QuickProperty,
)
from fastgen.spec.endings import FORCED_CHESS_DRAWS, LOSS, XIANGQI_DRAWS, DrawRules
from fastgen.spec.pieces import PieceType
from fastgen.spec.records import FIRST, MAX_MOVES, MOVE_CODES, NULL_MOVE, PIECE_CODES, SECOND, Record

_ABOUT_MOVES = questions.IS_LEGAL, questions.IS_CAPTURE, questions.EFFECT, questions.MOVE_TEXT, questions.PUSH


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
    header.listed[header.ply % LISTS] = header.by_side_ply = UNLISTED


@inline
def _move_list(board: Native, only_captures: bool) -> Address:
    headers, plies = state_of(board)
    if not is_sound(headers, plies):
        return call_method("_refuse", board, 0)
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
    return call_method("_parse_move", board, text)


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
    return call_method("_push", board, move)


@kernel
def pop(board: Native, _: Address) -> Address:
    headers, plies = state_of(board)
    if not is_sound(headers, plies) or headers[0].ply == 0:
        return call_method("_pop", board, 0)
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
    if question == questions.PINNED:
        return WideBitboard(rules.pinned(position, argument & 1))
    return ~WideBitboard(0)  # no answer has all bits set


@kernel
def ask(board: Native, request: Address) -> Address:
    number = int_value(request)
    if number == -1:
        return 0
    headers, plies = state_of(board)
    if not is_sound(headers, plies):
        return call_method("_refuse", board, 0)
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
    elif question in _ABOUT_MOVES:
        answer = _about_move(header, plies, question, argument)
    else:
        found = _about_position(plies[header.ply].position, question, argument)
        return new_int(found) if ~found else call_method("_unknown", board, 0)
    return new_int(WideBitboard(answer))


_UNUSUAL = -1  # an argument, or a call, that is left to Python
_LAST_PIECE_TYPE = int(max(PieceType))
_INT, _PIECE_TYPE = "builtins:int", "fastgen.spec.pieces:PieceType"
_PIECES, _PIECE_TYPES, _COLORS, _IN_PYTHON, _SIDES = map(
    Objects._fields.index, ("pieces", "piece_types", "colors", "in_python", "sides")
)
_SPELLINGS = len(Objects._field_defaults["sides"])


@inline
def _object(objects: Address, field: int, index: int) -> Address:
    return tuple_item(tuple_item(objects, field), index)


@inline
def _square(position: Record, given: Address) -> int:
    square = small_int(given) if class_of(given) == python_object(_INT) else _UNUSUAL
    return square if 0 <= square < rules.facts(position).squares else _UNUSUAL


@inline
def _side(objects: Address, given: Address) -> int:
    for index in range(_SPELLINGS):
        if given == _object(objects, _SIDES, index):
            return index & 1
    return _UNUSUAL


@inline
def _kind(position: Record, given: Address) -> int:
    piece_type = small_int(given) if class_of(given) in (python_object(_INT), python_object(_PIECE_TYPE)) else _UNUSUAL
    kind = rules.facts(position).kinds >> 4 * piece_type & 15 if 0 <= piece_type <= _LAST_PIECE_TYPE else 0
    return kind if kind else _UNUSUAL


@inline
def _piece_map(objects: Address, position: Record) -> Address:
    own = local_array(position, 1)
    own[0] = position
    found = new_dict()  # from here on the state may have moved
    for square in rules.occupied_by(own[0], 0) | rules.occupied_by(own[0], 1):
        if found and set_dict_item(found, square, _object(objects, _PIECES, piece_at(own[0].layers, square))):
            return release(found)
    return found


@inline
def _answer_for_none(header: Header, plies: Plies, method: int) -> Address:
    position = plies[header.ply].position
    if method == Quick.piece_map:
        return _piece_map(header.objects, position)
    if method == Quick.is_insufficient_material:
        return new_bool(bool(_about_position(position, questions.LACKS_MATERIAL, 0)))
    is_check = bool(_about_position(position, questions.CHECKERS, 0))
    if method == Quick.is_check:
        return new_bool(is_check)
    if method != Quick.is_checkmate and method != Quick.is_stalemate:
        return _UNUSUAL
    return new_bool(is_check == (method == Quick.is_checkmate) and not header.sizes[current_list(header, plies)])


@inline
def _answer_for_move(position: Record, method: int, move: int) -> Address:
    if method == Quick.is_capture:
        return new_bool(rules.is_capture(position, move))
    if method == Quick.is_castling:
        return new_bool(rules.is_castling(position, move))
    if method == Quick.is_en_passant:
        return new_bool(rules.is_en_passant(position, move))
    if method != Quick.gives_check:
        return _UNUSUAL
    child = local_array(position, 1)[0]
    _play(position, move, child)
    return new_bool(bool(_about_position(child, questions.CHECKERS, 0)))


@inline
def _answer_for_one(header: Header, plies: Plies, method: int, given: Address) -> Address:
    objects, position = header.objects, plies[header.ply].position
    if method == Quick.king:
        side = _side(objects, given)
        return _UNUSUAL if side == _UNUSUAL else new_int(WideBitboard(rules.king_of(position, side)))
    square = _square(position, given)
    if square == _UNUSUAL:
        move = _legal_code(header, plies, given, False)
        return _UNUSUAL if move == NULL_MOVE else _answer_for_move(position, method, move)
    if method == Quick.attacks:
        return new_square_set(_about_position(position, questions.ATTACKS_FROM, square))
    piece = piece_at(position.layers, square)
    if method == Quick.piece_at:
        return new_reference(_object(objects, _PIECES, piece))
    if method == Quick.piece_type_at:
        return new_reference(_object(objects, _PIECE_TYPES, piece))
    return new_reference(_object(objects, _COLORS, piece)) if method == Quick.color_at else _UNUSUAL


@inline
def _answer_for_two(objects: Address, position: Record, method: int, first: Address, second: Address) -> Address:
    if method == Quick.pieces:
        kind, side = _kind(position, first), _side(objects, second)
        if kind == _UNUSUAL or side == _UNUSUAL:
            return _UNUSUAL
        return new_square_set(squares_with(position.layers, piece_of(kind, side)))
    side, square = _side(objects, first), _square(position, second)
    if side == _UNUSUAL or square == _UNUSUAL:
        return _UNUSUAL
    if method == Quick.is_pinned:
        return new_bool(bool(_about_position(position, questions.PINNED, side) >> square & 1))
    attackers = _about_position(position, questions.ATTACKERS_OF, square << 1 | side)
    if method == Quick.attackers:
        return new_square_set(attackers)
    return new_bool(bool(attackers)) if method == Quick.is_attacked_by else _UNUSUAL


@kernel
def answer(board: Native, method: int, arguments: Address, size: int, keywords: Address) -> Address:
    headers, plies = state_of(board)
    if not is_sound(headers, plies):
        return call_method("_refuse", board, 0)
    header, result = headers[0], _UNUSUAL
    objects, position = header.objects, plies[header.ply].position
    if keywords:
        pass
    elif size == 0:
        result = _answer_for_none(header, plies, method)
    elif size == 1:
        result = _answer_for_one(header, plies, method, argument_at(arguments, 0))
    elif size == 2:
        result = _answer_for_two(objects, position, method, argument_at(arguments, 0), argument_at(arguments, 1))
    return (
        forward(_object(objects, _IN_PYTHON, method), board, arguments, size, keywords)
        if result == _UNUSUAL
        else result
    )


@inline
def _by_side(board: Native, header: Header, position: Record) -> Address:
    if header.by_side_ply == header.ply + 1 and get_slot(board, BY_SIDE_SLOT):
        return new_reference(get_slot(board, BY_SIDE_SLOT))
    set_slot(board, BY_SIDE_SLOT, 0)
    header.by_side_ply = header.ply + 1
    black = new_square_set(WideBitboard(rules.occupied_by(position, SECOND)))
    white = new_square_set(WideBitboard(rules.occupied_by(position, FIRST)))
    pair = new_pair(black, white) if black and white else 0  # from here on the state may have moved
    release(black)
    release(white)
    return pair and new_reference(set_slot(board, BY_SIDE_SLOT, pair))


@kernel
def get_property(board: Native, which: int, _: Address) -> Address:
    headers, plies = state_of(board)
    if not is_sound(headers, plies):
        return call_method("_refuse", board, 0)
    header, position = headers[0], plies[headers[0].ply].position
    if which == QuickProperty.turn:
        return new_reference(_object(header.objects, _SIDES, signed(position.turn)))
    if which == QuickProperty.occupied:
        return new_square_set(WideBitboard(rules.occupied_by(position, FIRST) | rules.occupied_by(position, SECOND)))
    if which == QuickProperty.occupied_co:
        return _by_side(board, header, position)
    if which == QuickProperty.key:
        return new_int(WideBitboard(position.key))
    if which == QuickProperty.halfmove_clock:
        return new_int(WideBitboard(position.halfmove_clock))
    if which == QuickProperty.fullmove_number:
        return new_int(WideBitboard(position.fullmove_number))
    return call_method("_unknown", board, 0)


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
