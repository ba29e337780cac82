"""`Environment`: many games that step together."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastgen.board.base import Board
from fastgen.board.boards import board_at
from fastgen.board.origins import is_board_like
from fastgen.board.position import Position
from fastgen.board.xiangqi_board import XiangqiBoard
from fastgen.positions.buffers import buffer, several_buffers
from fastgen.positions.histories import Span
from fastgen.positions.positions import Positions
from fastgen.runtime.loader import load
from fastgen.runtime.parts.positions import FEATURES, ROWS
from fastgen.runtime.parts.selfplay import POLICY, SELFPLAY, advance, copy_games, list_legal_moves, restart
from fastgen.runtime.pickling import added_attributes, adopt
from fastgen.runtime.threads import in_shares, in_shares_to_the_end
from fastgen.selfplay import storage
from fastgen.selfplay.encoding import Encoding
from fastgen.selfplay.labels import first_unlabelled
from fastgen.selfplay.lists import as_indices, as_mask, codes_of, one_a_row
from fastgen.selfplay.observing import observed
from fastgen.spec.arrays import Integers
from fastgen.spec.chess import CHESS
from fastgen.spec.endings import (
    CLAIMED_CHESS_DRAWS,
    FORCED_CHESS_DRAWS,
    SIXTY_MOVES,
    XIANGQI_DRAWS,
    DrawRules,
)
from fastgen.spec.errors import ArgumentError, PositionError, check_version, plural, public, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.histories import Histories
from fastgen.spec.limits import checked_flag, checked_threads, whole_number
from fastgen.spec.records import MAX_CLOCK
from fastgen.spec.selfplay import DTYPES, SHARE_STEP, GameArrays, MoveLists, Step

PICKLE_VERSION = 2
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
            raise ArgumentError(f"row {row} of starts has no_capture_limit={own}: the environment's value must match")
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


def _checked_rows(rows: Any, size: int) -> Integers:
    try:
        if rows is None or isinstance(rows, bool | np.bool_ | tuple):
            raise IndexError("it must be a number, a slice, a mask or a list of numbers")
        if isinstance(rows, np.ndarray) and rows.dtype.kind == "i":  # a search takes a few games from among many
            numbers = np.array(rows, np.int64).ravel()
            if ((numbers >= 0) & (numbers < size)).all():
                return numbers
        return np.arange(size)[rows].ravel()
    except (IndexError, TypeError, ValueError, OverflowError) as error:
        raise ArgumentError(f"{quote(rows)} is no index for {size:,} games: {error}") from None


_OPTIONS = "_encoding", "_game", "_threads", "_rules", "_draws", "_max_plies"
_OWN_ATTRIBUTES = *_OPTIONS, "_games", "_is_listed", "_spare_plies", "_lock"


@public
class Environment:
    """Many games that step together, for self-play. An action is a move's index in an `Encoding`.

    A game ends as `board.outcome()` would end it, except that repetitions are found by 64-bit keys. An environment
    can be pickled in mid-game, with its history.

    >>> games = fastgen.Environment("lc0", 2, starts="7k/5Q2/6K1/8/8/8/8/8 w")
    >>> step = games.step(games.encoding.encode(games.positions, ["Qg7#", "Qf1"]))
    >>> step.rewards.tolist(), step.outcome(0), games.plies.tolist()
    ([1.0, 0.0], <Outcome 1-0 checkmate>, [0, 1])

    Args:
        encoding: An `Encoding` or its name. It also picks the game.
        size: The number of games.
        starts: `Positions`, FENs or boards, whose history is not used. By default, the usual start. For Chess960, pass
            boards or `Positions`. Game i begins at start i, and its later games go through all starts by a fixed
            stride. Nothing is random, so shuffle them if you wish.
        max_plies: Truncate a game after this many plies.
        claim_draw: In chess, end a game at 50 moves or threefold repetition. If false, at 75 or fivefold.
        no_capture_limit: In xiangqi, as for `XiangqiBoard`. If it is None, you must give `max_plies`.
        threads: By default, one for each core. Each takes at least 1,024 games. Results do not depend on it.
        auto_reset: Start a game again in the step that ends it, so that every game always has a legal action. If
            false, the game is *finished* instead, and stays as it ended until you `reset` it.

    Raises:
        FenError: A start is not a FEN.
        PositionError: A start is not valid, or its game is already over.
        ArgumentError: An option is wrong, or the encoding has no label for a move that a game may need.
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
        auto_reset: bool = True,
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
        keys, restarts = min(self._max_plies, self._draws.clock), checked_flag("auto_reset", auto_reset)
        self._hold(storage.blank_games(self._game, size, starts.records(), keys, 0, restarts))
        self.reset()

    def _hold(self, games: GameArrays) -> None:
        self._games = games
        self._is_listed = False  # legal moves are listed on demand, as a search may only store games here
        self._spare_plies = 0  # the steps for which every line surely has room
        self._lock = threading.RLock()  # a kernel must never see a game that another thread has half changed

    @property
    def encoding(self) -> Encoding:
        """The encoding that numbers the actions."""
        return self._encoding

    def __len__(self) -> int:
        return len(self._games.plies)

    def __repr__(self) -> str:
        return f"<Environment: {len(self):,} games of {self._game.name}>"

    @property
    def positions(self) -> Positions:
        """A copy of where each game stands."""
        with self._lock:
            return storage.packed(self._game, self._games.records)

    @property
    def reached(self) -> Positions:
        """The positions that the last step led to, before any restart. Use them to value a truncated game."""
        with self._lock:
            return storage.reached(self._game, self._games)

    @property
    def plies(self) -> Integers:
        """The moves played in each game since it started."""
        with self._lock:
            return self._games.plies.copy()

    def _lists(self) -> MoveLists:
        games = self._games
        if not self._is_listed:
            work = list_legal_moves[self._game]
            in_shares(lambda share: work(games, share.start, share.stop), len(self), self._threads, SHARE_STEP)
            self._is_listed = True
        return MoveLists(self._encoding._table, games.cases, games.move_starts, games.counts, games.moves)

    def mask(self, *, out: NDArray[np.bool_] | None = None) -> NDArray[np.bool_]:
        """The legal actions, as `Encoding.mask`. A finished game has none."""
        with self._lock:
            return as_mask(self._lists(), len(self._encoding), out, self._threads)

    def indices(
        self, *, dtype: Any = None, out: tuple[NDArray[Any], Integers] | None = None
    ) -> tuple[NDArray[Any], Integers]:
        """The legal actions, as `Encoding.indices`. Each game has at least one, unless it is finished."""
        with self._lock:
            return as_indices(self._lists(), dtype, out, self._threads)

    def _warn_of_lost_moves(self, rows: Any, stacklevel: int) -> None:
        if lost := self._games.root_plies[rows].max():
            cause = f"a pickle of format 1 kept no moves, so a game lacks the history of up to its first {lost} plies"
            warnings.warn(f"{cause}; until its reset, it is treated as starting after them", stacklevel=stacklevel)

    @contextmanager
    def _spans(self, encoding: str) -> Iterator[list[Span]]:
        with self._lock:
            self._warn_of_lost_moves(slice(None), 6)
            games, rows = self._games, np.arange(len(self))
            lines = games.lines.ravel(), games.roots, rows * games.lines.shape[1]
            followed = games.followed if encoding == self._encoding._name else None
            yield [Span(Histories(rows, storage.lengths(games), *lines), games.plies, followed)]

    def observe(self, *, dtype: Any = None, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The input of the encoding's network for each game, history included, as `Encoding.observe`."""
        return observed(self._encoding._input(), self, dtype, out, self._threads)

    def board(self, row: int) -> Board:
        """A new board with one game's start and moves."""
        row = whole_number("row", row, -len(self), len(self) - 1)
        with self._lock:
            self._warn_of_lost_moves(row, 3)
            games = self._games
            root, moves = games.roots[[row]], games.lines[row, : storage.lengths(games, row)].copy()
        start, limit = Position(self._game, root), self._rules["no_capture_limit"]
        board = board_at(start) if self._game is CHESS else XiangqiBoard(start.fen(), no_capture_limit=limit)
        board._push_unchecked(moves)
        return board

    def step(self, actions: Any, *, out: tuple[NDArray[Any], ...] | None = None) -> Step:
        """Play one action in each game. Ctrl-C waits for the whole step.

        A finished game ignores its action, and reports its end again, with a reward of 0.

        Args:
            actions: An index for each game.
            out: Five arrays to fill, such as an earlier `Step`.

        Raises:
            IllegalMoveError: An action is illegal. The message gives its row, and no game changes.
        """
        actions, given = one_a_row("actions", actions, len(self)), several_buffers(out, Step._fields)
        parts = zip(given, DTYPES, Step._fields, strict=True)
        step = Step(*(buffer(part, (len(self),), dtype, f"the buffer for {name}") for part, dtype, name in parts))
        with self._lock:
            codes = codes_of(self._lists(), actions, self._threads)
            if not codes.all() and (is_illegal := (codes == 0) & ~storage.finished(self._games)).any():
                row = int(is_illegal.argmax())
                raise self._encoding._illegal(self.positions[row], int(actions[row]), row)
            if not self._spare_plies:
                longest = int(storage.lengths(self._games).max())
                self._games = storage.with_room(self._games, longest + 1)
                self._spare_plies = self._games.lines.shape[1] - longest
            self._spare_plies -= 1
            work = partial(advance[self._game], self._games, self._draws, self._max_plies)
            in_shares_to_the_end(
                lambda share: work(share.start, share.stop, codes, step), len(self), self._threads, SHARE_STEP
            )
        return step if out is None else Step(*given)

    def reset(self, rows: Any = None) -> None:
        """Start games again, as after a resignation. `rows` is a number, a slice, a mask or a list. By default, all."""
        chosen = np.arange(len(self)) if rows is None else np.unique(_checked_rows(rows, len(self)))
        with self._lock:
            self._is_listed = False
            restart[self._game](self._games, chosen)

    def take(self, rows: Any) -> Self:
        """A new environment with copies of some games, history included. `rows` is as for `reset`, and may repeat."""
        chosen, twins = _checked_rows(rows, len(self)), object.__new__(type(self))
        if not len(chosen):
            raise ArgumentError("rows must choose at least one game")
        adopt(twins, added_attributes(self, _OWN_ATTRIBUTES) | {name: getattr(self, name) for name in _OPTIONS})
        with self._lock:
            games = self._games
            room = games.history.shape[1], int(storage.lengths(games, chosen).max())
            copies = storage.blank_games(self._game, len(chosen), games.starts, *room, games.restarts)
            copy_games[self._game](games, chosen, copies, np.arange(len(chosen)))
            twins._hold(copies._replace(next_starts=games.next_starts[chosen], start_stride=games.start_stride))
        return twins

    def put(self, rows: Any, games: "Environment") -> None:
        """Replace the games in `rows` by copies of all of `games`, in order. If a row repeats, its last game stays.

        Raises:
            ArgumentError: `rows` and `games` differ in length; the environments differ in `encoding`, `max_plies`,
                `claim_draw` or `no_capture_limit`; or a finished game is put into one with `auto_reset`.
        """
        places = _checked_rows(rows, len(self))
        if not isinstance(games, Environment):
            raise ArgumentError(f"games must be a fastgen.Environment, such as one from take, not {quote(games)}")
        theirs = {"encoding": games._encoding, **games._rules}
        for name, own in {"encoding": self._encoding, **self._rules}.items():
            if theirs[name] is not own and theirs[name] != own:
                raise ArgumentError(f"the games have {name}={theirs[name]!r}, but this environment has {own!r}")
        if len(games) != len(places):
            raise ArgumentError(f"rows chooses {plural(len(places), 'game')}, but there are {len(games):,} to put")
        games = self.take(slice(None)) if games is self else games
        first, second = sorted((self._lock, games._lock), key=id)  # so that two threads cannot wait for each other
        with first, second:
            source = games._games
            if self._games.restarts and (is_over := storage.finished(source)).any():
                cause = f"game {is_over.argmax()} of those to put is finished"
                raise ArgumentError(f"{cause}, and only an environment with auto_reset=False can hold it")
            self._is_listed, self._spare_plies = False, 0
            self._games = storage.with_room(self._games, int(storage.lengths(source).max()))
            copy_games[self._game](source, np.arange(len(places)), self._games, places)
            if source.starts is self._games.starts or np.array_equal(source.starts, self._games.starts):
                self._games.next_starts[places] = source.next_starts

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            starts, restarts = storage.packed(self._game, self._games.starts), self._games.restarts
            return storage.saved_games(self._game, self._games) | {
                "version": PICKLE_VERSION,
                "encoding": self._encoding,
                "options": {**self._rules, "threads": self._threads, "starts": starts, "auto_reset": restarts},
                "attributes": added_attributes(self, _OWN_ATTRIBUTES),
            }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_version("a pickled environment", saved["version"], PICKLE_VERSION)
        Environment.__init__(self, saved["encoding"], len(saved["positions"]), **saved["options"])
        games = storage.restored_games(self._game, self._games, saved, self._max_plies)
        if (goes_on := ~storage.finished(games)).any():
            _check_playable("a pickled environment", saved["positions"][goes_on], self._game, self._draws)
        self._hold(games)
        adopt(self, saved.get("attributes", {}))
