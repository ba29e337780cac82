"""Set-wise: counting and listing the legal moves of a position in each lane.

No look-up depends on a lane, and branches only skip work that no lane needs.
"""

from collections.abc import MutableSequence

from fastgen.compiler import Bitboard, count, if_any, inline, lowest_bit
from fastgen.kernels.chess.position import RANK_3, RANK_6, RANK_8, Pieces
from fastgen.kernels.chess.setwise.fills import (
    EAST,
    NORTH,
    NORTH_EAST,
    NORTH_WEST,
    Direction,
    king_attacks,
    knight_attacks,
    knight_sidesteps,
    reverse,
    slide,
    slide_both_ways,
    step,
)
from fastgen.kernels.chess.setwise.safety import Safety, castling_rooks, passant_capturers, safety_of
from fastgen.kernels.chess.setwise.view import (
    BY_CASTLING,
    BY_EN_PASSANT,
    EAST_CAPTURE,
    LONG_PUSH,
    PUSH,
    WEST_CAPTURE,
    View,
    pieces_in,
)
from fastgen.kernels.common.groups import PLAIN, Group, add_group
from fastgen.spec.chess import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK

Groups = MutableSequence[Group[Bitboard]]


@inline
def _pawn_targets(pieces: Pieces, safety: Safety) -> tuple[Bitboard, Bitboard, Bitboard, Bitboard]:
    """Pushes, double pushes, captures to the west and captures to the east."""
    empty, victims = ~(pieces.us | pieces.them), pieces.them & safety.allowed
    pushed = (pieces.pawns & safety.on_file) << PUSH & empty
    west = step(pieces.pawns & safety.on_antidiagonal, NORTH_WEST) & victims
    east = step(pieces.pawns & safety.on_diagonal, NORTH_EAST) & victims
    return pushed & safety.allowed, (pushed & RANK_3) << PUSH & empty & safety.allowed, west, east


@inline
def king_targets(pieces: Pieces, safety: Safety) -> Bitboard:
    return king_attacks(pieces.kings & pieces.us) & ~(pieces.us | safety.danger)


@inline
def _count_axis(sliders: Bitboard, empty: Bitboard, allowed: Bitboard, axis: Direction) -> int:
    return count(slide(sliders, empty, axis) & allowed) + count(slide(sliders, empty, reverse(axis)) & allowed)


@inline
def _count_jumps(sidestepped: Bitboard, allowed: Bitboard, distance: int) -> int:
    return count(sidestepped << distance & allowed) + count(sidestepped >> distance & allowed)


@inline
def count_safe_moves(pieces: Pieces, safety: Safety, rights: Bitboard) -> int:
    empty, allowed = ~(pieces.us | pieces.them), safety.allowed
    # These lie on different squares: the king's targets hold none of our pieces.
    moves = count(
        king_targets(pieces, safety) | castling_rooks(pieces, safety, rights) | passant_capturers(pieces, rights)
    )
    pushes, double_pushes, west, east = _pawn_targets(pieces, safety)
    moves += count(pushes | double_pushes | west) + count(east)
    moves += 3 * count((pushes | west) & RANK_8 | (east & RANK_8) >> PUSH)
    if pieces.straight & pieces.us:
        moves += _count_axis(pieces.straight & safety.on_file, empty, allowed, NORTH)
        moves += _count_axis(pieces.straight & safety.on_rank, empty, allowed, EAST)
    if pieces.diagonal & pieces.us:
        moves += _count_axis(pieces.diagonal & safety.on_diagonal, empty, allowed, NORTH_EAST)
        moves += _count_axis(pieces.diagonal & safety.on_antidiagonal, empty, allowed, NORTH_WEST)
    knights = pieces.knights & safety.unpinned
    if knights:
        west, east, far_west, far_east = knight_sidesteps(knights)
        moves += _count_jumps(west, allowed, 2 * PUSH) + _count_jumps(east, allowed, 2 * PUSH)
        moves += _count_jumps(far_west, allowed, PUSH) + _count_jumps(far_east, allowed, PUSH)
    return moves


@inline
def count_moves(view: View) -> int:
    """The number of legal moves in each lane."""
    pieces = pieces_in(view)
    return count_safe_moves(pieces, safety_of(pieces), view.rights)


@inline
def _list_pawns(groups: Groups, size: int, manner: int, targets: Bitboard) -> int:
    if targets & RANK_8:
        for kind in (QUEEN, ROOK, BISHOP, KNIGHT):
            size = add_group(groups, size, Group(kind, manner, targets >> manner, targets & RANK_8))
    return add_group(groups, size, Group(PAWN, manner, targets >> manner, targets & ~RANK_8))


@inline
def _list_sliders(groups: Groups, size: int, pieces: Pieces, safety: Safety, kind: int, sliders: Bitboard) -> int:
    empty = ~(pieces.us | pieces.them)
    while sliders:
        origin = lowest_bit(sliders)
        sliders ^= origin
        targets = origin & 0
        if kind != BISHOP:
            targets |= slide_both_ways(origin & safety.on_file, empty, NORTH)
            targets |= slide_both_ways(origin & safety.on_rank, empty, EAST)
        if kind != ROOK:
            targets |= slide_both_ways(origin & safety.on_diagonal, empty, NORTH_EAST)
            targets |= slide_both_ways(origin & safety.on_antidiagonal, empty, NORTH_WEST)
        size = add_group(groups, size, Group(kind, PLAIN, origin, targets & safety.allowed))
    return size


@inline
def list_groups(view: View, groups: Groups) -> int:
    """Fill `groups`, which has room for MAX_GROUPS, with every legal move; return their number."""
    pieces = pieces_in(view)
    safety, us = safety_of(pieces), pieces.us
    size = add_group(groups, 0, Group(KING, PLAIN, pieces.kings & us, king_targets(pieces, safety)))
    size = add_group(
        groups, size, Group(KING, BY_CASTLING, pieces.kings & us, castling_rooks(pieces, safety, view.rights))
    )

    pushes, double_pushes, west, east = _pawn_targets(pieces, safety)
    size = add_group(groups, size, Group(PAWN, LONG_PUSH, double_pushes >> LONG_PUSH, double_pushes))
    size = _list_pawns(groups, size, PUSH, pushes)
    size = _list_pawns(groups, size, WEST_CAPTURE, west)
    size = _list_pawns(groups, size, EAST_CAPTURE, east)
    capturers = passant_capturers(pieces, view.rights)
    while capturers:
        origin = lowest_bit(capturers)
        capturers ^= origin
        size = add_group(groups, size, Group(PAWN, BY_EN_PASSANT, origin, view.rights & RANK_6 & if_any(origin)))

    knights = pieces.knights & safety.unpinned
    while knights:
        origin = lowest_bit(knights)
        knights ^= origin
        size = add_group(groups, size, Group(KNIGHT, PLAIN, origin, knight_attacks(origin) & safety.allowed))
    size = _list_sliders(groups, size, pieces, safety, BISHOP, pieces.diagonal & ~pieces.straight & us)
    size = _list_sliders(groups, size, pieces, safety, ROOK, pieces.straight & ~pieces.diagonal & us)
    return _list_sliders(groups, size, pieces, safety, QUEEN, pieces.straight & pieces.diagonal & us)


@inline
def checkers_and_mates(view: View) -> tuple[Bitboard, Bitboard]:
    """The checkers, and a word of ones where they give mate."""
    pieces = pieces_in(view)
    safety = safety_of(pieces)
    mates = if_any(safety.checkers) & ~if_any(king_targets(pieces, safety))
    if mates:
        mates &= ~if_any(mates & count_safe_moves(pieces, safety, view.rights & RANK_6))
    return safety.checkers, mates
