"""Counting work units on this machine, on its CPU or its GPU."""

from collections.abc import Generator
from contextlib import closing

import numpy as np

from fastgen.compiler import Words
from fastgen.counting.limbs import LIMB_BITS, Integers
from fastgen.counting.method import Method
from fastgen.counting.threads import count_on_threads
from fastgen.counting.units import Finished, WorkUnits
from fastgen.kernels.counting.table import new_table


def table_for(method: Method) -> Words | None:
    return new_table(method.hash_mb, method.columns) if method.hash_mb and method.device == "cpu" else None


def check_device(device: str) -> None:
    """Raise if it cannot be used, even where there turns out to be nothing to count."""
    if device == "cuda":
        from fastgen.counting.gpu.card import open_card

        open_card()


def count_here(units: WorkUnits, method: Method, table: Words | None) -> Generator[Finished]:
    if units.depth == 0:
        counts = np.zeros((len(units), 1, method.columns), np.int64)
        counts[:, 0, 0] = 1
        yield Finished(np.arange(len(units)), counts)
    elif method.device == "cuda":
        from fastgen.counting.gpu.levels import count_on_gpu

        yield from count_on_gpu(units, merge=method.hash_mb > 0)
    else:
        yield from count_on_threads(units, method, table)


def count_units(units: WorkUnits, method: Method) -> Integers:
    """The nodes of each unit, with no table and no merging, so that none can pass 63 bits in years."""
    nodes = np.zeros(len(units), np.int64)
    with closing(count_here(units, method, None)) as batches:
        for numbers, counts in batches:
            nodes[numbers] = counts[:, 0, 0] + (counts[:, 1:2, 0].sum(axis=1) << LIMB_BITS)
    return nodes
