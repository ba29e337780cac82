"""Sliced: the change that a move makes in the number of replies. `docs/forecast.md` gives the reasons.

It builds on what the generator has left in the batch after counting the replies to a pass.
"""

from typing import Any

from fastgen.compiler import Cell, Number, WideBitboard, inline, signed
from fastgen.kernels.common.slices import (
    CHANGE_DIGITS,
    MOVER,
    NOWHERE,
    REPLIER,
    WEIGHT_BIAS,
    WEIGHT_DIGITS,
    Move,
    clear_marks,
    count_on,
    mark,
    marks_on,
    pieces_on,
)
from fastgen.kernels.xiangqi.attacks import bit
from fastgen.kernels.xiangqi.sliced.batch import (
    DIRECTIONS,
    FILE,
    RANK,
    STEPS,
    Passage,
    XiangqiBatch,
    between,
    leg,
    ray_length,
    reach,
    sources,
)
from fastgen.kernels.xiangqi.sliced.movegen import count_pieces, untied
from fastgen.spec.xiangqi import ADVISOR, CANNON, CHARIOT, ELEPHANT, FILES, GENERAL, HORSE, RANKS, SOLDIER, SQUARES


@inline
def _at_edge(passage: Passage) -> Passage:
    passage.chariot = passage.cannon = passage.screened = passage.first = passage.second = NOWHERE
    passage.run = Number(0, 4)
    return passage


@inline
def _pass_over(batch: XiangqiBatch, point: int, behind: Passage, after: Passage) -> None:
    empty = batch.empty[point]
    chariot, cannon, screened, first, second = (
        behind.chariot,
        behind.cannon,
        behind.screened,
        behind.first,
        behind.second,
    )
    after.run = (behind.run & empty) + (empty & batch.allowed[point])
    after.chariot, after.cannon = chariot & empty | batch.chariots[point], cannon & empty | batch.cannons[point]
    after.screened = screened & empty | cannon & ~empty
    after.first, after.second = first & empty | batch.sides[MOVER][point], second & empty | first & ~empty


@inline
def _weigh_direction(batch: XiangqiBatch, point: int, behind: Passage, ahead: Passage) -> tuple[Any, ...]:
    """The terms of a point's weight that come from the moves one way. They hold a bias of 2."""
    own = batch.sides[REPLIER][point]
    aiming = behind.cannon & ~own  # a piece here would become this cannon's screen
    chariot, cannon = behind.chariot & ~own | batch.chariots[point], aiming | batch.cannons[point]
    captures = chariot & ahead.first | cannon & ahead.second
    screen = aiming & ~ahead.first
    guarded, shot = behind.chariot & own, behind.screened & (own | ~ahead.first)
    return ahead.run & (chariot | cannon), captures, screen, ~guarded, ~shot


@inline
def _weigh_line(batch: XiangqiBatch, axis: int, point: int) -> None:
    step, length = STEPS[2 * axis], ray_length(point, 2 * axis) + 1
    _at_edge(batch.line[0])
    for index in range(length - 1):
        _pass_over(batch, point, batch.line[index], batch.line[index + 1])
        point += step
    ahead = _at_edge(batch.ahead)
    for index in range(length - 1, -1, -1):
        behind, crossing = batch.line[index], batch.crossings[point][axis]
        terms = _weigh_direction(batch, point, behind, ahead), _weigh_direction(batch, point, ahead, behind)
        weight = Number(0, 5) + terms
        forward, backward = behind.chariot | behind.cannon, ahead.chariot | ahead.cannon
        depends = forward | backward | behind.screened | ahead.screened
        _pass_over(batch, point, ahead, ahead)
        batch.weights[point] += weight
        crossing.weight, crossing.arrives[0], crossing.arrives[1], crossing.depends = weight, forward, backward, depends
        point -= step


@inline
def _weigh_jumps(batch: XiangqiBatch, kind: int, origin: int, victims: WideBitboard) -> None:
    piece, theirs, moves = untied(batch, REPLIER, kind, origin), batch.sides[REPLIER], Number(0, 4)
    for target in reach(REPLIER, kind, origin):
        free = piece
        if kind in (HORSE, ELEPHANT):
            via = leg(origin, target)
            free &= batch.empty[via]
            batch.weights[via] += piece & batch.allowed[target] & ~theirs[via]
            if kind == HORSE:  # a piece may leave this leg by capturing the horse
                batch.crossings[via][RANK if abs(via - origin) == 1 else FILE].depends |= piece
        moves += free & batch.allowed[target]
        if victims & bit(target):
            batch.weights[target] -= free & theirs[target]
    batch.weights[origin] += moves


@inline
def _mark_posts(batch: XiangqiBatch, point: int, where: Cell, ties: Cell) -> None:
    """Mark from where a piece would attack the point, or in the positions `ties` bear on it in any way."""
    theirs, posts = batch.sides[REPLIER], batch.posts
    mark(posts[SOLDIER], sources(MOVER, SOLDIER, point), where)
    for post in sources(MOVER, HORSE, point):
        posts[HORSE][post] |= where & (batch.empty[leg(post, point)] | theirs[leg(post, point)] & ties)
    for direction in range(DIRECTIONS):
        post, none = point, where
        one = two = shielded = past_cannon = where & 0
        for _ in range(ray_length(point, direction)):
            post += STEPS[direction]
            empty = batch.empty[post]
            posts[CHARIOT][post] |= none | one & shielded
            posts[GENERAL][post] |= none | one & shielded
            # A cannon that has no screen gets one by capturing backwards.
            posts[CANNON][post] |= none & ties | one | two & (shielded | past_cannon & ~empty)
            shielded, past_cannon = (
                shielded | ties & theirs[post],
                past_cannon | none & pieces_on(batch, MOVER, CANNON, post),
            )
            two, one, none = two & empty | one & ~empty, one & empty | none & ~empty, none & empty
            if not none | one | two & (ties | past_cannon):
                break


@inline
def _watch(batch: XiangqiBatch, point: int, where: Cell, ties: Cell) -> None:
    """Leave unforeseen whatever may start or end an attack on the point, or in the positions `ties` a tie or a gap."""
    _mark_posts(batch, point, where, ties)
    for kind in range(CHARIOT, GENERAL + 1):
        for attacker in sources(MOVER, kind, point) & batch.anywhere[MOVER][kind]:
            line, piece = between(attacker, point), where & pieces_on(batch, MOVER, kind, attacker)
            none, one, two, three = count_pieces(batch, line, piece)
            shielded = ties & ~count_on(batch.sides[REPLIER], line, piece)[0]
            if kind == CANNON:
                landing, leaving = none | one | two & shielded, one | two | three & shielded
            else:
                landing, leaving = none | one & shielded, one | two & shielded
            if landing | leaving:
                mark(batch.no_landing, line, landing)
                mark(batch.no_leaving, line, leaving)


@inline
def _watch_general(batch: XiangqiBatch) -> None:
    generals, steps = batch.anywhere[REPLIER][GENERAL], WideBitboard(0)
    for point in generals:
        steps |= reach(REPLIER, GENERAL, point)
    for point in steps | generals:
        general, beside = pieces_on(batch, REPLIER, GENERAL, point), batch.empty[point] & 0
        for origin in reach(REPLIER, GENERAL, point) & generals:
            beside |= pieces_on(batch, REPLIER, GENERAL, origin)
        own = batch.sides[REPLIER][point]
        batch.no_landing[point] |= beside & own  # a capture there may give the general a step
        if general | beside & ~own:
            _watch(batch, point, general | beside & ~own, general)


@inline
def prepare_forecast(batch: XiangqiBatch, size: int) -> None:
    theirs, targets = batch.anywhere[REPLIER], WideBitboard(0)
    for index in range(size):
        targets |= bit(batch.moves[index].target)
    clear_marks(batch, SQUARES)
    for point in range(SQUARES):
        batch.weights[point] = Number(WEIGHT_BIAS, WEIGHT_DIGITS)
        batch.chariots[point] = untied(batch, REPLIER, CHARIOT, point)
        batch.cannons[point] = untied(batch, REPLIER, CANNON, point)
    for line in range(FILES + RANKS):
        _weigh_line(batch, FILE if line < FILES else RANK, line if line < FILES else FILES * (line - FILES))
    for kind in range(HORSE, ELEPHANT + 1):
        for origin in theirs[kind] & -(kind != GENERAL):
            _weigh_jumps(batch, kind, origin, targets)
    _watch_general(batch)


@inline
def foresee(batch: XiangqiBatch, move: Move) -> tuple[Cell, Number]:
    kind, origin, target = move.kind, move.origin, move.target
    unsure, change = marks_on(batch, move), Number(0, CHANGE_DIGITS) + batch.weights[origin] - batch.weights[target]
    if kind in (HORSE, ELEPHANT):
        return unsure, change
    if kind == ADVISOR:  # it may leave a horse's leg and capture where that horse would jump
        return unsure | ~batch.empty[target], change
    offset, backward = abs(target - origin), signed(target < origin)
    axis, length = (RANK, offset) if offset < FILES else (FILE, offset // FILES)
    start, end = batch.crossings[origin][axis], batch.crossings[target][axis]
    if move.where & start.depends:
        # The weights do not hold for this line. Its pieces keep their order, so only the nearest two roll otherwise.
        change += end.weight & start.depends, Number(length, 4) & start.arrives[backward]
        change -= start.weight & start.depends, Number(length, 4) & start.arrives[1 - backward]
        unsure |= start.depends & (~batch.empty[target] | batch.gaps)
    return unsure, change


@inline
def mark_checks(batch: XiangqiBatch) -> None:
    clear_marks(batch, SQUARES)
    for point in batch.anywhere[REPLIER][GENERAL]:
        general = pieces_on(batch, REPLIER, GENERAL, point)
        _watch(batch, point, general, general & 0)


@inline
def sift(batch: XiangqiBatch, move: Move) -> Cell:
    return marks_on(batch, move)
