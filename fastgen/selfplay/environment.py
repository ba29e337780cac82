"""`Environment`: many games that step together."""

import math
import threading
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.board.origins import is_board_like
from fastgen.positions.buffers import buffer, several_buffers
from fastgen.positions.making import rows_of_records
from fastgen.positions.positions import Positions
from fastgen.runtime.loader import load
from fastgen.runtime.parts.positions import FEATURES, ROWS
from fastgen.runtime.parts.selfplay import POLICY, SELFPLAY, advance, restart
from fastgen.runtime.threads import in_shares_to_the_end
from fastgen.selfplay.encoding import Encoding
from fastgen.selfplay.labels import first_unlabelled, line_of
from fastgen.selfplay.lists import as_indices, as_mask, codes_of, one_a_row
from fastgen.spec.arrays import Integers, Records, aligned_zeros
from fastgen.spec.attributes import added_attributes, adopt
from fastgen.spec.chess import CHESS
from fastgen.spec.endings import (
    CLAIMED_CHESS_DRAWS,
    FORCED_CHESS_DRAWS,
    SIXTY_MOVES,
    XIANGQI_DRAWS,
    DrawRules,
)
from fastgen.spec.errors import ArgumentError, FastgenError, PositionError, check_version, public, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.limits import MEGABYTE, checked_flag, checked_threads, most_megabytes, whole_number
from fastgen.spec.records import MAX_CLOCK
from fastgen.spec.selfplay import DTYPES, FILTER_WORDS, SHARE_STEP, GameArrays, MoveLists, Step

PICKLE_VERSION = 1
_NEVER = 1 << 62


def _draw_rules(game: GameSpec, max_plies: int | None, claim_draw: bool, no_capture_limit: int | None) -> DrawRules:
    if game is CHESS:
        if no_capture_limit != SIXTY_MOVES:
            raise ArgumentError("no_capture_limit is a rule of xiangqi, but the game is chess")
        return CLAIMED_CHESS_DRAWS if claim_draw else FORCED_CHESS_DRAWS
    if max_plies is None and no_capture_limit is None:
        raise ArgumentError("without a no_capture_limit, give max_plies: it bounds the history that each game keeps")
    return XIANGQI_DRAWS._replace(clock=no_capture_limit or _NEVER)


def _as_positions(starts: Any, game: GameSpec, no_capture_limit: int | None) -> Positions:
    if isinstance(starts, Positions):
        return starts
    starts = (
        [game.start_fen] if starts is None else [starts] if isinstance(starts, str) or is_board_like(starts) else starts
    )
    starts = list(starts) if isinstance(starts, Iterator) else starts
    if not isinstance(starts, list | tuple) or not any(map(is_board_like, starts)):
        return Positions.from_fens(starts, game=game.name)
    for row, start in enumerate(starts):
        if (own := getattr(start, "no_capture_limit", SIXTY_MOVES)) not in (SIXTY_MOVES, no_capture_limit):
            raise ArgumentError(f"row {row} of starts has no_capture_limit={own}: give the environment the same")
    return Positions.from_boards(starts)


def _check_playable(name: str, positions: Positions, game: GameSpec, draws: DrawRules) -> None:
    if not len(positions):
        raise ArgumentError(f"{name} must hold at least one position")
    if positions._game is not game:
        raise ArgumentError(f"the encoding is for {game.name}, but {name} holds {positions.game} positions")
    for faulty, fault in (
        (~positions.valid, "is not valid"),
        (positions.count_moves() == 0, "has no legal move"),
        (positions.is_insufficient_material(), "is drawn by insufficient material"),
        (positions._rows["halfmove_clock"].astype(np.int64) >= draws.clock, "is drawn by its halfmove clock"),
    ):
        if faulty.any():
            row = int(faulty.argmax())
            raise PositionError(f"row {row} of {name} {fault}: {positions.errors[row] or repr(positions[row].fen())}")


def _new_games(game: GameSpec, size: int, starts: Records, keys: int) -> GameArrays:
    """`keys` is the longest history that a game can have."""
    megabytes = size * (2 * game.dtype.itemsize + 8 * keys + 2 * game.max_moves) // MEGABYTE
    if megabytes > most_megabytes():
        raise ArgumentError(f"{quote(size)} games need more than the {most_megabytes():,} MB of memory that there is")
    return GameArrays(
        records=aligned_zeros((size,), game.dtype),
        plies=np.zeros(size, np.int64),
        history=np.zeros((size, keys), np.uint64),
        filters=aligned_zeros((size, FILTER_WORDS), np.uint64),
        moves=np.zeros(size * game.max_moves, np.uint16),
        move_starts=np.zeros(size, np.int64),
        counts=np.zeros(size, np.int64),
        finals=np.zeros(size, game.dtype),
        starts=starts,
        next_starts=np.arange(size) % len(starts),
        # With no common factor, every game comes round to every start.
        start_stride=next(stride for stride in count(size) if math.gcd(stride, len(starts)) == 1),
    )


_OWN_ATTRIBUTES = "_encoding", "_game", "_threads", "_rules", "_draws", "_max_plies", "_games", "_ended", "_lock"


@public
class Environment:
    """`size` games, whose actions are the indices of an encoding. A game that ends starts again at once.

    `starts` is Positions, FENs or boards, taken in turn; by default it is the usual start. A game is truncated after
    `max_plies`. `claim_draw` is as for `board.outcome`, and `no_capture_limit` as for `XiangqiBoard`.

    >>> games = Environment("lc0", 2, starts="7k/5Q2/6K1/8/8/8/8/8 w")
    >>> step = games.step(games.encoding.encode(games.positions, ["Qg7#", "Qf1"]))
    >>> step.rewards.tolist(), step.outcome(0), games.plies.tolist()
    ([1.0, 0.0], <Outcome 1-0 checkmate>, [0, 1])
    """

    def __init__(
        self,
        encoding: Encoding | str,
        size: int,
        *,
        starts: Any = None,
        max_plies: int | None = None,
        claim_draw: bool = True,
        no_capture_limit: int | None = SIXTY_MOVES,
        threads: int | None = None,
    ) -> None:
        self._encoding = encoding if isinstance(encoding, Encoding) else Encoding(encoding)
        self._game, size = self._encoding._game, whole_number("size", size, 1)
        self._threads = None if threads is None else checked_threads(threads)
        if move := first_unlabelled(self._game, self._encoding._table):
            raise ArgumentError(f"{self._encoding!r} has no label for {move}, which a game may need; check its flip")
        self._rules: dict[str, Any] = {
            name: None if limit is None else whole_number(name, limit, 1, MAX_CLOCK)
            for name, limit in (("max_plies", max_plies), ("no_capture_limit", no_capture_limit))
        } | {"claim_draw": checked_flag("claim_draw", claim_draw)}
        self._draws, self._max_plies = _draw_rules(self._game, **self._rules), self._rules["max_plies"] or _NEVER
        load(self._game, SELFPLAY, ROWS, FEATURES, POLICY)
        starts = _as_positions(starts, self._game, self._rules["no_capture_limit"])
        _check_playable("starts", starts, self._game, self._draws)
        self._games = _new_games(self._game, size, starts.records(), min(self._max_plies, self._draws.clock))
        self._ended = np.zeros(size, np.bool_)
        self._lock = threading.RLock()  # a kernel must never see a game that another thread has half changed
        self.reset()

    @property
    def encoding(self) -> Encoding:
        return self._encoding

    def __len__(self) -> int:
        return len(self._ended)

    def __repr__(self) -> str:
        return f"<Environment: {len(self):,} games of {self._game.name}>"

    def _packed(self, records: Records) -> Positions:
        with self._lock:
            return Positions._of(self._game, rows_of_records(self._game, records))

    @property
    def positions(self) -> Positions:
        """A copy of where each game stands."""
        return self._packed(self._games.records)

    @property
    def reached(self) -> Positions:
        """The positions that the last step led to, before any game started again."""
        with self._lock:
            return self._packed(np.where(self._ended, self._games.finals, self._games.records))

    @property
    def plies(self) -> Integers:
        """The moves played in each game since it started."""
        with self._lock:
            return self._games.plies.copy()

    def _lists(self) -> MoveLists:
        games = self._games
        lines = line_of(games.records["turn"], games.records["chess960"] * np.uint8(1) if self._game is CHESS else 0)
        return MoveLists(self._encoding._table, lines, games.move_starts, games.counts, games.moves)

    def mask(self, *, out: NDArray[np.bool_] | None = None) -> NDArray[np.bool_]:
        """The legal actions, as `Encoding.mask`."""
        with self._lock:
            return as_mask(self._lists(), len(self._encoding), out, self._threads)

    def indices(
        self, *, dtype: Any = None, out: tuple[NDArray[Any], Integers] | None = None
    ) -> tuple[NDArray[Any], Integers]:
        """The legal actions, as `Encoding.indices`. Each game has at least one."""
        with self._lock:
            return as_indices(self._lists(), dtype, out, self._threads)

    def step(self, actions: Any, *, out: tuple[NDArray[Any], ...] | None = None) -> Step:
        """Play one action in each game. If any is illegal, no game changes. `out` is the five arrays of a Step."""
        actions, given = one_a_row("actions", actions, len(self)), several_buffers(out, Step._fields)
        parts = zip(given, DTYPES, Step._fields, strict=True)
        step = Step(*(buffer(part, (len(self),), dtype, f"the buffer for {name}") for part, dtype, name in parts))
        with self._lock:
            codes = codes_of(self._lists(), actions, self._threads)
            if not codes.all():
                row = int(codes.argmin())
                raise self._encoding._illegal(self.positions[row], int(actions[row]), row)
            in_shares_to_the_end(
                lambda share: advance[self._game](
                    self._games, self._draws, self._max_plies, share.start, share.stop, codes, self._ended, step
                ),
                len(self),
                self._threads,
                SHARE_STEP,
            )
        return step if out is None else Step(*given)

    def reset(self, rows: Any = None) -> None:
        """Start games again, as after a resignation: all, or those of a number, a slice, a mask or a list."""
        chosen = np.zeros(len(self), np.bool_)
        try:
            if isinstance(rows, bool | np.bool_ | tuple):
                raise IndexError("it must be a number, a slice, a mask or a list of numbers")
            chosen[slice(None) if rows is None else rows] = True
        except (IndexError, TypeError, ValueError, OverflowError) as error:
            raise ArgumentError(f"{quote(rows)} is no index for {len(self):,} games: {error}") from None
        with self._lock:
            self._ended[chosen] = False
            restart[self._game](self._games, chosen)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            games = self._games
            return {
                "version": PICKLE_VERSION,
                "encoding": self._encoding,
                "options": {**self._rules, "threads": self._threads, "starts": self._packed(games.starts)},
                "positions": self.positions,
                "reached": self.reached,
                "attributes": added_attributes(self, _OWN_ATTRIBUTES),
                "plies": games.plies.astype("<i8").tobytes(),
                "next_starts": games.next_starts.astype("<i8").tobytes(),
                "history": games.history[self._is_history()].astype("<u8").tobytes(),
            }

    def _is_history(self) -> NDArray[np.bool_]:
        lengths = np.minimum(self._games.plies, self._games.records["halfmove_clock"])
        return np.arange(self._games.history.shape[1]) < lengths[:, None]

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_version("a pickled environment", saved["version"], PICKLE_VERSION)
        positions, reached = saved["positions"], saved["reached"]
        Environment.__init__(self, saved["encoding"], len(positions), **saved["options"])
        _check_playable("a pickled environment", positions, self._game, self._draws)
        games, damaged = self._games, FastgenError("a pickled environment is damaged")
        for name, stop in (("plies", self._max_plies), ("next_starts", len(games.starts))):
            values = np.frombuffer(saved[name], "<i8", len(saved[name]) // 8)
            if len(values) != len(self) or values.min() < 0 or values.max() >= stop:
                raise damaged
            getattr(games, name)[:] = values
        games.records[:] = positions.records()
        is_history = self._is_history()
        is_whole = reached.game == positions.game and len(reached) == len(self) and reached.valid.all()
        if not is_whole or len(saved["history"]) != 8 * is_history.sum():
            raise damaged
        games.history[is_history], games.finals[:] = np.frombuffer(saved["history"], "<u8"), reached.records()
        self._ended[:], games.filters[:] = True, ~np.uint64(0)
        restart[self._game](games, ~self._ended)
        adopt(self, saved.get("attributes", {}))
