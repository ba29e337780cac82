"""A sliced batch of chess positions: filling it, playing moves on it, and the geometry of the board."""

from typing import Annotated, TypeAlias

import numpy as np

from fastgen.compiler import LANES, Bitboard, Cell, Number, Struct, cells_in, inline, signed, union, unsigned, words_in
from fastgen.kernels.chess.attacks import bit
from fastgen.kernels.chess.position import RANK_3
from fastgen.kernels.chess.setwise.view import BY_CASTLING, BY_EN_PASSANT, LONG_PUSH, PUSH
from fastgen.kernels.chess.tables import (
    BISHOP_LINES,
    BISHOP_STEPS,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    PAWN_ATTACKS,
    ROOK_LINES,
    ROOK_STEPS,
    ray,
)
from fastgen.kernels.common.groups import Group
from fastgen.kernels.common.slices import (
    KIND_SLOTS,
    MOST_LISTED,
    MOVER,
    NOWHERE,
    REPLIER,
    Batch,
    Move,
    Moves,
    Sheet,
    find_pieces,
    lift,
    place,
    set_square,
    transpose,
)
from fastgen.spec.arrays import Bytes, Words
from fastgen.spec.chess import C1, CHESS, D1, F1, FILES, G1, ROOK, SQUARES, ChessRecord
from fastgen.spec.counting import BATCH_VECTORS, batch_words

# Directions 2a and 2a + 1 lie on the axis a. Rooks have the first four, and bishops the rest.
_OFFSETS = ROOK_STEPS + BISHOP_STEPS
DIRECTIONS, AXES, FILE, RANK = len(_OFFSETS), len(_OFFSETS) // 2, 0, 1
STEPS = np.array([files + FILES * ranks for files, ranks in _OFFSETS])
RIGHTS = CHESS.view_words - 1  # the word of a view


def _line_tables() -> tuple[Words, Words, Bytes, Bytes]:
    rays, between = np.zeros((SQUARES, DIRECTIONS), np.uint64), np.zeros((SQUARES, SQUARES), np.uint64)
    ways, distances = np.zeros((2, SQUARES, SQUARES), np.uint8)
    for origin, direction in np.ndindex(rays.shape):
        for distance, target in enumerate(ray(origin, _OFFSETS[direction]), 1):
            between[origin, target], ways[origin, target] = rays[origin, direction], direction
            distances[origin, target] = distance
            rays[origin, direction] |= np.uint64(1 << target)
    return rays, between, ways, distances


_RAYS, _BETWEEN, _WAYS, _DISTANCES = _line_tables()
# By axis, the squares from which its first direction covers a whole line.
LINE_STARTS = np.array([sum(1 << at for at in range(SQUARES) if not back[at]) for back in _RAYS.T[1::2]], np.uint64)
_LENGTHS = np.bitwise_count(_RAYS)
_REACH = np.array(
    [
        (0 * pawns, BISHOP_LINES, ROOK_LINES, BISHOP_LINES | ROOK_LINES, pawns, KNIGHT_ATTACKS, KING_ATTACKS)
        for pawns in PAWN_ATTACKS
    ]
)
assert np.bitwise_count(_REACH).sum() < MOST_LISTED  # of both sides, which more than covers pushes and castling


@inline
def reach(side: int, kind: int, square: int) -> Bitboard:
    """What such a piece attacks on an empty board."""
    return Bitboard(_REACH[unsigned(side), unsigned(kind), unsigned(square)])


@inline
def ray_from(square: int, direction: int) -> Bitboard:
    return Bitboard(_RAYS[unsigned(square), unsigned(direction)])


@inline
def ray_length(square: int, direction: int) -> int:
    return signed(_LENGTHS[unsigned(square), unsigned(direction)])


@inline
def between(first: int, second: int) -> Bitboard:
    return Bitboard(_BETWEEN[unsigned(first), unsigned(second)])


@inline
def direction_of(origin: int, target: int) -> int:
    return signed(_WAYS[unsigned(origin), unsigned(target)])


@inline
def distance(origin: int, target: int) -> int:
    """Along a line, or 0 if the squares share none."""
    return signed(_DISTANCES[unsigned(origin), unsigned(target)])


@inline
def castled(king: int, rook: int) -> tuple[int, int]:
    """Where the king and the rook stand after castling."""
    corner = king & ~7
    return (corner + G1, corner + F1) if rook > king else (corner + C1, corner + D1)


class Crossing(Struct):
    """What the replier's sliders do along one axis through a square."""

    weight: Annotated[Number, 4]  # the share of this axis in the square's weight
    arrives: Annotated[list[Cell], 2]  # by direction: a slider's ray comes here


class Passage(Struct):
    """What the first pass along a line leaves for the second."""

    slider: Cell
    arrives: Cell
    run: Annotated[Number, 3]


Masks: TypeAlias = Annotated[list[Bitboard], KIND_SLOTS]


class ChessBatch(Batch):
    anywhere: Annotated[list[Masks], 2]  # by side and kind
    unplayed: Masks  # the mover's, before a round
    rights_anywhere: Bitboard
    rights: Sheet
    # Of the side last generated. The sheets are zero outside the masks.
    pinned: Bitboard
    barred: Annotated[list[Sheet], AXES]  # a pin bars the piece from moving along this axis
    cures: Sheet  # a piece that comes here ends a check
    attacked: Sheet  # by the other side. It is kept only near the king
    # The rest is for the forecast.
    origins: Bitboard
    targets: Bitboard
    occupied: Bitboard  # by the mover
    victims: Bitboard
    free_steps: Bitboard
    zone: Bitboard  # the squares beside the replier's king
    pushed_to: Sheet
    steps: Sheet  # the square is beside that king
    attacked_twice: Sheet
    held: Annotated[list[Bitboard], SQUARES]  # by origin: the steps that it alone attacks
    steps_seen: Annotated[list[Annotated[list[Annotated[Number, 3]], SQUARES]], 2]  # by a bishop, and by a rook
    line: Annotated[list[Passage], FILES]
    crossings: Annotated[list[Annotated[list[Crossing], AXES]], SQUARES + 1]  # the last square is a dump
    threats: Moves


assert words_in(ChessBatch) <= batch_words(LANES)


@inline
def batch_in(like: ChessRecord, memory: Words) -> ChessBatch:
    return ChessBatch(memory)


@inline
def restore(batch: ChessBatch, square: int) -> None:
    words = batch.words
    set_square(batch, square, words[0][square], words[1][square], words[2][square], words[3][square])
    batch.rights[square] = words[RIGHTS][square]


@inline
def fill(batch: ChessBatch, views: Words, start: int) -> None:
    find_pieces(views, start, 0, 1, batch.anywhere)
    rights = cells_in(views[RIGHTS], start, BATCH_VECTORS)
    any_rights = rights[0]
    for index in range(BATCH_VECTORS):
        any_rights |= rights[index]
    for word in range(RIGHTS + bool(any_rights)):
        transpose(cells_in(views[word], start, BATCH_VECTORS), batch.words[word])
    batch.rights_anywhere, batch.pinned = union(any_rights), ~Bitboard(0)
    for square in range(SQUARES):
        if not any_rights:
            batch.words[RIGHTS][square] = NOWHERE
        batch.cures[square] = NOWHERE
        restore(batch, square)


@inline
def play(batch: ChessBatch, move: Move, where: Cell) -> Bitboard:
    kind, origin, target = move.kind, move.origin, move.target
    touched = bit(origin) | bit(target)
    lift(batch, MOVER, origin, where)
    if move.manner == LONG_PUSH:
        batch.rights[target - PUSH] |= where
        batch.rights_anywhere |= bit(target - PUSH)
        touched |= bit(target - PUSH)
    elif move.manner == BY_EN_PASSANT:
        lift(batch, REPLIER, target - PUSH, where)
        touched |= bit(target - PUSH)
    elif move.manner == BY_CASTLING:
        lift(batch, MOVER, target, where)
        target, rook = castled(origin, target)
        place(batch, ROOK, rook, where)
        batch.anywhere[MOVER][ROOK] |= bit(rook)
        touched |= bit(target) | bit(rook)
    place(batch, kind, target, where)
    batch.anywhere[MOVER][kind] |= bit(target)
    return touched


@inline
def take_back(batch: ChessBatch, touched: Bitboard) -> None:
    for square in touched:
        restore(batch, square)
    batch.rights_anywhere &= ~RANK_3


@inline
def group_of(batch: ChessBatch, move: Move) -> Group[Bitboard]:
    return Group(move.kind, move.manner, bit(move.origin), bit(move.target))
