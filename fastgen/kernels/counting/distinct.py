"""Collecting the distinct positions of a ply in a hash set.

The first bits of the hash that picks a position's range depend only on the pieces of the side to move. A quiet move
leaves those as they were. So a parent tells where all its children lie but its captures, and need not make the others.
"""

from fastgen.compiler import (
    LANES,
    Bitboard,
    append,
    if_any,
    inline,
    kernel,
    load,
    load_one,
    local_array,
    prefetch,
    signed,
    unsigned,
)
from fastgen.kernels import setwise
from fastgen.kernels.common.groups import MAX_GROUPS, PLAIN, Group
from fastgen.kernels.counting.identity import hash_column, stir
from fastgen.kernels.counting.vector_walk import append_group
from fastgen.spec.arrays import Records, Words
from fastgen.spec.counting import AHEAD, CHUNK, FULL, RANGE_BITS, HashRange

_TAG_SHIFT = 40  # a slot holds some bits of a hash above the number of its row, from 1
_ROW_MASK = (1 << _TAG_SHIFT) - 1
_REST_BITS = RANGE_BITS - 16  # of a range's hash, below those for the side to move


@inline
def _army_hash(view: setwise.View) -> Bitboard:
    state = Bitboard(0)
    for word in setwise.own_words(view):
        state = stir(state, word)
    return stir(state, 0) >> 64 - RANGE_BITS + _REST_BITS


@inline
def _may_lie_in(army_hash: Bitboard, hashes: HashRange) -> Bitboard:
    """Lane by lane, a word of ones or zero."""
    return ~if_any((army_hash - (hashes.first >> _REST_BITS) | (hashes.stop - 1 >> _REST_BITS) - army_hash) >> 63)


@kernel
def write_root(root: Records, views: Words) -> None:
    append(views, 0, setwise.settled(setwise.view_of(root[0])), Bitboard(1))


@kernel
def expand(like: Records, parents: Words, start: int, stop: int, children: Words, hashes: HashRange) -> tuple[int, int]:
    model, made, size = setwise.view_of(like[0]), 0, 0
    views = load(parents, 0, 0, model)
    groups = local_array(Group(0, PLAIN, views.us, views.us), MAX_GROUPS)
    while start < stop and made < CHUNK:
        views = load(parents, start, stop - start, model)
        passed = setwise.passed(views)
        wanted = setwise.victims(views) | _may_lie_in(_army_hash(passed), hashes)
        for index in range(setwise.list_groups(views, groups)):
            kind, manner, origins, targets = groups[index]
            made = append_group(children, made, views, Group(kind, manner, origins, targets & wanted), ())
        start += LANES
    for column in range(0, made, LANES):
        views = setwise.settled(load(children, column, made - column, model))
        size = append(children, size, views, _may_lie_in(_army_hash(views), hashes) & if_any(views.us))
    return start, size


@inline
def _slot(slots: Words, hashed: Bitboard) -> int:
    return signed(hashed >> 32) * len(slots) >> 32


@inline
def _add(rows: Words, slots: Words, size: int, views: Words, column: int, hashed: Bitboard) -> int:
    slot, tag = _slot(slots, hashed), hashed << _TAG_SHIFT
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
def insert(like: Records, rows: Words, slots: Words, size: int, views: Words, length: int, hashes: HashRange) -> int:
    hashed, columns, model = local_array(Bitboard(0), AHEAD), local_array(0, AHEAD), setwise.view_of(like[0])
    for start in range(0, length, AHEAD):
        chosen = 0
        for column in range(start, min(start + AHEAD, length)):
            hashed[chosen], columns[chosen] = hash_column(views, column), column
            army = _army_hash(load_one(views, column, model))
            place = signed(army << _REST_BITS | stir(hashed[chosen], 0) >> 64 - _REST_BITS)
            chosen += hashes.first <= place < hashes.stop
        # Three passes, so that the waits for memory overlap: for the slots, for the rows that they name, and the work.
        for index in range(chosen):
            prefetch(slots, _slot(slots, hashed[index]))
        for index in range(chosen):
            prefetch(rows, max((signed(slots[_slot(slots, hashed[index])]) & _ROW_MASK) - 1, 0))
        for index in range(chosen):
            size = _add(rows, slots, size, views, columns[index], hashed[index])
            if size == FULL:
                return FULL
    return size
