"""Set-wise: checks, pins, and the moves whose legality is a matter of its own."""

from typing import NamedTuple

from fastgen.compiler import Bitboard, if_any, inline, lowest_bit
from fastgen.kernels.chess.position import RANK_1, RANK_6, Pieces
from fastgen.kernels.chess.setwise.fills import (
    EAST,
    NORTH,
    NORTH_EAST,
    NORTH_WEST,
    Direction,
    beside,
    king_attacks,
    knight_attacks,
    reverse,
    slide,
    slide_both_ways,
    step,
)
from fastgen.kernels.chess.setwise.view import PUSH, castling_paths


class Safety(NamedTuple):
    danger: Bitboard  # where our king may not go
    allowed: Bitboard  # where our other pieces may go
    # Our pieces that may move along each axis: those that are not pinned, or pinned along it.
    on_file: Bitboard
    on_rank: Bitboard
    on_diagonal: Bitboard
    on_antidiagonal: Bitboard
    unpinned: Bitboard
    checkers: Bitboard


@inline
def _threats(
    king: Bitboard, sliders: Bitboard, empty: Bitboard, axis: Direction
) -> tuple[Bitboard, Bitboard, Bitboard]:
    """Along one axis: the attacked squares, those between the king and a slider, and the checkers.

    Where a ray from the king meets one coming the other way lies a pinned piece or the gap of a check.
    """
    back = reverse(axis)
    forward, backward = slide(sliders, empty, axis), slide(sliders, empty, back)
    ahead, behind = slide(king, empty, axis), slide(king, empty, back)
    through_king = step(forward & king, axis) | step(backward & king, back)
    return forward | backward | through_king, ahead & backward | behind & forward, (ahead | behind) & sliders


@inline
def leaper_checks(pieces: Pieces, king: Bitboard) -> Bitboard:
    return (knight_attacks(king) & pieces.knights | beside(king) << PUSH & pieces.pawns) & pieces.them


@inline
def safety_of(pieces: Pieces) -> Safety:
    us, them = pieces.us, pieces.them
    empty, king = ~(us | them), pieces.kings & us
    danger = (
        knight_attacks(pieces.knights & them) | king_attacks(pieces.kings & them) | beside(pieces.pawns & them) >> PUSH
    )
    checkers = leaper_checks(pieces, king)
    file = rank = diagonal = antidiagonal = king & 0
    sliders = pieces.straight & them
    if sliders:
        first_danger, file, first_checkers = _threats(king, sliders, empty, NORTH)
        second_danger, rank, second_checkers = _threats(king, sliders, empty, EAST)
        danger, checkers = danger | first_danger | second_danger, checkers | first_checkers | second_checkers
    sliders = pieces.diagonal & them
    if sliders:
        first_danger, diagonal, first_checkers = _threats(king, sliders, empty, NORTH_EAST)
        second_danger, antidiagonal, second_checkers = _threats(king, sliders, empty, NORTH_WEST)
        danger, checkers = danger | first_danger | second_danger, checkers | first_checkers | second_checkers
    lines = file | rank | diagonal | antidiagonal
    allowed = ~us & (~if_any(checkers) | checkers | lines & empty) & ~if_any(checkers & checkers - 1)
    free = us & ~lines
    on_axes = free | us & file, free | us & rank, free | us & diagonal, free | us & antidiagonal
    return Safety(danger, allowed, on_axes[0], on_axes[1], on_axes[2], on_axes[3], free, checkers)


@inline
def _may_castle(pieces: Pieces, safety: Safety, king: Bitboard, rook: Bitboard) -> Bitboard:
    safe, empty = castling_paths(king, rook)
    # A pinned rook stays: in Chess960 it can be all that shields the king's target.
    return rook & safety.unpinned & ~if_any(safe & safety.danger | empty & (pieces.us | pieces.them))


@inline
def castling_rooks(pieces: Pieces, safety: Safety, rights: Bitboard) -> Bitboard:
    """The rooks with which we may castle now."""
    rooks, king = rights & RANK_1, pieces.kings & pieces.us
    if not rooks:
        return rooks
    return _may_castle(pieces, safety, king, rooks & king - 1) | _may_castle(pieces, safety, king, rooks & ~(king - 1))


@inline
def passant_capturers(pieces: Pieces, rights: Bitboard) -> Bitboard:
    """The pawns that may legally take en passant."""
    target, king = rights & RANK_6, pieces.kings & pieces.us
    victim, legal = target >> PUSH, target & 0
    if not target:
        return legal
    candidates = beside(victim) & pieces.pawns & pieces.us
    while candidates:
        pawn = lowest_bit(candidates)
        candidates ^= pawn
        # Two pawns leave their squares at once, so try the capture rather than reason about pins.
        empty = ~(pieces.us | pieces.them) ^ (pawn | victim | target)
        straight = slide_both_ways(king, empty, NORTH) | slide_both_ways(king, empty, EAST)
        diagonal = slide_both_ways(king, empty, NORTH_EAST) | slide_both_ways(king, empty, NORTH_WEST)
        sliders = (straight & pieces.straight | diagonal & pieces.diagonal) & pieces.them
        legal |= pawn & ~if_any(sliders | leaper_checks(pieces, king) & ~victim)
    return legal
