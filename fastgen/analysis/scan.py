"""`fastgen.scan`."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from fastgen.analysis.chunks import Chunk
from fastgen.analysis.options import Names, PathName, checked_options
from fastgen.analysis.pipeline import Pipeline, RowProgress
from fastgen.formats.values import with_whole_keys
from fastgen.positions.histories import GameRows, Span, span_of_positions
from fastgen.positions.positions import Positions
from fastgen.runtime.forks import across_forks, shared_stream_error
from fastgen.runtime.sharing import in_turns
from fastgen.sources.inputs import Input, inputs_of
from fastgen.spec.errors import FastgenError, check_version
from fastgen.spec.game import GameSpec
from fastgen.spec.limits import checked_names, checked_threads, whole_number

PICKLE_VERSION = 1


@dataclass(frozen=True)
class Batch:
    """Some rows of a `scan`. `len(batch)` is their number.

    Attributes:
        positions: The position of each row.
        table: A pyarrow Table with the columns of the same rows.
    """

    positions: Positions
    table: Any
    _parts: tuple[GameRows | Positions, ...] = field(repr=False, compare=False)  # the same rows, with their games

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def _game(self) -> GameSpec:
        return self.positions._game

    def _spans(self, encoding: str) -> AbstractContextManager[list[Span]]:
        spans = [part.span() if isinstance(part, GameRows) else span_of_positions(part) for part in self._parts]
        return nullcontext(spans)


def _sliced(piece: Batch, start: int, stop: int) -> Batch:
    positions, (part,) = piece.positions[start:stop], piece._parts
    part = part._replace(places=part.places[start:stop]) if isinstance(part, GameRows) else positions
    return Batch(positions, piece.table.slice(start, stop - start), (part,))


def _joined(parts: list[Batch]) -> Batch:
    if len(parts) == 1:
        return parts[0]
    return Batch(
        Positions.concatenate([part.positions for part in parts]),
        pa.concat_tables([part.table for part in parts]),
        tuple(part._parts[0] for part in parts),
    )


def _pieces(pipeline: Pipeline) -> Generator[Batch]:
    """A batch for each chunk. It holds no Scan, so that dropping one closes it at once."""
    note = with_whole_keys(pipeline.plan.schema).metadata

    def finish(chunk: Chunk) -> Batch:
        part = chunk.played.game_rows() if chunk.played else chunk.positions
        return Batch(chunk.positions, pipeline.plan.table(chunk).replace_schema_metadata(note), (part,))

    return pipeline.finished(finish)


def _resized(pieces: Generator[Batch], rows: int) -> Generator[Batch]:
    """Each is full, unless the input ends or the other game follows."""
    held, size = list[Batch](), 0
    with closing(pieces):
        for piece in pieces:
            if held and len(piece) and piece.positions.game != held[0].positions.game:
                yield _joined(held)
                held, size = [], 0
            start = 0
            while start < len(piece):
                stop = min(start + rows - size, len(piece))
                held.append(_sliced(piece, start, stop))
                size, start = size + stop - start, stop
                if size == rows:
                    yield _joined(held)
                    held, size = [], 0
    if held:
        yield _joined(held)


class Scan:
    """The stream of batches that `scan` returns. pyarrow, Polars and DuckDB also read it as one table.

    Each loop over it reads the inputs anew, so it can serve many epochs; standard input and pipes can be read only
    once. Leaving a loop stops the reading. A forked process, or one that gets it as a pickle, reads all of it too.
    """

    def __init__(self, inputs: list[Input], arguments: dict[str, Any], progress: RowProgress | None) -> None:
        options = checked_options(arguments | {"progress": progress}, writes_fens=False)
        self._rows, self._arguments = whole_number("rows", arguments["rows"], 1, 1 << 31), arguments
        self._pipeline = Pipeline(inputs, options, checked_threads(arguments["threads"]), progress)
        self._pipe = next((source.name for source in inputs if source.pipe), None)
        self._process, self._was_read = os.getpid(), False
        # By process, since a fork copies them. The lock keeps two threads that call `next` from each reading it all.
        self._begun: dict[int, Iterator[Batch]] = {}
        self._locks: dict[int, threading.Lock] = {}

    @property
    def schema(self) -> Any:
        """The pyarrow schema of every batch's table."""
        return with_whole_keys(self._pipeline.plan.schema)

    def _start(self) -> Generator[Batch]:
        if self._pipe and self._process != os.getpid():
            raise shared_stream_error(self._pipe)
        if self._pipe and self._was_read:
            raise FastgenError(f"{self._pipe} has been read already, and a pipe can be read only once")
        self._was_read, pipeline = True, self._pipeline
        return across_forks(lambda: _pieces(pipeline), self._pipe)

    def __iter__(self) -> Iterator[Batch]:
        return self._begun.pop(os.getpid(), None) or in_turns(_resized(self._start(), self._rows))

    def __next__(self) -> Batch:
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            begun = self._begun[os.getpid()] = iter(self)
        return next(begun)

    def __getstate__(self) -> dict[str, Any]:
        if self._pipe:
            raise FastgenError(f"a scan of {self._pipe} cannot be pickled, since a pipe can be read only once")
        files = [(source.name, str(source.path), source.is_in_folder) for source in self._pipeline.inputs]
        return {"version": PICKLE_VERSION, "files": files, "arguments": self._arguments}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_version("a pickled scan", saved["version"], PICKLE_VERSION)
        found = ((name, inputs_of(path)[0], is_in_folder) for name, path, is_in_folder in saved["files"])
        inputs = [replace(source, name=name, is_in_folder=is_in_folder) for name, source, is_in_folder in found]
        Scan.__init__(self, inputs, saved["arguments"], None)

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        def parts() -> Generator[Any]:  # DuckDB asks once for the schema alone, so nothing starts before the first
            for piece in self._start():
                yield from piece.table.to_batches(self._rows)

        return pa.RecordBatchReader.from_batches(self.schema, in_turns(parts())).__arrow_c_stream__(requested_schema)


def scan(
    inputs: PathName | Iterable[PathName],
    *,
    rows: int = 65536,
    columns: Names = "default",
    fen_column: str | None = None,
    movetext_column: str | None = None,
    play: str | None = None,
    headers: Names = (),
    min_rating: int | None = None,
    max_rating: int | None = None,
    time_control: Names = (),
    where: Callable[[dict[str, str]], object] | None = None,
    min_ply: int | None = None,
    max_ply: int | None = None,
    game: str | None = None,
    chess960: bool = False,
    encoding: str | None = None,
    threads: int | None = None,
    progress: RowProgress | None = None,
) -> Scan:
    """Stream the rows that `analyze` would write into your program. Memory does not grow with the input.

    Options and errors are those of `analyze`. There is a `fen` column only if `columns` names it.

    Args:
        rows: The size of a batch. Only the last one is smaller, or the last before the input changes to the other game.
    """
    arguments = {name: value for name, value in locals().items() if name not in ("inputs", "progress")}
    for name in ("columns", "headers", "time_control"):  # a pickle needs lists, and any iterable may be given
        arguments[name] = checked_names(name, arguments[name])
    return Scan(inputs_of(inputs), arguments, progress)
