"""The 64-bit key of a position, which is its Polyglot key, and when two positions are the same."""

import numpy as np

from fastgen.compiler import Bitboard, inline, signed, unsigned
from fastgen.kernels.chess import polyglot
from fastgen.kernels.chess.movegen import passant_capturers
from fastgen.kernels.chess.position import pieces_of
from fastgen.kernels.chess.rights import rights_index
from fastgen.kernels.common.placement import piece_at, same_layers
from fastgen.spec.chess import FILES, KINDS, NO_PASSANT, SQUARES, ChessRecord
from fastgen.spec.records import BLACK_PIECE, FIRST, PIECE_CODES

_NUMBERS = np.frombuffer(bytes.fromhex(polyglot.NUMBERS), ">u8").astype(np.uint64)
_PIECE_NUMBERS, _CASTLING_NUMBERS, _FILE_NUMBERS, (_TURN_NUMBER,) = np.split(_NUMBERS, (768, 772, 780))

_PIECE_KEYS = np.zeros((PIECE_CODES, SQUARES), np.uint64)  # zero for NO_PIECE
_PIECE_KEYS[[KINDS[letter] | side for letter in "pnbrqk" for side in (BLACK_PIECE, 0)]] = _PIECE_NUMBERS.reshape(
    -1, SQUARES
)
_KEYS_BY_SQUARE = _PIECE_KEYS.T.copy()
_CASTLING_KEYS = np.zeros(1, np.uint64)
for _number in _CASTLING_NUMBERS:
    _CASTLING_KEYS = np.concatenate((_CASTLING_KEYS, _CASTLING_KEYS ^ _number))
PASSANT_KEYS = np.tile(_FILE_NUMBERS, SQUARES // FILES)
PASSANT_KEYS[NO_PASSANT] = 0
TURN_KEY = Bitboard(_TURN_NUMBER)


@inline
def piece_key(piece: int, square: int) -> Bitboard:
    return Bitboard(_KEYS_BY_SQUARE[square, piece])


@inline
def castling_key(rights: Bitboard) -> Bitboard:
    return Bitboard(_CASTLING_KEYS[unsigned(rights_index(rights))])


@inline
def full_key(position: ChessRecord) -> Bitboard:
    """The key from scratch; `play` keeps it up to date afterwards."""
    pieces, key = pieces_of(position), castling_key(Bitboard(position.castling))
    for square in pieces.us | pieces.them:
        key ^= piece_key(piece_at(position.layers, square), square)
    return key ^ PASSANT_KEYS[position.passant] ^ (TURN_KEY if position.turn == FIRST else 0)


@inline
def legal_passant(position: ChessRecord) -> int:
    """The en passant square if the capture is legal, else NO_PASSANT."""
    return signed(position.passant) if passant_capturers(position, pieces_of(position)) else NO_PASSANT


@inline
def identity_key(position: ChessRecord) -> Bitboard:
    """A key that is equal for the same positions: it ignores an illegal en passant capture."""
    return Bitboard(position.key) ^ PASSANT_KEYS[position.passant] ^ PASSANT_KEYS[legal_passant(position)]


@inline
def same_position(first: ChessRecord, second: ChessRecord) -> bool:
    """The same pieces, turn, castling rights and legal en passant capture. Clocks do not count."""
    return (
        same_layers(first.layers, second.layers)
        and first.turn == second.turn
        and first.castling == second.castling
        and legal_passant(first) == legal_passant(second)
    )
