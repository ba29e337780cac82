"""A second table, for the counts of two plies. They are so many, and so quickly counted, that it must be lean.

An entry is two words: the count below part of the key's high half, and a multiple of that XORed with the low half.
So one that is torn between two writers, or damaged, matches no key. The rest of the high half picks the bucket.
"""

from typing import NamedTuple

from fastgen.compiler import LANES, Bitboard, append, if_any, inline, load, load_one, prefetch, signed, unsigned
from fastgen.kernels.counting.identity import key_of
from fastgen.kernels.setwise import View
from fastgen.spec.arrays import Words
from fastgen.spec.counting import LINE_WORDS, NOTE_WORDS, VectorSpace

_COUNT_BITS = 19  # no position has more than 512 moves
_COUNT_MASK = (1 << _COUNT_BITS) - 1
_SCRAMBLE = Bitboard(0x9E37_79B9_7F4A_7C15)  # or the same damage to both words would cancel
_MOST_BUCKETS = 1 << 32


class _Note(NamedTuple):
    """A column of `VectorSpace.notes`: what is needed to find a view's entry, and later to write it."""

    low: Bitboard
    high: Bitboard  # shifted above the count
    bucket: Bitboard  # its first word
    root: Bitboard  # the one that the view stems from


_BLANK = _Note(Bitboard(0), Bitboard(0), Bitboard(0), Bitboard(0))
_BUCKET = _Note._fields.index("bucket")
assert len(_BLANK) == NOTE_WORDS


@inline
def _recall(pairs: Words, note: _Note) -> Bitboard:
    """One more than the count, or 0."""
    found = Bitboard(0)
    for way in range(0, LINE_WORDS, 2):
        word, check = Bitboard(pairs[unsigned(note.bucket + way)]), pairs[unsigned(note.bucket + way + 1)]
        found |= (word & _COUNT_MASK) + 1 & ~if_any(
            word * _SCRAMBLE ^ check ^ note.low | word & ~_COUNT_MASK ^ note.high
        )
    return found


@inline
def look_up(space: VectorSpace, model: View, start: int, stop: int, roots: int) -> tuple[int, int]:
    """Take the known views out of that part of queue 2, and make a root of each other one. Returns both new sizes."""
    queue, notes, first = space.queues[2], space.notes, roots
    buckets, shift = min(len(space.pairs) // LINE_WORDS, _MOST_BUCKETS), first - start
    for column in range(start, stop, LANES):
        views, above = load(queue, column, stop - column, (model, Bitboard(0)))
        key = key_of(views, 2)
        bucket = ((key.high >> 32) * buckets >> 32) * LINE_WORDS
        append(notes, column + shift, _Note(key.low, key.high << _COUNT_BITS, bucket, above), above | 1)
        for lane in range(LANES):
            prefetch(space.pairs, signed(notes[_BUCKET, unsigned(column + shift + lane)]))
    is_unknown = queue[len(queue) - 1 :]  # the row of the roots, which are now in the notes
    for column in range(start, stop):
        note = load_one(notes, column + shift, _BLANK)
        found = _recall(space.pairs, note)
        space.nodes[unsigned(note.root)] += signed(found - 1 & if_any(found))
        is_unknown[0, unsigned(column)] = unsigned(~if_any(found))
    size = start
    for column in range(start, stop, LANES):
        views, keep = load(queue, column, stop - column, (model, Bitboard(0)))
        size = append(queue, size, views, keep)
        roots = append(notes, roots, load(notes, column + shift, LANES, _BLANK), keep)
    for root in range(first, roots):
        space.nodes[unsigned(root)], is_unknown[0, unsigned(root - shift)] = 0, root
    return size, roots


@inline
def remember_all(space: VectorSpace, start: int, stop: int) -> None:
    """Store the counts of the roots that `look_up` made, and pass them up. The oldest entry of a bucket gives way."""
    pairs = space.pairs
    for root in range(start, stop):
        note, nodes = load_one(space.notes, root, _BLANK), space.nodes[unsigned(root)]
        for place in range(LINE_WORDS - 1, 1, -1):
            pairs[unsigned(note.bucket + place)] = pairs[unsigned(note.bucket + place - 2)]
        pairs[unsigned(note.bucket)] = unsigned(note.high | nodes)
        pairs[unsigned(note.bucket + 1)] = unsigned((note.high | nodes) * _SCRAMBLE ^ note.low)
        space.nodes[unsigned(note.root)] += nodes
