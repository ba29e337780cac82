"""Sliced: the change that a move makes in the number of replies. `docs/forecast.md` gives the reasons.

It builds on what the generator has left in the batch after counting the replies to a pass.
"""

from fastgen.compiler import Bitboard, Cell, Number, count, inline, total
from fastgen.kernels.chess.attacks import bit
from fastgen.kernels.chess.position import RANK_1, RANK_2, RANK_6, RANK_7, RANK_8
from fastgen.kernels.chess.setwise.view import BY_CASTLING, BY_EN_PASSANT, LONG_PUSH, PUSH
from fastgen.kernels.chess.sliced.batch import (
    AXES,
    DIRECTIONS,
    FILE,
    LINE_STARTS,
    STEPS,
    ChessBatch,
    between,
    castled,
    direction_of,
    distance,
    ray_from,
    ray_length,
    reach,
)
from fastgen.kernels.chess.sliced.movegen import castling_right, castling_squares, free_knights
from fastgen.kernels.common.groups import PLAIN
from fastgen.kernels.common.slices import (
    CHANGE_DIGITS,
    MOVER,
    NOWHERE,
    REPLIER,
    WEIGHT_BIAS,
    WEIGHT_DIGITS,
    Move,
    add_move,
    all_empty,
    clear_marks,
    count_on,
    mark,
    marks_on,
    pieces_on,
)
from fastgen.spec.chess import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK, SQUARES
from fastgen.spec.counting import CAPTURES, CASTLES, EN_PASSANT, PROMOTIONS


@inline
def _slider_for(direction: int) -> int:
    """The piece other than the queen that moves this way."""
    return ROOK if direction < DIRECTIONS // 2 else BISHOP


@inline
def _weigh_line(batch: ChessBatch, axis: int, start: int) -> None:
    """Go along a line and back. A *run* is the number of moves that a slider would have from a square, one way."""
    theirs, layers, step, length = batch.sides[REPLIER], batch.layers, STEPS[2 * axis], ray_length(start, 2 * axis) + 1
    sliding = layers[_slider_for(2 * axis) - 1]  # the layer that holds this kind and the queen
    square, arrives, run = start, theirs[start] & 0, Number(0, 3)
    for index in range(length):
        slider = theirs[square] & sliding[square] & ~(layers[2][square] | batch.barred[axis][square])
        passage = batch.line[index]
        passage.slider, passage.arrives, passage.run = slider, arrives, run
        arrives, run = arrives & batch.empty[square] | slider, (run & batch.empty[square]) + ~theirs[square]
        square += step
    arrives, run = arrives & 0, Number(0, 3)
    for index in range(length - 1, -1, -1):
        square -= step
        passage, own = batch.line[index], theirs[square]
        weight = (run & (passage.arrives & ~own | passage.slider)) + (passage.run & (arrives & ~own | passage.slider))
        # A slider that guards a piece gains a move if that is captured.
        batch.weights[square] = batch.weights[square] + weight - (passage.arrives & own, arrives & own)
        crossing = batch.crossings[square if batch.origins & bit(square) else SQUARES][axis]
        crossing.weight, crossing.arrives[0], crossing.arrives[1] = weight, passage.arrives, arrives
        arrives, run = arrives & batch.empty[square] | passage.slider, (run & batch.empty[square]) + ~own


@inline
def _weigh_sliders(batch: ChessBatch) -> None:
    theirs = batch.anywhere[REPLIER]
    for axis in range(AXES):
        for start in Bitboard(LINE_STARTS[axis]):
            line = ray_from(start, 2 * axis) | bit(start)
            if line & (theirs[_slider_for(2 * axis)] | theirs[QUEEN]):
                _weigh_line(batch, axis, start)
                continue
            for square in line & batch.origins:
                crossing = batch.crossings[square][axis]
                crossing.weight, crossing.arrives[0], crossing.arrives[1] = Number(0, 4), NOWHERE, NOWHERE


@inline
def _weigh_pawn(batch: ChessBatch, origin: int) -> None:
    pawn, ahead, weights = pieces_on(batch, REPLIER, PAWN, origin), origin - PUSH, batch.weights
    if bit(origin) & RANK_2:  # a promotion is four moves
        squares = bit(origin) | bit(ahead) | reach(REPLIER, PAWN, origin)
        mark(batch.no_leaving, squares, pawn)
        mark(batch.no_landing, squares, pawn)
        return
    pushing, theirs = pawn & ~batch.barred[FILE][origin], batch.sides[REPLIER]
    pushes = Number(0, 3) + pushing
    if bit(origin) & RANK_7:
        pushes += pushing & batch.empty[ahead - PUSH]
        weights[ahead - PUSH] += pushing & batch.empty[ahead] & ~theirs[ahead - PUSH]
        batch.pushed_to[ahead - PUSH] |= pushing
    weights[ahead] += pushes & ~theirs[ahead]
    batch.pushed_to[ahead] |= pushing
    moves = pushes & batch.empty[ahead]
    for target in reach(REPLIER, PAWN, origin) & (batch.targets | batch.occupied):
        attack = pawn & ~batch.barred[direction_of(origin, target) >> 1][origin]
        weights[target] -= attack
        moves += attack & batch.sides[MOVER][target]
    weights[origin] += moves


@inline
def _weigh_knight(batch: ChessBatch, origin: int) -> None:
    knight, moves, theirs = free_knights(batch, REPLIER, origin), Number(0, 4), batch.sides[REPLIER]
    for target in reach(REPLIER, KNIGHT, origin) & batch.victims:
        batch.weights[target] -= knight & theirs[target]
    if batch.victims & bit(origin):
        for target in reach(REPLIER, KNIGHT, origin):
            moves += knight & ~theirs[target]
        batch.weights[origin] += moves


@inline
def _watch(batch: ChessBatch, square: int, where: Cell, pins: Cell) -> None:
    """Leave unforeseen whatever may start or end an attack on the square, or in the positions `pins` a pin to it."""
    ours, theirs = batch.anywhere[MOVER], batch.sides[REPLIER]
    for kind in range(PAWN, KING + 1):
        mark(batch.posts[kind], reach(REPLIER, kind, square), where)
    for direction in range(DIRECTIONS):
        kind, post, clear, shielded = _slider_for(direction), square, where, where & 0
        for _ in range(ray_length(square, direction)):
            post += STEPS[direction]
            batch.posts[kind][post] |= clear | shielded
            batch.posts[QUEEN][post] |= clear | shielded
            clear, shielded = clear & batch.empty[post], shielded & batch.empty[post] | clear & theirs[post] & pins
            if not clear | shielded:
                break
    for kind in range(BISHOP, QUEEN + 1):
        for attacker in reach(REPLIER, kind, square) & ours[kind]:
            line = between(square, attacker)
            unshielded, shielded, _, _ = count_on(theirs, line, where & pieces_on(batch, MOVER, kind, attacker))
            bearing, hidden, _, _ = count_on(batch.sides[MOVER], line, unshielded | shielded & pins)
            mark(batch.no_landing, line, bearing)
            mark(batch.no_leaving, line, hidden)


@inline
def _watch_king(batch: ChessBatch) -> None:
    batch.zone = Bitboard(0)
    for square in batch.anywhere[REPLIER][KING]:
        king = pieces_on(batch, REPLIER, KING, square)
        batch.zone |= reach(REPLIER, KING, square)
        mark(batch.steps, reach(REPLIER, KING, square), king)
        _watch(batch, square, king, king)
    for square in batch.anywhere[REPLIER][KING] & RANK_8:
        for rook in batch.rights_anywhere & RANK_8 & ~bit(square):
            safe, empty = castling_squares(square, rook)
            where = count_on(batch.sides[REPLIER], empty, castling_right(batch, REPLIER, square, rook))[0]
            if where:
                mark(batch.no_leaving, empty, where)
                mark(batch.no_landing, empty | bit(rook), where)
                for passed in safe & ~bit(square):
                    _watch(batch, passed, where, where & 0)


@inline
def _find_threats(batch: ChessBatch) -> int:
    """List the attacks on the king's steps in `threats`, and leave unforeseen what opens or closes their lines."""
    size = 0
    for step in batch.zone:
        batch.attacked[step] = batch.attacked_twice[step] = NOWHERE
    for kind in range(BISHOP, KING + 1):
        for origin in batch.anywhere[MOVER][kind]:
            batch.held[origin] = Bitboard(0)
            for step in reach(MOVER, kind, origin) & batch.zone:
                line, direct = between(origin, step), batch.steps[step] & pieces_on(batch, MOVER, kind, origin)
                hidden = direct & 0
                for square in line:
                    hidden = hidden & batch.empty[square] | direct & batch.sides[MOVER][square]
                    direct &= batch.empty[square]
                batch.attacked_twice[step] |= batch.attacked[step] & direct
                batch.attacked[step] |= direct
                size = add_move(batch.threats, size, direct, kind, PLAIN, origin, step)
                if direct | hidden:
                    own = batch.sides[REPLIER][step]
                    batch.no_landing[step] |= hidden & own  # a piece that captures there may be guarded
                    for square in line:
                        batch.no_landing[square] |= direct & ~own
                        batch.no_leaving[square] |= hidden & ~own
    return size


@inline
def _count_steps_seen(batch: ChessBatch, step: int) -> None:
    ours = batch.anywhere[MOVER]
    for direction in range(DIRECTIONS):
        kind, post, free = _slider_for(direction), step, batch.steps[step]
        if ours[kind] | ours[QUEEN] | ours[PAWN] & RANK_7:  # a promotion makes one
            for _ in range(ray_length(step, direction)):
                post += STEPS[direction]
                batch.steps_seen[kind - 1][post] += free
                free &= batch.empty[post]
                if not free:
                    break


@inline
def _weigh_steps(batch: ChessBatch) -> None:
    """Afterwards `steps` holds the king's legal steps, and `attacked` those that just one piece keeps it from."""
    threats, theirs = _find_threats(batch), batch.sides[REPLIER]
    batch.free_steps = Bitboard(0)
    for step in batch.zone:
        alone = batch.attacked[step] & ~batch.attacked_twice[step]
        batch.weights[step] -= alone & theirs[step]  # the king can take a piece that captures there
        batch.steps[step] &= ~(batch.attacked[step] | theirs[step])
        batch.attacked[step] = alone & ~theirs[step]
        if batch.steps[step]:
            batch.free_steps |= bit(step)
            _count_steps_seen(batch, step)
    for index in range(threats):
        threat = batch.threats[index]
        held = threat.where & batch.attacked[threat.target]
        if held:
            batch.weights[threat.origin] += held
            batch.held[threat.origin] |= bit(threat.target)
            if threat.kind <= QUEEN:  # a slider that moves along this line goes on attacking it
                batch.crossings[threat.origin][direction_of(threat.origin, threat.target) >> 1].weight += held


@inline
def prepare_forecast(batch: ChessBatch, size: int) -> None:
    origins = targets = ours = theirs = Bitboard(0)
    for index in range(size):
        origins, targets = origins | bit(batch.moves[index].origin), targets | bit(batch.moves[index].target)
    for kind in range(BISHOP, KING + 1):
        ours, theirs = ours | batch.anywhere[MOVER][kind], theirs | batch.anywhere[REPLIER][kind]
    batch.origins, batch.targets, batch.occupied, batch.victims = origins, targets, ours, targets & theirs
    clear_marks(batch, SQUARES)
    for square in range(SQUARES):
        batch.weights[square] = Number(WEIGHT_BIAS, WEIGHT_DIGITS)
        batch.pushed_to[square] = batch.steps[square] = NOWHERE
        batch.steps_seen[0][square] = batch.steps_seen[1][square] = Number(0, 3)
    _weigh_sliders(batch)
    for square in batch.anywhere[REPLIER][PAWN]:
        _weigh_pawn(batch, square)
    for square in batch.anywhere[REPLIER][KNIGHT]:
        _weigh_knight(batch, square)
    _watch_king(batch)
    _weigh_steps(batch)


@inline
def _steps_lost(batch: ChessBatch, move: Move, line: Bitboard) -> Number:
    """The steps that the piece attacks from its target: those that were free, and those that it held already."""
    kind, origin, target, lost = move.kind, move.origin, move.target, Number(0, 4)
    seen = reach(MOVER, kind, target)
    if kind > QUEEN:
        for step in seen & batch.free_steps:
            lost += batch.steps[step]
    else:
        seen &= ~line
        lost += batch.steps_seen[(kind >> 1) & 1][target]
        if kind == QUEEN:
            lost += batch.steps_seen[0][target]
    for step in seen & reach(MOVER, kind, origin) & batch.held[origin]:
        lost += all_empty(batch, between(origin, step) | between(target, step), batch.attacked[step])
    return lost


@inline
def _is_unforeseeable(batch: ChessBatch, move: Move) -> bool:
    """Castling, en passant, and a promotion from where the pawn attacks or hides a step."""
    is_promotion = move.manner > PLAIN and move.kind != PAWN
    return move.manner < PLAIN or is_promotion and bool(reach(MOVER, QUEEN, move.origin) & batch.zone)


@inline
def foresee(batch: ChessBatch, move: Move) -> tuple[Cell, Number]:
    kind, origin, target = move.kind, move.origin, move.target
    unsure, change = marks_on(batch, move), Number(0, CHANGE_DIGITS) + batch.weights[origin]
    if _is_unforeseeable(batch, move):
        return move.where, change
    line, length, pawns = Bitboard(0), distance(origin, target), batch.anywhere[REPLIER][PAWN]
    if length:
        # The origin's weight does not hold for the line that the piece stays on. A slider behind it just follows it.
        direction = direction_of(origin, target)
        line = ray_from(origin, direction) | ray_from(origin, direction ^ 1)
        crossing = batch.crossings[origin][direction >> 1]
        change = change + (Number(length, 3) & crossing.arrives[direction & 1]) - crossing.weight
        if direction >> 1 == FILE and (target > origin or bit(origin) & RANK_6):
            unsure |= batch.pushed_to[origin]
    if bit(target) & pawns & reach(MOVER, PAWN, origin):  # both weights count that pawn's capture of the mover
        change += pieces_on(batch, REPLIER, PAWN, target)
    if kind <= QUEEN and bit(target) & batch.zone:  # a slider no longer attacks the step that it lands on
        change += batch.attacked[target]
    if move.manner == LONG_PUSH:  # it may allow en passant
        for beside in reach(MOVER, PAWN, target - PUSH) & pawns:
            unsure |= pieces_on(batch, REPLIER, PAWN, beside)
    return unsure, change - (batch.weights[target], _steps_lost(batch, move, line))


@inline
def mark_checks(batch: ChessBatch) -> None:
    clear_marks(batch, SQUARES)
    for square in batch.anywhere[REPLIER][KING]:
        king = pieces_on(batch, REPLIER, KING, square)
        _watch(batch, square, king, king & 0)


@inline
def sift(batch: ChessBatch, move: Move) -> Cell:
    if move.manner == BY_EN_PASSANT:
        batch.kinds[EN_PASSANT] += total(count(move.where))
        batch.kinds[CAPTURES] += total(count(move.where))
        return move.where
    if move.manner == BY_CASTLING:
        batch.kinds[CASTLES] += total(count(move.where))
        return batch.posts[ROOK][castled(move.origin, move.target)[1]] | -bool(batch.anywhere[REPLIER][KING] & RANK_1)
    if move.manner > PLAIN and move.kind != PAWN:
        batch.kinds[PROMOTIONS] += total(count(move.where))
    return marks_on(batch, move)
