"""Replaying games to find their last positions, and drawing those as a network's input."""

from typing import Any

from numpy.typing import NDArray

from fastgen.compiler import Bitboard, copy_items, inline, kernel, local_array, signed, unsigned
from fastgen.kernels import rules
from fastgen.kernels.common.placement import piece_at
from fastgen.spec.arrays import Integers, Records, Words
from fastgen.spec.histories import (
    AS_LC0,
    AS_PGX,
    AS_PX0,
    BY_THE_RULES,
    COUNTED_CHECKS,
    FRAMES,
    NO_GAME,
    Drawing,
    Followed,
    Histories,
    Trail,
    Trails,
)
from fastgen.spec.pieces import PieceType
from fastgen.spec.positions import RIGHTS, RIGHTS_OF_A_SIDE
from fastgen.spec.records import FIRST, KIND_MASK, SECOND, Record

_PAWN = int(PieceType.PAWN)
_RING = FRAMES - 1  # a frame's place is its ply under this mask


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
def _stops_px0s_clock(parent: Record, child: Record, checks: Integers) -> bool:
    """`checks` counts those of each side."""
    mover = signed(parent.turn)
    if rules.checkers(child):
        checks[mover] += 1
        if checks[mover] > COUNTED_CHECKS:
            return True
    return checks[mover ^ 1] > COUNTED_CHECKS and bool(rules.checkers(parent))


@inline
def _start(trail: Trail, root: Record, keys: Words, habit: int) -> None:
    trail.position = root
    trail.double_steps = trail.repeated = trail.checks[FIRST] = trail.checks[SECOND] = 0
    trail.clock, keys[0] = root.halfmove_clock, unsigned(_key(root, 0, habit))
    for frame in range(FRAMES):
        copy_items(root.layers, trail.frames[frame])


@inline
def _extend(trail: Trail, move: int, ply: int, keys: Words, habit: int, may_be_seen: bool) -> None:
    """`ply` counts this move too. Repetitions are looked for only if its frame `may_be_seen`."""
    position, parent, double_step = trail.position, local_array(trail.position, 1), 0
    parent[0] = position
    rules.play_or_pass(parent[0], move, position)
    if position.halfmove_clock == 0:
        double_step = _double_step(parent[0], move)
        trail.clock = trail.checks[FIRST] = trail.checks[SECOND] = 0
    elif not (rules.is_xiangqi(position) and habit == AS_PX0 and _stops_px0s_clock(parent[0], position, trail.checks)):
        trail.clock += 1
    earlier, repeated = min(ply, signed(position.halfmove_clock)), signed(trail.repeated) << 1
    keys[earlier] = unsigned(_key(position, double_step, habit))
    for back in range(2, earlier * may_be_seen + 1, 2):
        if keys[earlier - back] == keys[earlier]:
            repeated |= 1 | (habit == AS_PGX) << min(back, FRAMES)
    trail.repeated, trail.double_steps = repeated, unsigned(Bitboard(trail.double_steps) << 8 | double_step)
    copy_items(position.layers, trail.frames[ply & _RING])


@kernel
def follow(like: Records, histories: Histories, first: int, habit: int, followed: Followed) -> None:
    shares_keys = len(followed.keys) < len(followed.trails)
    for place in range(len(followed.trails)):
        row, trail, keys = first + place, followed.trails[place], followed.keys[0 if shares_keys else place]
        game, length, ply = histories.games[row], histories.lengths[row], followed.counts[place] - 1
        if game == NO_GAME:
            _start(trail, like[0], keys, AS_LC0)
            continue
        if shares_keys and place > 0 and histories.games[row - 1] == game and histories.lengths[row - 1] <= length:
            followed.trails[place], ply = followed.trails[place - 1], histories.lengths[row - 1]
        elif ply < 0:
            _start(trail, histories.roots[game], keys, habit)
            ply = 0
        for before in range(ply, length):
            move = signed(histories.moves[histories.starts[game] + before])
            _extend(trail, move, before + 1, keys, habit, before + FRAMES >= length)
        rights, turned = rules.legal_rights(trail.position)[0], signed(trail.position.turn) * RIGHTS_OF_A_SIDE
        trail.castling = (rights >> turned | rights << turned) & (1 << RIGHTS) - 1
        followed.counts[place] = length + 1


@kernel
def draw_frames(
    trails: Trails,
    lengths: Integers,
    shown: Integers,
    drawing: Drawing,
    levels: NDArray[Any],
    one: NDArray[Any],
    planes: NDArray[Any],
) -> None:
    position, mark = local_array(trails[0].position, 1)[0], one[0]
    squares, channels = rules.facts(position).squares, levels.shape[1]
    for row in range(len(planes)):
        cells, own_levels, viewer = planes[row], levels[row], signed(trails[row].position.turn)
        if drawing.channels_last:
            for square in range(squares):
                copy_items(own_levels, cells[square * channels :])
        else:
            cells.fill(0)
            for channel in range(channels):
                if own_levels[channel]:
                    cells[channel * squares :][:squares].fill(own_levels[channel])
        piece_starts, square_starts = drawing.piece_starts[viewer], drawing.square_starts[viewer]
        for frame in range(shown[row]):
            copy_items(trails[row].frames[lengths[row] - frame & _RING], position.layers)
            start = frame * drawing.frame_step
            for square in rules.occupied_by(position, FIRST) | rules.occupied_by(position, SECOND):
                piece = unsigned(piece_at(position.layers, square))
                cells[unsigned(start + piece_starts[piece] + square_starts[unsigned(square)])] = mark
