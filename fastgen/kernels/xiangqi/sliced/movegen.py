"""Sliced: the legal moves of either side, in all positions of a batch at once.

A piece is *tied* if its leaving may change whether its general is in check: it is pinned, or a screen, or on a horse's
leg. The moves of tied pieces are tried against each threat. All other pieces go where `allowed` says.
"""

from fastgen.compiler import Cell, WideBitboard, inline
from fastgen.kernels.common.groups import PLAIN
from fastgen.kernels.common.slices import NOWHERE, note, pieces_on
from fastgen.kernels.xiangqi.attacks import bit
from fastgen.kernels.xiangqi.sliced.batch import (
    DIRECTIONS,
    STEPS,
    XiangqiBatch,
    between,
    leg,
    ray_length,
    reach,
    sources,
)
from fastgen.spec.xiangqi import ADVISOR, CANNON, CHARIOT, ELEPHANT, GENERAL, HORSE, SOLDIER, SQUARES


@inline
def count_pieces(batch: XiangqiBatch, points: WideBitboard, where: Cell) -> tuple[Cell, Cell, Cell, Cell]:
    """Of the positions `where`, those with no piece on these points, with one, with two and with three."""
    none, one = where, where & 0
    two = three = one
    for point in points:
        empty = batch.empty[point]
        three, two = three & empty | two & ~empty, two & empty | one & ~empty
        one, none = one & empty | none & ~empty, none & empty
    return none, one, two, three


@inline
def _add_threat(batch: XiangqiBatch, side: int, kind: int, attacker: int, point: int, where: Cell) -> None:
    line, threat = between(attacker, point), batch.threats[batch.threat_count]
    none, one, two, _ = count_pieces(batch, line, where)
    gap, check, tie = (none, one, two) if kind == CANNON else (none & 0, none, one)
    if not gap | check | tie:
        return
    ties = tie & 0
    for screen in line:
        tied = (check | tie) & batch.sides[side][screen]
        batch.tied[screen] |= tied
        batch.screens |= bit(screen) & -bool(tied)
        ties |= tied
    threat.check, threat.tie, threat.gap, threat.between, threat.attacker = check, tie, gap, line, attacker
    batch.threat_count += bool(gap | check | ties)


@inline
def _find_threats(batch: XiangqiBatch, side: int) -> None:
    for point in batch.screens:
        batch.tied[point] = NOWHERE
    batch.screens, batch.threat_count = WideBitboard(0), 0
    for point in batch.anywhere[side][GENERAL]:
        general = pieces_on(batch, side, GENERAL, point)
        for kind in range(CHARIOT, GENERAL + 1):
            for attacker in sources(side ^ 1, kind, point) & batch.anywhere[side ^ 1][kind]:
                _add_threat(batch, side, kind, attacker, point, general & pieces_on(batch, side ^ 1, kind, attacker))


@inline
def _legal(batch: XiangqiBatch, where: Cell, origin: WideBitboard, target: int) -> Cell:
    """Where a move leaves the general out of check. `origin` is a mask, and empty for a piece that is not tied."""
    for index in range(batch.threat_count):
        threat = batch.threats[index]
        if threat.attacker != target:
            fills = batch.empty[target] & -bool(threat.between & bit(target))
            if threat.between & origin:
                where &= ~(threat.check & fills | threat.tie & ~fills)
            else:
                where &= ~(threat.check & ~fills | threat.gap & fills)
    return where


@inline
def _find_allowed(batch: XiangqiBatch, side: int) -> None:
    check = gaps = batch.empty[0] & 0
    special = WideBitboard(0)
    for index in range(batch.threat_count):
        threat = batch.threats[index]
        check, gaps = check | threat.check, gaps | threat.gap
        if threat.check | threat.gap:
            special |= threat.between | bit(threat.attacker)
    batch.gaps = gaps
    for point in range(SQUARES):
        batch.allowed[point] = ~(batch.sides[side][point] | check)
    for point in special:
        batch.allowed[point] = _legal(batch, ~batch.sides[side][point], WideBitboard(0), point)


@inline
def _general_moves(batch: XiangqiBatch, side: int, lists: bool) -> int:
    generals, steps, size = batch.anywhere[side][GENERAL], WideBitboard(0), 0
    for origin in generals:  # a general is no screen for the point that it goes to
        batch.empty[origin] ^= pieces_on(batch, side, GENERAL, origin)
        steps |= reach(side, GENERAL, origin)
    for step in steps:
        safe = ~batch.sides[side][step]
        for kind in range(CHARIOT, GENERAL + 1 if safe else CHARIOT):
            for attacker in sources(side ^ 1, kind, step) & batch.anywhere[side ^ 1][kind]:
                none, one, _, _ = count_pieces(
                    batch, between(attacker, step), pieces_on(batch, side ^ 1, kind, attacker)
                )
                safe &= ~(one if kind == CANNON else none)
        batch.safe[step] = safe
    for origin in generals:
        general = pieces_on(batch, side, GENERAL, origin)
        batch.empty[origin] ^= general
        for target in reach(side, GENERAL, origin):
            size = note(batch, lists, size, general & batch.safe[target], GENERAL, PLAIN, origin, target)
    return size


@inline
def _tied_moves(batch: XiangqiBatch, side: int, lists: bool, size: int, origin: int) -> int:
    candidates = WideBitboard(0)
    for index in range(batch.threat_count):
        threat = batch.threats[index]
        if threat.between & bit(origin):  # the screen of a cannon that checks may go anywhere
            candidates |= threat.between | bit(threat.attacker) | -bool(threat.check)
    for kind in range(CHARIOT, ELEPHANT + 1):
        if batch.anywhere[side][kind] & bit(origin) and kind != GENERAL:
            piece = pieces_on(batch, side, kind, origin) & batch.tied[origin]
            for target in reach(side, kind, origin) & candidates & -bool(piece):
                where, one, _, _ = count_pieces(batch, between(origin, target), piece & ~batch.sides[side][target])
                if kind == CANNON:
                    where = where & batch.empty[target] | one & ~batch.empty[target]
                size = note(batch, lists, size, _legal(batch, where, bit(origin), target), kind, PLAIN, origin, target)
    return size


@inline
def untied(batch: XiangqiBatch, side: int, kind: int, point: int) -> Cell:
    return pieces_on(batch, side, kind, point) & ~batch.tied[point]


@inline
def _roll(batch: XiangqiBatch, lists: bool, size: int, ray: Cell, kind: int, origin: int, direction: int) -> int:
    target, over_screen = origin, ray & 0
    for _ in range(ray_length(origin, direction)):
        target += STEPS[direction]
        empty, where = batch.empty[target], ray
        if kind == CANNON:
            where, over_screen = ray & empty | over_screen & ~empty, over_screen & empty | ray & ~empty
        size = note(batch, lists, size, where & batch.allowed[target], kind, PLAIN, origin, target)
        ray &= empty
        if not ray | over_screen:
            break
    return size


@inline
def _rolls(batch: XiangqiBatch, side: int, lists: bool, size: int, kind: int) -> int:
    for origin in batch.anywhere[side][kind]:
        piece = untied(batch, side, kind, origin)
        for direction in range(DIRECTIONS):
            size = _roll(batch, lists, size, piece, kind, origin, direction)
    return size


@inline
def _jumps(batch: XiangqiBatch, side: int, lists: bool, size: int, kind: int) -> int:
    for origin in batch.anywhere[side][kind]:
        piece = untied(batch, side, kind, origin)
        for target in reach(side, kind, origin):
            where = piece & batch.allowed[target]
            if kind in (HORSE, ELEPHANT):
                where &= batch.empty[leg(origin, target)]
            size = note(batch, lists, size, where, kind, PLAIN, origin, target)
    return size


@inline
def generate(batch: XiangqiBatch, side: int, lists: bool) -> int:
    _find_threats(batch, side)
    _find_allowed(batch, side)
    size = _general_moves(batch, side, lists)
    for origin in batch.screens:
        size = _tied_moves(batch, side, lists, size, origin)
    size = _rolls(batch, side, lists, _rolls(batch, side, lists, size, CHARIOT), CANNON)
    size = _jumps(batch, side, lists, _jumps(batch, side, lists, size, HORSE), ELEPHANT)
    return _jumps(batch, side, lists, _jumps(batch, side, lists, size, SOLDIER), ADVISOR)
