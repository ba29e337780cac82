"""The 64-bit key of a position, which is its Polyglot key, and when two positions are the same."""

import numpy as np

from fastgen.chess import polyglot
from fastgen.chess.movegen import passant_capturers
from fastgen.chess.position import NO_PASSANT, Position, pieces_of
from fastgen.chess.squares import FILES, KINDS, SQUARES
from fastgen.common.planes import BLACK, BLACK_PIECE, PIECE_CODES, WHITE, piece_at, same_planes
from fastgen.compiler import Bitboard, inline, lowest, signed

_NUMBERS = np.frombuffer(bytes.fromhex(polyglot.NUMBERS), ">u8").astype(np.uint64)
_PIECE_NUMBERS, _CASTLING_NUMBERS, _FILE_NUMBERS, (_TURN_NUMBER,) = np.split(_NUMBERS, (768, 772, 780))

_PIECE_KEYS = np.zeros((PIECE_CODES, SQUARES), np.uint64)  # zero for NO_PIECE
_PIECE_KEYS[[KINDS[letter] | side for letter in "pnbrqk" for side in (BLACK_PIECE, 0)]] = _PIECE_NUMBERS.reshape(
    -1, SQUARES
)
PASSANT_KEYS = np.tile(_FILE_NUMBERS, SQUARES // FILES)
PASSANT_KEYS[NO_PASSANT] = 0
TURN_KEY = Bitboard(_TURN_NUMBER)


@inline
def piece_key(piece: int, square: int) -> Bitboard:
    return Bitboard(_PIECE_KEYS[piece, square])


@inline
def castling_key(position: Position, rooks: Bitboard) -> Bitboard:
    key, kings = Bitboard(0), pieces_of(position).kings
    for rook in rooks:
        side = BLACK if rook >= FILES else WHITE
        king = kings & (position.planes[3] if side == BLACK else ~Bitboard(position.planes[3]))
        key ^= _CASTLING_NUMBERS[2 * side + (rook < lowest(king))]
    return key


@inline
def full_key(position: Position) -> Bitboard:
    """The key from scratch; `play` keeps it up to date afterwards."""
    pieces, key = pieces_of(position), castling_key(position, Bitboard(position.castling))
    for square in pieces.us | pieces.them:
        key ^= piece_key(piece_at(position.planes, square), square)
    return key ^ PASSANT_KEYS[position.passant] ^ (TURN_KEY if position.turn == WHITE else 0)


@inline
def legal_passant(position: Position) -> int:
    """The en passant square if the capture is legal, else NO_PASSANT."""
    return signed(position.passant) if passant_capturers(position, pieces_of(position)) else NO_PASSANT


@inline
def identity_key(position: Position) -> Bitboard:
    """A key that is equal for the same positions: it ignores an illegal en passant capture."""
    return Bitboard(position.key) ^ PASSANT_KEYS[position.passant] ^ PASSANT_KEYS[legal_passant(position)]


@inline
def same_position(first: Position, second: Position) -> bool:
    """The same pieces, turn, castling rights and legal en passant capture. Clocks do not count."""
    return (
        same_planes(first.planes, second.planes)
        and first.turn == second.turn
        and first.castling == second.castling
        and legal_passant(first) == legal_passant(second)
    )
