"""Positions as the input planes of a network. `docs/selfplay.md` defines them."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import inline, kernel, local_array, signed
from fastgen.kernels import rules
from fastgen.kernels.common.placement import FIRST, PIECE_CODES, SECOND, piece_at
from fastgen.kernels.common.record import Records
from fastgen.kernels.positions.features import TO_MOVE
from fastgen.kernels.positions.rows import VALID, Rows, unpack
from fastgen.positions.array import PackedArray
from fastgen.positions.buffers import buffer, checked_dtype
from fastgen.runtime.threads import in_shares
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.games import CHESS, XIANGQI, GameSpec

Bytes = NDArray[np.uint8]
_PIECE_ORDER = {CHESS: "pnbrqk", XIANGQI: "kabnrcp"}
_RIGHTS, _RIGHTS_OF_A_SIDE = 4, 2
_STATE_PLANES = {CHESS: _RIGHTS + 2, XIANGQI: 1}  # castling and en passant, then the turn


class _Layout(NamedTuple):
    """In bytes, so that one kernel serves every dtype and both channel orders."""

    piece_starts: NDArray[np.int64]  # by viewer and piece
    square_starts: NDArray[np.int64]  # by viewer and square
    state_starts: NDArray[np.int64]
    one: Bytes


def checked_flip(flip: object) -> str | None:
    if flip is not None and not (isinstance(flip, str) and flip in ("mirror", "rotate")):
        raise ArgumentError(f"flip must be 'mirror', 'rotate' or None, not {quote(flip)}")
    return flip


def flipped_squares(game: GameSpec, flip: str | None) -> NDArray[np.int64]:
    """Where Black sees each square."""
    board = np.arange(len(game.squares)).reshape(game.ranks, game.files)
    return board[:: -1 if flip else 1, :: -1 if flip == "rotate" else 1].flatten()


@inline
def _mark(layout: _Layout, cells: Bytes, start: int) -> None:
    for byte in range(len(layout.one)):
        cells[start + byte] = layout.one[byte]


@inline
def _fill(layout: _Layout, cells: Bytes, plane: int) -> None:
    for square in range(layout.square_starts.shape[1]):
        _mark(layout, cells, layout.state_starts[plane] + layout.square_starts[FIRST, square])


@kernel
def _draw(like: Records, rows: Rows, side: int, layout: _Layout, planes: Bytes) -> None:
    position, states = local_array(like[0], 1)[0], len(layout.state_starts)
    for index in range(len(rows)):
        cells = planes[index]
        cells.fill(0)
        if rows[index].status != VALID:
            continue
        unpack(rows[index], position)
        viewer = signed(position.turn) if side == TO_MOVE else side
        for square in rules.occupied_by(position, FIRST) | rules.occupied_by(position, SECOND):
            start = layout.piece_starts[viewer, piece_at(position.layers, square)]
            _mark(layout, cells, start + layout.square_starts[viewer, square])
        if states == 0:
            continue
        castling, en_passant = rules.legal_rights(position)
        for right in range(_RIGHTS):
            if castling >> right & 1:
                _fill(layout, cells, right ^ viewer * _RIGHTS_OF_A_SIDE)
        if en_passant:
            _mark(layout, cells, layout.state_starts[_RIGHTS] + layout.square_starts[viewer, en_passant])
        if position.turn == FIRST:
            _fill(layout, cells, states - 1)


@cache
def _layout(game: GameSpec, flip: str | None, channels_last: bool, channels: int, dtype: np.dtype[Any]) -> _Layout:
    order, squares = _PIECE_ORDER[game], np.stack([flipped_squares(game, None), flipped_squares(game, flip)])
    channel_step, square_step = np.multiply((1, channels) if channels_last else (len(game.squares), 1), dtype.itemsize)
    pieces = np.zeros((2, PIECE_CODES), np.int64)
    for code, piece in game.pieces.items():
        for viewer, is_own in ((FIRST, piece.color), (SECOND, not piece.color)):
            pieces[viewer, code] = order.index(piece.symbol().lower()) + (0 if is_own else len(order))
    states = np.arange(2 * len(order), channels)
    return _Layout(
        pieces * channel_step, squares * square_step, states * channel_step, np.ones(1, dtype).view(np.uint8)
    )


def planes_of(
    positions: PackedArray,
    side: int,
    flip: str | None,
    channels_last: bool,
    state: bool,
    dtype: Any,
    out: Any,
    threads: int | None,
) -> NDArray[Any]:
    game, rows, like, dtype = positions._game, positions._rows, positions._like, checked_dtype(dtype, out, np.float32)
    if not dtype.isnative or dtype.kind not in "biuf" and dtype.name != "bfloat16":
        raise ArgumentError(f"planes must have a bool, integer or float dtype in the machine's byte order, not {dtype}")
    channels = 2 * len(_PIECE_ORDER[game]) + state * _STATE_PLANES[game]
    shape = (game.ranks, game.files, channels) if channels_last else (channels, game.ranks, game.files)
    planes, layout = buffer(out, (len(rows), *shape), dtype), _layout(game, flip, channels_last, channels, dtype)
    cells = planes.reshape(len(rows), channels * len(game.squares)).view(np.uint8)
    in_shares(lambda share: _draw(like, rows[share], side, layout, cells[share]), len(rows), threads)
    return planes if out is None else out
