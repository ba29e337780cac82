"""Playing the main lines of scanned games into arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import inline, kernel, local_array, rarely, signed, unsigned
from fastgen.kernels import rules
from fastgen.kernels.pgn.remarks import read_remarks
from fastgen.spec import pgn as layout
from fastgen.spec.arrays import Records, Text
from fastgen.spec.records import MAX_MOVES, NOT_A_MOVE, NULL_MOVE, SECOND, Record

Array = NDArray[Any]


@kernel
def _any_move(position: Record, word: Text) -> int:
    """The code of the one legal move that fits, or NOT_A_MOVE."""
    moves = local_array(np.uint16(0), MAX_MOVES)
    return signed(moves[0]) if rules.read_move(position, word, moves) == 1 else NOT_A_MOVE


@inline
def _clear(row: Any) -> None:
    row.clock, row.eval, row.mate, row.move = math.nan, math.nan, 0, NULL_MOVE


@inline
def _replay_line(text: Text, game: Any, tokens: Array, rows: Array, positions: Records) -> None:
    row = game.rows_start
    _clear(rows[row])
    for index in range(game.tokens_start, game.tokens_stop):
        token, position = tokens[unsigned(index)], positions[unsigned(row)]
        start, stop = signed(token.start), signed(token.stop)
        if token.kind == layout.COMMENT:
            read_remarks(text, start, stop, rows[unsigned(row)], position.turn == SECOND)
        elif token.kind == layout.WORD:
            move = rules.quick_move(position, text, start, stop)
            if rarely(move == NULL_MOVE):
                move = _any_move(position, text[start:stop])
                if move == NOT_A_MOVE:
                    game.replay_fault, game.bad_token = layout.BAD_MOVE, index
                    break
            rows[unsigned(row)].move = move
            row += 1
            rules.play_or_pass(position, move, positions[unsigned(row)])
            _clear(rows[unsigned(row)])
    game.rows_stop = row + 1


@kernel
def replay(
    text: Text,
    headers: Text,
    start_fen: Text,
    chess960: bool,
    games: Array,
    tokens: Array,
    rows: Array,
    positions: Records,
) -> int:
    size = 0
    for game in games:
        game.rows_start = game.rows_stop = size
        fen = start_fen if game.fen_at == layout.NOWHERE else headers[game.fen_start : game.fen_stop]
        if game.variant == layout.OTHER_VARIANT:
            game.replay_fault = layout.BAD_VARIANT
        elif rules.read_fen(positions[size], fen, chess960 or game.variant == layout.CHESS960)[0]:
            game.replay_fault = layout.BAD_FEN
        else:
            _replay_line(text, game, tokens, rows, positions)
        size = game.rows_stop
    return size
