"""What ends a game, beyond having no move."""

from fastgen.compiler import Bitboard, count, if_any, inline, lowest, signed
from fastgen.kernels.chess.attacks import bit, slider_attacks
from fastgen.kernels.chess.position import decode, pieces_of
from fastgen.kernels.chess.tables import AS_BISHOP, AS_ROOK, BISHOP_LINES, KING_ATTACKS, KNIGHT_ATTACKS, ROOK_LINES
from fastgen.kernels.common.placement import Past
from fastgen.spec.arrays import Moves
from fastgen.spec.chess import DOUBLE_PUSH, ChessRecord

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
def keep_possible_wins(position: ChessRecord, moves: Moves, size: int) -> int:
    """Keep the moves that may give check, and return their number."""
    pieces, kept = pieces_of(position), 0
    king, occupied = lowest(pieces.kings & pieces.them), pieces.us | pieces.them
    straight, diagonal = slider_attacks(AS_ROOK, king, occupied), slider_attacks(AS_BISHOP, king, occupied)
    shields = straight & if_any(pieces.straight & pieces.us & ROOK_LINES[king])
    shields |= diagonal & if_any(pieces.diagonal & pieces.us & BISHOP_LINES[king])
    for index in range(size):
        origin, target, flag = decode(signed(moves[index]))
        piece = bit(origin)
        posts = straight & if_any(piece & pieces.straight) | diagonal & if_any(piece & pieces.diagonal)
        posts |= (
            if_any(piece & pieces.knights) & KNIGHT_ATTACKS[king] | if_any(piece & pieces.pawns) & KING_ATTACKS[king]
        )
        moves[kept] = moves[index]
        kept += bool(posts & bit(target) | shields & piece) | (flag > DOUBLE_PUSH)
    return kept


@inline
def judge_repetition(position: ChessRecord, line: Past, plies: int) -> tuple[int, int]:
    """The conduct of both sides, which in chess is always blameless."""
    return 0, 0
