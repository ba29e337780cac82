"""Listing, examining and playing moves."""

import numpy as np

from fastgen.compiler import Bitboard, local_array, rarely, signed
from fastgen.jit.arguments import Key, offered
from fastgen.jit.constants import type_of
from fastgen.jit.guards import has_room, trusted_move
from fastgen.kernels import rules
from fastgen.kernels.rules import MAX_MOVES
from fastgen.spec.arrays import Moves
from fastgen.spec.chess import CASTLING, EN_PASSANT, FLAG_SHIFT
from fastgen.spec.errors import IllegalMoveError
from fastgen.spec.records import Record


@offered
def legal_moves(position: Record, moves: Moves) -> int:
    """Write the codes of the legal moves to the start of `moves`, and return their number.

    `moves` must have room for MAX_MOVES. What follows the last move may be overwritten too.
    """
    return rules.legal_moves(position, moves) if has_room(moves) else 0


@offered
def legal_captures(position: Record, moves: Moves) -> int:
    """As `legal_moves`, for those that take a piece."""
    return rules.some_moves(position, moves, True) if has_room(moves) else 0


@offered
def legal_quiets(position: Record, moves: Moves) -> int:
    """As `legal_moves`, for those that take no piece. Castling and plain promotions are among them."""
    return rules.some_moves(position, moves, False) if has_room(moves) else 0


@offered
def count_moves(position: Record) -> int:
    """The number of legal moves."""
    return rules.legal_moves(position, local_array(np.uint16(0), MAX_MOVES))


@offered
def is_legal(position: Record, code: int) -> bool:
    """Whether `legal_moves` would list it. Any integer is safe, such as a move from a hash table."""
    return rules.is_legal(position, signed(code))


@offered
def play(position: Record, move: int, child: Record) -> None:
    """Write the position after a legal move to `child`, which may be the same record."""
    rules.play(position, trusted_move(position, move), child)


@offered
def play_null(position: Record, child: Record) -> None:
    """Pass the turn. In check that raises IllegalMoveError."""
    if rarely(bool(rules.checkers(position))):
        raise IllegalMoveError("a side in check cannot pass")
    rules.pass_turn(position, child)


@offered
def key_after(position: Record, move: int) -> Key:
    """The `key` that the position will have after a legal move."""
    return Bitboard(rules.key_after(position, trusted_move(position, move)))


@offered
def gives_check(position: Record, move: int) -> bool:
    """Whether a legal move gives check."""
    child = local_array(position, 1)
    rules.play(position, trusted_move(position, move), child[0])
    return bool(rules.checkers(child[0]))


@offered
def from_square(position: Record, move: int) -> int:
    """As `Move.from_square`."""
    return rules.effect_of(position, trusted_move(position, move)).origin


@offered
def to_square(position: Record, move: int) -> int:
    """As `Move.to_square`: castling names the king's target, or in Chess960 the rook."""
    return rules.effect_of(position, trusted_move(position, move)).target


@offered
def moved_piece(position: Record, move: int) -> int:
    """The type of the piece that moves: in castling the king, in a promotion the pawn."""
    return type_of(position, rules.effect_of(position, trusted_move(position, move)).moved)


@offered
def captured_piece(position: Record, move: int) -> int:
    """The type of the piece that is taken, en passant too, or NO_PIECE."""
    return type_of(position, rules.effect_of(position, trusted_move(position, move)).captured)


@offered
def promotion(position: Record, move: int) -> int:
    """The type of the piece that a pawn becomes, or NO_PIECE."""
    return type_of(position, rules.effect_of(position, trusted_move(position, move)).promotion)


@offered
def is_castling(position: Record, move: int) -> bool:
    """Never in xiangqi."""
    return trusted_move(position, move) >> FLAG_SHIFT == CASTLING and not rules.is_xiangqi(position)


@offered
def is_en_passant(position: Record, move: int) -> bool:
    """Never in xiangqi."""
    return trusted_move(position, move) >> FLAG_SHIFT == EN_PASSANT and not rules.is_xiangqi(position)
