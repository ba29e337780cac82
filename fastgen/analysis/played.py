"""The rows that a batch of games gives, and what its games and moves say about each."""

import math
from typing import Any

import numpy as np
import pyarrow as pa

from fastgen.formats.texts import arrow_of, arrow_of_numbers, looked_up, move_texts, short_texts
from fastgen.games.batch import GameBatch
from fastgen.games.tags import BLACK_RATING_TAGS, WHITE_RATING_TAGS, clock_of, rating_of
from fastgen.positions.histories import GameRows
from fastgen.positions.making import rows_of_records
from fastgen.positions.positions import Positions
from fastgen.runtime.parts.positions import describe_moves, find_endings, write_chinese
from fastgen.spec import pgn
from fastgen.spec.arrays import Moves, Records
from fastgen.spec.endings import CLAIMED_CHESS_DRAWS, FORCED_CHESS_DRAWS, XIANGQI_DRAWS
from fastgen.spec.game import GameSpec
from fastgen.spec.lazy import cached_property
from fastgen.spec.positions import BAD_GAME, MOVE_TEXT_BYTES, MoveFacts

_RESULTS = short_texts(pgn.RESULTS)


def _floats(values: Any) -> Any:
    return arrow_of_numbers(values := np.ascontiguousarray(values), ~np.isnan(values))


def endings_of(game: GameSpec, records: Records, moves: Moves) -> Any:
    """A null move, like the end of a game, is 0. No repetition reaches back past one."""
    found = np.zeros(len(records), np.uint8)
    draws = (XIANGQI_DRAWS, XIANGQI_DRAWS) if game.name == "xiangqi" else (FORCED_CHESS_DRAWS, CLAIMED_CHESS_DRAWS)
    find_endings[game](records, moves, *draws, np.empty(len(records), np.uint64), found)
    return found


class Played:
    """A game has a row for each position, or one bad row if it cannot be set up. `kept` picks those of the output."""

    def __init__(self, batch: GameBatch, min_ply: int, max_ply: int | None, per_game: bool) -> None:
        self.batch = batch
        lengths = batch.games["rows_stop"] - batch.games["rows_start"]
        self._sizes, self._remarks, records = lengths.clip(1), batch.rows, batch.positions
        self.ends = self._sizes.cumsum()
        self.kept: Any = slice(None)
        if min_ply or max_ply is not None or per_game or batch.is_wanted is not None:
            keep = (self._plies >= min_ply) & (self._plies <= (math.inf if max_ply is None else max_ply))
            if per_game:
                keep &= self._plies == self._spread(self._sizes - 1)
            if batch.is_wanted is not None:
                keep[self._spread(lengths > 0)] &= batch.is_wanted
            self.kept = keep.nonzero()[0]
        self.rows = rows_of_records(batch.spec, records)
        self.keys = records["key"][self.kept] if lengths.all() else None
        if not lengths.all():
            places, bad = batch.games["rows_start"][lengths == 0], np.zeros(1, self.rows.dtype)
            bad["status"] = BAD_GAME
            self.rows = np.insert(self.rows, places, bad)
            self._remarks = np.insert(batch.rows, places, np.array([(np.nan, np.nan, 0, 0)], pgn.ROW))
        self._all_rows, self.rows = self.rows, self.rows[self.kept]

    def _spread(self, by_game: Any) -> Any:
        return np.asarray(by_game).repeat(self._sizes)

    @cached_property
    def _plies(self) -> Any:
        return np.arange(self.ends[-1], dtype=np.int32) - self._spread((self.ends - self._sizes).astype(np.int32))

    @property
    def plies(self) -> Any:
        return self._plies[self.kept]

    @cached_property
    def owners(self) -> Any:
        return self._spread(np.arange(len(self._sizes)))[self.kept]

    @cached_property
    def is_last(self) -> Any:
        flags = np.zeros(self.ends[-1], bool)
        flags[self.ends - 1] = True
        return flags[self.kept]

    def place_of(self, game: int) -> int | None:
        """The place of a game's last row in the output, or None if it is not kept."""
        row = int(self.ends[game]) - 1
        if isinstance(self.kept, slice):
            return row
        place = int(self.kept.searchsorted(row))
        return place if self.kept[place : place + 1].tolist() == [row] else None

    def tag(self, *names: str) -> list[str | None]:
        """Each game's value for the first of these tags that it has."""
        found: list[str | None] = [None] * len(self._sizes)
        for name in names:
            found = [known or value for known, value in zip(found, self.batch.tag(name), strict=True)]
            if all(found):
                break
        return found

    @cached_property
    def results(self) -> Any:
        """For each game, an index of `pgn.RESULTS`."""
        return self.batch.results()

    def ratings(self, is_white: bool) -> list[int | None]:
        return list(map(rating_of, self.tag(*(WHITE_RATING_TAGS if is_white else BLACK_RATING_TAGS))))

    def game_rows(self) -> GameRows:
        """All that `observe` needs of the games, which is little enough to keep with each batch."""
        starts = (self.ends - self._sizes).astype(np.int64)
        places = np.arange(self.ends[-1])[self.kept]
        roots = Positions._of(self.batch.spec, self._all_rows[starts])
        return GameRows(roots, starts, self._all_codes, places)

    # Columns.

    def game_numbers(self) -> Any:
        return self._spread(self.batch.numbers)[self.kept]

    def of_games(self, values: Any) -> Any:
        return values.take(self.owners)

    def result_column(self) -> Any:
        results = self.results.astype(np.int32)[self.owners]
        return looked_up(self.batch.spec, _RESULTS, results, results != pgn.UNFINISHED)

    @cached_property
    def _all_codes(self) -> Any:
        return self._remarks["move"].copy()

    @property
    def _codes(self) -> Any:
        return self._all_codes[self.kept]

    def moves(self) -> Any:
        return move_texts(self.batch.spec, self._codes, self.rows["chess960"], ~self.is_last)

    def remark(self, name: str) -> Any:
        return _floats(self._remarks[name][self.kept])

    def mates(self) -> Any:
        return arrow_of_numbers(self._remarks["mate"][self.kept], np.isinf(self._remarks["eval"][self.kept]))

    def _next(self, name: str) -> Any:
        """A remark from the row after each row, which holds the comment on its move."""
        values = np.roll(self._remarks[name], -1)
        values[self.ends - 1] = np.nan
        return values

    def evals_after(self) -> Any:
        return _floats(self._next("eval")[self.kept])

    @cached_property
    def times(self) -> tuple[Any, Any]:
        """The mover's clock before each move, and the time spent on it."""
        controls = [clock_of(control or "") for control in self.tag("TimeControl")]
        bases, increments = np.array([control[1:] if control else (np.nan, np.nan) for control in controls]).T
        before, after, starts = np.roll(self._remarks["clock"], 1), self._next("clock"), self.ends - self._sizes
        gained = np.zeros((len(bases), 2))
        for ply in (0, 1):
            games = (self._sizes > ply).nonzero()[0]
            rows, base = starts[games] + ply, bases[games]
            # From a FEN after the first move, nobody knows what the clock showed before, unless it is still full.
            is_under_way = (self._all_rows["fullmove_number"][rows] > 1) & (after[rows] != base)
            is_berserk = (2 * after[rows] == base) & ~is_under_way  # on Lichess, half the time and no increment
            before[rows] = np.where(is_under_way, np.nan, np.where(is_berserk, base / 2, base))
            gained[games, ply] = np.where(is_berserk, 0, increments[games])
        spent = before + gained.ravel()[self._spread(2 * np.arange(len(bases))) + (self._plies & 1)] - after
        spent[(self._plies < 2) & (after == before)] = 0  # Lichess starts the clocks after the first moves
        spent[spent < 0], before[self.ends - 1] = np.nan, np.nan  # time was added, by the opponent or a new period
        return _floats(before[self.kept]), _floats(spent[self.kept].round(3))

    @cached_property
    def endings(self) -> Any:
        """For all rows, kept or not: how the rules end the game there, as an index of `REASONS`."""
        games, found = self.batch.games, np.zeros(self.ends[-1], np.uint8)
        is_set_up = self._spread(games["rows_stop"] > games["rows_start"])
        found[is_set_up] = endings_of(self.batch.spec, self.batch.positions, self.batch.rows["move"].copy())
        return found

    def chinese(self) -> Any:
        if self.batch.spec.name != "xiangqi":
            return pa.nulls(len(self.rows), pa.string())
        words = np.zeros(len(self.rows), np.uint64)
        write_chinese[self.batch.spec](self.rows, self._codes, words)
        distinct, places = np.unique(words, return_inverse=True)
        texts = [word.to_bytes(8, "little").decode("utf-16-le").rstrip("\0") or "--" for word in distinct.tolist()]
        return pa.array(texts, pa.string()).take(pa.array(places, mask=self.is_last))

    def move_facts(self, needs_see: bool, needs_text: bool) -> dict[str, Any]:
        size = len(self.rows)
        pieces, captured = np.zeros((2, size), np.int8)
        facts = MoveFacts(pieces, captured, np.zeros(size, bool), np.zeros(size * needs_see, np.int32))
        offsets = np.zeros(size * needs_text + 1, np.int32)
        data = np.empty(MOVE_TEXT_BYTES * len(offsets), np.uint8)
        describe_moves[self.batch.spec](self.rows, self._codes, facts, data, offsets)
        has_move = ~self.is_last
        found = {name: arrow_of_numbers(each, has_move) for name, each in facts._asdict().items() if len(each) == size}
        return found | ({"san": arrow_of(data, offsets, has_move)} if needs_text else {})
