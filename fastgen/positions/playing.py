"""Playing one move a row, in whichever form the moves come."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from fastgen.board.move import Move
from fastgen.formats.texts import Texts, chunks_of, text_at, text_column
from fastgen.positions.array import PackedArray
from fastgen.runtime.parts import positions as compiled
from fastgen.runtime.threads import in_blocks
from fastgen.spec.arrays import Integers
from fastgen.spec.errors import ArgumentError, FastgenError, IllegalMoveError, InvalidMoveError
from fastgen.spec.positions import MISSING_MOVE, STATUS_TEXTS, VALID, Rows


def _as_codes(moves: Any) -> Any:
    """The moves as an array of codes, or None if they are not a column of integers."""
    kind = str(getattr(moves, "dtype", None) or getattr(moves, "type", "")).lower()
    is_list_of_codes = isinstance(moves, list | tuple) and all(isinstance(move, int | np.integer) for move in moves)
    if is_list_of_codes:
        return np.array([move if 0 <= move < 1 << 16 else -1 for move in moves], np.int64)
    if kind.startswith(("int", "uint")) and np.ndim(codes := np.asarray(moves)) == 1:
        return np.nan_to_num(codes, nan=-1).astype(np.int64)  # a null is no legal move
    return None


def _error(positions: PackedArray, row: int, move: int | str | None, status: int) -> FastgenError:
    try:
        if isinstance(move, str):
            positions[row].parse_move(move)
    except FastgenError as error:
        error.args = (f"row {row}: {error}",)
        return error
    kind = InvalidMoveError if status == MISSING_MOVE else IllegalMoveError
    return kind(
        f"row {row}: {STATUS_TEXTS[status]}{f' (code {move})' * (move is not None)} in {positions[row].fen()!r}"
    )


def played(positions: PackedArray, moves: Any, flags: bool, threads: int) -> tuple[Rows, Integers]:
    """The children, and the moves' codes, which mean nothing for a bad child."""
    moves = list(moves) if isinstance(moves, Iterator) else moves
    if isinstance(moves, list | tuple):
        moves = [move.uci() if isinstance(move, Move) else move for move in moves]
    given = _as_codes(moves)
    column = text_column("moves", moves) if given is None else given
    if len(column) != len(positions):
        raise ArgumentError(f"there are {len(column):,} moves for {len(positions):,} positions")
    game, rows, children = positions._game, positions._rows, np.empty(len(positions), positions._raw.dtype)
    codes = np.zeros(len(rows), np.int64) if given is None else given

    def play_texts(start: int, texts: Texts, block: slice) -> None:
        offsets, is_missing = texts.offsets[block.start :], texts.is_missing[block]
        part = slice(start + block.start, start + block.stop)
        compiled.play_texts[game](rows[part], texts.data, offsets, is_missing, codes[part], children[part])

    if given is None:
        for start, texts in chunks_of(column):
            in_blocks(partial(play_texts, start, texts), len(texts.is_missing), threads)
    else:
        in_blocks(
            lambda block: compiled.play_codes[game](rows[block], codes[block], children[block]), len(rows), threads
        )
    if not flags and (is_new := (rows["status"] == VALID) & (children["status"] != VALID)).any():
        row = int(is_new.argmax())
        raise _error(
            positions, row, text_at(column, row) if given is None else int(codes[row]), children["status"][row]
        )
    return children, codes
