"""Drawing a network's input for boards, environments and batches."""

import warnings
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.board.base import Board
from fastgen.board.boards import as_board
from fastgen.board.origins import is_board_like
from fastgen.positions.buffers import buffer
from fastgen.positions.histories import HasHistories, Span, span_of_boards, span_of_positions
from fastgen.positions.planes import checked_plane_dtype, flipped_squares, piece_planes
from fastgen.positions.positions import Positions
from fastgen.runtime.parts.histories import DRAW_FRAMES, follow
from fastgen.runtime.threads import in_shares
from fastgen.selfplay.inputs import INPUTS, NetworkInput, Seen
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.histories import NO_GAME, Drawing, Followed, trail_dtype
from fastgen.spec.limits import checked_threads, is_iterable
from fastgen.spec.records import FIRST, SECOND

_ROWS_AT_ONCE = 1024  # their trails stay in the cache between the two kernels


@cache
def _drawing(kind: NetworkInput) -> Drawing:
    game, pieces = kind.game, piece_planes(kind.game, kind.pieces) + kind.first_frame
    squares = np.stack([flipped_squares(game, None), flipped_squares(game, "mirror")])
    squares = squares[::-1] if kind.far_rank_first else squares
    viewers = [FIRST, SECOND if kind.turns_for_black else FIRST]
    plane_step, square_step = (1, kind.channels) if kind.channels_last else (len(game.squares), 1)
    starts = pieces[viewers] * plane_step, squares[viewers] * square_step
    return Drawing(*starts, kind.frame_planes * plane_step, kind.channels_last)


def _seen(kind: NetworkInput, span: Span, rows: slice) -> Seen:
    lengths = span.histories.lengths[rows]
    if span.followed:
        followed = Followed._make(array[rows] for array in span.followed)
    else:
        trails, keys = np.empty(len(lengths), trail_dtype(kind.game)), np.empty((1, lengths.max() + 1), np.uint64)
        followed = Followed(np.zeros_like(lengths), trails, keys)
    follow[kind.game](span.histories, rows.start, kind.habit, followed)
    is_black, games = followed.trails["position"]["turn"] == SECOND, span.histories.games[rows]
    return Seen(kind.game, followed.trails, lengths, span.plies[rows], is_black, games, span.histories.roots)


def _draw(kind: NetworkInput, span: Span, planes: NDArray[Any], losses: set[int], share: slice) -> None:
    """`losses` gets the planes whose counters the dtype cannot hold."""
    bits = np.dtype(f"u{planes.itemsize}")
    draw, one = DRAW_FRAMES[bits.itemsize][kind.game], np.ones(1, planes.dtype).view(bits)
    for first in range(share.start, share.stop, _ROWS_AT_ONCE):
        rows = slice(first, min(first + _ROWS_AT_ONCE, share.stop))
        seen, block = _seen(kind, span, rows), planes[rows]
        levels, is_valid = np.zeros((len(block), kind.channels), planes.dtype), seen.games != NO_GAME
        shown, counters = kind.levels(seen, levels)
        for channel, values in counters.items():
            with np.errstate(all="ignore"):
                levels[:, channel] = values
            if planes.dtype.kind in "biu" and (levels[:, channel] != values).any():
                losses.add(channel)
        cells = block.reshape(len(block), -1).view(bits)
        draw(seen.trails, seen.lengths, shown * is_valid, _drawing(kind), levels.view(bits), one, cells)
        if kind.touch_up:
            kind.touch_up(seen, block.transpose(0, 3, 1, 2) if kind.channels_last else block)
        cells[~is_valid] = 0


def _check_game(name: str, game: GameSpec, where: str = "") -> None:
    if game is not INPUTS[name].game:
        raise ArgumentError(f"{where}Encoding({name!r}) is for {INPUTS[name].game.name}, not for {game.name}")


def _spans(name: str, source: Any) -> AbstractContextManager[list[Span]]:
    if isinstance(source, Positions | HasHistories):
        _check_game(name, source._game)
        return nullcontext([span_of_positions(source)]) if isinstance(source, Positions) else source._spans(name)
    if isinstance(source, str | bytes) or not is_iterable(source):
        sources = "a board, a list of boards, an Environment, Positions or a batch from scan"
        raise ArgumentError(f"observe takes {sources}, not {quote(source)}")
    boards = list(map(as_board, source))
    for row, board in enumerate(boards):
        if not isinstance(board, Board):
            raise ArgumentError(f"row {row}: {quote(board)} is not a board")
        _check_game(name, board._game, f"row {row}: ")
    return nullcontext([span_of_boards(INPUTS[name].game, boards)])


def observed(name: str, source: Any, dtype: Any, out: Any, threads: int | None) -> NDArray[Any]:
    kind, is_single = INPUTS[name], is_board_like(source)
    dtype, threads = checked_plane_dtype(dtype, out, kind.dtype), checked_threads(threads)
    board = kind.game.ranks, kind.game.files
    shape, losses = (*board, kind.channels) if kind.channels_last else (kind.channels, *board), set[int]()
    with _spans(name, [source] if is_single else source) as spans:
        rows = sum(len(span.plies) for span in spans)
        result = buffer(out, shape if is_single else (rows, *shape), dtype)
        is_too_wide = dtype.itemsize not in DRAW_FRAMES  # a long double
        planes = rest = np.empty((rows, *shape), np.float32) if is_too_wide else result.reshape(rows, *shape)
        for span in spans:
            in_shares(partial(_draw, kind, span, rest, losses), len(span.plies), threads)
            rest = rest[len(span.plies) :]
    if is_too_wide:
        result[...] = planes.reshape(result.shape)
    if losses:
        numbers = " and ".join(map(str, sorted(losses)))
        warnings.warn(f"{dtype} cannot hold the counter in plane {numbers} of {name}; use a float dtype", stacklevel=3)
    return result if out is None else out
