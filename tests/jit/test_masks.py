"""Masks and keys in users' code: the same answers compiled and in Python, and no signed or float arithmetic."""

import numba
import numpy as np
import pytest

from fastgen import ChessBoard, XiangqiBoard, jit
from tests.support.boards import BOARDS

ENTRY = np.dtype([("key", np.uint64), ("check", np.uint16)])
both_ways = pytest.mark.parametrize("way", [numba.njit, lambda function: function], ids=["numba", "python"])


def use_mask(position):
    mask, total = jit.occupied_by(position, jit.BLACK), 0
    for square in mask & ~jit.pieces(position, jit.PAWN, jit.BLACK):
        total += square
    last = mask if total else 0
    return (
        total,
        len(mask),
        (mask & mask - 1) >> 1,
        mask & -mask,
        last >> 60,
        63 in mask,
        -1 in mask,
        191 in mask,
        mask << 65,
    )


@both_ways
def test_masks(game, way):
    board, bits = BOARDS[game](), 64 if game == "chess" else 128
    mask = int(board.occupied_co[0])
    total = sum(square for square, piece in board.piece_map().items() if piece.symbol() in "rnbqkac")
    expected = total, 16, (mask & mask - 1) >> 1, mask & -mask, mask >> 60, bool(mask >> 63 & 1), False, False
    assert way(use_mask)(board.stack(1)[0]) == (*expected, (mask << 65 % bits) % (1 << bits))


def use_key(position, keys, rows, entries):
    key = jit.key(position)
    keys[key & 7] = key
    rows[key % 7, key >> 63] = key ^ 1
    entries[0]["key"], entries[0]["check"] = key, key >> 48
    is_stored = keys[key & 7] == key and key == entries[0]["key"] and rows[key % 7, 1] ^ key == 1
    return is_stored, key == key - 1, key % 1000, np.uint64(key), int(key >> 1) - 1, (5, 6)[key >> 63], hash(key)


@both_ways
def test_keys(way):
    board = XiangqiBoard()
    keys, rows, entries, key = np.zeros(8, np.uint64), np.zeros((7, 2), np.uint64), np.zeros(1, ENTRY), board.key
    assert key >> 63
    assert way(use_key)(board.stack(1)[0], keys, rows, entries) == (
        True,
        False,
        key % 1000,
        key,
        key // 2 - 1,
        6,
        hash(key),
    )
    assert keys[key & 7] == key
    assert rows[key % 7, 1] == key ^ 1
    assert entries.tolist() == [(key, key >> 48)]


@numba.njit
def count_keys(stack):
    seen = {jit.key(stack[0]): 0}
    for position in stack:
        seen[jit.key(position)] = seen.get(jit.key(position), 0) + 1
    return len(seen), seen[jit.key(stack[0])]


def test_keys_in_a_dict():
    stack = ChessBoard().stack(3)
    jit.play_null(stack[0], stack[1])
    assert count_keys(stack) == (2, 2)


def test_a_mask_from_python_is_a_constant_or_an_argument():
    position = XiangqiBoard().stack(1)[0]
    last_rank = jit.mask(position, 0x1FF << 81)
    assert numba.njit(lambda position: len(jit.occupied(position) & last_rank))(position) == 9
    assert numba.njit(lambda mask: (mask, len(mask)))(last_rank) == (0x1FF << 81, 9)
    assert isinstance(last_rank, int)


def test_int_is_exact_or_refuses():
    with pytest.raises(OverflowError, match="int64"):
        numba.njit(lambda position: int(jit.key(position)) % 1000)(XiangqiBoard().stack(1)[0])


@both_ways
def test_a_mask_serves_where_an_integer_is_asked_for(way):
    def use(position):
        return jit.is_legal(position, jit.key(position) & 0), jit.mask(position, jit.occupied(position)).bit_count()

    assert way(use)(XiangqiBoard().stack(1)[0]) == (False, 32)


def test_a_wide_mask_is_never_cut_to_fit():
    @numba.njit
    def store(position, side, words):
        words[0] = jit.occupied_by(position, side)

    board, words = XiangqiBoard(), np.zeros(1, np.uint64)
    store(board.stack(1)[0], jit.RED, words)
    assert words[0] == int(board.occupied_co[1])
    with pytest.raises(OverflowError, match="64 bits"):
        store(board.stack(1)[0], jit.BLACK, words)
