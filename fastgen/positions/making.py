"""Rows from FENs, boards and games."""

from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import numpy as np

from fastgen.board.base import Board
from fastgen.board.boards import as_board
from fastgen.board.position import Position
from fastgen.formats.texts import Texts, chunks_of, text_at, text_column
from fastgen.games.batch import GameBatch
from fastgen.runtime.parts.positions import first_unsound, pack_all, read_fens
from fastgen.runtime.threads import in_blocks
from fastgen.spec.arrays import Records
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, FastgenError, FenError, PositionError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.games import GAMES, game_named
from fastgen.spec.limits import is_iterable
from fastgen.spec.positions import BAD_GAME, STATUS_TEXTS, Rows, row_dtype

_LONGEST_STARTPOS = 16  # with any spaces; no FEN is as short


def flags_errors(errors: object) -> bool:
    if not isinstance(errors, str) or errors not in ("raise", "flag"):
        raise ArgumentError(f"errors must be 'raise' or 'flag', not {quote(errors)}")
    return errors == "flag"


def rows_of_fens(column: Any, game: GameSpec, chess960: bool, threads: int | None) -> Rows:
    rows = np.empty(len(column), row_dtype(game))

    def read(texts: Texts, part: Rows, block: slice) -> None:
        offsets, is_missing = texts.offsets[block.start :], texts.is_missing[block]
        read_fens[game](texts.data, offsets, is_missing, chess960, part[block])
        bad = part[block]["status"].astype(bool).nonzero()[0]
        for row in bad[offsets[bad + 1] - offsets[bad] <= _LONGEST_STARTPOS].tolist():
            if texts.data[offsets[row] : offsets[row + 1]].tobytes().strip() == b"startpos":
                part[block.start + row] = _start_row(game, chess960)

    for start, texts in chunks_of(column):
        in_blocks(partial(read, texts, rows[start:]), len(texts.is_missing), threads)
    return rows


@cache
def _start_row(game: GameSpec, chess960: bool) -> Any:
    return rows_of_fens(text_column("fens", [game.start_fen]), game, chess960, 1)[0]


def fen_error(column: Any, rows: Rows, row: int, game: GameSpec, chess960: bool) -> FastgenError:
    try:
        if (text := text_at(column, row)) is not None:
            Position.from_fen(text, game=game.name, chess960=chess960)
    except FastgenError as error:
        return type(error)(f"row {row}: {error}")
    return FenError(f"row {row}: {STATUS_TEXTS[rows[row]['status']]}{f': {quote(text)}' * (text is not None)}")


def rows_of_records(game: GameSpec, records: Records) -> Rows:
    rows = np.empty(len(records), row_dtype(game))
    pack_all[game](np.require(records, requirements=["C", "W"]), rows)
    return rows


def rows_of_users_records(records: Any, threads: int | None) -> tuple[GameSpec, Rows]:
    is_row = isinstance(records, np.ndarray) and records.ndim == 1
    game = next((game for game in GAMES.values() if is_row and records.dtype == game.dtype), None)
    if game is None:
        given = f"an array of shape {records.shape}" if isinstance(records, np.ndarray) else quote(records)
        raise ArgumentError(f"records must be a 1-D array of position records, such as board.stack(n), not {given}")
    rows = np.empty(len(records), row_dtype(game))

    def pack(block: slice) -> None:
        pack_all[game](np.require(records[block], requirements=["C", "W", "A"]), rows[block])
        if (row := first_unsound[game](rows[block])) >= 0:
            raise PositionError(f"record {block.start + row} holds no position: write records by jit.play")

    in_blocks(pack, len(rows), threads)
    return game, rows


def rows_of_boards(boards: Iterable[Board], game: str | None) -> tuple[GameSpec, Rows]:
    if not is_iterable(boards):
        raise ArgumentError(f"boards must be a list of boards, not {quote(boards)}")
    chosen, records = None if game is None else game_named(game), bytearray()
    for row, board in enumerate(map(as_board, boards)):
        if not isinstance(board, Board):
            raise ArgumentError(f"row {row}: {quote(board)} is not a board")
        if board._game is not (chosen := chosen or board._game):
            raise ArgumentError(f"row {row}: a {board.game} board cannot be among {chosen.name} positions")
        records += board._position().records.tobytes()
    chosen = chosen or CHESS
    return chosen, rows_of_records(chosen, np.frombuffer(records, chosen.dtype))


def rows_of_batch(batch: GameBatch, flags: bool) -> Rows:
    """The rows of a batch's games. If `flags`, a game with an error gets a bad row after its last position."""
    rows, places = rows_of_records(batch.spec, batch.positions), []
    for index, errors in batch.errors_by_index().items():
        if not flags:
            raise errors[0]
        places.append(batch.games["rows_stop"][index])
    bad = np.zeros(1, rows.dtype)
    bad["status"] = BAD_GAME
    return np.insert(rows, places, bad) if places else rows
