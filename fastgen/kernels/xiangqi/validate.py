"""Which placements the rules can work with.

Pieces may be missing, and the position need not be reachable. But there may be no more pieces than
a full set has, each on a point that it can reach: the kernels and MAX_MOVES rely on that.
"""

from fastgen.compiler import count, inline, local_array, signed
from fastgen.kernels.common.fen import king_faults
from fastgen.kernels.common.placement import piece_at
from fastgen.kernels.xiangqi.attacks import bit, checkers_of, mask_at
from fastgen.kernels.xiangqi.position import pieces_for
from fastgen.kernels.xiangqi.tables import for_side, mask_table
from fastgen.spec import faults
from fastgen.spec.records import BLACK_PIECE, FIRST, KIND_MASK, PIECE_CODES, SECOND, Record
from fastgen.spec.xiangqi import ADVISOR, BANK_RANKS, ELEPHANT, GENERAL, PALACE_POINTS, POINTS, SOLDIER

_RED_POINTS = {
    GENERAL: PALACE_POINTS,
    ADVISOR: [(3, 0), (5, 0), (4, 1), (3, 2), (5, 2)],
    ELEPHANT: [(2, 0), (6, 0), (0, 2), (4, 2), (8, 2), (2, 4), (6, 4)],
    SOLDIER: [(file, rank) for file, rank in POINTS if rank >= BANK_RANKS or (rank >= 3 and file % 2 == 0)],
}
_REACHABLE = mask_table(
    for_side(_RED_POINTS.get(piece & KIND_MASK, POINTS), SECOND if piece & BLACK_PIECE else FIRST)
    for piece in range(PIECE_CODES)
)
MOST_SOLDIERS, MOST_OTHERS = 5, 2


@inline
def position_faults(position: Record) -> tuple[int, int]:
    """The faults, and the square of a misplaced or surplus piece if that is one of them."""
    red = pieces_for(position, FIRST)
    found = king_faults(count(red.generals & red.us), count(red.generals & red.them))
    seen = local_array(0, PIECE_CODES)
    for piece in range(PIECE_CODES):
        seen[piece] = 0
    for square in red.us | red.them:
        piece = piece_at(position.layers, square)
        seen[piece] += 1
        if not bit(square) & mask_at(_REACHABLE, piece):
            return found | faults.MISPLACED_PIECE, square
        if seen[piece] > (MOST_SOLDIERS if piece & KIND_MASK == SOLDIER else MOST_OTHERS):
            return found | faults.TOO_MANY_PIECES, square
    if found == faults.NO_FAULT:
        checkers = checkers_of(position, signed(position.turn ^ 1))
        found = faults.KINGS_MEET * bool(checkers & red.generals) | faults.OPPONENT_IN_CHECK * bool(
            checkers & ~red.generals
        )
    return found, 0
