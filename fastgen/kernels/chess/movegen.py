"""The legal moves of one position: as a list of codes, or whether any number is one of them."""

from fastgen.compiler import Bitboard, append_codes, inline, kernel, lowest, rarely, rotate, signed, unsigned
from fastgen.kernels.chess.attacks import attackers, attacks_from, bit, slider_attacks
from fastgen.kernels.chess.position import (
    FILE_A,
    FILE_H,
    RANK_1,
    RANK_3,
    RANK_6,
    RANK_8,
    Pieces,
    decode,
    encode,
    pawn_step,
    pieces_of,
)
from fastgen.kernels.chess.rights import castling_pieces
from fastgen.kernels.chess.tables import (
    AS_BISHOP,
    AS_ROOK,
    BISHOP_LINES,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    PAWN_ATTACKS,
    ROOK_LINES,
)
from fastgen.kernels.common.placement import ALL_MOVES, CAPTURES, QUIETS
from fastgen.spec.arrays import Moves
from fastgen.spec.chess import (
    BISHOP,
    C1,
    CASTLING,
    D1,
    DOUBLE_PUSH,
    EN_PASSANT,
    F1,
    G1,
    KNIGHT,
    NO_PASSANT,
    NORMAL,
    PROMOTION,
    QUEEN,
    ROOK,
    TARGET_STRIDE,
    ChessRecord,
)
from fastgen.spec.records import SECOND


@inline
def _add(moves: Moves, size: int, move: int) -> int:
    moves[unsigned(size)] = move
    return size + 1


@inline
def _add_targets(moves: Moves, size: int, origin: int, targets: Bitboard) -> int:
    return append_codes(moves, size, targets, encode(origin, 0, NORMAL), TARGET_STRIDE)


@inline
def _add_steps(moves: Moves, size: int, step: int, targets: Bitboard, flag: int) -> int:
    """List pawns' steps. Each target needs a pawn on a square that is no target, so there are at most 32."""
    return append_codes(moves, size, targets, encode(-step, 0, flag), TARGET_STRIDE + 1)


@inline
def _add_pawn_targets(moves: Moves, size: int, step: int, targets: Bitboard) -> int:
    if rarely(targets & (RANK_1 | RANK_8) != 0):
        for kind in (QUEEN, ROOK, BISHOP, KNIGHT):
            size = _add_steps(moves, size, step, targets & (RANK_1 | RANK_8), PROMOTION + kind)
    return _add_steps(moves, size, step, targets & ~(RANK_1 | RANK_8), NORMAL)


@inline
def _add_pawns(moves: Moves, size: int, pieces: Pieces, side: int, pawns: Bitboard, allowed: Bitboard) -> int:
    step, empty, victims = pawn_step(side), ~(pieces.us | pieces.them), pieces.them & allowed
    pushed = rotate(pawns, step) & empty
    pushed_twice = rotate(pushed & (RANK_6 if side == SECOND else RANK_3), step) & empty
    size = _add_steps(moves, size, 2 * step, pushed_twice & allowed, DOUBLE_PUSH)
    size = _add_pawn_targets(moves, size, step, pushed & allowed)
    size = _add_pawn_targets(moves, size, step - 1, rotate(pawns & ~FILE_A, step - 1) & victims)
    return _add_pawn_targets(moves, size, step + 1, rotate(pawns & ~FILE_H, step + 1) & victims)


@inline
def _between(slider: int, first: int, second: int) -> Bitboard:
    """The squares between two that share a line of that slider."""
    return slider_attacks(slider, first, bit(second)) & slider_attacks(slider, second, bit(first))


@inline
def passant_capturers(position: ChessRecord, pieces: Pieces) -> Bitboard:
    """The pawns that may legally take en passant."""
    legal = Bitboard(0)
    if position.passant != NO_PASSANT:
        side, target, king = signed(position.turn), signed(position.passant), lowest(pieces.kings & pieces.us)
        # Two pawns leave their squares at once, so try the capture rather than reason about pins.
        occupied = (pieces.us | pieces.them) ^ bit(target) ^ bit(target - pawn_step(side))
        for origin in pieces.pawns & pieces.us & PAWN_ATTACKS[side ^ 1, target]:
            if not attackers(pieces, side, king, occupied ^ bit(origin)):
                legal |= bit(origin)
    return legal


@inline
def castled_squares(king: int, rook: int) -> tuple[int, int]:
    """Where king and rook stand after castling."""
    corner = king & ~7
    return (corner + G1, corner + F1) if rook > king else (corner + C1, corner + D1)


@inline
def span(first: Bitboard, last: Bitboard) -> Bitboard:
    """Two squares of one rank, in either order, and those between them."""
    return (first - 1) ^ (last - 1) | first | last


@inline
def danger_squares(pieces: Pieces, side: int, occupied: Bitboard) -> Bitboard:
    """Every square that the opponent attacks."""
    them, ahead = pieces.them, rotate(pieces.pawns & pieces.them, -pawn_step(side))
    danger = (ahead & ~FILE_A) >> 1 | (ahead & ~FILE_H) << 1 | KING_ATTACKS[lowest(pieces.kings & them)]
    for origin in pieces.knights & them:
        danger |= KNIGHT_ATTACKS[origin]
    for origin in pieces.diagonal & them:
        danger |= slider_attacks(AS_BISHOP, origin, occupied)
    for origin in pieces.straight & them:
        danger |= slider_attacks(AS_ROOK, origin, occupied)
    return danger


@inline
def can_castle(pieces: Pieces, danger: Bitboard, king: int, rook: int) -> bool:
    king_target, rook_target = castled_squares(king, rook)
    king_path, others = span(bit(king), bit(king_target)), (pieces.us | pieces.them) ^ bit(king) ^ bit(rook)
    if others & (king_path | span(bit(rook), bit(rook_target))) | danger & king_path:
        return False
    # In Chess960 the rook may have been shielding the king's target.
    return not pieces.straight & pieces.them & slider_attacks(AS_ROOK, king_target, others)


@inline
def _generate(position: ChessRecord, moves: Moves, sort: int) -> int:
    pieces, side = pieces_of(position), signed(position.turn)
    us, them = pieces.us, pieces.them
    occupied, king = us | them, lowest(pieces.kings & us)
    allowed = ~us if sort == ALL_MOVES else them if sort == CAPTURES else ~occupied

    danger = danger_squares(pieces, side, occupied ^ bit(king))
    size = _add_targets(moves, 0, king, allowed & ~danger & KING_ATTACKS[king])
    if sort & CAPTURES:
        for origin in passant_capturers(position, pieces):
            size = _add(moves, size, encode(origin, signed(position.passant), EN_PASSANT))

    if danger & bit(king):
        checkers = attackers(pieces, side, king, occupied)
        if checkers & checkers - 1:
            return size
        checker, defences = lowest(checkers), checkers
        if checkers & (ROOK_LINES[king] | BISHOP_LINES[king]):
            defences |= _between(AS_ROOK if checkers & ROOK_LINES[king] else AS_BISHOP, king, checker)
        allowed &= defences
    elif sort & QUIETS:
        for rook in castling_pieces(Bitboard(position.castling), side) & ~pieces.kings:
            if can_castle(pieces, danger, king, rook):
                size = _add(moves, size, encode(king, rook, CASTLING))

    # A pinned piece moves between its king and the pinner, if it can move that way at all.
    free = us
    for pinner in them & (pieces.straight & ROOK_LINES[king] | pieces.diagonal & BISHOP_LINES[king]):
        slider = AS_ROOK if bit(pinner) & ROOK_LINES[king] else AS_BISHOP
        line = _between(slider, king, pinner)
        shield = line & occupied
        if shield & us and not shield & shield - 1:
            free ^= shield
            line = (line | bit(pinner)) & allowed
            if shield & pieces.pawns:
                size = _add_pawns(moves, size, pieces, side, shield, line)
            elif shield & (pieces.straight if slider == AS_ROOK else pieces.diagonal):
                size = _add_targets(moves, size, lowest(shield), line)

    size = _add_pawns(moves, size, pieces, side, pieces.pawns & free, allowed)
    for origin in pieces.knights & free:
        size = _add_targets(moves, size, origin, allowed & KNIGHT_ATTACKS[origin])
    for origin in pieces.diagonal & free:
        size = _add_targets(moves, size, origin, allowed & slider_attacks(AS_BISHOP, origin, occupied))
    for origin in pieces.straight & free:
        size = _add_targets(moves, size, origin, allowed & slider_attacks(AS_ROOK, origin, occupied))
    return size


@kernel
def legal_moves(position: ChessRecord, moves: Moves) -> int:
    """Fill `moves`, which has room for MAX_MOVES, and return their number."""
    return _generate(position, moves, ALL_MOVES)


@kernel
def some_moves(position: ChessRecord, moves: Moves, captures: bool) -> int:
    """List the legal captures alone, or the other legal moves."""
    return _generate(position, moves, CAPTURES if captures else QUIETS)


@inline
def _pawn_targets(pieces: Pieces, side: int, origin: int, flag: int) -> Bitboard:
    empty = ~(pieces.us | pieces.them)
    pushed = rotate(bit(origin), pawn_step(side)) & empty
    if flag == DOUBLE_PUSH:
        return rotate(pushed & (RANK_6 if side == SECOND else RANK_3), pawn_step(side)) & empty
    targets = pushed | pieces.them & PAWN_ATTACKS[side, origin]
    if flag - PROMOTION in (QUEEN, ROOK, BISHOP, KNIGHT):
        return targets & (RANK_1 | RANK_8)
    return targets & ~(RANK_1 | RANK_8) if flag == NORMAL else Bitboard(0)


@kernel
def is_legal(position: ChessRecord, move: int) -> bool:
    origin, target, flag = decode(move)
    pieces, side = pieces_of(position), signed(position.turn)
    occupied, king = pieces.us | pieces.them, lowest(pieces.kings & pieces.us)
    if flag == EN_PASSANT:
        return target == position.passant and bool(passant_capturers(position, pieces) & bit(origin))
    if flag == CASTLING:
        rooks = castling_pieces(Bitboard(position.castling), side) & ~pieces.kings
        if origin != king or not rooks & bit(target):
            return False
        return can_castle(pieces, danger_squares(pieces, side, occupied ^ bit(king)), king, target)
    if bit(origin) & pieces.pawns:
        targets = _pawn_targets(pieces, side, origin, flag)
    else:
        targets = attacks_from(position, origin) & ~pieces.us if flag == NORMAL else Bitboard(0)
    if not (bit(origin) & pieces.us and bit(target) & targets):
        return False
    checkers = attackers(pieces, side, target if origin == king else king, occupied ^ bit(origin) | bit(target))
    return not checkers & ~bit(target)
