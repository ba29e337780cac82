"""The packed row. It is a stored format, defined in `docs/formats.md`, and must not follow changes to the record.

Kernels here get an empty array of records, `like`, whose type picks the game.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import Bitboard, inline, kernel, load_quad, local_array, lowest, signed, store_quad, unsigned
from fastgen.kernels import rules
from fastgen.kernels.common.placement import KIND_BITS, LAYERS
from fastgen.kernels.common.record import Record, Records
from fastgen.spec import faults
from fastgen.spec.games import CHESS, XIANGQI

Rows: TypeAlias = NDArray[Any]

_FIELDS = [
    ("halfmove_clock", "<u4"),
    ("fullmove_number", "<u4"),
    ("castling", "<u2"),
    *((name, "u1") for name in ("en_passant", "chess960", "turn", "status")),
    ("reserved", "<u2"),
]
ROW_TYPES = {
    game: np.dtype([("planes", "<u8", words), *_FIELDS], align=True) for game, words in ((CHESS, 4), (XIANGQI, 8))
}

# A status is an index here. Add to the end only: files hold them.
REASONS = (
    None,
    "the FEN is missing",
    "the FEN is empty",
    "the board has the wrong number of ranks",
    "a rank has too few squares",
    "a rank has too many squares",
    "a character is neither a piece nor a number of empty squares",
    "it lists pieces in hand",
    "the side to move is unknown",
    "the castling field is malformed",
    "two castling rooks are on the same side of a king",
    "the en passant field is malformed",
    "a move counter is not a whole number",
    "a move counter is too large",
    "text follows the last field",
    "White has no king",
    "Black has no king",
    "White has more than one king",
    "Black has more than one king",
    "the kings touch or face each other",
    "the side that is not to move is in check",
    "a piece stands where it can never be",
    "a side has too many pieces of one kind",
    "the move is missing",
    "the move is malformed",
    "the move is illegal",
    "the move is ambiguous",
    "the game has an error here",
)
VALID, MISSING_FEN, _FIRST_MALFORMED, _FIRST_BROKEN = 0, 1, 2, 15
MISSING_MOVE, MALFORMED_MOVE, ILLEGAL_MOVE, AMBIGUOUS_MOVE, BAD_GAME = range(23, 28)
_STATUSES = len(REASONS)
_LARGEST_CLOCK = 1 << 31


@inline
def status_of(found: int) -> int:
    """For the first of a FEN's faults."""
    first = lowest(Bitboard(found))
    return (
        _FIRST_MALFORMED + first
        if found & faults.MALFORMED
        else _FIRST_BROKEN + first - lowest(Bitboard(faults.NO_WHITE_KING))
    )


@inline
def pack(position: Record, row: Any) -> None:
    for start in range(0, len(position.layers), LAYERS):
        store_quad(row.planes, start, load_quad(position.layers, start))
    row.halfmove_clock, row.fullmove_number = position.halfmove_clock, position.fullmove_number
    row.turn, row.status, row.reserved = position.turn ^ 1, VALID, 0
    rules.pack_rights(position, row)


@inline
def flag(row: Any, status: int) -> None:
    row.planes.fill(0)
    row.halfmove_clock = row.fullmove_number = row.castling = row.en_passant = row.chess960 = row.turn = (
        row.reserved
    ) = 0
    row.status = status


@inline
def unpack(row: Any, position: Record) -> None:
    """All but the key, which few questions need."""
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
def pack_all(records: Records, rows: Rows) -> None:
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
