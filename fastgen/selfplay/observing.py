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
from fastgen.runtime.parts.histories import DRAW_FRAMES, recall
from fastgen.runtime.threads import in_shares
from fastgen.selfplay.inputs import INPUTS, Input, Seen
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.histories import BY_THE_RULES, FRAMES, NO_GAME, Drawing, Past
from fastgen.spec.limits import checked_threads, is_iterable
from fastgen.spec.records import FIRST, SECOND

_ROWS_AT_ONCE = 1024  # their frames stay in the cache between the two kernels


@cache
def _drawing(kind: Input) -> Drawing:
    game, pieces = kind.game, piece_planes(kind.game, kind.pieces) + kind.first_frame
    squares = np.stack([flipped_squares(game, None), flipped_squares(game, "mirror")])
    squares = squares[::-1] if kind.far_rank_first else squares
    viewers = [FIRST, SECOND if kind.turns_for_black else FIRST]
    plane_step, square_step = (1, kind.channels) if kind.channels_last else (len(game.squares), 1)
    starts = pieces[viewers] * plane_step, squares[viewers] * square_step
    return Drawing(*starts, kind.frame_planes * plane_step, kind.channels_last)


def _recalled(kind: Input, span: Span, first: int, stop: int) -> Seen:
    size, lengths = stop - first, span.histories.lengths[first:stop]
    past = Past(
        frames=np.empty(size * FRAMES, kind.game.dtype),
        is_repeated=np.zeros((size, FRAMES), np.bool_),
        double_steps=np.zeros((size, FRAMES), np.uint8),
        castling=np.zeros(size, np.uint8),
        clocks=np.zeros(size, np.int64),
    )
    keys = np.empty(lengths.max() + 1, np.uint64)
    recall[kind.game](span.histories, first, stop, kind.habit or BY_THE_RULES, keys, past)
    return Seen(kind.game, past, lengths, span.plies[first:stop], past.frames["turn"][::FRAMES] == SECOND)


def _draw(kind: Input, span: Span, planes: NDArray[Any], losses: set[int], share: slice) -> None:
    """`losses` gets the planes whose counters the dtype cannot hold."""
    bits = np.dtype(f"u{planes.itemsize}")
    for first in range(share.start, share.stop, _ROWS_AT_ONCE):
        stop = min(first + _ROWS_AT_ONCE, share.stop)
        seen, block = _recalled(kind, span, first, stop), planes[first:stop]
        exact, is_valid = np.zeros((len(block), kind.channels), np.float32), span.histories.games[first:stop] != NO_GAME
        shown = kind.levels(seen, exact) * is_valid
        with np.errstate(all="ignore"):
            levels = exact.astype(planes.dtype, copy=False)
        if planes.dtype.kind in "biu" and (is_lost := levels != exact).any():
            losses.update(is_lost.any(axis=0).nonzero()[0].tolist())
        cells, one = block.reshape(len(block), -1).view(bits), np.ones(1, planes.dtype).view(bits)
        DRAW_FRAMES[bits.itemsize][kind.game](seen.past.frames, shown, _drawing(kind), levels.view(bits), one, cells)
        if kind.touch_up:
            kind.touch_up(seen, block.transpose(0, 3, 1, 2) if kind.channels_last else block)
        cells[~is_valid] = 0


def _check_game(name: str, game: GameSpec, where: str = "") -> None:
    if game is not INPUTS[name].game:
        raise ArgumentError(f"{where}Encoding({name!r}) is for {INPUTS[name].game.name}, not for {game.name}")


def _spans(name: str, source: Any) -> AbstractContextManager[list[Span]]:
    if isinstance(source, Positions | HasHistories):
        _check_game(name, source._game)
        if isinstance(source, Positions):
            return nullcontext([span_of_positions(source)])
        return nullcontext([span_of_positions(source.positions)]) if INPUTS[name].habit is None else source._spans()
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
