"""Counts of any size, as arrays of limbs with the lowest first. The last axis tells the statistics apart."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import inline

Integers = NDArray[np.int64]
LIMB_BITS = 48  # which leaves room to add up all children before carrying
LIMB_MASK = (1 << LIMB_BITS) - 1
_BITS_A_PLY = 9  # no position has more than 512 moves


def limbs_for(depth: int) -> int:
    return depth * _BITS_A_PLY // LIMB_BITS + 1


@inline
def carry(limbs: Integers) -> None:
    for limb in range(len(limbs) - 1):
        for column in range(limbs.shape[1]):
            limbs[limb + 1, column] += limbs[limb, column] >> LIMB_BITS
            limbs[limb, column] &= LIMB_MASK


def as_ints(counts: Integers) -> NDArray[Any]:
    """From unit, limb and column to Python's ints by unit and column."""
    numbers = counts[:, -1].astype(object)
    for limb in reversed(range(counts.shape[1] - 1)):
        numbers = (numbers << LIMB_BITS) + counts[:, limb].astype(object)
    return numbers
