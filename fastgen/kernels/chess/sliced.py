"""Counting the moves of a batch of chess positions, as `common/slices.py` explains. Our pawns move north.

Hard are the positions with an en passant square.
"""

from typing import NamedTuple

import numpy as np

from fastgen.compiler import LANES, Bitboard, Eight, get, inline, load, put, signed, union, unsigned
from fastgen.kernels.chess.position import RANK_1, RANK_2, RANK_4, RANK_6, RANK_8, Pieces, split_layers
from fastgen.kernels.chess.setwise.fills import beside, king_attacks, knight_attacks
from fastgen.kernels.chess.setwise.view import View, pieces_in
from fastgen.kernels.common.slices import (
    BATCH,
    FIRST_OWN_SHEET,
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
from fastgen.spec.arrays import Words
from fastgen.spec.chess import C1, D1, F1, FILES, G1, RANKS, SQUARES
from fastgen.spec.counting import SHEET

ROW = FILES + 2  # the margin is as wide as a knight's jump
FIRST = 2 * ROW + 2  # a1
LAST = FIRST + (RANKS - 1) * ROW + FILES - 1  # h8
_PLACES = np.array([FIRST + square // FILES * ROW + square % FILES for square in range(SQUARES)], np.uint8)

# An axis is the distance between its cells. FREE is a sheet for each axis.
FILE, RANK, DIAGONAL, ANTIDIAGONAL = range(4)
_STRIDES = np.array([ROW, 1, ROW + 1, ROW - 1], np.uint8)
(
    RIGHTS,
    CLEAR,  # empty, or with our king
    OUR_KING,
    THEIR_KING,
    THEIR_KNIGHTS,
    THEIR_PAWNS,
    THEIR_STRAIGHT,
    THEIR_DIAGONAL,
    DANGER,  # where our king may not go
    ALLOWED,  # where our other pieces may
    FREE,  # first the lines of checks and pins along the axis; then our pieces that may move along it
) = range(FIRST_OWN_SHEET, FIRST_OWN_SHEET + 11 * SHEET, SHEET)
# Fewer sheets fit the CPU's first cache better. So these take the place of others, once those have been read.
EMPTY, PAWNS = CLEAR, THEIR_STRAIGHT
_LIST = FREE + 4 * SHEET  # cells that each add one move. It may run on into the next sheet


def _lines(files: int, ranks: int) -> list[tuple[int, int, int]]:
    """Those in one direction, and then empty ones up to the most that there are."""
    points, lines = {(file, rank) for file in range(FILES) for rank in range(RANKS)}, []
    for file, rank in sorted(points):
        if (file - files, rank - ranks) not in points:
            line = [y * FILES + x for n in range(FILES) for x, y in {(file + files * n, rank + ranks * n)} & points]
            lines.append((int(_PLACES[line[0]]), len(line), sum(1 << square for square in line)))
    return lines + [(0, 0, 0)] * (2 * FILES - 1 - len(lines))


_LINES = np.array([_lines(0, 1), _lines(1, 0), _lines(1, 1), _lines(-1, 1)], np.uint64)
_FIRST_CELL, _LENGTH, _SQUARES = range(3)


@inline
def _pieces_at(cells: Words, square: int) -> Pieces:
    us, low, middle, high = view_at(cells, square)
    return split_layers(us, low, middle, high)


class _Anywhere(NamedTuple):
    """The squares that hold such a piece in any position. A batch holds cousins, so they are few."""

    our_king: Bitboard
    their_straight: Bitboard
    their_diagonal: Bitboard
    our_knights: Bitboard
    our_sliders: Bitboard
    our_pawns: Bitboard
    rights: Bitboard


@inline
def _anywhere(like: View, views: Words, start: int) -> _Anywhere:
    kings = straight = diagonal = knights = sliders = pawns = rights = load(views, start, 0, like).us
    for column in range(start, start + BATCH, LANES):
        view = load(views, column, LANES, like)
        pieces, us = pieces_in(view), view.us
        kings, knights, pawns = kings | pieces.kings & us, knights | pieces.knights & us, pawns | pieces.pawns & us
        straight, diagonal = straight | pieces.straight & ~us, diagonal | pieces.diagonal & ~us
        sliders, rights = sliders | (pieces.straight | pieces.diagonal) & us, rights | view.rights
    return _Anywhere(
        union(kings), union(straight), union(diagonal), union(knights), union(sliders), union(pawns), union(rights)
    )


@inline
def _sort_pieces(cells: Words) -> None:
    for place in _PLACES:
        square = signed(place)
        pieces = _pieces_at(cells, square)
        us = pieces.us
        put(cells, CLEAR + square, ~(us | pieces.them) | pieces.kings & us)
        put(cells, OUR_KING + square, pieces.kings & us)
        put(cells, THEIR_KING + square, pieces.kings & ~us)
        put(cells, THEIR_KNIGHTS + square, pieces.knights & ~us)
        put(cells, THEIR_PAWNS + square, pieces.pawns & ~us)
        put(cells, THEIR_STRAIGHT + square, pieces.straight & ~us)
        put(cells, THEIR_DIAGONAL + square, pieces.diagonal & ~us)
        put(cells, DANGER + square, 0)
        for axis in range(len(_STRIDES)):
            put(cells, FREE + axis * SHEET + square, 0)


@inline
def _scan_line(cells: Words, first: int, stride: int, length: int, sliders: int, marks: int) -> None:
    """Mark the checkers, and where their rays meet one from our king: a pinned piece, or the gap of a check."""
    theirs = kings = get(cells, 0) & 0
    for place in range(length):
        square = first + place * stride
        is_clear, slider = get(cells, CLEAR + square), get(cells, sliders + square)
        put(cells, SPARE + 2 * place, theirs)
        put(cells, SPARE + 2 * place + 1, kings)
        theirs, kings = theirs & is_clear | slider, kings & is_clear | get(cells, OUR_KING + square)
    theirs = kings = kings & 0
    for place in range(length - 1, -1, -1):
        square = first + place * stride
        is_clear, slider = get(cells, CLEAR + square), get(cells, sliders + square)
        theirs_ahead, kings_ahead = get(cells, SPARE + 2 * place), get(cells, SPARE + 2 * place + 1)
        put(cells, DANGER + square, get(cells, DANGER + square) | theirs | theirs_ahead)
        put(cells, marks + square, kings_ahead & (theirs | slider) | kings & (theirs_ahead | slider))
        theirs, kings = theirs & is_clear | slider, kings & is_clear | get(cells, OUR_KING + square)


@inline
def _either_side(cells: Words, cell: int, first: int, second: int) -> Bitboard:
    return get(cells, cell + first) | get(cells, cell - first) | get(cells, cell + second) | get(cells, cell - second)


@inline
def _a_step_away(cells: Words, cell: int) -> Bitboard:
    return _either_side(cells, cell, 1, ROW) | _either_side(cells, cell, ROW - 1, ROW + 1)


@inline
def _a_jump_away(cells: Words, cell: int) -> Bitboard:
    return _either_side(cells, cell, ROW - 2, ROW + 2) | _either_side(cells, cell, 2 * ROW - 1, 2 * ROW + 1)


@inline
def _step_onto(cells: Words, square: int) -> Bitboard:
    """Where our king can step to this square. It completes DANGER."""
    danger = get(cells, DANGER + square) | _a_step_away(cells, THEIR_KING + square)
    danger |= get(cells, THEIR_PAWNS + square + ROW - 1) | get(cells, THEIR_PAWNS + square + ROW + 1)
    danger |= _a_jump_away(cells, THEIR_KNIGHTS + square)
    put(cells, DANGER + square, danger)
    return _a_step_away(cells, OUR_KING + square) & ~(get(cells, US + square) | danger)


@inline
def _settle(cells: Words, square: int) -> Bitboard:
    """Turn the marks into the pieces that are free along each axis. Returns where a slider here gives check."""
    pieces, marks = _pieces_at(cells, square), FREE + square
    file, rank = get(cells, marks + FILE * SHEET), get(cells, marks + RANK * SHEET)
    diagonal, antidiagonal = get(cells, marks + DIAGONAL * SHEET), get(cells, marks + ANTIDIAGONAL * SHEET)
    checker = ((file | rank) & pieces.straight | (diagonal | antidiagonal) & pieces.diagonal) & ~pieces.us
    marked, empty = file | rank | diagonal | antidiagonal, ~(pieces.us | pieces.them)
    put(cells, ALLOWED + square, checker | marked & empty)  # so far, only what cures a check
    put(cells, EMPTY + square, empty)
    put(cells, PAWNS + square, pieces.pawns)
    put(cells, marks + FILE * SHEET, pieces.us & (file | ~marked))
    put(cells, marks + RANK * SHEET, pieces.us & (rank | ~marked))
    put(cells, marks + DIAGONAL * SHEET, pieces.us & (diagonal | ~marked))
    put(cells, marks + ANTIDIAGONAL * SHEET, pieces.us & (antidiagonal | ~marked))
    return checker


@inline
def _allow(cells: Words, kings: Bitboard) -> None:
    """Fill FREE and ALLOWED."""
    check = double_check = get(cells, 0) & 0
    for place in _PLACES:
        checker = _settle(cells, signed(place))
        check, double_check = check | checker, double_check | check & checker
    for post in knight_attacks(kings) | beside(kings) << FILES:
        square = signed(_PLACES[unsigned(post)])
        king_below = get(cells, OUR_KING + square - ROW - 1) | get(cells, OUR_KING + square - ROW + 1)
        checker = get(cells, THEIR_KNIGHTS + square) & _a_jump_away(cells, OUR_KING + square)
        checker |= get(cells, THEIR_PAWNS + square) & king_below
        put(cells, ALLOWED + square, get(cells, ALLOWED + square) | checker)
        check, double_check = check | checker, double_check | check & checker
    for place in _PLACES:
        cure = get(cells, ALLOWED + signed(place))
        put(cells, ALLOWED + signed(place), ~(get(cells, US + signed(place)) | double_check) & (~check | cure))


@inline
def _may_castle(cells: Words, is_short: bool) -> Bitboard:
    """Wherever king and rook stand, as in Chess960."""
    king_target, rook_target = (G1, F1) if is_short else (C1, D1)
    past_king = past_rook = rooks = obstacles = get(cells, 0) & 0
    for file in range(FILES):
        square = FIRST + file
        king = get(cells, OUR_KING + square)
        rook = get(cells, RIGHTS + square) & (past_king if is_short else ~past_king)
        # A path runs from a piece to its target, whichever of them comes first.
        on_kings_path = past_king | king if file < king_target else ~past_king | -(file == king_target)
        on_rooks_path = past_rook | rook if file < rook_target else ~past_rook | -(file == rook_target)
        obstacles |= on_kings_path & get(cells, DANGER + square)
        obstacles |= (on_kings_path | on_rooks_path) & ~(get(cells, EMPTY + square) | king | rook)
        # A pinned rook stays: in Chess960 it can be all that shields the king's target.
        rooks |= rook & get(cells, FREE + FILE * SHEET + square) & get(cells, FREE + RANK * SHEET + square)
        past_king, past_rook = past_king | king, past_rook | rook
    return rooks & ~obstacles


@inline
def _pawns_to(cells: Words, square: int, axis: int, distance: int) -> Bitboard:
    return get(cells, PAWNS + square - distance) & get(cells, FREE + axis * SHEET + square - distance)


@inline
def _list_pawn_moves(cells: Words, size: int, pawns: Bitboard) -> int:
    for target in (pawns | beside(pawns)) << FILES | (pawns & RANK_2) << 2 * FILES:
        square = signed(_PLACES[unsigned(target)])
        allowed, empty = get(cells, ALLOWED + square), get(cells, EMPTY + square)
        pushed = _pawns_to(cells, square, FILE, ROW)
        if RANK_4 >> target & 1:
            pushed |= _pawns_to(cells, square, FILE, 2 * ROW) & get(cells, EMPTY + square - ROW)
        ahead_or_west = allowed & (empty & pushed | ~empty & _pawns_to(cells, square, ANTIDIAGONAL, ROW - 1))
        east = allowed & ~empty & _pawns_to(cells, square, DIAGONAL, ROW + 1)
        for _ in range(4 if RANK_8 >> target & 1 else 1):  # a promotion is four moves
            put(cells, size, ahead_or_west)
            put(cells, size + 1, east)
            size += 2
    return size


@inline
def _advance(cells: Words, ray: int, empty: Bitboard, movers: Bitboard) -> Bitboard:
    """Carry a ray over one square, and return it as it arrived."""
    arriving = get(cells, ray)
    put(cells, ray, arriving & empty | movers)
    return arriving


@inline
def _slide_onto(
    cells: Words, square: int, rays: int, file: int, rank: int, along_rank: Bitboard
) -> tuple[Bitboard, Bitboard, Bitboard, Bitboard, Bitboard]:
    """The moves to a square from four directions, and the ray that goes on along its rank."""
    pieces, free = _pieces_at(cells, square), FREE + square
    empty, allowed = get(cells, EMPTY + square), get(cells, ALLOWED + square)
    diagonals, antidiagonals = rays + 2 * FILES, rays + 3 * FILES
    return (
        allowed & along_rank,
        allowed & _advance(cells, rays + file, empty, pieces.straight & get(cells, free + FILE * SHEET)),
        allowed
        & _advance(cells, diagonals + file - rank, empty, pieces.diagonal & get(cells, free + DIAGONAL * SHEET)),
        allowed
        & _advance(
            cells, antidiagonals + file + rank, empty, pieces.diagonal & get(cells, free + ANTIDIAGONAL * SHEET)
        ),
        along_rank & empty | pieces.straight & get(cells, free + RANK * SHEET),
    )


_RAYS = 5 * FILES  # the cells for the files and diagonals of one sweep


@inline
def _add_slides(counts: Counts, cells: Words) -> Counts:
    """One sweep goes from a1 to h8, and one the other way."""
    clear(cells, SPARE, 2 * _RAYS)
    for rank in range(RANKS):
        east = west = counts.ones & 0
        for file in range(FILES):
            up = _slide_onto(cells, FIRST + rank * ROW + file, SPARE, file, rank, east)
            down = _slide_onto(cells, LAST - rank * ROW - file, SPARE + _RAYS, file, rank, west)
            counts, east, west = add_eight(counts, up[:4] + down[:4]), up[4], down[4]
    return counts


@inline
def _jumps_from(cells: Words, square: int) -> Eight:
    knight = _pieces_at(cells, square).knights & get(cells, FREE + FILE * SHEET + square)
    knight, allowed = knight & get(cells, FREE + RANK * SHEET + square), ALLOWED + square
    return (
        knight & get(cells, allowed - 2 * ROW - 1),
        knight & get(cells, allowed - 2 * ROW + 1),
        knight & get(cells, allowed - ROW - 2),
        knight & get(cells, allowed - ROW + 2),
        knight & get(cells, allowed + ROW - 2),
        knight & get(cells, allowed + ROW + 2),
        knight & get(cells, allowed + 2 * ROW - 1),
        knight & get(cells, allowed + 2 * ROW + 1),
    )


@inline
def count_sliced(like: View, views: Words, start: int, cells: Words) -> Counts:
    anywhere = _anywhere(like, views, start)
    for word in range(len(like) - (not anywhere.rights)):
        slice_word(views[word], start, cells, US + word * SHEET, _PLACES)
    _sort_pieces(cells)
    may_castle = bool(anywhere.rights & RANK_1)
    zone = anywhere.our_king | king_attacks(anywhere.our_king) | RANK_1 & -may_castle
    for axis in range(len(_STRIDES)):
        sheet, sliders = THEIR_DIAGONAL, anywhere.their_diagonal
        if axis < DIAGONAL:
            sheet, sliders = THEIR_STRAIGHT, anywhere.their_straight
        for line in range(_LINES.shape[1]):
            if sliders & _LINES[axis, line, _SQUARES] and zone & _LINES[axis, line, _SQUARES]:
                first, length = signed(_LINES[axis, line, _FIRST_CELL]), signed(_LINES[axis, line, _LENGTH])
                _scan_line(cells, first, signed(_STRIDES[axis]), length, sheet, FREE + axis * SHEET)
    _allow(cells, anywhere.our_king)

    size, passant = _LIST, get(cells, 0) & 0
    for target in zone:
        put(cells, size, _step_onto(cells, signed(_PLACES[unsigned(target)])))
        size += 1
    for wing in range(2 * may_castle):
        put(cells, size, _may_castle(cells, wing == 0))
        size += 1
    for target in anywhere.rights & RANK_6:
        passant |= get(cells, RIGHTS + signed(_PLACES[unsigned(target)]))
    counts = add_listed(no_moves(passant), cells, _LIST, _list_pawn_moves(cells, size, anywhere.our_pawns))
    if anywhere.our_sliders:
        counts = _add_slides(counts, cells)
    for origin in anywhere.our_knights:
        counts = add_eight(counts, _jumps_from(cells, signed(_PLACES[unsigned(origin)])))
    return counts
