"""A sliced batch of xiangqi positions: filling it, playing moves on it, and the geometry of the board."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import (
    LANES,
    Bitboard,
    Cell,
    Number,
    Struct,
    WideBitboard,
    cells_in,
    inline,
    signed,
    unsigned,
    words_in,
)
from fastgen.kernels.common.groups import PLAIN, Group
from fastgen.kernels.common.slices import (
    KIND_SLOTS,
    MOST_LISTED,
    MOVER,
    NOWHERE,
    REPLIER,
    Batch,
    Move,
    Sheet,
    find_pieces,
    lift,
    place,
    set_square,
    transpose,
)
from fastgen.kernels.xiangqi.attacks import bit, mask_at
from fastgen.kernels.xiangqi.setwise.fills import BACK_RANK, ROW, Banks
from fastgen.kernels.xiangqi.tables import LINES, STRAIGHT, mask_table, near_targets
from fastgen.spec.arrays import Words
from fastgen.spec.counting import BATCH_VECTORS, batch_words
from fastgen.spec.records import KIND_BITS, Record
from fastgen.spec.xiangqi import BANK_RANKS, CANNON, CHARIOT, FILES, GENERAL, POINTS, RANKS, SQUARES, XIANGQI

# Directions 2a and 2a + 1 lie on the axis a.
DIRECTIONS, AXES, FILE, RANK = len(STRAIGHT), len(STRAIGHT) // 2, 0, 1
STEPS = np.array([files + FILES * ranks for files, ranks in STRAIGHT])
_LENGTHS = np.array([(RANKS - 1 - rank, rank, FILES - 1 - file, file) for file, rank in POINTS], np.uint8)
_BANKS = len(Banks._fields)
_IN_VIEW = np.array([(rank // BANK_RANKS, ROW * min(rank, RANKS - 1 - rank) + file) for file, rank in POINTS], np.uint8)


def _as_masks(holds: NDArray[Any]) -> Words:
    """Masks from an array whose last dimension has a flag for each point."""
    flags = np.pad(holds.reshape(-1, SQUARES), ((0, 0), (0, 128 - SQUARES)))
    return np.packbits(flags, axis=1, bitorder="little").view(np.uint64)


def _reach_tables() -> tuple[Words, Words]:
    pieces = [
        (side << KIND_BITS | kind, point) for side in (MOVER, REPLIER) for kind in range(KIND_SLOTS) for point in POINTS
    ]
    targets = mask_table(near_targets(*each) for each in pieces).reshape(2, KIND_SLOTS, SQUARES, 2)
    targets[:, CHARIOT] = targets[:, CANNON] = LINES
    holds = np.unpackbits(targets.view(np.uint8), axis=-1, bitorder="little")[..., :SQUARES]
    origins = holds.swapaxes(2, 3).copy()
    origins[:, GENERAL] = origins[:, CHARIOT]  # the generals may not face each other
    return _as_masks(holds), _as_masks(origins)


def _blocking_tables() -> tuple[NDArray[np.uint8], Words]:
    files, ranks = (each[None] - each[:, None] for each in np.array(POINTS).T)  # from an origin to a target
    legs = (np.arange(SQUARES)[:, None] + np.trunc(files / 2) + FILES * np.trunc(ranks / 2)).astype(np.uint8)
    is_jump = (np.maximum(abs(files), abs(ranks)) == 2) & (files * ranks != 0)
    holds = is_jump[..., None] & (legs[..., None] == np.arange(SQUARES))
    for origin, direction in np.ndindex(_LENGTHS.shape):
        ray = origin + STEPS[direction] * np.arange(1, int(_LENGTHS[origin, direction]) + 1)
        holds[origin, ray[:, None], ray] = np.tri(len(ray), k=-1)
    return legs, _as_masks(holds)


(_REACH, _SOURCES), (_LEGS, _BETWEEN) = _reach_tables(), _blocking_tables()
assert np.bitwise_count(_REACH).sum() < MOST_LISTED  # of both sides, which covers a second entry for a tied piece


@inline
def reach(side: int, kind: int, point: int) -> WideBitboard:
    """Where such a piece could go if nothing were in its way."""
    return mask_at(_REACH, (side * KIND_SLOTS + kind) * SQUARES + point)


@inline
def sources(side: int, kind: int, point: int) -> WideBitboard:
    """The points from which such a piece could attack the other side's general on this point."""
    return mask_at(_SOURCES, (side * KIND_SLOTS + kind) * SQUARES + point)


@inline
def between(origin: int, target: int) -> WideBitboard:
    """The points that can block a move: those of a line, a horse's leg or an elephant's eye."""
    return mask_at(_BETWEEN, origin * SQUARES + target)


@inline
def leg(origin: int, target: int) -> int:
    """The point that blocks a horse's or an elephant's jump."""
    return signed(_LEGS[unsigned(origin), unsigned(target)])


@inline
def ray_length(point: int, direction: int) -> int:
    return signed(_LENGTHS[unsigned(point), unsigned(direction)])


class Threat(Struct):
    """A piece that bears on a general, and the positions in which it does so in each way."""

    check: Cell
    tie: Cell  # it would check with one piece fewer between
    gap: Cell  # it would check with one more
    between: WideBitboard
    attacker: int


_MOST_THREATS = 512  # on 9 points of a palace, each from 17 chariots, 17 cannons, 3 generals, 8 horses and 3 soldiers


class Crossing(Struct):
    """What the replier's chariots and cannons do along one axis through a point."""

    weight: Annotated[Number, 5]  # the share of this axis in the point's weight
    arrives: Annotated[list[Cell], 2]  # by direction: one of them can roll up to here
    depends: Cell  # the moves of one of them, or of a horse beside the point, depend on what stands here


class Passage(Struct):
    """What a pass along a line knows, at one point, of all that lies behind it."""

    chariot: Cell  # one of the replier's is the nearest piece
    cannon: Cell
    screened: Cell  # one of its cannons is the second piece
    first: Cell  # the nearest piece is the mover's
    second: Cell
    run: Annotated[Number, 4]  # the empty points up to the nearest piece


Masks: TypeAlias = Annotated[list[WideBitboard], KIND_SLOTS]


class XiangqiBatch(Batch):
    anywhere: Annotated[list[Masks], 2]  # by side and kind
    unplayed: Masks  # the mover's, before a round
    in_banks: Annotated[list[Annotated[list[Annotated[list[Bitboard], KIND_SLOTS]], 2]], _BANKS]
    # Of the side last generated.
    screens: WideBitboard  # `tied` is zero elsewhere
    threat_count: int
    gaps: Cell
    tied: Sheet  # the piece stands between its general and a threat
    safe: Sheet  # for the general. It is kept only for its steps
    threats: Annotated[list[Threat], _MOST_THREATS]
    # For the forecast.
    chariots: Sheet  # the replier's that are not tied
    cannons: Sheet
    line: Annotated[list[Passage], RANKS]
    ahead: Passage
    crossings: Annotated[list[Annotated[list[Crossing], AXES]], SQUARES]


assert words_in(XiangqiBatch) <= batch_words(LANES)


@inline
def batch_in(like: Record, memory: Words) -> XiangqiBatch:
    return XiangqiBatch(memory)


@inline
def _restore(batch: XiangqiBatch, point: int) -> None:
    words, bank, at = batch.words, signed(_IN_VIEW[unsigned(point), 0]), signed(_IN_VIEW[unsigned(point), 1])
    us, low = words[bank][at], words[_BANKS + bank][at]
    set_square(batch, point, us, low, words[2 * _BANKS + bank][at], words[3 * _BANKS + bank][at])


_VIEW_WORDS = XIANGQI.view_words


@inline
def fill(batch: XiangqiBatch, views: Words, start: int) -> None:
    for bank in range(_BANKS):
        find_pieces(views, start, bank, _BANKS, batch.in_banks[bank])
    for side in range(2):
        for kind in range(1, KIND_SLOTS):
            home, away, points = batch.in_banks[0][side][kind], batch.in_banks[1][side][kind], WideBitboard(0)
            for rank in range(BANK_RANKS):
                points |= WideBitboard(home >> ROW * rank & BACK_RANK) << FILES * rank
                points |= WideBitboard(away >> ROW * rank & BACK_RANK) << FILES * (RANKS - 1 - rank)
            batch.anywhere[side][kind] = points
    for word in range(_VIEW_WORDS):
        transpose(cells_in(views[word], start, BATCH_VECTORS), batch.words[word])
    batch.screens = WideBitboard(0)
    for point in range(SQUARES):
        batch.tied[point] = NOWHERE
        _restore(batch, point)


@inline
def play(batch: XiangqiBatch, move: Move, where: Cell) -> WideBitboard:
    kind, origin, target = move.kind, move.origin, move.target
    lift(batch, MOVER, origin, where)
    place(batch, kind, target, where)
    batch.anywhere[MOVER][kind] |= bit(target)
    return bit(origin) | bit(target)


@inline
def take_back(batch: XiangqiBatch, touched: WideBitboard) -> None:
    for point in touched:
        _restore(batch, point)


@inline
def _as_banks(point: int) -> Banks:
    is_away, word = -signed(_IN_VIEW[point, 0]), Bitboard(1) << signed(_IN_VIEW[point, 1])
    return Banks(word & ~is_away, word & is_away)


@inline
def group_of(batch: XiangqiBatch, move: Move) -> Group[Banks]:
    return Group(move.kind, signed(PLAIN), _as_banks(move.origin), _as_banks(move.target))
