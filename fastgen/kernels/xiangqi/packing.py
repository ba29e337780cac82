"""Xiangqi has no rights, so a packed row holds zeros in their place."""

from typing import Any

from fastgen.compiler import WideBitboard, inline
from fastgen.kernels.xiangqi.position import BOARD, pieces_for
from fastgen.spec.records import FIRST, Record


@inline
def castling_rooks(position: Record) -> WideBitboard:
    return WideBitboard(0)


@inline
def is_chess960(position: Record) -> bool:
    return False


@inline
def legal_rights(position: Record) -> tuple[int, int]:
    return 0, 0


@inline
def pack_rights(position: Record, row: Any) -> None:
    row.castling = row.en_passant = row.chess960 = 0


@inline
def unpack_rights(position: Record, row: Any) -> None:
    pass


@inline
def is_sound_row(position: Record, row: Any) -> bool:
    """What `position_faults` takes for granted. The row has been unpacked into the position."""
    pieces = pieces_for(position, FIRST)
    return not (pieces.us | pieces.them) & ~BOARD and row.castling == row.en_passant == row.chess960 == 0
