"""Kernels between FENs and rows."""

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import kernel, local_array
from fastgen.kernels import rules
from fastgen.kernels.common.fen_reading import Text
from fastgen.kernels.common.record import Records
from fastgen.kernels.positions.rows import MISSING_FEN, VALID, Rows, flag, pack, status_of, unpack


@kernel
def read_fens(
    like: Records, data: Text, offsets: NDArray[np.int64], is_missing: NDArray[np.bool_], chess960: bool, rows: Rows
) -> None:
    position = local_array(like[0], 1)[0]
    position.key = 0
    for index in range(len(rows)):
        found, _ = rules.read_fen_unkeyed(position, data[offsets[index] : offsets[index + 1]], chess960)
        if found or is_missing[index]:
            flag(rows[index], MISSING_FEN if is_missing[index] else status_of(found))
        else:
            pack(position, rows[index])


@kernel
def write_fens(like: Records, rows: Rows, data: Text, offsets: NDArray[np.int32]) -> None:
    """`data` has MAX_FEN_BYTES for each row. A bad row gets no text."""
    position, size = local_array(like[0], 1)[0], 0
    offsets[0] = 0
    for index in range(len(rows)):
        if rows[index].status == VALID:
            unpack(rows[index], position)
            size += rules.write_fen(position, data[size:])
        offsets[index + 1] = size
