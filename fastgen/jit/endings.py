"""How a game ends in a search. Results are WIN, DRAW or LOSS for the side to move."""

from fastgen.compiler import inline, rarely, signed, unsigned
from fastgen.jit.arguments import offered
from fastgen.jit.constants import DRAW, LOSS, WIN
from fastgen.jit.moves import count_moves
from fastgen.kernels import rules
from fastgen.kernels.common.placement import Line, key_before, same_layers
from fastgen.spec.arrays import Records, Words
from fastgen.spec.endings import FIFTY_MOVES, SIXTY_MOVES
from fastgen.spec.errors import ArgumentError
from fastgen.spec.records import Record

_SHORTEST_CYCLE = 4


@inline
def _has_null_move(line: Line, plies: int) -> bool:
    for ply in range(max(line.ply - plies, 0), line.ply):
        if same_layers(line.stack[ply].layers, line.stack[ply + 1].layers):
            return True
    return False


@inline
def _earlier(line: Line, start: int) -> int:
    """How many plies ago, from `start` on, the position last stood. 0 if it did not."""
    position = line.stack[line.ply]
    clock = signed(position.halfmove_clock)
    for plies in range(start, min(clock, line.ply + len(line.history)) + 1, 2):
        key = key_before(line, plies)
        # Only a position whose clock is 0 can have an en passant square in its key.
        if rarely(plies == clock and plies <= line.ply):
            key = rules.identity_key(line.stack[line.ply - plies])
        if rarely(key == position.key):
            return 0 if _has_null_move(line, plies) else plies
    return 0


@inline
def _checked_line(stack: Records, ply: int, history: Words) -> Line:
    if rarely(unsigned(ply) >= unsigned(len(stack))):
        raise ArgumentError("ply is outside the stack")
    return Line(stack, signed(ply), history)


@offered
def repetitions(stack: Records, ply: int, history: Words) -> int:
    """How often `stack[ply]` stood before: earlier in the stack, or in the game before `stack[0]`.

    `history` is `board.history_keys()`. Nothing before a null move in the stack counts.
    """
    line, found = _checked_line(stack, ply, history), 0
    plies = _earlier(line, _SHORTEST_CYCLE)
    while plies:
        found, plies = found + 1, _earlier(line, plies + 2)
    return found


@offered
def repetition_result(stack: Records, ply: int, history: Words) -> int:
    """How the game ends by this repetition. That is a DRAW, unless in xiangqi one side checks or chases for ever.

    It judges the last two cycles, as `board.outcome()` does, or the last one if there is only one so far.
    """
    line = _checked_line(stack, ply, history)
    plies = _earlier(line, _SHORTEST_CYCLE)
    if plies == 0:
        raise ArgumentError("the position is no repetition: ask jit.repetitions first")
    ours, theirs = rules.judge_repetition(line.stack[ply], line, max(plies, _earlier(line, plies + 2)))
    return DRAW if ours == theirs else WIN if ours < theirs else LOSS


@offered
def no_move_result(position: Record) -> int:
    """The result for a side that has no legal move: LOSS, or DRAW for a stalemate in chess."""
    return LOSS if rules.is_xiangqi(position) or rules.checkers(position) else DRAW


@offered
def is_clock_draw(position: Record, limit: int | None = None) -> bool:
    """Whether `halfmove_clock` has reached the limit, and the last move did not win the game.

    The limit is 100 plies in chess and 120 in xiangqi unless it is given.
    """
    usual = SIXTY_MOVES if rules.is_xiangqi(position) else FIFTY_MOVES
    most = usual if limit is None else signed(limit)
    if rarely(signed(position.halfmove_clock) >= most):
        return count_moves(position) > 0 or no_move_result(position) == DRAW
    return False


@offered
def is_insufficient_material(position: Record) -> bool:
    """As `board.is_insufficient_material()`."""
    return rules.lacks_material(position)
