"""The 64-bit key of a position, and when two positions are the same.

The key is the XOR of one number for each piece, and of one more if Black is to move. The numbers
are the first eight bytes, big-endian, of the SHA-256 of "xiangqi <FEN letter><square>", as in
"xiangqi Ke0", and of "xiangqi black". They must never change: users store keys.
"""

from hashlib import sha256

import numpy as np

from fastgen.compiler import Bitboard, inline
from fastgen.kernels.common.placement import piece_at, same_layers
from fastgen.kernels.xiangqi.position import pieces_for
from fastgen.spec.records import BLACK_PIECE, PIECE_CODES, SECOND, Record
from fastgen.spec.xiangqi import KINDS, SQUARES, square_name


def _number(name: str) -> int:
    return int.from_bytes(sha256(f"xiangqi {name}".encode()).digest()[:8])


_PIECE_KEYS = np.zeros((SQUARES, PIECE_CODES), np.uint64)  # zero for NO_PIECE
for _letter, _kind in KINDS.items():
    for _piece, _name in ((_kind, _letter.upper()), (_kind | BLACK_PIECE, _letter)):
        _PIECE_KEYS[:, _piece] = [_number(_name + square_name(square)) for square in range(SQUARES)]
TURN_KEY = Bitboard(_number("black"))


@inline
def piece_key(piece: int, square: int) -> Bitboard:
    return Bitboard(_PIECE_KEYS[square, piece])


@inline
def full_key(position: Record) -> Bitboard:
    """The key from scratch; `play` keeps it up to date afterwards."""
    key = TURN_KEY if position.turn == SECOND else Bitboard(0)
    pieces = pieces_for(position, SECOND)
    for square in pieces.us | pieces.them:
        key ^= piece_key(piece_at(position.layers, square), square)
    return key


@inline
def identity_key(position: Record) -> Bitboard:
    """A key that is equal for the same positions."""
    return Bitboard(position.key)


@inline
def same_position(first: Record, second: Record) -> bool:
    """The same pieces and turn. Clocks do not count."""
    return same_layers(first.layers, second.layers) and first.turn == second.turn
