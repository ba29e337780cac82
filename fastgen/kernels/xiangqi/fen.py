"""FEN in and out. The WXF letters h and e, and r for Red, are read but never written."""

from fastgen.compiler import inline
from fastgen.kernels.common.fen import (
    DASH,
    SPACE,
    Field,
    byte_at,
    is_dash,
    is_left_out,
    next_field,
    piece_letters,
    placement_steps,
    read_clocks,
    read_placement,
    read_turn,
    write_byte,
    write_clocks,
    write_placement_and_turn,
)
from fastgen.kernels.xiangqi.validate import position_faults
from fastgen.spec import faults
from fastgen.spec.arrays import Text
from fastgen.spec.records import Record
from fastgen.spec.xiangqi import FILES, KINDS, RANKS, WXF_KINDS

_STEPS, _LETTERS = placement_steps(KINDS | WXF_KINDS, FILES), piece_letters(KINDS)
_RED_LETTERS = tuple(b"wr")
_OPEN, _CLOSE = b"[]"


@inline
def read_fen_unkeyed(position: Record, text: Text, chess960: bool) -> tuple[int, int]:
    """Fill the record, less its key, from UTF-8 text of any length. Use it only if there is no fault.

    Returns the faults, and where they lie: an offset if the text is malformed, else a square.
    """
    start, stop = next_field(text, 0)
    # Old versions of Fairy-Stockfish write an empty hand after the board.
    has_hand = stop - start > 2 and byte_at(text, stop - 2) == _OPEN and byte_at(text, stop - 1) == _CLOSE
    fault, at = read_placement(position.layers, text, Field(start, stop - 2 * has_hand), _STEPS, FILES, RANKS)
    if not fault:
        fault, at = read_turn(position, text, stop, _RED_LETTERS)
    for complaint in (faults.BAD_CASTLING, faults.BAD_EN_PASSANT):
        field = next_field(text, at)
        if fault or is_left_out(text, field):
            break
        fault, at = (faults.NO_FAULT, field.stop) if is_dash(text, field) else (complaint, field.start)
    if not fault:
        fault, at = read_clocks(position, text, at)
    if fault:
        return fault, at
    return position_faults(position)


@inline
def write_fen(position: Record, text: Text) -> int:
    """Fill `text`, which has room for MAX_FEN_BYTES, and return the length."""
    at = write_placement_and_turn(position, text, _LETTERS, FILES, RANKS)
    for byte in (SPACE, DASH, SPACE, DASH):
        at = write_byte(text, at, byte)
    return write_clocks(position, text, at)
