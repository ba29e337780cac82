"""What the move played from each row does, how the game ends there, and each row's material as text."""

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import Bitboard, count, inline, kernel, local_array, signed, unsigned
from fastgen.kernels import rules, vocabulary
from fastgen.kernels.common.placement import Past, piece_of, squares_with
from fastgen.kernels.common.symbols import put_spelled, spelled
from fastgen.kernels.endings import effect_on, ending, verdict
from fastgen.kernels.positions.rows import unpack
from fastgen.spec.arrays import Bytes, Integers, Moves, Records, Text, Words
from fastgen.spec.board import CHINESE, QUIET, SAN
from fastgen.spec.endings import REPETITION, DrawRules
from fastgen.spec.positions import VALID, MoveFacts, Rows
from fastgen.spec.records import FIRST, MAX_MOVES, NULL_MOVE, SECOND, Record

_NULL, _VERSUS, _EACH_BYTE, _WORD_BYTES = spelled("--"), spelled("v"), Bitboard(0x0101010101010101), 8


@kernel
def describe_moves(
    like: Records, rows: Rows, codes: Moves, facts: MoveFacts, data: Bytes, offsets: NDArray[np.int32]
) -> None:
    position, child, size = local_array(like[0], 1)[0], local_array(like[0], 1)[0], 0
    for index in range(len(rows)):
        move, text = signed(codes[index]), _NULL
        if move != NULL_MOVE:
            unpack(rows[index], position)
            facts.piece[index] = vocabulary.moved_piece(position, move)
            facts.captured[index] = vocabulary.captured_piece(position, move)
            if len(facts.see):
                facts.see[index] = vocabulary.see(position, move)
            rules.play(position, move, child)
            effect = effect_on(child)
            facts.gives_check[index] = effect != QUIET
            text = rules.move_text(position, move, effect, SAN) if len(offsets) > 1 else text
        if len(offsets) > 1:
            size = offsets[index + 1] = put_spelled(data, size, text)


@kernel
def write_chinese(like: Records, rows: Rows, codes: Moves, words: Words) -> None:
    position = local_array(like[0], 1)[0]
    for index in range(len(rows)):
        if codes[index] != NULL_MOVE:
            unpack(rows[index], position)
            words[index] = unsigned(rules.move_text(position, signed(codes[index]), QUIET, CHINESE))


@inline
def _put_side(position: Record, side: int, order: tuple[Integers, Text], data: Bytes, size: int) -> int:
    kinds, letters = order
    for place in range(len(kinds)):
        pieces = count(squares_with(position.layers, piece_of(kinds[place], side)))
        put_spelled(data, size, _EACH_BYTE * signed(letters[place]))
        for more in range(_WORD_BYTES, pieces):
            data[size + more] = letters[place]
        size += pieces
    return size


@kernel
def write_signatures(
    like: Records, rows: Rows, kinds: Integers, letters: Text, data: Bytes, offsets: NDArray[np.int32]
) -> None:
    position, size = local_array(like[0], 1)[0], 0
    for index in range(len(rows)):
        if rows[index].status == VALID:
            unpack(rows[index], position)
            size = put_spelled(data, _put_side(position, FIRST, (kinds, letters), data, size), _VERSUS)
            size = _put_side(position, SECOND, (kinds, letters), data, size)
        offsets[index + 1] = size


@inline
def _reason(line: Past, first: int, can_move: bool, draws: DrawRules) -> int:
    row, keys = line.ply, line.history
    position, occurrences, plies = line.stack[row], 1, 0
    for earlier in range(row - 2, max(first, row - signed(position.halfmove_clock)) - 1, -2):
        if keys[earlier] == keys[row] and occurrences < draws.occurrences:
            occurrences, plies = occurrences + 1, row - earlier
    reason = ending(position, can_move, occurrences == draws.occurrences, draws)[0]
    return verdict(line, plies)[0] if reason == REPETITION else reason


@kernel
def find_endings(
    records: Records, moves: Moves, forced: DrawRules, claimed: DrawRules, keys: Words, reasons: Bytes
) -> None:
    first, legal = 0, local_array(np.uint16(0), MAX_MOVES)
    for row in range(len(records)):
        keys[row] = unsigned(rules.identity_key(records[row]))
        line, can_move = Past(records, row, keys), rules.legal_moves(records[row], legal) > 0
        reason = _reason(line, first, can_move, claimed)
        reasons[row] = reason and (_reason(line, first, can_move, forced) or reason)
        first = row + 1 if moves[row] == NULL_MOVE else first
