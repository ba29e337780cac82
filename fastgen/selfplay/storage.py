"""The arrays of an environment: making them, giving them room, and their pickled form."""

import math
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.positions.making import rows_of_records
from fastgen.positions.positions import Positions
from fastgen.runtime.parts.selfplay import are_played_out
from fastgen.spec.arrays import CACHE_LINE, Flags, Integers, Records, aligned_zeros
from fastgen.spec.endings import REASONS
from fastgen.spec.errors import ArgumentError, FastgenError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.histories import Followed, trail_dtype
from fastgen.spec.limits import MEGABYTE, most_megabytes
from fastgen.spec.selfplay import FILTER_WORDS, GameArrays

_MOVES_IN_A_LINE = CACHE_LINE // 2


def packed(game: GameSpec, records: Records) -> Positions:
    return Positions._of(game, rows_of_records(game, records))


def _width(moves: int) -> int:
    """More than `moves`. An odd number of cache lines spreads games of equal length over the whole cache."""
    return (moves // _MOVES_IN_A_LINE + 1 | 1) * _MOVES_IN_A_LINE


def blank_games(game: GameSpec, size: int, starts: Records, keys: int, moves: int, restarts: bool) -> GameArrays:
    """Games to be started or copied into, each with room for so many `keys` of history and `moves`."""
    fixed = 3 * game.dtype.itemsize + trail_dtype(game).itemsize + 2 * game.max_moves
    megabytes = size * (fixed + 16 * keys + 2 * _width(moves)) // MEGABYTE
    if megabytes > most_megabytes():
        raise ArgumentError(f"{quote(size)} games need more than the {most_megabytes():,} MB of memory that there is")
    return GameArrays(
        records=aligned_zeros((size,), game.dtype),
        plies=np.zeros(size, np.int64),
        history=np.empty((size, keys), np.uint64),
        filters=aligned_zeros((size, FILTER_WORDS), np.uint64),
        moves=np.empty(size * game.max_moves, np.uint16),
        move_starts=np.zeros(size, np.int64),
        counts=np.zeros(size, np.int64),
        cases=np.zeros(size, np.uint8),
        roots=np.empty(size, game.dtype),
        root_plies=np.zeros(size, np.int64),
        lines=np.empty((size, _width(moves)), np.uint16),
        followed=Followed(
            np.zeros(size, np.int64), np.empty(size, trail_dtype(game)), np.empty((size, keys + 1), np.uint64)
        ),
        ended=np.zeros(size, np.bool_),
        finals=np.empty(size, game.dtype),
        reasons=np.zeros(size, np.uint8),
        results=np.zeros(size, np.int8),
        starts=starts,
        next_starts=np.arange(size) % len(starts),
        # With no common factor, every game comes round to every start.
        start_stride=next(stride for stride in count(size) if math.gcd(stride, len(starts)) == 1),
        restarts=restarts,
    )


def lengths(games: GameArrays, rows: Any = slice(None)) -> Integers:
    return games.plies[rows] - games.root_plies[rows]


def finished(games: GameArrays) -> Flags:
    """The games that are over, and stay so."""
    return games.ended & (not games.restarts)


def with_room(games: GameArrays, moves: int) -> GameArrays:
    """The games, with room for lines of so many moves."""
    size, width = games.lines.shape
    if moves <= width:
        return games
    lines = np.empty((size, _width(moves * 3 // 2)), np.uint16)
    lines[:, :width] = games.lines
    return games._replace(lines=lines)


def _used(table: NDArray[Any], sizes: Integers) -> NDArray[np.bool_]:
    return np.arange(table.shape[1]) < sizes[:, None]


def _is_history(games: GameArrays) -> NDArray[np.bool_]:
    return _used(games.history, np.minimum(games.plies, games.records["halfmove_clock"]))


def reached(game: GameSpec, games: GameArrays) -> Positions:
    return packed(game, np.where(games.ended, games.finals, games.records))


def saved_games(game: GameSpec, games: GameArrays) -> dict[str, Any]:
    is_over = finished(games)
    numbers = {name: getattr(games, name) for name in ("plies", "next_starts", "root_plies")}
    numbers |= {"finished": is_over, "reasons": games.reasons * is_over, "results": games.results * is_over}
    return {name: values.astype("<i8").tobytes() for name, values in numbers.items()} | {
        "positions": packed(game, games.records),
        "reached": reached(game, games),
        "roots": packed(game, games.roots),
        "history": games.history[_is_history(games)].astype("<u8").tobytes(),
        "lines": games.lines[_used(games.lines, lengths(games))].astype("<u2").tobytes(),
        "start_stride": games.start_stride,
    }


def _check(is_sound: object) -> None:
    if not is_sound:
        raise FastgenError("a pickled environment is damaged")


def restored_games(game: GameSpec, games: GameArrays, saved: dict[str, Any], max_plies: int) -> GameArrays:
    """`games` are new ones with the same options. It is left to the caller to check that the unfinished can go on."""
    size = len(games.plies)
    if saved["version"] == 1:  # it has no moves, so each game's root is where it stands
        saved = saved | dict.fromkeys(("finished", "reasons", "results"), bytes(8 * size))
        saved |= {"roots": saved["positions"], "root_plies": saved["plies"], "lines": b""}
        saved["start_stride"] = games.start_stride

    def numbers(name: str, least: int, most: Any) -> Integers:
        _check(len(saved[name]) == 8 * size)
        values = np.frombuffer(saved[name], "<i8")
        _check(((least <= values) & (values <= most)).all())
        return values

    for name, records in (("positions", games.records), ("reached", games.finals), ("roots", games.roots)):
        _check(saved[name].game == game.name and len(saved[name]) == size and saved[name].valid.all())
        records[:] = saved[name].records()
    is_over = numbers("finished", 0, not games.restarts)
    games.plies[:] = numbers("plies", 0, max_plies - 1 + is_over)
    games.root_plies[:] = numbers("root_plies", 0, games.plies)
    games.next_starts[:] = numbers("next_starts", 0, len(games.starts) - 1)
    games.reasons[:], games.results[:] = numbers("reasons", 0, len(REASONS) - 1), numbers("results", -1, 1)
    games.ended[:], games.filters[:] = is_over | games.restarts, ~np.uint64(0)
    _check(len(saved["history"]) == 8 * _is_history(games).sum())
    games.history[_is_history(games)] = np.frombuffer(saved["history"], "<u8")
    _check(len(saved["lines"]) == 2 * sum(lengths(games).tolist()) and 0 < saved["start_stride"] < 1 << 62)
    games = with_room(games, int(lengths(games).max()))._replace(start_stride=saved["start_stride"])
    games.lines[_used(games.lines, lengths(games))] = np.frombuffer(saved["lines"], "<u2")
    _check(are_played_out[game](games))
    return games
