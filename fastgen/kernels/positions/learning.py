"""Rows as arrays for learning: input planes, a bitboard for each piece, the pieces' indices, and mirror images."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import Bitboard, WideBitboard, append_codes, count, inline, kernel, local_array, signed, unsigned
from fastgen.kernels import rules
from fastgen.kernels.common.placement import piece_at, squares_with
from fastgen.kernels.positions.rows import unpack
from fastgen.spec.arrays import Bytes, Integers, Records, Words, WordTable
from fastgen.spec.positions import (
    MIRROR,
    RIGHTS,
    RIGHTS_OF_A_SIDE,
    ROTATE,
    TO_MOVE,
    VALID,
    NewRows,
    PlaneLayout,
    Row,
    Rows,
)
from fastgen.spec.records import BLACK_PIECE, CODES_AT_ONCE, FIRST, KIND_BITS, LAYERS, SECOND, Record

_WORD_BITS, _LOW_HALF = 64, Bitboard((1 << CODES_AT_ONCE) - 1)
_ROOM = 2 * _WORD_BITS + CODES_AT_ONCE  # for a piece on every square


@inline
def _mark(layout: PlaneLayout, cells: Bytes, start: int) -> None:
    for byte in range(len(layout.one)):
        cells[start + byte] = layout.one[byte]


@inline
def _fill_plane(layout: PlaneLayout, cells: Bytes, plane: int) -> None:
    for square in range(layout.square_starts.shape[1]):
        _mark(layout, cells, layout.state_starts[plane] + layout.square_starts[FIRST, square])


@kernel
def draw_planes(like: Records, rows: Rows, side: int, layout: PlaneLayout, planes: Bytes) -> None:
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
        for right in range(RIGHTS):
            if castling >> right & 1:
                _fill_plane(layout, cells, right ^ viewer * RIGHTS_OF_A_SIDE)
        if en_passant:
            _mark(layout, cells, layout.state_starts[RIGHTS] + layout.square_starts[viewer, en_passant])
        if position.turn == FIRST:
            _fill_plane(layout, cells, states - 1)


@inline
def _layer(words: Words, number: int) -> WideBitboard:
    return WideBitboard(words[number]) | (
        WideBitboard(words[LAYERS + number]) << 64 if len(words) > LAYERS else WideBitboard(0)
    )


@inline
def _set_layer(words: Words, number: int, mask: WideBitboard) -> None:
    for word in range(len(words) // LAYERS):
        words[LAYERS * word + number] = unsigned(Bitboard(mask >> _WORD_BITS * word))


@inline
def _flipped(position: Record, mask: WideBitboard, flip: int) -> WideBitboard:
    squares, result = rules.facts(position).squares, WideBitboard(0)
    if flip == ROTATE:
        for square in mask:
            result |= WideBitboard(1) << squares - 1 - square
        return result
    files = rules.facts(position).files
    for start in range(0, squares, files):
        result |= (mask >> start & (1 << files) - 1) << squares - files - start
    return result if flip == MIRROR else mask


@inline
def _copy_for_black(position: Record, row: Row, flip: int, words: Words) -> None:
    """The layers with the colours swapped, and the board flipped."""
    occupied = _layer(row.planes, 0) | _layer(row.planes, 1) | _layer(row.planes, 2)
    for number in range(LAYERS):
        layer = _layer(row.planes, number)
        _set_layer(words, number, _flipped(position, layer ^ occupied if number == KIND_BITS else layer, flip))


@kernel
def flip_rows(like: Records, rows: Rows, flipped: NewRows) -> None:
    files = rules.facts(like[0]).files
    for index in range(len(rows)):
        row, image = rows[index], flipped[index]
        flipped[index] = row
        image.planes.fill(0)
        for word in range(len(row.planes)):
            for place in Bitboard(row.planes[word]):
                square = word // LAYERS * 64 + place
                square += files - 1 - 2 * (square % files)
                image.planes[square // 64 * LAYERS + word % LAYERS] |= unsigned(Bitboard(1) << square)
        image.castling, image.en_passant = 0, signed(row.en_passant) ^ files - 1 if row.en_passant else 0


@kernel
def mirror_rows(like: Records, rows: Rows, mirrored: NewRows) -> None:
    files = rules.facts(like[0]).files
    last_rank = rules.facts(like[0]).squares - files  # in chess, the bits by which a square differs from its image
    for index in range(len(rows)):
        row, image = rows[index], mirrored[index]
        mirrored[index] = row
        if row.status == VALID:
            _copy_for_black(like[0], row, MIRROR, image.planes)
            image.turn, image.castling = row.turn ^ 1, row.castling >> files | row.castling << files
            image.en_passant = signed(row.en_passant) ^ last_rank if row.en_passant else 0


@kernel
def fill_bitboards(rows: Rows, pieces: Integers, boards: WordTable) -> None:
    for index in range(len(rows)):
        words = len(rows[index].planes) // LAYERS
        for place in range(len(pieces)):
            mask = squares_with(rows[index].planes, pieces[place])
            for word in range(words):
                boards[index, words * place + word] = unsigned(Bitboard(mask >> _WORD_BITS * word))


@kernel
def count_pieces(rows: Rows, counts: Integers) -> None:
    for index in range(len(rows)):
        counts[index] = count(squares_with(rows[index].planes, 0) | squares_with(rows[index].planes, BLACK_PIECE))


@inline
def _append_squares(found: Any, size: int, word: Bitboard, first: int) -> int:
    if count(word) > CODES_AT_ONCE:
        size, word = append_codes(found, size, word & _LOW_HALF, first, 1), word & ~_LOW_HALF
    return append_codes(found, size, word, first, 1)


@kernel
def list_features(
    like: Records, rows: Rows, side: int, flip: int, pieces: Integers, indices: NDArray[np.int32]
) -> None:
    position, found, at = local_array(like[0], 1)[0], local_array(np.uint16(0), _ROOM), 0
    for row in rows:
        if (signed(row.turn) ^ 1 if side == TO_MOVE else side) == SECOND:
            _copy_for_black(position, row, flip, position.layers)
        else:
            for word in range(len(position.layers)):
                position.layers[word] = row.planes[word]
        size = 0
        for plane in range(len(pieces)):
            mask, first = squares_with(position.layers, pieces[plane]), plane * rules.facts(position).squares
            for word in range(len(position.layers) // LAYERS):
                size = _append_squares(found, size, Bitboard(mask >> _WORD_BITS * word), first + _WORD_BITS * word)
        for place in range(size):
            indices[unsigned(at + place)] = found[unsigned(place)]
        at += size
