"""What both games do alike with a position record, above all with its pieces, which it holds as four bit layers.

Layer i is the mask of the squares whose piece has bit i. In memory, four words hold the layers of squares 0 to 63, and
four more those of any further squares, so one vector operation reads or writes a whole piece.
"""

from typing import NamedTuple

import numpy as np

from fastgen.compiler import TARGET, Bitboard, WideBitboard, by_cpu, if_any, inline, lane_flags, load_quad, store_quad
from fastgen.spec.arrays import Records, Words
from fastgen.spec.game import GameSpec
from fastgen.spec.pieces import PieceType
from fastgen.spec.records import (
    KIND_BITS,
    KIND_MASK,
    LAYERS,
    NO_PIECE,
    PIECE_CODES,
    Record,
)

# Each square's bit in every layer of the first word, and of the second: loading that is quicker than making it. A
# square's row is as long as its row of keys, so that one shift finds both.
_MOST_SQUARES = 90
_BITS = np.array([divmod(1 << square, 1 << 64)[::-1] for square in range(_MOST_SQUARES)], np.uint64)
_BITS_IN_LAYERS = np.pad(_BITS.repeat(LAYERS, axis=1), ((0, 0), (0, PIECE_CODES - 2 * LAYERS))).ravel()
_INVERSION = 0 if TARGET.instruction_set == "avx512" else -1  # other x86 CPUs can only test lanes for zero
# For each piece, a word of ones in each layer that it belongs to.
_MEMBERSHIP = np.array([-(piece >> layer & 1) for piece in range(PIECE_CODES) for layer in range(LAYERS)]).view(
    np.uint64
)


@inline
def piece_of(kind: int, side: int) -> int:
    return kind | side << KIND_BITS


@inline
def _loaded_bit(word: int, square: int) -> Bitboard:
    return load_quad(_BITS_IN_LAYERS, square * PIECE_CODES + word * LAYERS)


@inline
def _made_bit(word: int, square: int) -> Bitboard:
    """A GPU has only 64 KB for tables, and copies one for each place that uses it."""
    in_every_layer = load_quad(_MEMBERSHIP, (PIECE_CODES - 1) * LAYERS)
    return in_every_layer & Bitboard(WideBitboard(1) << square >> 64 * word)


_bit_in_layers = by_cpu(True, _loaded_bit, _made_bit)


@inline
def _tested(layers: Words, square: int) -> Bitboard:
    """For each layer, the square's bit if its piece belongs to the layer; with _INVERSION, if it does not."""
    found = (load_quad(layers, 0) ^ _INVERSION) & _bit_in_layers(0, square)
    if len(layers) > LAYERS:
        found |= (load_quad(layers, LAYERS) ^ _INVERSION) & _bit_in_layers(1, square)
    return found


@inline
def piece_at(layers: Words, square: int) -> int:
    return lane_flags(_tested(layers, square)) ^ _INVERSION & PIECE_CODES - 1


@inline
def set_piece(layers: Words, square: int, piece: int) -> None:
    """Replace whatever is on the square; NO_PIECE clears it."""
    for word in range(len(layers) // LAYERS):
        bit = _bit_in_layers(word, square)
        kept = load_quad(layers, word * LAYERS) & ~bit
        store_quad(layers, word * LAYERS, kept | load_quad(_MEMBERSHIP, piece * LAYERS) & bit)


@inline
def move_piece(before: Words, after: Words, origin: int, target: int) -> None:
    """Copy the layers, with the origin's piece on the target."""
    membership = if_any(_tested(before, origin)) ^ _INVERSION
    for word in range(len(before) // LAYERS):
        leaving, arriving = _bit_in_layers(word, origin), _bit_in_layers(word, target)
        kept = load_quad(before, word * LAYERS) & ~leaving & ~arriving
        store_quad(after, word * LAYERS, kept | membership & arriving)


@inline
def same_layers(first: Words, second: Words) -> bool:
    differences = 0
    for start in range(0, len(first), LAYERS):
        differences |= lane_flags(load_quad(first, start) ^ load_quad(second, start))
    return differences == 0


@inline
def layer_bit(kind: int, layer: int) -> Bitboard:
    """A word of ones if pieces of this kind belong to the layer, else zero."""
    return Bitboard(-(kind >> layer & 1))


@inline
def squares_with(layers: Words, piece: int) -> WideBitboard:
    """Where this piece stands. With no kind: where any piece of that side does."""
    squares = WideBitboard(0)
    for start in range(0, len(layers), LAYERS):
        found = ~(layer_bit(piece, KIND_BITS) ^ layers[start + KIND_BITS])
        if piece & KIND_MASK == NO_PIECE:
            found &= Bitboard(layers[start]) | layers[start + 1] | layers[start + 2]
        else:
            for layer in range(KIND_BITS):
                found &= ~(layer_bit(piece, layer) ^ layers[start + layer])
        squares |= WideBitboard(found) << 64 * (start // LAYERS)
    return squares


CAPTURES, QUIETS, ALL_MOVES = 1, 2, 3  # what to generate


class Effect(NamedTuple):
    """What a move does. The pieces are kinds, or NO_PIECE."""

    origin: int
    target: int  # as the move's coordinates name it
    moved: int
    captured: int
    captured_on: int
    promotion: int


@inline
def hand_over(position: Record, child: Record) -> None:
    """The same pieces a ply later, with the other side to move. The key is left to the caller."""
    for index in range(len(position.layers)):
        child.layers[index] = position.layers[index]
    child.halfmove_clock = position.halfmove_clock + 1
    child.fullmove_number = position.fullmove_number + position.turn
    child.turn = position.turn ^ 1


class Facts(NamedTuple):
    """What code for both games needs of a GameSpec. A table has four bits for each entry, which a shift looks up."""

    squares: int
    files: int
    king: int  # its kind
    kinds: int  # by PieceType
    piece_types: int  # by kind


def facts_of(game: GameSpec) -> Facts:
    kinds = sum(kind << 4 * piece_type for piece_type, kind in game.kinds.items())
    piece_types = sum(piece_type << 4 * kind for piece_type, kind in game.kinds.items())
    return Facts(len(game.squares), game.files, game.kinds[PieceType.KING], kinds, piece_types)


class Past(NamedTuple):
    """The positions that led to one: a search's stack up to a ply, and before that the keys of the game."""

    stack: Records
    ply: int
    history: Words


@inline
def key_before(line: Past, plies: int) -> Bitboard:
    """`plies` is at most `line.ply + len(line.history)`."""
    ply = line.ply - plies
    return Bitboard(line.stack[ply].key if ply >= 0 else line.history[len(line.history) + ply])
