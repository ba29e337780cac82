"""Replaying games to find their last positions, and drawing those as a network's input."""

from typing import Any

from numpy.typing import NDArray

from fastgen.compiler import Bitboard, copy_items, inline, kernel, local_array, signed, unsigned
from fastgen.kernels import rules
from fastgen.kernels.common.placement import piece_at
from fastgen.spec.arrays import Integers, Records, Words
from fastgen.spec.histories import (
    AS_PGX,
    AS_PX0,
    BY_THE_RULES,
    COUNTED_CHECKS,
    FRAMES,
    NO_GAME,
    Drawing,
    Histories,
    Past,
)
from fastgen.spec.pieces import PieceType
from fastgen.spec.positions import RIGHTS, RIGHTS_OF_A_SIDE
from fastgen.spec.records import FIRST, KIND_MASK, SECOND, Record

_PAWN = int(PieceType.PAWN)
_RING = FRAMES - 1  # a position's place in the ring is its ply under this mask
_SHORTEST_CYCLE = 4


@inline
def _double_step(position: Record, move: int) -> int:
    effect, facts = rules.effect_of(position, move), rules.facts(position)
    is_pawn = effect.moved == facts.kinds >> 4 * _PAWN & KIND_MASK
    return effect.target if is_pawn and abs(effect.target - effect.origin) == 2 * facts.files else 0


@inline
def _key(position: Record, double_step: int, habit: int) -> Bitboard:
    if habit == BY_THE_RULES:
        return rules.identity_key(position)
    return Bitboard(position.key) + (double_step if habit == AS_PGX else 0)


@inline
def _is_repeated(keys: Words, ply: int, earliest: int, latest: int) -> bool:
    """Whether the key at `ply` is also at another ply within these."""
    found = False
    for other in range(ply - 2, earliest - 1, -2):
        found |= keys[other] == keys[ply]
    for other in range(ply + _SHORTEST_CYCLE, latest + 1, 2):
        found |= keys[other] == keys[ply]
    return found


@inline
def _stops_px0s_clock(parent: Record, child: Record, checks: Integers) -> bool:
    """`checks` counts those of each side."""
    mover = signed(parent.turn)
    if rules.checkers(child):
        checks[mover] += 1
        if checks[mover] > COUNTED_CHECKS:
            return True
    return checks[mover ^ 1] > COUNTED_CHECKS and bool(rules.checkers(parent))


@kernel
def recall(like: Records, histories: Histories, first: int, stop: int, habit: int, keys: Words, past: Past) -> None:
    """A frame depends on nothing before the last move that reset the clock, so a shortcut leads to that move."""
    ring, double_steps, checks = local_array(like[0], FRAMES), local_array(0, FRAMES), local_array(0, 2)
    has_shortcuts, game, origin, ply, uncounted = len(histories.shortcuts) > 0, NO_GAME, 0, 0, 0
    for row in range(first, stop):
        length, place = histories.lengths[row], row - first
        if histories.games[row] == NO_GAME:
            past.frames[place * FRAMES] = like[0]
            continue
        if histories.games[row] != game or length < ply:
            game = histories.games[row]
            origin = ply = histories.shortcut_lengths[game] if has_shortcuts else 0
            ring[ply & _RING] = histories.shortcuts[game] if ply else histories.roots[game]
            double_steps[ply & _RING] = checks[FIRST] = checks[SECOND] = uncounted = 0
            keys[ply] = unsigned(_key(ring[ply & _RING], 0, habit))
        while ply < length:
            parent, child = ring[ply & _RING], ring[ply + 1 & _RING]
            move, double_step = signed(histories.moves[histories.starts[game] + ply]), 0
            rules.play_or_pass(parent, move, child)
            if child.halfmove_clock == 0:
                double_step, checks[FIRST], checks[SECOND], uncounted = _double_step(parent, move), 0, 0, 0
                if has_shortcuts and ply + FRAMES <= length:
                    histories.shortcuts[game], histories.shortcut_lengths[game] = parent, ply
            elif rules.is_xiangqi(child) and habit == AS_PX0:
                uncounted += _stops_px0s_clock(parent, child, checks)
            ply += 1
            double_steps[ply & _RING], keys[ply] = double_step, unsigned(_key(child, double_step, habit))

        for frame in range(FRAMES):
            then = max(length - frame, 0)
            position = ring[then & _RING]
            earliest = max(origin, then - signed(position.halfmove_clock))
            is_repeated = frame <= length and _is_repeated(keys, then, earliest, length if habit == AS_PGX else then)
            past.frames[place * FRAMES + frame] = position
            past.is_repeated[place, frame], past.double_steps[place, frame] = is_repeated, double_steps[then & _RING]
        position = ring[length & _RING]
        rights, turned = rules.legal_rights(position)[0], signed(position.turn) * RIGHTS_OF_A_SIDE
        past.castling[place] = (rights >> turned | rights << turned) & (1 << RIGHTS) - 1
        past.clocks[place] = signed(position.halfmove_clock) - uncounted


@kernel
def draw_frames(
    frames: Records,
    shown: Integers,
    drawing: Drawing,
    levels: NDArray[Any],
    one: NDArray[Any],
    planes: NDArray[Any],
) -> None:
    squares, mark = rules.facts(frames[0]).squares, one[0]
    for row in range(len(planes)):
        cells, own_levels, channels = planes[row], levels[row], levels.shape[1]
        if drawing.channels_last:
            for square in range(squares):
                copy_items(own_levels, cells[square * channels :])
        else:
            cells.fill(0)
            for channel in range(channels):
                if own_levels[channel]:
                    cells[channel * squares :][:squares].fill(own_levels[channel])
        viewer = signed(frames[row * FRAMES].turn)
        piece_starts, square_starts = drawing.piece_starts[viewer], drawing.square_starts[viewer]
        for frame in range(shown[row]):
            position, start = frames[row * FRAMES + frame], frame * drawing.frame_step
            for square in rules.occupied_by(position, FIRST) | rules.occupied_by(position, SECOND):
                piece = unsigned(piece_at(position.layers, square))
                cells[unsigned(start + piece_starts[piece] + square_starts[unsigned(square)])] = mark
