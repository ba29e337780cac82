"""Collecting the distinct positions of a ply in a hash set."""

from fastgen.compiler import (
    LANES,
    Bitboard,
    append,
    if_any,
    inline,
    kernel,
    load,
    local_array,
    prefetch,
    signed,
    unsigned,
)
from fastgen.kernels import setwise
from fastgen.kernels.common.groups import MAX_GROUPS, PLAIN, Group
from fastgen.kernels.counting.identity import hash_column, stir
from fastgen.kernels.counting.vector_walk import append_children
from fastgen.spec.arrays import Records, Words
from fastgen.spec.counting import AHEAD, CHUNK, FULL, RANGE_BITS, HashRange

_TAG_SHIFT = 40  # a slot holds some bits of a hash above the number of its row, from 1
_ROW_MASK = (1 << _TAG_SHIFT) - 1


@kernel
def write_root(root: Records, views: Words) -> None:
    append(views, 0, setwise.settled(setwise.view_of(root[0])), Bitboard(1))


@kernel
def expand(like: Records, parents: Words, start: int, stop: int, children: Words) -> tuple[int, int]:
    """The next parent and the number of children, once those fill a chunk."""
    model, size = setwise.view_of(like[0]), 0
    views = load(parents, 0, 0, model)
    groups = local_array(Group(0, PLAIN, views.us, views.us), MAX_GROUPS)
    while start < stop and size < CHUNK:
        views = load(parents, start, stop - start, model)
        size, start = (
            append_children(children, size, views, groups, setwise.list_groups(views, groups), ()),
            start + LANES,
        )
    for column in range(0, size, LANES):
        append(children, column, setwise.settled(load(children, column, size - column, model)), if_any(views.us) | 1)
    return start, size


@inline
def _add(rows: Words, slots: Words, size: int, views: Words, column: int, hashed: Bitboard) -> int:
    slot, tag = signed(hashed >> 32) * len(slots) >> 32, hashed << _TAG_SHIFT
    while slots[slot]:
        if (tag ^ slots[slot]) >> _TAG_SHIFT == 0:
            row, differences = rows[(signed(slots[slot]) & _ROW_MASK) - 1], Bitboard(0)
            for word in range(len(views)):
                differences |= Bitboard(row[word]) ^ views[word, column]
            if not differences:
                return size
        slot = slot + 1 if slot + 1 < len(slots) else 0
    if size == len(rows):
        return FULL
    for word in range(len(views)):
        rows[size, word] = views[word, column]
    slots[slot] = unsigned(tag | size + 1)
    return size + 1


@kernel
def insert(rows: Words, slots: Words, size: int, views: Words, length: int, hashes: HashRange) -> int:
    """Add the views that lie in the range, and return the new size or FULL."""
    hashed, columns = local_array(Bitboard(0), AHEAD), local_array(0, AHEAD)
    for start in range(0, length, AHEAD):
        chosen = 0
        for column in range(start, min(start + AHEAD, length)):
            hashed[chosen], columns[chosen] = hash_column(views, column), column
            chosen += hashes.first <= signed(stir(hashed[chosen], 0) >> 64 - RANGE_BITS) < hashes.stop
        for index in range(chosen):
            prefetch(slots, signed(hashed[index] >> 32) * len(slots) >> 32)
        for index in range(chosen):
            size = _add(rows, slots, size, views, columns[index], hashed[index])
            if size == FULL:
                return FULL
    return size
