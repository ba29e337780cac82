"""Finding the rows that hold the same position.

A row's search waits for memory twice: for its slot in a hash set, and for the earlier row that the slot names. So each
step is taken for a run of rows at once, and fetches what the next step needs.
"""

from fastgen.compiler import Bitboard, WideBitboard, inline, kernel, local_array, prefetch, rarely, signed, unsigned
from fastgen.kernels import rules
from fastgen.kernels.counting.identity import stir
from fastgen.kernels.positions.rows import unpack
from fastgen.spec.arrays import Integers, Records, Words
from fastgen.spec.counting import AHEAD
from fastgen.spec.positions import NewRows, Row, Rows
from fastgen.spec.records import Record

# A slot holds the low bits of a hash, above the place of its position among the distinct ones, from 1.
_PLACE_BITS = 40
_PLACE_MASK = (1 << _PLACE_BITS) - 1


@inline
def _state(row: Row, spare: Record) -> int:
    """All that tells positions apart, but for the placement."""
    passant = signed(row.en_passant)
    if rarely(passant != 0):
        unpack(row, spare)
        passant = rules.legal_rights(spare)[1]
    return signed(row.castling) << 24 | passant << 16 | signed(row.status) << 8 | signed(row.turn)


@inline
def _hash(row: Row) -> Bitboard:
    """A row's hash, which leaves en passant to the comparison."""
    state = Bitboard(signed(row.castling) << 16 | signed(row.status) << 8 | signed(row.turn))
    for word in row.planes:
        state = stir(state, word)
    return stir(state, 0)


@inline
def _are_same(first: Row, second: Row, spare: Record) -> bool:
    differences = Bitboard(_state(first, spare) ^ _state(second, spare))
    for index in range(len(first.planes)):
        differences |= Bitboard(first.planes[index]) ^ second.planes[index]
    return not differences


@inline
def _home(slots: Words, hashed: Bitboard) -> int:
    return signed(WideBitboard(hashed) * len(slots) >> 64)


@inline
def _next_match(slots: Words, slot: int, hashed: Bitboard) -> int:
    """The first slot from this one on that is empty or has the hash's low bits."""
    while slots[unsigned(slot)] and (hashed << _PLACE_BITS ^ slots[unsigned(slot)]) >> _PLACE_BITS:
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@kernel
def collect_distinct(
    like: Records, rows: Rows, slots: Words, size: int, distinct: NewRows, counts: Integers, places: Integers
) -> int:
    spare, hashes = local_array(like[0], 1)[0], local_array(Bitboard(0), AHEAD)
    for start in range(0, len(rows), AHEAD):
        run = rows[start : start + AHEAD]
        for index in range(len(run)):
            hashes[index] = _hash(run[index])
        for index in range(len(run)):
            prefetch(slots, _home(slots, hashes[index]))
        for index in range(len(run)):
            slot = _next_match(slots, _home(slots, hashes[index]), hashes[index])
            place = max((signed(slots[unsigned(slot)]) & _PLACE_MASK) - 1, 0)
            prefetch(distinct[unsigned(place)].planes, 0)
            prefetch(distinct[unsigned(place)].planes, len(run[index].planes) + 1)  # the row's last word
            prefetch(counts, place)
        for index in range(len(run)):
            slot = _next_match(slots, _home(slots, hashes[index]), hashes[index])
            place = signed(slots[unsigned(slot)]) & _PLACE_MASK
            while place and not _are_same(distinct[unsigned(place - 1)], run[index], spare):
                slot = _next_match(slots, slot + 1 if slot + 1 < len(slots) else 0, hashes[index])
                place = signed(slots[unsigned(slot)]) & _PLACE_MASK
            if not place:
                distinct[unsigned(size)] = run[index]
                place = size = size + 1
                slots[unsigned(slot)] = unsigned(hashes[index] << _PLACE_BITS | place)
            counts[unsigned(place - 1)] += 1
            if len(places):
                places[start + index] = place - 1
    return size


@kernel
def enter_distinct(distinct: Rows, slots: Words) -> None:
    hashes = local_array(Bitboard(0), AHEAD)
    for start in range(0, len(distinct), AHEAD):
        length = min(AHEAD, len(distinct) - start)
        for index in range(length):
            hashes[index] = _hash(distinct[start + index])
        for index in range(length):
            prefetch(slots, _home(slots, hashes[index]))
        for index in range(length):
            slot = _home(slots, hashes[index])
            while slots[unsigned(slot)]:
                slot = slot + 1 if slot + 1 < len(slots) else 0
            slots[unsigned(slot)] = unsigned(hashes[index] << _PLACE_BITS | start + index + 1)
