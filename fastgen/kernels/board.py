"""The memory of a board, and the native methods that walk a tree in it.

The state is a header, then an entry for each ply. Native methods serve the usual case and leave any
other, errors included, to Python's version of the method, whose name starts with an underscore.
"""

from functools import cache
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import inline, kernel, local_array, signed, unsigned
from fastgen.compiler.native import (
    Address,
    Native,
    call_method,
    new_list,
    new_none,
    new_reference,
    set_list_item,
    state_of,
    text_of,
    tuple_item,
)
from fastgen.kernels import rules
from fastgen.kernels.common.record import Moves
from fastgen.kernels.rules import MAX_MOVES
from fastgen.spec.games import GameSpec

# `push` checks a move against its position's list, so the lists of the last few plies are kept.
LISTS = 4
_UNLISTED = 0

Entries: TypeAlias = NDArray[Any]


class Header(Protocol):
    ply: int
    table: Address  # of the game's `move_table`
    listed: NDArray[np.int64]  # for each list: 1 + the ply that it belongs to, or _UNLISTED,
    sizes: NDArray[np.int64]
    hints: NDArray[np.int64]  # where to look first for a move,
    lists: Moves  # and its codes


@cache
def layout(game: GameSpec) -> tuple[np.dtype[Any], np.dtype[Any]]:
    """The header, and an entry: a position and the move that led to it."""
    for_each_list = [(name, np.int64, LISTS) for name in ("listed", "sizes", "hints")]
    header = [("ply", np.int64), ("table", np.int64), *for_each_list, ("lists", np.uint16, (LISTS, game.max_moves))]
    return np.dtype(header, align=True), np.dtype([("position", game.dtype), ("move", np.uint16)], align=True)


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
