"""`fastgen.scan`."""

import os
import threading
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np
import pyarrow as pa

from fastgen.analysis.chunks import Chunk
from fastgen.analysis.plan import Plan, checked_options, checked_progress
from fastgen.formats.values import with_whole_keys
from fastgen.games.pipeline import RowProgress
from fastgen.games.selection import Choice, Selection, Texts, settled, takes_choice
from fastgen.positions.histories import GameRows, Span
from fastgen.positions.positions import Positions
from fastgen.runtime.processes import across_forks, shared_stream_error
from fastgen.runtime.sharing import in_turns
from fastgen.sources.inputs import Input, Sources, inputs_of
from fastgen.spec.errors import ArgumentError, FastgenError, check_version, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.limits import checked_names, whole_number

PICKLE_VERSION = 1


@dataclass(frozen=True)
class Batch:
    """Some rows of a `scan`. `len(batch)` is their number.

    `batch[rows]` takes a slice, a mask or a list of numbers. Its rows keep their history for `observe`.

    Attributes:
        positions: The position of each row.
        table: A pyarrow Table with the columns of the same rows.
    """

    positions: Positions
    table: Any
    _games: GameRows = field(repr=False, compare=False)  # the same rows, with the moves that led to them

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def _game(self) -> GameSpec:
        return self.positions._game

    def __getitem__(self, rows: Any) -> "Batch":
        if isinstance(rows, int | np.integer):
            raise ArgumentError(f"a batch takes a slice, a mask or a list of numbers, not {quote(rows)}")
        positions, chosen = (
            self.positions[rows],
            np.arange(len(self))[rows if isinstance(rows, slice | list) else np.asarray(rows)],
        )
        table = self.table[rows] if isinstance(rows, slice) and rows.step is None else self.table.take(chosen)
        return Batch(positions, table, self._games._replace(places=self._games.places[chosen]))

    def _spans(self, encoding: str) -> AbstractContextManager[list[Span]]:
        return nullcontext([self._games.span()])


def _joined(parts: list[Batch]) -> Batch:
    if len(parts) == 1:
        return parts[0]
    positions = Positions.concatenate([part.positions for part in parts])
    return Batch(
        positions, pa.concat_tables([part.table for part in parts]), GameRows.joined([part._games for part in parts])
    )


def _pieces(plan: Plan, inputs: list[Input], progress: RowProgress) -> Generator[Batch]:
    """A batch for each chunk. It holds no Scan, so that dropping one closes it at once."""
    note = with_whole_keys(plan.schema).metadata

    def finish(chunk: Chunk) -> Batch:
        games = chunk.played.game_rows() if chunk.played else GameRows.of_positions(chunk.positions)
        return Batch(chunk.positions, plan.table(chunk).replace_schema_metadata(note), games)

    return plan.finished(plan.pipeline(inputs), finish, progress)


def _start_of_game(piece: Batch, row: int) -> int:
    """The first row of the game that has this one."""
    _, starts, _, places = piece._games
    return int(places.searchsorted(starts[starts.searchsorted(places[row], "right") - 1]))


def _resized(pieces: Generator[Batch], rows: int) -> Generator[Batch]:
    """Batches with as many whole games as fit. Only a game that is longer than a batch is split."""
    held, size = list[Batch](), 0
    with closing(pieces):
        for piece in filter(len, pieces):
            if held and piece.positions.game != held[0].positions.game:
                yield _joined(held)
                held, size = [], 0
            start = 0
            while len(piece) - start > rows - size:
                stop = max(_start_of_game(piece, start + rows - size), start)
                stop = stop if stop > start or held else start + rows
                yield _joined([*held, *[piece[start:stop]] * (stop > start)])
                held, size, start = [], 0, stop
            held.append(piece[start:] if start else piece)
            size += len(piece) - start
    if held:
        yield _joined(held)


class Scan:
    """The stream of batches that `scan` returns. pyarrow, Polars and DuckDB also read it as one table.

    Each loop over it reads the inputs anew, so it can serve many epochs; standard input and pipes can be read only
    once. Leaving a loop stops the reading. A forked process, or one that gets it as a pickle, reads all of it too.
    """

    def __init__(self, inputs: list[Input], arguments: dict[str, Any], progress: RowProgress | None) -> None:
        own, choice = arguments, {name: each for name, each in arguments.items() if name in Choice.__annotations__}
        selection = Selection(cast(Choice, choice), fen_column=own["fen_column"], takes_positions=True)
        plies, per = (own["min_ply"], own["max_ply"]), own.get("per", "position")
        options = checked_options(selection, own["columns"], own["play"], own["headers"], plies, per)
        self._rows, self._arguments = whole_number("rows", own["rows"], 1, 1 << 31), arguments
        self._inputs, self._progress, self._plan = inputs, checked_progress(progress), Plan.of(inputs, options)
        self._pipe = next((source.name for source in inputs if source.is_pipe), None)
        self._process, self._was_read = os.getpid(), False
        # By process, since a fork copies them. The lock keeps two threads that call `next` from each reading it all.
        self._begun: dict[int, Iterator[Batch]] = {}
        self._locks: dict[int, threading.Lock] = {}

    @property
    def schema(self) -> Any:
        """The pyarrow schema of every batch's table."""
        return with_whole_keys(self._plan.schema)

    def _start(self) -> Generator[Batch]:
        if self._pipe and self._process != os.getpid():
            raise shared_stream_error(self._pipe)
        if self._pipe and self._was_read:
            raise FastgenError(f"{self._pipe} has been read already, and a pipe can be read only once")
        self._was_read = True
        return across_forks(partial(_pieces, self._plan, self._inputs, self._progress), self._pipe)

    def __iter__(self) -> Iterator[Batch]:
        return self._begun.pop(os.getpid(), None) or in_turns(_resized(self._start(), self._rows))

    def __next__(self) -> Batch:
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            begun = self._begun[os.getpid()] = iter(self)
        return next(begun)

    def __getstate__(self) -> dict[str, Any]:
        if self._pipe:
            raise FastgenError(f"a scan of {self._pipe} cannot be pickled, since a pipe can be read only once")
        files = [vars(source) | {"path": source.path and str(source.path)} for source in self._inputs]
        return {"version": PICKLE_VERSION, "files": files, "arguments": self._arguments}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_version("a pickled scan", saved["version"], PICKLE_VERSION)
        inputs = [Input(**given | {"path": given["path"] and Path(given["path"])}) for given in saved["files"]]
        Scan.__init__(self, inputs, saved["arguments"], None)

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        def parts() -> Generator[Any]:  # DuckDB asks once for the schema alone, so nothing starts before the first
            for piece in self._start():
                yield from piece.table.to_batches(self._rows)

        return pa.RecordBatchReader.from_batches(self.schema, in_turns(parts())).__arrow_c_stream__(requested_schema)


@takes_choice
def scan(
    inputs: Sources,
    *,
    rows: int = 65536,
    columns: Texts = "default",
    per: str = "position",
    fen_column: str | None = None,
    play: str | None = None,
    headers: Texts = (),
    min_ply: int | None = None,
    max_ply: int | None = None,
    progress: RowProgress | None = None,
    **choice: Unpack[Choice],
) -> Scan:
    """Stream the rows that `analyze` would write into your program. Memory does not grow with the input.

    Options and errors are those of `analyze`. There is a `fen` column only if `columns` names it.

    Args:
        rows: The most rows in a batch. A batch ends between games, unless one game is longer than that. It also ends
            where the input changes from chess to xiangqi or back.
    """
    lists = {"columns": checked_names("columns", columns), "headers": checked_names("headers", headers)}
    others = {"rows": rows, "per": per, "fen_column": fen_column, "play": play, "min_ply": min_ply, "max_ply": max_ply}
    return Scan(inputs_of(inputs), {**lists, **others, **settled(choice)}, progress)
