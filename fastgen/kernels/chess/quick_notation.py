"""Reading everyday SAN without listing the moves. `notation.py` defines the meaning, and reads all else."""

from fastgen.compiler import Bitboard, if_any, inline, lowest, rotate, signed, unsigned
from fastgen.kernels.chess.attacks import bit, compact_attacks
from fastgen.kernels.chess.legality import is_legal
from fastgen.kernels.chess.move import CASTLING, DOUBLE_PUSH, NORMAL, encode
from fastgen.kernels.chess.position import ChessRecord, Pieces, back_rank, pawn_step, pieces_of
from fastgen.kernels.chess.squares import E1, EVERYWHERE, FILE_A, FILES, H1, RANK_1, RANK_2, RANK_7
from fastgen.kernels.chess.tables import AS_BISHOP, AS_ROOK, KING_ATTACKS, KNIGHT_ATTACKS, PAWN_ATTACKS
from fastgen.kernels.common.fen_reading import DASH, Text
from fastgen.kernels.common.placement import SECOND
from fastgen.kernels.common.symbols import NULL_MOVE

_A, _ONE, _X, _O, _PLUS, _HASH, _KNIGHT, _BISHOP, _ROOK, _QUEEN, _KING = b"a1xO+#NBRQK"


@inline
def _byte(text: Text, at: int) -> int:
    return signed(text[unsigned(at)])


@inline
def _line(letter: int) -> Bitboard:
    """The file or rank that it names, if any."""
    file = FILE_A << letter - _A if 0 <= letter - _A < FILES else Bitboard(0)
    return RANK_1 << FILES * (letter - _ONE) if 0 <= letter - _ONE < FILES else file


@inline
def _officers(pieces: Pieces, letter: int, target: int) -> Bitboard:
    """The pieces of that letter which attack the target. Masks choose, since a branch would be hard to predict."""
    occupied, queens = pieces.us | pieces.them, pieces.diagonal & pieces.straight
    diagonal, straight = compact_attacks(AS_BISHOP, target, occupied), compact_attacks(AS_ROOK, target, occupied)
    return (
        Bitboard(-signed(letter == _KNIGHT)) & pieces.knights & KNIGHT_ATTACKS[target]
        | Bitboard(-signed(letter == _KING)) & pieces.kings & KING_ATTACKS[target]
        | Bitboard(-signed(letter == _BISHOP)) & pieces.diagonal & ~queens & diagonal
        | Bitboard(-signed(letter == _ROOK)) & pieces.straight & ~queens & straight
        | Bitboard(-signed(letter == _QUEEN)) & queens & (diagonal | straight)
    )


@inline
def _checkers(pieces: Pieces, side: int, king: int, occupied: Bitboard) -> Bitboard:
    """A stream of games keeps the large tables out of the cache, so this file does without them."""
    near = (
        pieces.pawns & PAWN_ATTACKS[side, king]
        | pieces.knights & KNIGHT_ATTACKS[king]
        | pieces.kings & KING_ATTACKS[king]
    )
    diagonal, straight = compact_attacks(AS_BISHOP, king, occupied), compact_attacks(AS_ROOK, king, occupied)
    return (near | pieces.diagonal & diagonal | pieces.straight & straight) & pieces.them


@inline
def _pushers(pieces: Pieces, side: int, target: int) -> Bitboard:
    empty = ~(pieces.us | pieces.them)
    behind = rotate(bit(target) & empty, -pawn_step(side))
    return behind | rotate(behind & empty, -pawn_step(side)) & (RANK_7 if side == SECOND else RANK_2)


@inline
def _short_castling(position: ChessRecord) -> int:
    corner = lowest(back_rank(signed(position.turn)))
    move = encode(corner + E1, corner + H1, CASTLING)
    return move if is_legal(position, move) else NULL_MOVE


@inline
def quick_move(position: ChessRecord, text: Text, start: int, stop: int) -> int:
    """The one legal move that e4, exd5, Nf3, Nbxd2+ or O-O names. NULL_MOVE leaves the text to `read_move`."""
    if stop - start < 2:
        return NULL_MOVE
    stop -= _byte(text, stop - 1) in (_PLUS, _HASH) and stop - start > 2
    file, rank, letter = _byte(text, stop - 2) - _A, _byte(text, stop - 1) - _ONE, _byte(text, start)
    if not (0 <= file < FILES and 0 <= rank < FILES):
        is_short = stop - start == 3 and letter == _byte(text, start + 2) == _O and _byte(text, start + 1) == DASH
        return _short_castling(position) if is_short else NULL_MOVE
    pieces, side, target = pieces_of(position), signed(position.turn), FILES * rank + file
    before = stop - start - 2  # the characters before the target
    captures = _byte(text, start + max(before - 1, 0)) == _X
    if letter >= _A:
        takers = PAWN_ATTACKS[side ^ 1, target] & _line(letter) & if_any(bit(target) & pieces.them)
        origins = _pushers(pieces, side, target) if before == 0 else takers if before == 2 and captures else Bitboard(0)
        origins &= pieces.pawns & ~if_any(bit(target) & back_rank(side ^ 1))
    else:
        hints = before - captures - 1
        named = EVERYWHERE if hints == 0 else _line(_byte(text, start + 1)) if hints == 1 else Bitboard(0)
        origins = _officers(pieces, letter, target) & named & ~if_any(bit(target) & pieces.us)

    king, move = lowest(pieces.kings & pieces.us), NULL_MOVE
    for origin in origins & pieces.us:
        occupied = (pieces.us | pieces.them) ^ bit(origin) | bit(target)
        if not _checkers(pieces, side, target if origin == king else king, occupied) & ~bit(target):
            if move != NULL_MOVE:
                return NULL_MOVE
            move = encode(origin, target, DOUBLE_PUSH if letter >= _A and abs(origin - target) == 2 * FILES else NORMAL)
    return move
