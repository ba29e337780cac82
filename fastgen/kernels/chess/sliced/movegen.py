"""Sliced: the legal moves of either side, in all positions of a batch at once."""

from fastgen.compiler import Bitboard, Cell, inline, lowest
from fastgen.kernels.chess.attacks import bit
from fastgen.kernels.chess.movegen import span
from fastgen.kernels.chess.position import RANK_1, RANK_2, RANK_3, RANK_6, RANK_7, RANK_8, back_rank, pawn_step
from fastgen.kernels.chess.setwise.view import BY_CASTLING, BY_EN_PASSANT, LONG_PUSH
from fastgen.kernels.chess.sliced.batch import (
    AXES,
    FILE,
    RANK,
    STEPS,
    ChessBatch,
    between,
    castled,
    direction_of,
    ray_from,
    ray_length,
    reach,
)
from fastgen.kernels.common.groups import PLAIN
from fastgen.kernels.common.slices import MOVER, NOWHERE, all_empty, mark, note, pieces_on
from fastgen.spec.chess import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK, SQUARES

_PROMOTIONS = Bitboard(1 << BISHOP | 1 << ROOK | 1 << QUEEN | 1 << KNIGHT)


@inline
def _pin(batch: ChessBatch, side: int, squares: Bitboard, axis: int, where: Cell) -> None:
    for square in squares:
        pinned = where & batch.sides[side][square]
        if pinned:
            batch.pinned |= bit(square)
            for other in range(1, AXES):
                batch.barred[axis ^ other][square] |= pinned


@inline
def _find_checks_and_pins(batch: ChessBatch, side: int) -> None:
    for square in batch.pinned:
        for axis in range(AXES):
            batch.barred[axis][square] = NOWHERE
    batch.pinned = cured = Bitboard(0)
    ours, theirs = batch.sides[side], batch.anywhere[side ^ 1]
    check = double_check = ours[0] & 0
    for square in batch.anywhere[side][KING]:
        king = pieces_on(batch, side, KING, square)
        for kind in range(BISHOP, KING):
            for attacker in reach(side, kind, square) & theirs[kind]:
                line, clear = between(square, attacker), king & pieces_on(batch, side ^ 1, kind, attacker)
                shielded = clear & 0
                for shield in line:
                    shielded = shielded & batch.empty[shield] | clear & ours[shield]
                    clear &= batch.empty[shield]
                if clear:
                    double_check |= check & clear
                    check |= clear
                    cured |= line | bit(attacker)
                    mark(batch.cures, line | bit(attacker), clear)
                if shielded:
                    _pin(batch, side, line, direction_of(square, attacker) >> 1, shielded)
    for square in range(SQUARES):
        batch.allowed[square] = ~(ours[square] | check)
    for square in cured:
        batch.allowed[square] |= batch.cures[square] & ~double_check
        batch.cures[square] = NOWHERE


@inline
def castling_squares(king: int, rook: int) -> tuple[Bitboard, Bitboard]:
    """The squares that must be safe, and those that must be empty."""
    king_target, rook_target = castled(king, rook)
    safe = span(bit(king), bit(king_target))
    return safe, (safe | span(bit(rook), bit(rook_target))) & ~(bit(king) | bit(rook))


@inline
def castling_right(batch: ChessBatch, side: int, king: int, rook: int) -> Cell:
    """A pinned rook stays: in Chess960 it can be all that shields the king's target."""
    rooks = batch.rights[rook] & batch.sides[side][rook] & ~batch.barred[FILE][rook]
    return rooks & pieces_on(batch, side, KING, king)


@inline
def _find_attacks(batch: ChessBatch, side: int, zone: Bitboard) -> None:
    """Fill `attacked` for the squares of the zone, with the attacks of this side."""
    for square in zone:
        batch.attacked[square] = NOWHERE
    for kind in range(PAWN, KING + 1):
        for origin in batch.anywhere[side][kind]:
            mark(batch.attacked, reach(side, kind, origin) & zone, pieces_on(batch, side, kind, origin))
    for kind in range(BISHOP, QUEEN + 1):
        for origin in batch.anywhere[side][kind]:
            wanted = reach(side, kind, origin) & zone
            while wanted:
                direction = direction_of(origin, lowest(wanted))
                squares = wanted & ray_from(origin, direction)
                wanted ^= squares
                square, step, ray = origin, STEPS[direction], pieces_on(batch, side, kind, origin)
                while squares and ray:
                    square += step
                    batch.attacked[square] |= ray
                    ray &= batch.empty[square]
                    squares &= ~bit(square)


@inline
def _king_moves(batch: ChessBatch, side: int, lists: bool) -> int:
    kings, rooks, size = batch.anywhere[side][KING], batch.rights_anywhere & back_rank(side), 0
    zone, may_castle = Bitboard(0), False
    for origin in kings:
        zone |= reach(side, KING, origin)
    for origin in kings & back_rank(side):
        for rook in rooks & ~bit(origin):
            safe, empty = castling_squares(origin, rook)
            if all_empty(batch, empty, castling_right(batch, side, origin, rook)):
                zone, may_castle = zone | safe, True
    for origin in kings:  # a king does not shield the square behind it
        batch.empty[origin] ^= pieces_on(batch, side, KING, origin)
    _find_attacks(batch, side ^ 1, zone)
    for origin in kings:
        king = pieces_on(batch, side, KING, origin)
        batch.empty[origin] ^= king
        for target in reach(side, KING, origin):
            where = king & ~(batch.sides[side][target] | batch.attacked[target])
            size = note(batch, lists, size, where, KING, PLAIN, origin, target)
    for origin in kings & back_rank(side) & -may_castle:
        for rook in rooks & ~bit(origin):
            safe, empty = castling_squares(origin, rook)
            where = all_empty(batch, empty, castling_right(batch, side, origin, rook))
            for square in safe:
                where &= ~batch.attacked[square]
            size = note(batch, lists, size, where, KING, BY_CASTLING, origin, rook)
    return size


@inline
def _advance(batch: ChessBatch, lists: bool, size: int, where: Cell, origin: int, target: int) -> int:
    if not bit(target) & (RANK_1 | RANK_8):
        return note(batch, lists, size, where, PAWN, abs(target - origin), origin, target)
    for kind in _PROMOTIONS:
        size = note(batch, lists, size, where, kind, abs(target - origin), origin, target)
    return size


@inline
def _passant_captures(batch: ChessBatch, side: int, origin: int, target: int) -> Cell:
    """Two pawns leave their squares at once, so look for checks afresh and do not reason about pins."""
    victim, where = target - pawn_step(side), batch.rights[target] & pieces_on(batch, side, PAWN, origin)
    for square in batch.anywhere[side][KING]:
        king = where & pieces_on(batch, side, KING, square)
        for kind in range(BISHOP, KING if king else BISHOP):
            for attacker in reach(side, kind, square) & batch.anywhere[side ^ 1][kind] & ~bit(victim):
                line, threat = between(square, attacker), king & pieces_on(batch, side ^ 1, kind, attacker)
                if not line & bit(target):
                    where &= ~all_empty(batch, line & ~(bit(origin) | bit(victim)), threat)
    return where


@inline
def _pawn_moves(batch: ChessBatch, side: int, lists: bool, size: int) -> int:
    pawns, step, victims = batch.anywhere[side][PAWN], pawn_step(side), Bitboard(0)
    for kind in range(BISHOP, KING + 1):
        victims |= batch.anywhere[side ^ 1][kind]
    for origin in pawns:
        pawn, ahead = pieces_on(batch, side, PAWN, origin), origin + step
        pushed = pawn & ~batch.barred[FILE][origin] & batch.empty[ahead]
        size = _advance(batch, lists, size, pushed & batch.allowed[ahead], origin, ahead)
        if bit(origin) & (RANK_2 if side == MOVER else RANK_7):
            where = pushed & batch.empty[ahead + step] & batch.allowed[ahead + step]
            size = note(batch, lists, size, where, PAWN, LONG_PUSH, origin, ahead + step)
        for target in reach(side, PAWN, origin) & victims:
            where = pawn & ~batch.barred[direction_of(origin, target) >> 1][origin] & batch.sides[side ^ 1][target]
            size = _advance(batch, lists, size, where & batch.allowed[target], origin, target)
    for target in batch.rights_anywhere & (RANK_6 if side == MOVER else RANK_3):
        for origin in reach(side ^ 1, PAWN, target) & pawns:
            where = _passant_captures(batch, side, origin, target)
            size = note(batch, lists, size, where, PAWN, BY_EN_PASSANT, origin, target)
    return size


@inline
def free_knights(batch: ChessBatch, side: int, square: int) -> Cell:
    """The knights on a square that no pin holds. A pin bars at least one of any two axes."""
    return pieces_on(batch, side, KNIGHT, square) & ~(batch.barred[FILE][square] | batch.barred[RANK][square])


@inline
def _slide(batch: ChessBatch, lists: bool, size: int, slider: Cell, kind: int, origin: int, direction: int) -> int:
    ray, target = slider & ~batch.barred[direction >> 1][origin], origin
    for _ in range(ray_length(origin, direction)):
        target += STEPS[direction]
        size = note(batch, lists, size, ray & batch.allowed[target], kind, PLAIN, origin, target)
        ray &= batch.empty[target]
        if not ray:
            break
    return size


@inline
def generate(batch: ChessBatch, side: int, lists: bool) -> int:
    _find_checks_and_pins(batch, side)
    size = _pawn_moves(batch, side, lists, _king_moves(batch, side, lists))
    for origin in batch.anywhere[side][KNIGHT]:
        knight = free_knights(batch, side, origin)
        for target in reach(side, KNIGHT, origin):
            size = note(batch, lists, size, knight & batch.allowed[target], KNIGHT, PLAIN, origin, target)
    for kind in range(BISHOP, QUEEN + 1):
        for origin in batch.anywhere[side][kind]:
            slider = pieces_on(batch, side, kind, origin)
            if kind & ROOK:
                for direction in range(4):
                    size = _slide(batch, lists, size, slider, kind, origin, direction)
            if kind & BISHOP:
                for direction in range(4, 8):
                    size = _slide(batch, lists, size, slider, kind, origin, direction)
    return size
