"""Counting the moves of a batch of xiangqi positions, as `common/slices.py` explains. Our soldiers move north.

The first three pieces on a ray from our general decide all that bears on it there, as in `setwise/safety.py`. A tied
piece may then make any quiet move along its ray, and no other. Hard are the positions in which that is not all:

- a double check;
- a check by a cannon whose screen is ours, and so may step aside;
- a tied piece whose captures need a closer look: any tied cannon; a chariot or soldier that is one of two screens, if
  the other is theirs; and a chariot or soldier on a horse's leg.
"""

from typing import NamedTuple

import numpy as np

from fastgen.compiler import Bitboard, Eight, get, inline, put, signed
from fastgen.kernels.common.slices import (
    FIRST_OWN_SHEET,
    HIGH,
    LOW,
    MIDDLE,
    NOWHERE,
    SPARE,
    US,
    Counts,
    add_eight,
    add_listed,
    clear,
    no_moves,
    slice_word,
    view_at,
)
from fastgen.kernels.xiangqi.position import Pieces, split_layers
from fastgen.kernels.xiangqi.setwise import fills
from fastgen.kernels.xiangqi.setwise.view import View
from fastgen.spec.arrays import Words
from fastgen.spec.counting import SHEET
from fastgen.spec.xiangqi import ADVISOR_POINTS, BANK_RANKS, ELEPHANT_POINTS, FILES, PALACE_POINTS, RANKS, Point

ROW = FILES + 2  # the margin is as wide as a horse's jump
FIRST = 2 * ROW + 2  # a0
(
    ALLOWED,  # where our pieces but the general may land
    ON_FILE,  # our pieces that may move along their file,
    ON_RANK,  # and along their rank
    DANGER,  # where our general may not go
    _LIST,
) = range(FIRST_OWN_SHEET, FIRST_OWN_SHEET + 5 * SHEET, SHEET)


def _cell(point: Point) -> int:
    return FIRST + point[1] * ROW + point[0]


def _places(is_away: bool) -> list[int]:
    points = [divmod(bit, fills.ROW) for bit in range(8 * 7)]
    return [
        _cell((file, RANKS - 1 - rank if is_away else rank)) if file < FILES and rank < BANK_RANKS else NOWHERE
        for rank, file in points
    ]


_PLACES = np.array([_places(False), _places(True)], np.uint8)
_PALACE = np.array(sorted(map(_cell, PALACE_POINTS)), np.uint8)
_SIDE = 3  # of the palace
# For each direction: its step, where the first of three lines enters the palace, the step to the next, their length.
_LINES = np.array(
    [
        (ROW, _cell((3, 0)), 1, RANKS),
        (-ROW, _cell((3, 2)), 1, _SIDE),
        (1, _cell((3, 0)), ROW, FILES - _SIDE),
        (-1, _cell((5, 0)), ROW, FILES - _SIDE),
    ],
    np.int16,
)
# Each jump to the palace: its target, its leg, and the two points from which it may start.
_JUMPS = np.array(
    [
        (target, target + up + right, target + 2 * up + right, target + up + 2 * right)
        for target in _PALACE.tolist()
        for up in (ROW, -ROW)
        for right in (1, -1)
    ],
    np.uint8,
)
# Each move of an advisor or elephant: its origin, its eye and its target.
_DIAGONAL_MOVES = np.array(
    [
        (_cell(origin), (_cell(origin) + _cell(target)) // 2, _cell(target))
        for points, distance in ((ADVISOR_POINTS, 1), (ELEPHANT_POINTS, 2))
        for origin in points
        for target in points
        if abs(origin[0] - target[0]) == abs(origin[1] - target[1]) == distance
    ],
    np.uint8,
)


@inline
def _pieces_at(cells: Words, point: int) -> Pieces[Bitboard]:
    us, low, middle, high = view_at(cells, point)
    return split_layers(us, low, middle, high)


@inline
def _is_empty(cells: Words, point: int) -> Bitboard:
    return ~(get(cells, LOW + point) | get(cells, MIDDLE + point) | get(cells, HIGH + point))


@inline
def _our_general(cells: Words, point: int) -> Bitboard:
    pieces = _pieces_at(cells, point)
    return pieces.generals & pieces.us


@inline
def _has_general(cells: Words, first: int, step: int) -> bool:
    """Whether any position has it on this line of the palace."""
    return bool(_our_general(cells, first) | _our_general(cells, first + step) | _our_general(cells, first + 2 * step))


class _Stretches(NamedTuple):
    """Where a point lies on a ray from our general: up to its first piece, up to the second, or up to the third."""

    first: Bitboard
    second: Bitboard
    third: Bitboard


@inline
def _beyond(ray: _Stretches, general: Bitboard, empty: Bitboard) -> _Stretches:
    return _Stretches(
        ray.first & empty | general, ray.second & empty | ray.first & ~empty, ray.third & empty | ray.second & ~empty
    )


# What `_scan` finds on the ray in one direction, each in a cell.
DIRECT, SCREENED, BARE_CANNON, PIN, TWO_SCREENS, FINDINGS = range(6)


@inline
def _scan(cells: Words, direction: int) -> Bitboard:
    """Note what the ray holds, and return the positions that it makes hard."""
    step, start, sideways, length = _LINES[direction]
    zero = get(cells, 0) & 0
    direct = screened = bare_cannon = pin = two_screens = our_screen = zero
    first_cannon = second_cannon = taker = victim = zero
    for line in range(_SIDE):
        if not _has_general(cells, signed(start) + line * sideways, signed(step)):
            continue
        ray, adjacent = _Stretches(zero, zero, zero), zero
        for place in range(length):
            pieces = _pieces_at(cells, signed(start) + line * sideways + place * step)
            us, them, near = pieces.us, pieces.them, ray.first | ray.second
            # The generals may not face each other, so theirs counts as a chariot.
            chariot, cannon = (pieces.chariots | pieces.generals) & ~us, pieces.cannons & ~us
            direct |= ray.first & chariot | adjacent & pieces.soldiers & ~us
            screened, bare_cannon = screened | ray.second & cannon, bare_cannon | ray.first & cannon
            pin, two_screens = pin | ray.second & chariot, two_screens | ray.third & cannon
            our_screen, first_cannon = our_screen | ray.first & us, first_cannon | ray.first & us & pieces.cannons
            second_cannon |= ray.second & us & pieces.cannons
            taker, victim = taker | near & us & (pieces.chariots | pieces.soldiers), victim | near & them
            general = pieces.generals & us
            ray, adjacent = _beyond(ray, general, ~(us | them)), general & -(direction != fills.SOUTH)
    found = direct, screened, bare_cannon, pin, two_screens
    for index in range(FINDINGS):
        put(cells, SPARE + direction * FINDINGS + index, found[index])
    return (
        screened & (direct | our_screen)
        | pin & first_cannon
        | two_screens & (first_cannon | second_cannon | taker & victim)
    )


@inline
def _mark(cells: Words, direction: int) -> None:
    """The cures for a check on this ray, the points that would give a cannon its screen, and the tied pieces."""
    step, start, sideways, length = _LINES[direction]
    found = SPARE + direction * FINDINGS
    direct, screened, bare_cannon = (
        get(cells, found + DIRECT),
        get(cells, found + SCREENED),
        get(cells, found + BARE_CANNON),
    )
    two_screens, across = get(cells, found + TWO_SCREENS), ON_RANK if direction <= fills.SOUTH else ON_FILE
    ties_first, zero = two_screens | get(cells, found + PIN), direct & 0
    if not direct | screened | bare_cannon | ties_first:
        return
    for line in range(_SIDE):
        if not _has_general(cells, signed(start) + line * sideways, signed(step)):
            continue
        ray = _Stretches(zero, zero, zero)
        for place in range(length):
            point = signed(start) + line * sideways + place * step
            pieces, empty = _pieces_at(cells, point), _is_empty(cells, point)
            cure = ray.first & (direct | screened & empty) | ray.second & screened
            barred = pieces.us | ray.first & empty & bare_cannon
            put(cells, ALLOWED + point, (get(cells, ALLOWED + point) | cure) & ~barred)
            put(
                cells, across + point, get(cells, across + point) & ~(ray.first & ties_first | ray.second & two_screens)
            )
            ray = _beyond(ray, pieces.generals & pieces.us, empty)


@inline
def _add_danger(cells: Words, direction: int) -> None:
    """From their pieces on the lines in this direction. Our general shields nothing, and screens no cannon."""
    step, start, sideways, length = _LINES[direction]
    for line in range(_SIDE):
        rolling = aiming = screened = soldier = get(cells, 0) & 0
        for place in range(length - 1, -1, -1):
            point = signed(start) + line * sideways + place * step
            if place < _SIDE:
                put(cells, DANGER + point, get(cells, DANGER + point) | rolling | screened | soldier)
            pieces = _pieces_at(cells, point)
            us, solid = pieces.us, pieces.them | pieces.us & ~pieces.generals
            rolling = rolling & ~solid | (pieces.chariots | pieces.generals) & ~us
            screened, aiming = screened & ~solid | aiming & solid, aiming & ~solid | pieces.cannons & ~us
            soldier = pieces.soldiers & ~us & -(direction != fills.SOUTH)


@inline
def _their_horse(cells: Words, point: int) -> Bitboard:
    pieces = _pieces_at(cells, point)
    return pieces.horses & ~pieces.us


_THREATS = (
    SPARE + len(_LINES) * FINDINGS
)  # for each of the jumps: where it would take our general, if the leg were free


@inline
def _scan_horses(cells: Words, check: Bitboard, hard: Bitboard) -> tuple[Bitboard, Bitboard]:
    for index in range(len(_JUMPS)):
        target, leg, first, second = _JUMPS[index]
        one, other = _their_horse(cells, signed(first)), _their_horse(cells, signed(second))
        put(cells, _THREATS + index, 0)
        if not one | other:
            continue
        on_leg, on_target = _pieces_at(cells, signed(leg)), _pieces_at(cells, signed(target))
        is_open, threat = ~(on_leg.us | on_leg.them), (one | other) & on_target.generals & on_target.us
        put(cells, DANGER + signed(target), get(cells, DANGER + signed(target)) | (one | other) & is_open)
        put(cells, _THREATS + index, threat)
        hard |= threat & (is_open & (check | one & other) | on_leg.us & (on_leg.chariots | on_leg.soldiers))
        check |= threat & is_open
    return check, hard


@inline
def _mark_horses(cells: Words) -> None:
    for index in range(len(_JUMPS)):
        threat, leg = get(cells, _THREATS + index), signed(_JUMPS[index, 1])
        if not threat:
            continue
        check = threat & _is_empty(cells, leg)
        put(cells, ALLOWED + leg, get(cells, ALLOWED + leg) | check)
        for post in (signed(_JUMPS[index, 2]), signed(_JUMPS[index, 3])):
            put(cells, ALLOWED + post, get(cells, ALLOWED + post) | check & _their_horse(cells, post))
        for sheet in (ON_FILE, ON_RANK):
            put(cells, sheet + leg, get(cells, sheet + leg) & ~threat)


@inline
def _untied(cells: Words, point: int) -> Bitboard:
    return get(cells, ON_FILE + point) & get(cells, ON_RANK + point)


@inline
def _list_steps(cells: Words) -> int:
    """The moves of the general, advisors, elephants and soldiers. Returns where the list ends."""
    size = _LIST
    for index in range(len(_PALACE)):
        point, near = signed(_PALACE[index]), get(cells, 0) & 0
        for step in (1, -1, ROW, -ROW):
            near |= _our_general(cells, point + step)
        put(cells, size, near & ~(get(cells, US + point) | get(cells, DANGER + point)))
        size += 1
    for index in range(len(_DIAGONAL_MOVES)):
        origin, eye, target = _DIAGONAL_MOVES[index]
        pieces = _pieces_at(cells, signed(origin))
        mover = pieces.advisors | pieces.elephants & _is_empty(cells, signed(eye))
        put(cells, size, mover & _untied(cells, signed(origin)) & get(cells, ALLOWED + signed(target)))
        size += 1
    for rank in range(BANK_RANKS - 2, RANKS):
        for point in range(FIRST + rank * ROW, FIRST + rank * ROW + FILES, 2 if rank < BANK_RANKS else 1):
            soldier = _pieces_at(cells, point).soldiers & get(cells, US + point)
            if not soldier:
                continue
            put(cells, size, soldier & get(cells, ON_FILE + point) & get(cells, ALLOWED + point + ROW))
            soldier &= get(cells, ON_RANK + point)
            put(cells, size + 1, soldier & get(cells, ALLOWED + point + 1))
            put(cells, size + 2, soldier & get(cells, ALLOWED + point - 1))
            size += 1 if rank < BANK_RANKS else 3
    return size


class _Rays(NamedTuple):
    """What arrives at a point from one direction."""

    chariot: Bitboard
    cannon: Bitboard
    screened_cannon: Bitboard


@inline
def _cross(cells: Words, point: int, rays: _Rays, movers: int) -> tuple[Bitboard, Bitboard, _Rays]:
    """The rolls and the shots that end on the point, and the rays that go on."""
    pieces, empty, allowed = _pieces_at(cells, point), _is_empty(cells, point), get(cells, ALLOWED + point)
    free = get(cells, movers + point)
    onward = _Rays(
        rays.chariot & empty | pieces.chariots & free,
        rays.cannon & empty | pieces.cannons & free,
        rays.screened_cannon & empty | rays.cannon & ~empty,
    )
    return (rays.chariot | rays.cannon & empty) & allowed, rays.screened_cannon & ~empty & allowed, onward


@inline
def _add_slides(counts: Counts, cells: Words, along: int, across: int, length: int, movers: int, lines: int) -> Counts:
    """Along the files or ranks that have a bit in `lines`, in both directions at once and two points at a time."""
    zero = counts.ones & 0
    for line in range(FILES + RANKS - length):
        if not lines >> line & 1:
            continue
        forward = backward = _Rays(zero, zero, zero)
        first = FIRST + line * across
        last = first + (length - 1) * along
        for place in range(0, RANKS, 2):  # a rank's tenth point is in the margin
            first_roll, first_shot, forward = _cross(cells, first + place * along, forward, movers)
            second_roll, second_shot, forward = _cross(cells, first + (place + 1) * along, forward, movers)
            moves = first_roll, first_shot, second_roll, second_shot
            first_roll, first_shot, backward = _cross(cells, last - place * along, backward, movers)
            second_roll, second_shot, backward = _cross(cells, last - (place + 1) * along, backward, movers)
            counts = add_eight(counts, moves + (first_roll, first_shot, second_roll, second_shot))  # noqa: RUF005
    return counts


@inline
def _jumps_from(cells: Words, point: int) -> Eight:
    horse, allowed = _pieces_at(cells, point).horses & _untied(cells, point), ALLOWED + point
    north, south = horse & _is_empty(cells, point + ROW), horse & _is_empty(cells, point - ROW)
    east, west = horse & _is_empty(cells, point + 1), horse & _is_empty(cells, point - 1)
    return (
        north & get(cells, allowed + 2 * ROW - 1),
        north & get(cells, allowed + 2 * ROW + 1),
        south & get(cells, allowed - 2 * ROW - 1),
        south & get(cells, allowed - 2 * ROW + 1),
        east & get(cells, allowed + 2 - ROW),
        east & get(cells, allowed + 2 + ROW),
        west & get(cells, allowed - 2 - ROW),
        west & get(cells, allowed - 2 + ROW),
    )


@inline
def count_sliced(like: View, views: Words, start: int, cells: Words) -> Counts:
    for word in range(2 * len(like)):
        slice_word(views[word], start, cells, US + (word >> 1) * SHEET, _PLACES[word & 1])
    for rank in range(_SIDE):
        clear(cells, DANGER + signed(_PALACE[0]) + rank * ROW, _SIDE)
    check = hard = get(cells, 0) & 0
    for direction in range(len(_LINES)):
        hard |= _scan(cells, direction)
        _add_danger(cells, direction)
        found = SPARE + direction * FINDINGS
        on_ray = get(cells, found + DIRECT) | get(cells, found + SCREENED)
        check, hard = check | on_ray, hard | check & on_ray
    check, hard = _scan_horses(cells, check, hard)

    files = ranks = 0  # those on which we have a chariot or cannon, in any position
    for rank in range(RANKS):
        for file in range(FILES):
            point = FIRST + rank * ROW + file
            pieces = _pieces_at(cells, point)
            us, has_slider = pieces.us, signed(bool((pieces.chariots | pieces.cannons) & pieces.us))
            files, ranks = files | has_slider << file, ranks | has_slider << rank
            put(cells, ALLOWED + point, ~(us | check))
            put(cells, ON_FILE + point, us)
            put(cells, ON_RANK + point, us)
    _mark_horses(cells)
    for direction in range(len(_LINES)):
        _mark(cells, direction)

    counts = add_listed(no_moves(hard), cells, _LIST, _list_steps(cells))
    for along, across, length, movers, lines in ((ROW, 1, RANKS, ON_FILE, files), (1, ROW, FILES, ON_RANK, ranks)):
        counts = _add_slides(counts, cells, along, across, length, movers, lines)
    for rank in range(RANKS):
        for point in range(FIRST + rank * ROW, FIRST + rank * ROW + FILES):
            if _pieces_at(cells, point).horses & get(cells, US + point):
                counts = add_eight(counts, _jumps_from(cells, point))
    return counts
