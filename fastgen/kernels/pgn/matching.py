"""Finding the positions that agree with a FEN, or that have the terms of a pattern."""

from typing import Any

from numpy.typing import NDArray

from fastgen.compiler import Bitboard, count, inline, kernel, local_array, unsigned
from fastgen.kernels import rules
from fastgen.kernels.common.placement import layer_bit, same_layers
from fastgen.spec.arrays import Flags, Records, Words
from fastgen.spec.pgn import WITH_CASTLING, WITH_EN_PASSANT, WITH_TURN
from fastgen.spec.records import LAYERS, Record

_ROWS_AT_ONCE = 256


@inline
def _agrees(position: Record, wanted: Record, fields: int) -> bool:
    if not same_layers(position.layers, wanted.layers) or fields >= WITH_TURN and position.turn != wanted.turn:
        return False
    if fields >= WITH_EN_PASSANT:
        return rules.same_position(position, wanted)
    return fields < WITH_CASTLING or rules.castling_rooks(position) == rules.castling_rooks(wanted)


@kernel
def match_position(positions: Records, wanted: Records, fields: int, found: Flags) -> None:
    for row in range(len(positions)):
        found[row] |= _agrees(positions[row], wanted[0], fields)


@inline
def _count_pieces(like: Record, words: Words, row: int, piece: int, term: Any) -> int:
    pieces = 0
    for start in range(0, len(like.layers), LAYERS):
        squares = Bitboard(term.high if start else term.low)
        for layer in range(LAYERS):
            squares &= ~layer_bit(piece, layer) ^ words[unsigned(row), start + layer]
        pieces += count(squares)
    return pieces


@kernel
def match_terms(like: Records, words: Words, terms: NDArray[Any], found: Flags) -> None:
    """A term at a time, over the rows that have passed so far: no branch then depends on a position."""
    rows, counts = local_array(0, _ROWS_AT_ONCE), local_array(0, _ROWS_AT_ONCE)
    for first in range(0, len(words), _ROWS_AT_ONCE):
        size = min(_ROWS_AT_ONCE, len(words) - first)
        for index in range(size):
            rows[index] = first + index
        for term in terms:
            counts[:size].fill(0)
            for piece in Bitboard(term.pieces):
                for index in range(size):
                    counts[index] += _count_pieces(like[0], words, rows[index], piece, term)
            passed = 0
            for index in range(size):
                rows[unsigned(passed)] = rows[index]
                passed += (term.least <= counts[index]) & (counts[index] <= term.most)
            size = passed
        for index in range(size):
            found[unsigned(rows[index])] = True
