"""What an engine may ask of a position. `fastgen.jit` offers these functions, and the reference engine uses no other.

Sides and piece types have the numbers of `Side` and `PieceType`. Results are for the side to move.
"""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import (
    TARGET,
    Bitboard,
    atomic_load,
    inline,
    integers,  # noqa: F401 (it registers with numba)
    kernel,
    local_array,
    memory,
    rarely,
    signed,
    unsigned,
)
from fastgen.compiler.native import raise_later
from fastgen.kernels import rules
from fastgen.kernels.common.placement import Past, key_before, piece_at, piece_of, same_layers, squares_with
from fastgen.kernels.endings import score_without_moves, verdict
from fastgen.spec.arrays import Moves, Records, Words
from fastgen.spec.endings import DRAW, FIFTY_MOVES, SIXTY_MOVES
from fastgen.spec.errors import ArgumentError, IllegalMoveError
from fastgen.spec.pieces import PIECE_VALUES, PieceType, Side
from fastgen.spec.records import KIND_BITS, KIND_MASK, MAX_MOVES, MOVE_CODES, NO_PIECE, Record

# For type checkers. In xiangqi a mask has 128 bits.
Key: TypeAlias = Annotated[Bitboard, "key"]
Mask: TypeAlias = Annotated[Bitboard, "mask"]


BLACK, WHITE = map(int, Side)
RED, NO_SIDE, NO_SQUARE = WHITE, -1, -1
PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING, ADVISOR, ELEPHANT, CANNON = map(int, PieceType)
SOLDIER, HORSE, CHARIOT, GENERAL = PAWN, KNIGHT, ROOK, KING
PIECE_TYPES = len(PieceType) + 1
MAX_CHANGES = 4  # in castling
_CHANGE_COLUMNS, _PUT, _TAKEN = 4, 1, -1


@inline
def kind_of(position: Record, piece_type: int) -> int:
    """The kernels' number, or NO_PIECE if the game has no such piece."""
    return rules.facts(position).kinds >> 4 * piece_type & 15


@inline
def type_of(position: Record, piece: int) -> int:
    return rules.facts(position).piece_types >> 4 * (piece & KIND_MASK) & 15


@inline
def checked_square(position: Record, square: int) -> int:
    if rarely(unsigned(square) >= unsigned(rules.facts(position).squares)):
        raise ArgumentError("the square is not on the board")
    return signed(square)


@inline
def kernel_side(side: int) -> int:
    if rarely(unsigned(side) > unsigned(WHITE)):
        raise ArgumentError("a side is jit.WHITE, jit.RED or jit.BLACK")
    return signed(side) ^ 1


@inline
def checked_kind(position: Record, piece_type: int) -> int:
    if rarely(unsigned(signed(piece_type) - PAWN) >= unsigned(PIECE_TYPES - PAWN)):
        raise ArgumentError("a piece type is from jit.PAWN to jit.CANNON")
    return kind_of(position, signed(piece_type))


@inline
def has_room(moves: Moves) -> bool:
    if rarely(len(moves) < MAX_MOVES):
        raise_later("moves must have room for jit.MAX_MOVES")
        return False
    return True


@inline
def trusted_move(position: Record, move: int) -> int:
    if TARGET.checks_bounds and not rules.is_legal(position, signed(move)):
        raise IllegalMoveError("the move is not legal in this position")
    return signed(move)


@inline
def is_xiangqi(position: Record) -> bool:
    """Whether the game is xiangqi. This is known at compile time, so an `if` on it costs nothing."""
    return rules.is_xiangqi(position)


@inline
def turn(position: Record) -> int:
    """The side to move: WHITE (which is RED) or BLACK. `1 - side` is the other."""
    return signed(position.turn == 0)


@inline
def key(position: Record) -> Key:
    """The position's 64-bit hash, as `board.key`."""
    return Bitboard(position.key)


@inline
def halfmove_clock(position: Record) -> int:
    """The plies since the last capture or, in chess, pawn move."""
    return signed(position.halfmove_clock)


@inline
def fullmove_number(position: Record) -> int:
    """The move number. It starts at 1, and grows after each of Black's moves."""
    return signed(position.fullmove_number)


@inline
def castling_rights(position: Record) -> Mask:
    """The rooks that have not lost their right to castle. It is empty in xiangqi."""
    return rules.castling_rooks(position)


@inline
def en_passant_square(position: Record) -> int:
    """The target of a legal en passant capture, or NO_SQUARE."""
    square = signed(rules.legal_rights(position)[1])
    return square if square else NO_SQUARE


@inline
def piece_type_at(position: Record, square: int) -> int:
    """The type of the piece on a square, or NO_PIECE."""
    return type_of(position, piece_at(position.layers, checked_square(position, square)))


@inline
def side_at(position: Record, square: int) -> int:
    """The side whose piece stands on a square, or NO_SIDE."""
    piece = piece_at(position.layers, checked_square(position, square))
    return piece >> KIND_BITS ^ 1 if piece else NO_SIDE


@inline
def mask(position: Record, bits: int) -> Mask:
    """An integer as a mask of this game: `mask(position, 1) << square` holds one square."""
    return rules.as_mask(position, bits)


@inline
def pieces(position: Record, piece_type: int, side: int) -> Mask:
    """The squares of that side's pieces of one type. The mask is empty for a type from the other game."""
    kind = checked_kind(position, piece_type)
    found = squares_with(position.layers, piece_of(kind, kernel_side(side)))
    return rules.as_mask(position, found & -signed(kind != NO_PIECE))


@inline
def king(position: Record, side: int) -> int:
    """The square of that side's king or general."""
    return rules.king_of(position, kernel_side(side))


@inline
def occupied_by(position: Record, side: int) -> Mask:
    """The squares of that side's pieces."""
    return rules.occupied_by(position, kernel_side(side))


@inline
def occupied(position: Record) -> Mask:
    """The squares of all pieces."""
    return rules.occupied_by(position, 0) | rules.occupied_by(position, 1)


@inline
def attacks(position: Record, square: int) -> Mask:
    """The squares on which the piece on `square` could capture, if an enemy stood there. Pins are ignored."""
    return rules.attacks_from(position, checked_square(position, square))


@inline
def piece_attacks(position: Record, piece_type: int, side: int, square: int, occupied: Mask) -> Mask:
    """The `attacks` of any piece on any square, with the mask `occupied` as blockers. Use it for x-rays and mobility.

    The position only picks the game. The result is empty for a type from the other game.
    """
    piece = piece_of(checked_kind(position, piece_type), kernel_side(side))
    return rules.attacks_with(position, piece, checked_square(position, square), rules.as_mask(position, occupied))


@inline
def attacked(position: Record, side: int) -> Mask:
    """Every square that one of that side's pieces attacks."""
    return rules.attacked_by(position, kernel_side(side))


@inline
def line(position: Record, a: int, b: int) -> Mask:
    """The whole rank, file or chess diagonal through two squares. It is empty if they share none, or are the same."""
    return rules.line_through(position, checked_square(position, a), checked_square(position, b))


@inline
def between(position: Record, a: int, b: int) -> Mask:
    """The squares strictly between `a` and `b`. The mask is empty if they share no `line`."""
    one, low, high = rules.as_mask(position, 1), min(signed(a), signed(b)), max(signed(a), signed(b))
    return line(position, a, b) & (one << high) - (one << low << 1)


@inline
def attackers(position: Record, side: int, square: int) -> Mask:
    """The squares of that side's pieces that attack a square."""
    return rules.attackers_of(position, kernel_side(side), checked_square(position, square))


@inline
def pinned(position: Record, side: int) -> Mask:
    """The squares of that side's pieces whose removal would uncover an attack on their king, as on a board."""
    return rules.pinned(position, kernel_side(side))


@inline
def checkers(position: Record) -> Mask:
    """The squares of the pieces that give check."""
    return rules.checkers(position)


@inline
def is_check(position: Record) -> bool:
    """Whether the side to move is in check."""
    return bool(rules.checkers(position))


@inline
def legal_moves(position: Record, moves: Moves) -> int:
    """Write the codes of the legal moves to the start of `moves`, and return their number.

    `moves` is a uint16 array with room for MAX_MOVES. What follows the last move may be overwritten too.
    """
    return rules.legal_moves(position, moves) if has_room(moves) else 0


@inline
def legal_captures(position: Record, moves: Moves) -> int:
    """As `legal_moves`, for those that take a piece."""
    return rules.some_moves(position, moves, True) if has_room(moves) else 0


@inline
def legal_quiets(position: Record, moves: Moves) -> int:
    """As `legal_moves`, for those that take no piece. Castling and plain promotions are among them."""
    return rules.some_moves(position, moves, False) if has_room(moves) else 0


@inline
def count_moves(position: Record) -> int:
    """The number of legal moves."""
    return rules.legal_moves(position, local_array(np.uint16(0), MAX_MOVES))


@inline
def is_legal(position: Record, code: int) -> bool:
    """Whether a code is that of a legal move. Any int64 is safe, such as a hash move or a killer."""
    return rules.is_legal(position, signed(code))


@inline
def play(position: Record, move: int, child: Record) -> None:
    """Write the position after a legal move to `child`, which may be the same record."""
    rules.play(position, trusted_move(position, move), child)


@inline
def play_null(position: Record, child: Record) -> None:
    """Write the position with the turn passed to `child`. In check it raises IllegalMoveError."""
    if rarely(bool(rules.checkers(position))):
        raise IllegalMoveError("a side in check cannot pass")
    rules.pass_turn(position, child)


@inline
def key_after(position: Record, move: int) -> Key:
    """The `key` that the position will have after a legal move."""
    return Bitboard(rules.key_after(position, trusted_move(position, move)))


@inline
def gives_check(position: Record, move: int) -> bool:
    """Whether a legal move gives check."""
    child = local_array(position, 1)
    rules.play(position, trusted_move(position, move), child[0])
    return bool(rules.checkers(child[0]))


@inline
def from_square(position: Record, move: int) -> int:
    """The square that a legal move leaves."""
    return rules.effect_of(position, trusted_move(position, move)).origin


@inline
def to_square(position: Record, move: int) -> int:
    """The square that a legal move goes to. For castling it is the king's target, or in Chess960 the rook."""
    return rules.effect_of(position, trusted_move(position, move)).target


@inline
def moved_piece(position: Record, move: int) -> int:
    """The type of the piece that moves: in castling the king, in a promotion the pawn."""
    return type_of(position, rules.effect_of(position, trusted_move(position, move)).moved)


@inline
def captured_piece(position: Record, move: int) -> int:
    """The type of the piece that is taken, en passant too, or NO_PIECE."""
    return type_of(position, rules.effect_of(position, trusted_move(position, move)).captured)


@inline
def promotion(position: Record, move: int) -> int:
    """The type of the piece that a pawn becomes, or NO_PIECE."""
    return type_of(position, rules.effect_of(position, trusted_move(position, move)).promotion)


@inline
def is_castling(position: Record, move: int) -> bool:
    """Whether a legal move is castling. In xiangqi none is."""
    return rules.is_castling(position, trusted_move(position, move))


@inline
def is_en_passant(position: Record, move: int) -> bool:
    """Whether a legal move captures en passant. In xiangqi none does."""
    return rules.is_en_passant(position, trusted_move(position, move))


@inline
def _add_change(out: NDArray[np.int64], row: int, piece_type: int, side: int, square: int, sign: int) -> int:
    out[row, 0], out[row, 1], out[row, 2], out[row, 3] = piece_type, side, square, sign
    return row + 1


@inline
def _castling_changes(position: Record, move: int, out: NDArray[np.int64]) -> int:
    effect, rows = rules.effect_of(position, move), 0
    king_target, rook_target = rules.castling_targets(position, move)
    for king_square, rook_square, sign in (
        (effect.origin, effect.captured_on, _TAKEN),
        (king_target, rook_target, _PUT),
    ):
        if effect.origin != king_target:  # in Chess960 either may stay where it is
            rows = _add_change(out, rows, KING, turn(position), king_square, sign)
        if effect.captured_on != rook_target:
            rows = _add_change(out, rows, ROOK, turn(position), rook_square, sign)
    return rows


@inline
def changes(position: Record, move: int, out: NDArray[np.int64]) -> int:
    """List what an NNUE must update for a legal move: each piece taken off a square or put on one.

    `out` is an int64 array of MAX_CHANGES rows and 4 columns, and the result is the number of rows filled. A row is
    the piece type, the side, the square, and -1 for taken off or 1 for put on. Those with -1 come first.
    """
    if rarely(out.shape[0] < MAX_CHANGES or out.shape[1] < _CHANGE_COLUMNS):
        raise_later("out must have jit.MAX_CHANGES rows of 4 columns")
        return 0
    if rarely(is_castling(position, move)):
        return _castling_changes(position, signed(move), out)
    effect, side = rules.effect_of(position, signed(move)), turn(position)
    rows = _add_change(out, 0, type_of(position, effect.moved), side, effect.origin, _TAKEN)
    # A row that is not needed is written over, which spares a branch.
    _add_change(out, rows, type_of(position, effect.captured), 1 - side, effect.captured_on, _TAKEN)
    rows += effect.captured != NO_PIECE
    return _add_change(out, rows, type_of(position, effect.promotion or effect.moved), side, effect.target, _PUT)


@inline
def move_index(position: Record, move: int, table: NDArray[np.int16]) -> int:
    """The index of a legal move in an encoding, or -1 if it has no label. `table` is `encoding.table`."""
    if rarely(table.shape != (2 if rules.is_xiangqi(position) else 4, MOVE_CODES)):
        raise ArgumentError("table must be the encoding.table of an encoding for this game")
    return signed(table[rules.encoding_case(position), trusted_move(position, move)])


_SHORTEST_CYCLE = 4


@inline
def _has_null_move(past: Past, plies: int) -> bool:
    for ply in range(max(past.ply - plies, 0), past.ply):
        if same_layers(past.stack[ply].layers, past.stack[ply + 1].layers):
            return True
    return False


@inline
def _earlier(past: Past, start: int) -> int:
    """How many plies ago, from `start` on, the position last stood. 0 if it did not."""
    position = past.stack[past.ply]
    clock = signed(position.halfmove_clock)
    for plies in range(start, min(clock, past.ply + len(past.history)) + 1, 2):
        key = key_before(past, plies)
        # Only a position whose clock is 0 can have an en passant square in its key.
        if rarely(plies == clock and plies <= past.ply):
            key = rules.identity_key(past.stack[past.ply - plies])
        if rarely(key == position.key):
            return 0 if _has_null_move(past, plies) else plies
    return 0


@inline
def _checked_past(stack: Records, ply: int, history: Words) -> Past:
    if rarely(unsigned(ply) >= unsigned(len(stack))):
        raise ArgumentError("ply is outside the stack")
    return Past(stack, signed(ply), history)


@inline
def repetitions(stack: Records, ply: int, history: Words) -> int:
    """How often the position `stack[ply]` has occurred before: earlier in the stack, or in the game before `stack[0]`.

    `history` is `board.history_keys()`. Nothing before a null move in the stack counts.
    """
    past, found = _checked_past(stack, ply, history), 0
    plies = _earlier(past, _SHORTEST_CYCLE)
    while plies:
        found, plies = found + 1, _earlier(past, plies + 2)
    return found


@inline
def repetition_result(stack: Records, ply: int, history: Words) -> int:
    """WIN, DRAW or LOSS for the side to move, if the game ends by this repetition.

    It is a draw unless, in xiangqi, one side checks or chases perpetually. It judges the last two cycles, as
    `board.outcome()` does, or the only one so far. If `repetitions` is 0, it raises ArgumentError.
    """
    past = _checked_past(stack, ply, history)
    plies = _earlier(past, _SHORTEST_CYCLE)
    if plies == 0:
        raise ArgumentError("the position is not a repetition: check jit.repetitions first")
    return verdict(past, max(plies, _earlier(past, plies + 2)))[1]


@inline
def no_move_result(position: Record) -> int:
    """The result for a side that has no legal move: LOSS, or DRAW for a stalemate in chess."""
    return score_without_moves(position)


@inline
def is_clock_draw(position: Record, limit: int | None = None) -> bool:
    """Whether `halfmove_clock` has reached the limit, and the last move did not win the game.

    The limit is 100 plies in chess and 120 in xiangqi unless it is given.
    """
    usual = SIXTY_MOVES if rules.is_xiangqi(position) else FIFTY_MOVES
    most = usual if limit is None else signed(limit)
    if rarely(signed(position.halfmove_clock) >= most):
        return count_moves(position) > 0 or no_move_result(position) == DRAW
    return False


@inline
def is_insufficient_material(position: Record) -> bool:
    """Whether the game is drawn for lack of pieces, as on a board."""
    return rules.lacks_material(position)


_VALUES = np.array([PIECE_VALUES["chess"], PIECE_VALUES["xiangqi"]])
_MOST_CAPTURES = 64  # no position has more pieces


@inline
def _cheapest(position: Record, attackers: Any, values: Any) -> tuple[int, int]:
    """Square and type. The king comes last, whatever its value, and the lowest square first among equals."""
    best, best_type = 0, NO_PIECE
    for square in attackers:
        piece_type = type_of(position, piece_at(position.layers, square))
        if best_type in (NO_PIECE, KING) or piece_type != KING and values[piece_type] < values[best_type]:
            best, best_type = square, piece_type
    return best, best_type


@kernel
def _exchange(position: Record, move: int, values: Any) -> int:
    effect, side, one = rules.effect_of(position, move), signed(position.turn), rules.as_mask(position, 1)
    target, standing = effect.target, type_of(position, effect.promotion or effect.moved)
    gain = signed(values[type_of(position, effect.captured)]) if effect.captured else 0
    if effect.promotion:
        gain += signed(values[standing]) - signed(values[PAWN])
    occupied = rules.occupied_by(position, 0) | rules.occupied_by(position, 1)
    occupied = occupied & ~(one << effect.origin | one << effect.captured_on) | one << target

    victims, captures = local_array(0, _MOST_CAPTURES), 0
    while standing != KING:  # a legal move leaves the king safe
        side ^= 1
        square, piece_type = _cheapest(position, rules.attackers_among(position, side, target, occupied), values)
        occupied &= ~(one << square)
        if piece_type == NO_PIECE or piece_type == KING and rules.checkers_among(position, side ^ 1, target, occupied):
            break
        victims[captures], standing = signed(values[standing]), piece_type
        captures += 1
    reply = 0
    for index in range(captures - 1, -1, -1):
        reply = max(victims[index] - reply, 0)  # either side may stop
    return gain - reply


@inline
def see(position: Record, move: int, values: Any = None) -> int:
    """Static exchange evaluation: what a legal move gains once both sides have captured on its target while that pays.

    Each side takes with its cheapest piece. X-rays, cannon screens and horses' legs are followed. Pins are ignored,
    and so is any promotion but the move's own.

    `values` is a tuple or array with an integer for each of the PIECE_TYPES numbers. By default a pawn or soldier is
    100, and a king 0. In chess a knight or bishop is 300, a rook 500 and a queen 900. In xiangqi an advisor or elephant
    is 200, a horse 400, a cannon 450 and a chariot 900.
    """
    if values is None:
        return _exchange(position, trusted_move(position, move), _VALUES[signed(rules.is_xiangqi(position))])
    if rarely(len(values) < PIECE_TYPES):
        raise ArgumentError("values must have an entry for each of the jit.PIECE_TYPES")
    return _exchange(position, trusted_move(position, move), values)


@inline
def is_set(flag: NDArray[np.int64]) -> bool:
    """Whether `flag[0]` of an int64 array is not zero. Poll it to stop a search from another thread.

    A plain read may never see the change. The `stop` of `Limits` is such a flag.
    """
    if len(flag) == 0:
        raise ArgumentError("the flag is an empty array")
    return atomic_load(flag) != 0


@inline
def prefetch(array: NDArray[Any], index: int) -> None:
    """Start to bring `array[index]` into the CPU's cache, such as the entry for `key_after`. Any index is safe."""
    memory.prefetch(array, signed(index))
