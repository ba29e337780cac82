"""Moving the games of an environment on, and their legal moves as a network's masks and indices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import Bitboard, inline, kernel, signed, unsigned
from fastgen.kernels import rules
from fastgen.kernels.common.placement import Line
from fastgen.kernels.endings import ending, verdict
from fastgen.spec.arrays import Flags, Integers, Moves, Words
from fastgen.spec.endings import GOES_ON, REPETITION, DrawRules
from fastgen.spec.records import FIRST
from fastgen.spec.selfplay import FILTER_WORDS, NO_INDEX, SHARE_STEP, GameArrays, MoveLists, Step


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
def _refresh_moves(games: GameArrays, row: int) -> None:
    """Within a share, each list follows the last, so that they are read as a stream. So go through rows in order."""
    if row % SHARE_STEP:
        start = games.move_starts[row - 1] + games.counts[row - 1]
    else:
        start = row * (len(games.moves) // len(games.counts))
    games.move_starts[row], games.counts[row] = start, rules.legal_moves(games.records[row], games.moves[start:])


@inline
def _restart(games: GameArrays, row: int) -> None:
    games.records[row], games.plies[row] = games.starts[games.next_starts[row]], 0
    games.next_starts[row] = (games.next_starts[row] + games.start_stride) % len(games.starts)


@kernel
def restart(games: GameArrays, chosen: Flags) -> None:
    """Also list the moves of every game afresh."""
    for row in range(len(chosen)):
        if chosen[row]:
            _restart(games, row)
        _refresh_moves(games, row)


@kernel
def advance(
    games: GameArrays, draws: DrawRules, max_plies: int, first: int, stop: int, codes: Moves, ended: Flags, step: Step
) -> None:
    """Play a legal move in each game, and restart those that it ends."""
    for row in range(first, stop):
        position, plies = games.records[row], games.plies[row] + 1
        _remember(games, row)
        rules.play(position, codes[row], position)
        games.plies[row] = plies
        _refresh_moves(games, row)
        history = games.history[row][: _keys_to_search(games, row)]
        span = _repeats(history, rules.identity_key(position), draws.occurrences)
        reason, score = ending(position, games.counts[row] > 0, span > 0, draws)
        if reason == REPETITION:
            reason, score = verdict(Line(games.records[row:], 0, history), span)
        step.rewards[row], step.results[row] = -score, score if position.turn == FIRST else -score
        step.reasons[row], step.terminated[row] = reason, reason != GOES_ON
        step.truncated[row] = reason == GOES_ON and plies >= max_plies
        ended[row] = reason != GOES_ON or plies >= max_plies
        if ended[row]:
            games.finals[row] = position
            _restart(games, row)
            _refresh_moves(games, row)


@kernel
def fill_mask(lists: MoveLists, first: int, stop: int, mask: NDArray[np.bool_]) -> None:
    for row in range(first, stop):
        line, flags = lists.table[lists.lines[row]], mask[row]
        flags.fill(False)
        for code in lists.codes[lists.starts[row] :][: lists.counts[row]]:
            flags[line[code]] = True


@kernel
def fill_indices(lists: MoveLists, first: int, stop: int, offsets: Integers, indices: NDArray[Any]) -> None:
    for row in range(first, stop):
        line, codes, own = lists.table[lists.lines[row]], lists.codes[lists.starts[row] :], indices[offsets[row] :]
        for number in range(lists.counts[row]):
            own[number] = line[codes[number]]


@kernel
def find_codes(lists: MoveLists, first: int, stop: int, indices: Integers, found: Moves) -> None:
    for row in range(first, stop):
        line, codes = lists.table[lists.lines[row]], lists.codes[lists.starts[row] :]
        found[row] = 0
        for number in range(lists.counts[row]):
            if signed(line[codes[number]]) == indices[row] != NO_INDEX:
                found[row] = codes[number]
                break
