"""Legal moves as the masks and indices of a network's policy, and back. Nothing here knows a game's rules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import kernel, signed
from fastgen.spec.arrays import Integers, Moves
from fastgen.spec.selfplay import NO_INDEX, MoveLists


@kernel
def fill_mask(lists: MoveLists, first: int, stop: int, mask: NDArray[np.bool_]) -> None:
    for row in range(first, stop):
        line, flags = lists.table[lists.lines[row]], mask[row]
        flags.fill(False)
        for code in lists.codes[lists.starts[row] :][: lists.counts[row]]:
            flags[line[code]] = True


@kernel
def fill_indices(lists: MoveLists, first: int, stop: int, offsets: Integers, indices: NDArray[Any]) -> None:
    for row in range(first, stop):
        line, codes, own = lists.table[lists.lines[row]], lists.codes[lists.starts[row] :], indices[offsets[row] :]
        for number in range(lists.counts[row]):
            own[number] = line[codes[number]]


@kernel
def find_codes(lists: MoveLists, first: int, stop: int, indices: Integers, found: Moves) -> None:
    for row in range(first, stop):
        line, codes = lists.table[lists.lines[row]], lists.codes[lists.starts[row] :]
        found[row] = 0
        for number in range(lists.counts[row]):
            if signed(line[codes[number]]) == indices[row] != NO_INDEX:
                found[row] = codes[number]
                break
