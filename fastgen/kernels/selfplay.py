"""Moving the games of an environment on, and their legal moves as a network's masks and indices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import Bitboard, copy_items, inline, kernel, local_array, prefetch, signed, unsigned
from fastgen.kernels import rules
from fastgen.kernels.common.placement import Past
from fastgen.kernels.endings import ending, verdict
from fastgen.spec.arrays import Integers, Moves, Words
from fastgen.spec.endings import GOES_ON, REPETITION, DrawRules
from fastgen.spec.histories import FRAMES, Followed
from fastgen.spec.records import FIRST
from fastgen.spec.selfplay import FILTER_WORDS, NO_INDEX, SHARE_STEP, GameArrays, MoveLists, Step

_GAMES_AHEAD = 3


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
    """The keys among which the position may stand already. There are none if it is surely new."""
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
def _refresh_moves(games: GameArrays, row: int, is_over: bool) -> None:
    """List a row's moves after the last row's, so that they are read as a stream. Go through rows in order."""
    if row % SHARE_STEP:
        start = games.move_starts[row - 1] + games.counts[row - 1]
    else:
        start = row * (len(games.moves) // len(games.counts))
    position = games.records[row]
    games.move_starts[row], games.cases[row] = start, rules.encoding_case(position)
    games.counts[row] = 0 if is_over else rules.legal_moves(position, games.moves[start:])


@inline
def _is_over(games: GameArrays, row: int) -> bool:
    return not games.restarts and games.ended[row]


@kernel
def list_legal_moves(games: GameArrays, first: int, stop: int) -> None:
    for row in range(first, stop):
        _refresh_moves(games, row, _is_over(games, row))


@inline
def _restart(games: GameArrays, row: int) -> None:
    games.records[row] = games.roots[row] = games.starts[games.next_starts[row]]
    games.plies[row] = games.root_plies[row] = games.followed.counts[row] = 0
    games.next_starts[row] = (games.next_starts[row] + games.start_stride) % len(games.starts)


@kernel
def restart(games: GameArrays, rows: Integers) -> None:
    for row in rows:
        _restart(games, row)
        games.ended[row] = False


@inline
def _report(step: Step, row: int, reward: int, result: int, reason: int, has_ended: bool) -> None:
    step.rewards[row], step.results[row], step.reasons[row] = reward, result, reason
    step.terminated[row], step.truncated[row] = reason != GOES_ON, has_ended and reason == GOES_ON


@kernel
def advance(
    games: GameArrays, draws: DrawRules, max_plies: int, first: int, stop: int, codes: Moves, step: Step
) -> None:
    for row in range(first, stop):
        if _is_over(games, row):
            _report(step, row, 0, signed(games.results[row]), signed(games.reasons[row]), True)
            _refresh_moves(games, row, True)
            continue
        position, plies = games.records[row], games.plies[row]
        _remember(games, row)
        rules.play(position, codes[row], position)
        games.lines[row, plies - games.root_plies[row]], games.plies[row] = codes[row], plies + 1
        _refresh_moves(games, row, False)
        history = games.history[row][: _keys_to_search(games, row)]
        span = _repeats(history, rules.identity_key(position), draws.occurrences)
        reason, score = ending(position, games.counts[row] > 0, span > 0, draws)
        if reason == REPETITION:
            reason, score = verdict(Past(games.records[row:], 0, history), span)
        result, has_ended = score if position.turn == FIRST else -score, reason != GOES_ON or plies + 1 >= max_plies
        _report(step, row, -score, result, reason, has_ended)
        games.ended[row] = has_ended
        if has_ended:
            games.finals[row], games.reasons[row], games.results[row] = position, reason, result
            if games.restarts:
                _restart(games, row)
            list_legal_moves(games, row, row + 1)


@inline
def _copy_trail(source: Followed, row: int, target: Followed, place: int) -> None:
    target.counts[place] = count = source.counts[row]
    if count:
        target.trails[place] = source.trails[row]
        keys = min(count, signed(source.trails[row].position.halfmove_clock) + 1)
        copy_items(source.keys[row][:keys], target.keys[place])


@inline
def _prefetch_game(games: GameArrays, row: int) -> None:
    """A game lies in many arrays, and a search takes games in no order, so copying would mostly wait for memory."""
    prefetch(games.records, row)
    prefetch(games.roots, row)
    prefetch(games.history, row)
    prefetch(games.filters, row)
    prefetch(games.lines, row)
    prefetch(games.followed.trails, row)
    prefetch(games.followed.keys, row)
    for frame in range(FRAMES):
        prefetch(games.followed.trails[row].frames, frame)


@kernel
def copy_games(source: GameArrays, rows: Integers, target: GameArrays, places: Integers) -> None:
    for index in range(len(rows)):
        row, place, ahead = rows[index], places[index], min(index + _GAMES_AHEAD, len(rows) - 1)
        _prefetch_game(source, rows[ahead])
        _prefetch_game(target, places[ahead])
        plies, root_ply = source.plies[row], source.root_plies[row]
        target.records[place], target.roots[place] = source.records[row], source.roots[row]
        target.plies[place], target.root_plies[place] = plies, root_ply
        keys = min(plies, signed(source.records[row].halfmove_clock), source.history.shape[1])
        copy_items(source.history[row][:keys], target.history[place])
        copy_items(source.filters[row][:FILTER_WORDS], target.filters[place])
        copy_items(source.lines[row][: plies - root_ply], target.lines[place])
        _copy_trail(source.followed, row, target.followed, place)
        # A game that has just started again is not over, in an environment where that mark would say so.
        target.ended[place] = source.ended[row] and source.restarts == target.restarts
        if target.ended[place]:
            target.finals[place] = source.finals[row]
            target.reasons[place], target.results[place] = source.reasons[row], source.results[row]


@kernel
def are_played_out(games: GameArrays) -> int:
    played = local_array(games.roots[0], 1)
    for row in range(len(games.plies)):
        played[0] = games.roots[row]
        for ply, move in enumerate(games.lines[row][: games.plies[row] - games.root_plies[row]]):
            has_room = min(ply, signed(played[0].halfmove_clock)) < games.history.shape[1]
            if not (has_room and rules.is_legal(played[0], signed(move))):
                return 0
            rules.play(played[0], move, played[0])
        position = games.records[row]
        if not rules.same_position(played[0], position) or played[0].halfmove_clock != position.halfmove_clock:
            return 0
    return 1


@kernel
def fill_mask(lists: MoveLists, first: int, stop: int, mask: NDArray[np.bool_]) -> None:
    for row in range(first, stop):
        line, flags = lists.table[lists.cases[row]], mask[row]
        flags.fill(False)
        for code in lists.codes[lists.starts[row] :][: lists.counts[row]]:
            flags[line[code]] = True


@kernel
def fill_indices(lists: MoveLists, first: int, stop: int, offsets: Integers, indices: NDArray[Any]) -> None:
    for row in range(first, stop):
        line, codes, own = lists.table[lists.cases[row]], lists.codes[lists.starts[row] :], indices[offsets[row] :]
        for number in range(lists.counts[row]):
            own[number] = line[codes[number]]


@kernel
def find_codes(lists: MoveLists, first: int, stop: int, indices: Integers, found: Moves) -> None:
    for row in range(first, stop):
        line, codes, wanted = lists.table[lists.cases[row]], lists.codes[lists.starts[row] :], indices[row]
        found[row] = 0
        for number in range(0 if wanted == NO_INDEX else lists.counts[row]):
            if signed(line[codes[number]]) == wanted:
                found[row] = codes[number]
                break
