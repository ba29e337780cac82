"""Counting the moves of a batch of chess positions, as `common/slices.py` explains. Our pawns move north.

Hard are the positions with an en passant square.
"""

import numpy as np

from fastgen.compiler import LANES, Bitboard, Eight, get, inline, put, signed
from fastgen.kernels.chess.position import Pieces, split_layers
from fastgen.kernels.chess.setwise.view import View
from fastgen.kernels.common.slices import (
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
_LIST = FREE + 4 * SHEET


def _lines(files: int, ranks: int) -> list[tuple[int, int]]:
    """The first cell and the length of each line in one direction, and then (0, 0)."""
    squares = {(file, rank) for file in range(FILES) for rank in range(RANKS)}
    lines = [
        (FIRST + rank * ROW + file, sum((file + files * n, rank + ranks * n) in squares for n in range(FILES)))
        for file, rank in sorted(squares)
        if (file - files, rank - ranks) not in squares
    ]
    return lines + [(0, 0)] * (2 * FILES - len(lines))


_LINES = np.array([_lines(0, 1), _lines(1, 0), _lines(1, 1), _lines(-1, 1)], np.uint8)


@inline
def _pieces_at(cells: Words, square: int) -> Pieces:
    us, low, middle, high = view_at(cells, square)
    return split_layers(us, low, middle, high)


@inline
def _sort_pieces(cells: Words) -> tuple[Bitboard, Bitboard]:
    """Returns the positions in which they have straight sliders, and diagonal ones."""
    straight = diagonal = get(cells, 0) & 0
    for rank in range(RANKS):
        for square in range(FIRST + rank * ROW, FIRST + rank * ROW + FILES):
            pieces = _pieces_at(cells, square)
            us, them = pieces.us, pieces.them
            put(cells, CLEAR + square, ~(us | them) | pieces.kings & us)
            put(cells, OUR_KING + square, pieces.kings & us)
            put(cells, THEIR_KING + square, pieces.kings & ~us)
            put(cells, THEIR_KNIGHTS + square, pieces.knights & ~us)
            put(cells, THEIR_PAWNS + square, pieces.pawns & ~us)
            put(cells, THEIR_STRAIGHT + square, pieces.straight & ~us)
            put(cells, THEIR_DIAGONAL + square, pieces.diagonal & ~us)
            put(cells, DANGER + square, 0)
            straight, diagonal = straight | pieces.straight & ~us, diagonal | pieces.diagonal & ~us
    return straight, diagonal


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
def _settle(cells: Words, square: int) -> tuple[Bitboard, Bitboard]:
    """Returns where our king can step to this square, and where it holds a checker. ALLOWED gets the cures."""
    pieces, danger = _pieces_at(cells, square), get(cells, DANGER + square)
    danger |= _a_step_away(cells, THEIR_KING + square) | _a_jump_away(cells, THEIR_KNIGHTS + square)
    danger |= get(cells, THEIR_PAWNS + square + ROW - 1) | get(cells, THEIR_PAWNS + square + ROW + 1)
    put(cells, DANGER + square, danger)
    marks = FREE + square
    file, rank = get(cells, marks + FILE * SHEET), get(cells, marks + RANK * SHEET)
    diagonal, antidiagonal = get(cells, marks + DIAGONAL * SHEET), get(cells, marks + ANTIDIAGONAL * SHEET)
    king_below = get(cells, OUR_KING + square - ROW - 1) | get(cells, OUR_KING + square - ROW + 1)
    checker = (file | rank) & pieces.straight | (diagonal | antidiagonal) & pieces.diagonal
    checker = (
        checker | pieces.knights & _a_jump_away(cells, OUR_KING + square) | pieces.pawns & king_below
    ) & ~pieces.us
    marked, empty = file | rank | diagonal | antidiagonal, ~(pieces.us | pieces.them)
    put(cells, ALLOWED + square, checker | marked & empty)
    put(cells, EMPTY + square, empty)
    put(cells, PAWNS + square, pieces.pawns)
    put(cells, marks + FILE * SHEET, pieces.us & (file | ~marked))
    put(cells, marks + RANK * SHEET, pieces.us & (rank | ~marked))
    put(cells, marks + DIAGONAL * SHEET, pieces.us & (diagonal | ~marked))
    put(cells, marks + ANTIDIAGONAL * SHEET, pieces.us & (antidiagonal | ~marked))
    return _a_step_away(cells, OUR_KING + square) & ~(pieces.us | danger), checker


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
def _list_pawn_moves(cells: Words, size: int, rank: int) -> int:
    """Those that end on this rank."""
    for square in range(FIRST + rank * ROW, FIRST + rank * ROW + FILES):
        allowed, empty = get(cells, ALLOWED + square), get(cells, EMPTY + square)
        pushed = _pawns_to(cells, square, FILE, ROW)
        if rank == 3:
            pushed |= _pawns_to(cells, square, FILE, 2 * ROW) & get(cells, EMPTY + square - ROW)
        put(cells, size, allowed & (empty & pushed | ~empty & _pawns_to(cells, square, ANTIDIAGONAL, ROW - 1)))
        put(cells, size + 1, allowed & ~empty & _pawns_to(cells, square, DIAGONAL, ROW + 1))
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


# With eight lanes the sheets overflow the CPU's first cache, and the set-wise counter is twice as fast.
_IS_NARROW = LANES < 8


@inline
def is_worth_slicing(like: View) -> bool:
    return _IS_NARROW


@inline
def count_batch(like: View, views: Words, start: int, cells: Words) -> Counts:
    if not _IS_NARROW:  # so that the rest is not even compiled
        return no_moves(~(get(cells, 0) & 0))
    for word in range(len(like)):
        slice_word(views[word], start, cells, US + word * SHEET, _PLACES)
    has_straight, has_diagonal = _sort_pieces(cells)
    for axis in range(len(_STRIDES)):
        is_straight, marks = axis < DIAGONAL, FREE + axis * SHEET
        if not (has_straight if is_straight else has_diagonal):
            clear(cells, marks + FIRST, LAST + 1 - FIRST)
            continue
        for line in range(FILES if is_straight else 2 * FILES - 1):
            first, length = signed(_LINES[axis, line, 0]), signed(_LINES[axis, line, 1])
            _scan_line(
                cells, first, signed(_STRIDES[axis]), length, THEIR_STRAIGHT if is_straight else THEIR_DIAGONAL, marks
            )

    # The king's targets differ in their file or their rank, even modulo 3. So nine cells count them all.
    clear(cells, _LIST, 9)
    check = double_check = passant = knights = sliders = has_straight & 0
    for rank in range(RANKS):
        for file in range(FILES):
            step, checker = _settle(cells, FIRST + rank * ROW + file)
            check, double_check = check | checker, double_check | check & checker
            put(cells, _LIST + rank % 3 * 3 + file % 3, get(cells, _LIST + rank % 3 * 3 + file % 3) | step)
    for rank in range(RANKS):
        for square in range(FIRST + rank * ROW, FIRST + rank * ROW + FILES):
            pieces = _pieces_at(cells, square)
            put(cells, ALLOWED + square, ~pieces.us & (~check | get(cells, ALLOWED + square)) & ~double_check)
            knights, sliders = (
                knights | pieces.knights & pieces.us,
                sliders | (pieces.straight | pieces.diagonal) & pieces.us,
            )
    for file in range(FILES):
        passant |= get(cells, RIGHTS + FIRST + 5 * ROW + file)

    size = _LIST + 9
    for wing in range(2):
        put(cells, size, _may_castle(cells, wing == 0))
        size += 1
    for rank in range(2, RANKS + 3):  # a promotion is four moves
        size = _list_pawn_moves(cells, size, min(rank, RANKS - 1))
    counts = add_listed(no_moves(passant), cells, _LIST, size)
    if sliders:
        counts = _add_slides(counts, cells)
    if knights:
        for rank in range(RANKS):
            for square in range(FIRST + rank * ROW, FIRST + rank * ROW + FILES):
                counts = add_eight(counts, _jumps_from(cells, square))
    return counts
