"""Moving the games of an environment on."""

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import Bitboard, inline, kernel, signed, unsigned
from fastgen.kernels import rules
from fastgen.kernels.common.placement import Line
from fastgen.spec import endings as why
from fastgen.spec.arrays import Moves, Records, Words
from fastgen.spec.endings import DRAW, GOES_ON, LOSS, PERPETUAL_CHECK, WIN, EndingRules
from fastgen.spec.records import FIRST, Record
from fastgen.spec.selfplay import FILTER_WORDS, SHARE_STEP, GameArrays, Step


@inline
def _filter_bit(key: Bitboard) -> tuple[int, Bitboard]:
    return signed(key >> 6) & FILTER_WORDS - 1, Bitboard(1) << (signed(key) & 63)


@inline
def _remember(games: GameArrays, row: int) -> None:
    position = games.records[row]
    key, earlier = rules.identity_key(position), min(games.plies[row], signed(position.halfmove_clock))
    if earlier == 0:
        games.filters[row].fill(0)
    word, bit = _filter_bit(key)
    games.history[row, earlier], games.filters[row, word] = unsigned(key), unsigned(bit | games.filters[row, word])


@inline
def _keys_to_search(games: GameArrays, row: int) -> int:
    """None if the position is surely new."""
    position = games.records[row]
    word, bit = _filter_bit(rules.identity_key(position))
    return min(games.plies[row], signed(position.halfmove_clock)) if bit & games.filters[row, word] else 0


@inline
def _repeats(history: Words, key: Bitboard, wanted: int) -> int:
    """How many plies ago the earliest of `wanted` occurrences was, or 0 if there are fewer."""
    found = 1
    for back in range(2, len(history) + 1, 2):
        if Bitboard(history[len(history) - back]) == key:
            found += 1
            if found == wanted:
                return back
    return 0


@inline
def _ending(stack: Records, history: Words, can_move: bool, limits: EndingRules) -> tuple[int, int]:
    """The reason and the score of the side to move. Where several rules apply, the order is that of the boards."""
    position: Record = stack[0]
    is_xiangqi, lacks_material = rules.is_xiangqi(position), rules.lacks_material(position)
    if not can_move and rules.checkers(position):
        return why.CHECKMATE, LOSS
    if lacks_material and not is_xiangqi:
        return why.NO_MATERIAL, DRAW
    if not can_move:
        return why.STALEMATE, LOSS if is_xiangqi else DRAW
    span = _repeats(history, rules.identity_key(position), limits.occurrences)
    if span and is_xiangqi:
        ours, theirs = rules.judge_repetition(position, Line(stack, 0, history), span)
        if ours == theirs:
            return limits.repetition_reason, DRAW
        reason = why.ENDLESS_CHECK if max(ours, theirs) == PERPETUAL_CHECK else why.ENDLESS_CHASE
        return reason, WIN if ours < theirs else LOSS
    if signed(position.halfmove_clock) >= limits.clock:
        return limits.clock_reason, DRAW
    if span:
        return limits.repetition_reason, DRAW
    return why.NO_MATERIAL if lacks_material else GOES_ON, DRAW


@kernel
def _list_moves(position: Record, moves: Moves) -> int:
    return rules.legal_moves(position, moves)


@inline
def _refresh_moves(games: GameArrays, row: int) -> None:
    """Within a share, each list follows the last, so that they are read as a stream. So go through rows in order."""
    if row % SHARE_STEP:
        start = games.move_starts[row - 1] + games.counts[row - 1]
    else:
        start = row * (len(games.moves) // len(games.counts))
    games.move_starts[row], games.counts[row] = start, _list_moves(games.records[row], games.moves[start:])


@inline
def _restart(games: GameArrays, row: int) -> None:
    games.records[row], games.plies[row] = games.starts[games.next_starts[row]], 0
    games.next_starts[row] = (games.next_starts[row] + games.start_stride) % len(games.starts)


@kernel
def restart(games: GameArrays, chosen: NDArray[np.bool_]) -> None:
    """Also list the moves of every game afresh."""
    for row in range(len(chosen)):
        if chosen[row]:
            _restart(games, row)
        _refresh_moves(games, row)


@kernel
def advance(
    games: GameArrays, limits: EndingRules, first: int, stop: int, codes: Moves, ended: NDArray[np.bool_], step: Step
) -> None:
    """Play a legal move in each game, and restart those that it ends."""
    for row in range(first, stop):
        position, plies = games.records[row], games.plies[row] + 1
        _remember(games, row)
        rules.play(position, codes[row], position)
        games.plies[row] = plies
        _refresh_moves(games, row)
        history = games.history[row][: _keys_to_search(games, row)]
        reason, score = _ending(games.records[row:], history, games.counts[row] > 0, limits)
        step.rewards[row], step.results[row] = -score, score if position.turn == FIRST else -score
        step.reasons[row], step.terminated[row] = reason, reason != GOES_ON
        step.truncated[row] = reason == GOES_ON and plies >= limits.plies
        ended[row] = reason != GOES_ON or plies >= limits.plies
        if ended[row]:
            games.finals[row] = position
            _restart(games, row)
            _refresh_moves(games, row)
