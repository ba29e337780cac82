"""One position from its FEN and back, and listing and playing the moves of position records."""

import numpy as np

from fastgen.compiler import kernel, local_array, unsigned
from fastgen.compiler.native import (
    address_of,
    c_api,
    call_method,
    get_slot,
    is_sound,
    new_bool,
    set_slot,
    state_of,
    text_of,
    tuple_item,
)
from fastgen.kernels import rules, setwise
from fastgen.kernels.counting.identity import canonical
from fastgen.spec.arrays import Bytes, Integers, Moves, Records, Text, Words
from fastgen.spec.board import STATE_SLOT, Address, Native
from fastgen.spec.records import MAX_FEN_BYTES


@kernel
def read_fen(records: Records, text: Text, chess960: bool) -> tuple[int, int]:
    return rules.read_fen(records[0], text, chess960)


@kernel
def write_fen(records: Records, text: Bytes) -> int:
    return rules.write_fen(records[0], text)


@kernel
def start_at_fen(board: Native, fen_and_state: Address) -> Address:
    text = text_of(tuple_item(fen_and_state, 0))
    if get_slot(board, STATE_SLOT):
        return new_bool(False)
    if not set_slot(board, STATE_SLOT, c_api("PyByteArray_FromObject", (tuple_item(fen_and_state, 1),))):
        return 0
    first = state_of(board)[1][0]
    records = local_array(first.position, 1)
    if read_fen(records, text, False)[0] or rules.is_chess960(records[0]):
        set_slot(board, STATE_SLOT, 0)
        return new_bool(False)
    first.position = records[0]
    return new_bool(True)


@kernel
def fen(board: Native, _: Address) -> Address:
    headers, plies = state_of(board)
    if not is_sound(headers, plies):
        return call_method("_refuse", board, 0)
    records, text = local_array(plies[0].position, 1), local_array(np.uint8(0), MAX_FEN_BYTES)
    records[0] = plies[headers[0].ply].position
    return c_api("PyUnicode_FromStringAndSize", (address_of(text), write_fen(records, text)))


@kernel
def legal_moves(records: Records, moves: Moves) -> int:
    return rules.legal_moves(records[0], moves)


@kernel
def play(records: Records, move: int, children: Records) -> None:
    rules.play_or_pass(records[0], move, children[0])


@kernel
def count_children(parents: Records, moves: Moves, sizes: Integers) -> None:
    for index in range(len(parents)):
        sizes[index] = rules.legal_moves(parents[index], moves)


@kernel
def write_children(parents: Records, moves: Moves, children: Records) -> None:
    size = 0
    for parent in parents:
        for index in range(rules.legal_moves(parent, moves)):
            rules.play(parent, moves[index], children[size])
            size += 1


@kernel
def write_canonical(records: Records, rows: Words) -> None:
    for row in range(len(records)):
        for index, word in enumerate(setwise.words_in(canonical(setwise.view_of(records[row])))):
            rows[row, index] = unsigned(word)
