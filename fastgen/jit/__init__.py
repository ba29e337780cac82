"""The rules of chess and xiangqi for your own numba code. One source serves both, as a position's type picks the game.

A position is a record from `board.stack`, and a move is its integer code. No function allocates or needs the GIL.
A `Mask` or a `Key` is [an unsigned integer of fastgen's own type](../engines.md#masks-and-keys). In compiled code,
[some arguments are not checked](../engines.md#what-is-checked).

Attributes:
    WHITE: 1, the side that moves first in chess. `1 - side` is the other side.
    RED: 1, the side that moves first in xiangqi.
    BLACK: 0.
    NO_SIDE: -1, the side on an empty square.
    NO_SQUARE: -1, as when there is no en passant square.
    NO_PIECE: 0, the piece type on an empty square.
    PAWN: 1. The piece types are plain ints that equal their `PieceType`.
    KNIGHT: 2.
    BISHOP: 3.
    ROOK: 4.
    QUEEN: 5.
    KING: 6.
    SOLDIER: 1, like PAWN.
    HORSE: 2, like KNIGHT.
    CHARIOT: 4, like ROOK.
    GENERAL: 6, like KING.
    ADVISOR: 7.
    ELEPHANT: 8.
    CANNON: 9.
    PIECE_TYPES: The length of a table that is indexed by piece type.
    NULL_MOVE: 0, the code for no move.
    MAX_MOVES: The length that a list of moves needs.
    MAX_CHANGES: The number of rows that `changes` needs.
    WIN: 1, a result for the side to move.
    DRAW: 0.
    LOSS: -1.
"""

from fastgen.jit.arguments import offered
from fastgen.jit.kernels import kernel
from fastgen.kernels import vocabulary
from fastgen.kernels.vocabulary import (
    ADVISOR,
    BISHOP,
    BLACK,
    CANNON,
    CHARIOT,
    ELEPHANT,
    GENERAL,
    HORSE,
    KING,
    KNIGHT,
    MAX_CHANGES,
    NO_SIDE,
    NO_SQUARE,
    PAWN,
    PIECE_TYPES,
    QUEEN,
    RED,
    ROOK,
    SOLDIER,
    WHITE,
)
from fastgen.spec.endings import DRAW, LOSS, WIN
from fastgen.spec.records import MAX_MOVES, NO_PIECE, NULL_MOVE

__all__ = [
    "ADVISOR",
    "BISHOP",
    "BLACK",
    "CANNON",
    "CHARIOT",
    "DRAW",
    "ELEPHANT",
    "GENERAL",
    "HORSE",
    "KING",
    "KNIGHT",
    "LOSS",
    "MAX_CHANGES",
    "MAX_MOVES",
    "NO_PIECE",
    "NO_SIDE",
    "NO_SQUARE",
    "NULL_MOVE",
    "PAWN",
    "PIECE_TYPES",
    "QUEEN",
    "RED",
    "ROOK",
    "SOLDIER",
    "WHITE",
    "WIN",
    "attacked",
    "attackers",
    "attacks",
    "between",
    "captured_piece",
    "castling_rights",
    "changes",
    "checkers",
    "count_moves",
    "en_passant_square",
    "from_square",
    "fullmove_number",
    "gives_check",
    "halfmove_clock",
    "is_castling",
    "is_check",
    "is_clock_draw",
    "is_en_passant",
    "is_insufficient_material",
    "is_legal",
    "is_set",
    "is_xiangqi",
    "kernel",
    "key",
    "key_after",
    "king",
    "legal_captures",
    "legal_moves",
    "legal_quiets",
    "line",
    "mask",
    "move_index",
    "moved_piece",
    "no_move_result",
    "occupied",
    "occupied_by",
    "piece_attacks",
    "piece_type_at",
    "pieces",
    "pinned",
    "play",
    "play_null",
    "prefetch",
    "promotion",
    "repetition_result",
    "repetitions",
    "see",
    "side_at",
    "to_square",
    "turn",
]

attacked = offered(vocabulary.attacked)
attackers = offered(vocabulary.attackers)
attacks = offered(vocabulary.attacks)
between = offered(vocabulary.between)
captured_piece = offered(vocabulary.captured_piece)
castling_rights = offered(vocabulary.castling_rights)
changes = offered(vocabulary.changes)
checkers = offered(vocabulary.checkers)
count_moves = offered(vocabulary.count_moves)
en_passant_square = offered(vocabulary.en_passant_square)
from_square = offered(vocabulary.from_square)
fullmove_number = offered(vocabulary.fullmove_number)
gives_check = offered(vocabulary.gives_check)
halfmove_clock = offered(vocabulary.halfmove_clock)
is_castling = offered(vocabulary.is_castling)
is_check = offered(vocabulary.is_check)
is_clock_draw = offered(vocabulary.is_clock_draw)
is_en_passant = offered(vocabulary.is_en_passant)
is_insufficient_material = offered(vocabulary.is_insufficient_material)
is_legal = offered(vocabulary.is_legal)
is_set = offered(vocabulary.is_set)
is_xiangqi = offered(vocabulary.is_xiangqi)
key = offered(vocabulary.key)
key_after = offered(vocabulary.key_after)
king = offered(vocabulary.king)
legal_captures = offered(vocabulary.legal_captures)
legal_moves = offered(vocabulary.legal_moves)
legal_quiets = offered(vocabulary.legal_quiets)
line = offered(vocabulary.line)
mask = offered(vocabulary.mask)
move_index = offered(vocabulary.move_index)
moved_piece = offered(vocabulary.moved_piece)
no_move_result = offered(vocabulary.no_move_result)
occupied = offered(vocabulary.occupied)
occupied_by = offered(vocabulary.occupied_by)
piece_attacks = offered(vocabulary.piece_attacks)
piece_type_at = offered(vocabulary.piece_type_at)
pieces = offered(vocabulary.pieces)
pinned = offered(vocabulary.pinned)
play = offered(vocabulary.play)
play_null = offered(vocabulary.play_null)
prefetch = offered(vocabulary.prefetch)
promotion = offered(vocabulary.promotion)
repetition_result = offered(vocabulary.repetition_result)
repetitions = offered(vocabulary.repetitions)
see = offered(vocabulary.see)
side_at = offered(vocabulary.side_at)
to_square = offered(vocabulary.to_square)
turn = offered(vocabulary.turn)
