"""Packing positions into rows, from records and FENs, and unpacking them."""

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import (
    Bitboard,
    inline,
    kernel,
    load_quad,
    local_array,
    lowest,
    prefetch,
    signed,
    store_quad,
    unsigned,
)
from fastgen.kernels import rules
from fastgen.kernels.common.symbols import put_spelled
from fastgen.spec import faults
from fastgen.spec.arrays import Bytes, Records, Text, Words
from fastgen.spec.positions import (
    FIRST_BROKEN,
    FIRST_MALFORMED,
    MISSING_FEN,
    STATUS_TEXTS,
    VALID,
    NewRows,
    Row,
    Rows,
)
from fastgen.spec.records import KIND_BITS, LAYERS, Record

_STATUSES = len(STATUS_TEXTS)
_BYTES_AHEAD = 1024
_LARGEST_CLOCK = 1 << 31


@inline
def status_of(found: int) -> int:
    """A row's status for the first of a FEN's faults."""
    first = lowest(Bitboard(found))
    return (
        FIRST_MALFORMED + first
        if found & faults.MALFORMED
        else FIRST_BROKEN + first - lowest(Bitboard(faults.NO_WHITE_KING))
    )


@inline
def pack(position: Record, row: Row) -> None:
    for start in range(0, len(position.layers), LAYERS):
        store_quad(row.planes, start, load_quad(position.layers, start))
    row.halfmove_clock, row.fullmove_number = position.halfmove_clock, position.fullmove_number
    row.turn, row.status, row.reserved = position.turn ^ 1, VALID, 0
    rules.pack_rights(position, row)


@inline
def flag(row: Row, status: int) -> None:
    row.planes.fill(0)
    row.halfmove_clock = row.fullmove_number = row.castling = row.en_passant = row.chess960 = row.turn = (
        row.reserved
    ) = 0
    row.status = status


@inline
def unpack(row: Row, position: Record) -> None:
    """Fill a record from a row, but for the key, which few questions need."""
    for index in range(len(position.layers)):
        position.layers[index] = row.planes[index]
    position.halfmove_clock, position.fullmove_number, position.turn = (
        row.halfmove_clock,
        row.fullmove_number,
        row.turn ^ 1,
    )
    position.key = 0
    rules.unpack_rights(position, row)


@kernel
def pack_all(records: Records, rows: NewRows) -> None:
    for index in range(len(rows)):
        pack(records[index], rows[index])


@kernel
def unpack_all(rows: Rows, records: Records) -> None:
    """The rows are valid."""
    for index in range(len(rows)):
        unpack(rows[index], records[index])
        records[index].key = unsigned(rules.full_key(records[index]))


@kernel
def first_unsound(like: Records, rows: Rows) -> int:
    """The first row that fastgen could not have written, or -1. Rows from a file reach no other kernel before this."""
    position = local_array(like[0], 1)[0]
    for index in range(len(rows)):
        row, strays, anything = rows[index], Bitboard(0), Bitboard(0)
        for start in range(0, len(row.planes), LAYERS):
            occupied = Bitboard(row.planes[start]) | row.planes[start + 1] | row.planes[start + 2]
            strays, anything = strays | ~occupied & row.planes[start + KIND_BITS], anything | occupied
        if (
            strays
            or row.turn > 1
            or signed(row.status) >= _STATUSES
            or signed(row.halfmove_clock | row.fullmove_number) >= _LARGEST_CLOCK
        ):
            return index
        if row.status != VALID:
            if anything or row.castling | row.en_passant:
                return index
            continue
        unpack(row, position)
        if row.fullmove_number == 0 or not rules.is_sound_row(position, row) or rules.position_faults(position)[0]:
            return index
    return -1


@kernel
def read_fens(
    like: Records, data: Text, offsets: NDArray[np.int64], is_missing: NDArray[np.bool_], chess960: bool, rows: NewRows
) -> None:
    position = local_array(like[0], 1)[0]
    position.key = 0
    for index in range(len(rows)):
        prefetch(data, offsets[index] + _BYTES_AHEAD)
        found, _ = rules.read_fen_unkeyed(position, data[offsets[index] : offsets[index + 1]], chess960)
        if found or is_missing[index]:
            flag(rows[index], MISSING_FEN if is_missing[index] else status_of(found))
        else:
            pack(position, rows[index])


@kernel
def write_fens(like: Records, rows: Rows, data: Bytes, offsets: NDArray[np.int32]) -> None:
    """`data` has MAX_FEN_BYTES for each row. A bad row gets no text."""
    position, size = local_array(like[0], 1)[0], 0
    offsets[0] = 0
    for index in range(len(rows)):
        if rows[index].status == VALID:
            unpack(rows[index], position)
            size += rules.write_fen(position, data[size:])
        offsets[index + 1] = size


@kernel
def join_words(words: Words, data: Bytes, offsets: NDArray[np.int32]) -> None:
    size = 0
    for index in range(len(words)):
        size = offsets[index + 1] = put_spelled(data, size, Bitboard(words[index]))
