"""What ends a game, beyond having no move."""

from fastgen.compiler import Bitboard, count, inline
from fastgen.kernels.chess.position import pieces_of
from fastgen.kernels.common.placement import Past
from fastgen.spec.chess import ChessRecord

_DARK_SQUARES = Bitboard(0xAA55_AA55_AA55_AA55)


@inline
def lacks_material(position: ChessRecord) -> bool:
    """Whether the kings have nothing with them but one knight, or bishops that all stand on one colour."""
    pieces = pieces_of(position)
    if pieces.pawns | pieces.straight:
        return False
    if pieces.knights:
        return count(pieces.knights | pieces.diagonal) == 1
    return not pieces.diagonal & _DARK_SQUARES or not pieces.diagonal & ~_DARK_SQUARES


@inline
def judge_repetition(position: ChessRecord, line: Past, plies: int) -> tuple[int, int]:
    """The conduct of both sides, which in chess is always blameless."""
    return 0, 0
