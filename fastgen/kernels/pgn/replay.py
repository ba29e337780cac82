"""Playing the main lines of scanned games into arrays, with the clocks and evaluations in their comments."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import inline, kernel, local_array, rarely, signed, unsigned
from fastgen.kernels import rules
from fastgen.kernels.pgn.remarks import clear_remarks, read_remarks
from fastgen.kernels.pgn.text import byte_of, is_digit, is_letter
from fastgen.spec import pgn
from fastgen.spec.arrays import Records, Text
from fastgen.spec.pgn import AS_ON_A_BOARD, Games, Tokens
from fastgen.spec.records import MAX_MOVES, NOT_A_MOVE, NULL_MOVE, SECOND, Record


@kernel
def _any_move(position: Record, word: Text, first_rank: int) -> int:
    move = NOT_A_MOVE if first_rank == AS_ON_A_BOARD else rules.read_ranked_move(position, word, first_rank)
    # ICCS always counts from 0. WXF and Chinese name no rank, so they go with either numbering.
    is_iccs = len(word) > 3 and is_digit(byte_of(word, len(word) - 1)) and is_letter(byte_of(word, len(word) - 2))
    if move >= 0 or first_rank == 1 and is_iccs:
        return max(move, NOT_A_MOVE)
    moves = local_array(np.uint16(0), MAX_MOVES)
    return signed(moves[0]) if rules.read_move(position, word, moves) == 1 else NOT_A_MOVE


@inline
def move_of(position: Record, text: Text, start: int, stop: int, first_rank: int) -> int:
    """The code of the one legal move that fits, or NOT_A_MOVE."""
    is_usual = not rules.is_xiangqi(position) or first_rank == AS_ON_A_BOARD
    move = rules.quick_move(position, text, start, stop) if is_usual else NULL_MOVE
    if rarely(move == NULL_MOVE):
        return _any_move(position, text[start:stop], AS_ON_A_BOARD if is_usual else first_rank)
    return move


@kernel
def _replay_line(text: Text, game: Any, tokens: Tokens, rows: NDArray[Any], positions: Records) -> None:
    row, first_rank, game.replay_fault = game.rows_start, game.first_rank, pgn.NO_FAULT
    clear_remarks(rows[row])
    for index in range(game.tokens_start, game.tokens_stop):
        token, position = tokens[unsigned(index)], positions[unsigned(row)]
        start, stop = signed(token.start), signed(token.stop)
        if token.kind == pgn.COMMENT:
            read_remarks(text, start, stop, rows[unsigned(row)], position.turn == SECOND)
        elif token.kind == pgn.WORD:
            move = move_of(position, text, start, stop, first_rank)
            if rarely(move == NOT_A_MOVE):
                game.replay_fault, game.bad_token = pgn.BAD_MOVE, index
                break
            rows[unsigned(row)].move = move
            row += 1
            rules.play_or_pass(position, move, positions[unsigned(row)])
            clear_remarks(rows[unsigned(row)])
    game.rows_stop = row + 1


@inline
def _first_difference(text: Text, game: Any, tokens: Tokens, rows: NDArray[Any], positions: Records) -> int:
    """The first token that means another move if ranks count from 1 than the one in `rows`, or NOWHERE."""
    row = game.rows_start
    for index in range(game.tokens_start, game.tokens_stop):
        token = tokens[index]
        if token.kind == pgn.WORD and row + 1 < game.rows_stop:
            if move_of(positions[row], text, signed(token.start), signed(token.stop), 1) != rows[row].move:
                return index
            row += 1
    return pgn.NOWHERE


@kernel
def _settle_ranks(text: Text, game: Any, tokens: Tokens, rows: NDArray[Any], positions: Records) -> None:
    """Find whether a xiangqi game counts ranks from 0 or 1. Whichever gets further wins; a tie is an error."""
    reached, usual, stated = local_array(0, 2), game.rows_stop, game.first_rank
    for first_rank in (1, 0):
        game.first_rank = first_rank
        _replay_line(text, game, tokens, rows, positions)
        reached[first_rank] = game.rows_stop if game.stated_ranks in (pgn.NOWHERE, first_rank) else 0
    if max(reached[0], reached[1]) <= usual:
        game.first_rank = stated
    elif reached[0] != reached[1]:
        game.first_rank = int(reached[1] > reached[0])
    elif _first_difference(text, game, tokens, rows, positions) != pgn.NOWHERE:
        all_tokens, game.tokens_stop = game.tokens_stop, _first_difference(text, game, tokens, rows, positions)
        _replay_line(text, game, tokens, rows, positions)
        game.replay_fault, game.bad_token, game.tokens_stop = pgn.TWO_READINGS, game.tokens_stop, all_tokens
        return
    _replay_line(text, game, tokens, rows, positions)


@kernel
def _read_fen(position: Record, fen: Text, chess960: bool) -> int:
    return rules.read_fen(position, fen, chess960)[0]


@inline
def _set_up(position: Record, fen: Text, chess960: bool) -> bool:
    """Whether the FEN is sound. A game from a Chess960 array is Chess960 even without a Variant tag."""
    fault = _read_fen(position, fen, chess960)
    if not fault and not chess960 and rules.starts_chess960(position):
        fault = _read_fen(position, fen, True)
    return not fault


@kernel
def replay(
    text: Text,
    headers: Text,
    start_fen: Text,
    chess960: bool,
    games: Games,
    tokens: Tokens,
    rows: NDArray[Any],
    positions: Records,
) -> int:
    size = 0
    for game in games:
        game.rows_start = game.rows_stop = size
        fen = start_fen if game.fen_at == pgn.NOWHERE else headers[game.fen_start : game.fen_stop]
        if game.variant == pgn.OTHER_VARIANT:
            game.replay_fault = pgn.BAD_VARIANT
        elif not _set_up(positions[size], fen, chess960 or game.variant == pgn.CHESS960):
            game.replay_fault = pgn.BAD_FEN
        else:
            game.first_rank = 1 if game.stated_ranks == 1 else pgn.AS_ON_A_BOARD
            _replay_line(text, game, tokens, rows, positions)
            if rules.is_xiangqi(positions[size]) and game.replay_fault:
                _settle_ranks(text, game, tokens, rows, positions)
        size = game.rows_stop
    return size
