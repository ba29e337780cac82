"""Which placements the rules can work with.

Unreachable ones are fine: any number of pieces, any number of checkers.
"""

from fastgen.compiler import Bitboard, count, inline, lowest, signed
from fastgen.kernels.chess.attacks import attackers_of
from fastgen.kernels.chess.position import RANK_1, RANK_8, pieces_of
from fastgen.kernels.common.fen import king_faults
from fastgen.spec import faults
from fastgen.spec.chess import ChessRecord


@inline
def position_faults(position: ChessRecord) -> tuple[int, int]:
    """The faults, and the square of a misplaced piece if that is one of them."""
    pieces, layers = pieces_of(position), position.layers
    black, misplaced = Bitboard(layers[3]), pieces.pawns & (RANK_1 | RANK_8)
    found = king_faults(count(pieces.kings & ~black), count(pieces.kings & black))
    if found == faults.NO_FAULT:
        checkers = attackers_of(position, signed(position.turn), lowest(pieces.kings & pieces.them))
        found = faults.KINGS_MEET * bool(checkers & pieces.kings) | faults.OPPONENT_IN_CHECK * bool(
            checkers & ~pieces.kings
        )
    return (found | faults.MISPLACED_PIECE, lowest(misplaced)) if misplaced else (found, 0)
