"""Positions as the input planes of a network. `docs/selfplay.md` defines them."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.positions.array import PackedArray
from fastgen.positions.buffers import buffer, checked_dtype
from fastgen.runtime.parts.positions import count_pieces, draw_planes, list_features
from fastgen.runtime.threads import in_blocks, in_shares
from fastgen.spec.arrays import Integers
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.positions import MIRROR, NO_FLIP, RIGHTS, ROTATE, PlaneLayout
from fastgen.spec.records import FIRST, PIECE_CODES, SECOND
from fastgen.spec.xiangqi import XIANGQI

_PIECE_ORDER = {CHESS: "pnbrqk", XIANGQI: "kabnrcp"}
_STATE_PLANES = {CHESS: RIGHTS + 2, XIANGQI: 1}  # castling and en passant, then the turn


def checked_flip(flip: object) -> str | None:
    if flip is not None and not (isinstance(flip, str) and flip in ("mirror", "rotate")):
        raise ArgumentError(f"flip must be 'mirror', 'rotate' or None, not {quote(flip)}")
    return flip


def flipped_squares(game: GameSpec, flip: str | None) -> NDArray[np.int64]:
    """Where Black sees each square."""
    board = np.arange(len(game.squares)).reshape(game.ranks, game.files)
    return board[:: -1 if flip else 1, :: -1 if flip == "rotate" else 1].flatten()


def checked_plane_dtype(dtype: Any, out: object, default: type) -> np.dtype[Any]:
    chosen = checked_dtype(dtype, out, default)
    if not chosen.isnative or chosen.kind not in "biuf" and chosen.name != "bfloat16":
        raise ArgumentError(
            f"planes must have a bool, integer or float dtype in the machine's byte order, not {chosen}"
        )
    return chosen


def piece_planes(game: GameSpec, order: str) -> Integers:
    """Each piece's plane, by viewer and the kernels' number. The viewer's own pieces come first."""
    planes = np.zeros((2, PIECE_CODES), np.int64)
    for code, piece in game.pieces.items():
        for viewer, is_own in ((FIRST, piece.color), (SECOND, not piece.color)):
            planes[viewer, code] = order.index(piece.symbol().lower()) + (0 if is_own else len(order))
    return planes


@cache
def _layout(game: GameSpec, flip: str | None, channels_last: bool, channels: int, dtype: np.dtype[Any]) -> PlaneLayout:
    order, squares = _PIECE_ORDER[game], np.stack([flipped_squares(game, None), flipped_squares(game, flip)])
    channel_step, square_step = np.multiply((1, channels) if channels_last else (len(game.squares), 1), dtype.itemsize)
    pieces, states = piece_planes(game, order), np.arange(2 * len(order), channels)
    return PlaneLayout(
        pieces * channel_step, squares * square_step, states * channel_step, np.ones(1, dtype).view(np.uint8)
    )


def pieces_by_plane(game: GameSpec) -> Integers:
    """The kernels' numbers: White's or Red's pieces, then Black's."""
    codes = game.codes
    return np.array([codes[letter] for letter in _PIECE_ORDER[game].upper() + _PIECE_ORDER[game]], np.int64)


def features_of(positions: PackedArray, side: int, flip: str | None, threads: int | None) -> tuple[Any, Integers]:
    game, rows, offsets = positions._game, positions._rows, np.zeros(len(positions) + 1, np.int64)
    in_blocks(lambda block: count_pieces[game](rows[block], offsets[1:][block]), len(rows), threads)
    indices = np.empty(offsets.cumsum(out=offsets)[-1], np.int32)
    arguments = side, {None: NO_FLIP, "mirror": MIRROR, "rotate": ROTATE}[flip], pieces_by_plane(game)
    in_blocks(
        lambda block: list_features[game](rows[block], *arguments, indices[offsets[block.start] :]), len(rows), threads
    )
    return indices, offsets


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
    game, rows, dtype = positions._game, positions._rows, checked_plane_dtype(dtype, out, np.float32)
    channels = 2 * len(_PIECE_ORDER[game]) + state * _STATE_PLANES[game]
    shape = (game.ranks, game.files, channels) if channels_last else (channels, game.ranks, game.files)
    planes, layout = buffer(out, (len(rows), *shape), dtype), _layout(game, flip, channels_last, channels, dtype)
    cells = planes.reshape(len(rows), channels * len(game.squares)).view(np.uint8)
    in_shares(lambda share: draw_planes[game](rows[share], side, layout, cells[share]), len(rows), threads)
    return planes if out is None else out
