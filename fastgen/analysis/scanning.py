"""`fastgen.scan`."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from fastgen.analysis.chunks import Chunk
from fastgen.analysis.options import Names, PathName, checked_options
from fastgen.analysis.pipeline import Pipeline, RowProgress
from fastgen.gamefiles.inputs import inputs_of
from fastgen.positions.histories import GameRows, Span, span_of_positions
from fastgen.positions.positions import Positions
from fastgen.runtime.sharing import in_turns
from fastgen.spec.errors import FastgenError
from fastgen.spec.game import GameSpec
from fastgen.spec.limits import checked_threads, whole_number
from fastgen.spec.warnings import DroppedRights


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
    dropped = DroppedRights()

    def finish(chunk: Chunk) -> tuple[Batch, DroppedRights]:
        part = chunk.played.game_rows() if chunk.played else chunk.positions
        return Batch(chunk.positions, pipeline.plan.table(chunk), (part,)), chunk.dropped

    with closing(pipeline.finished(finish)) as pieces:
        for piece, more in pieces:
            dropped += more
            yield piece
    dropped.warn(pipeline.plan.options.chess960)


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
    once. Leaving a loop stops the reading.
    """

    def __init__(self, pipeline: Pipeline, rows: int) -> None:
        self._pipeline, self._rows, self._was_read = pipeline, rows, False
        self._begun: Iterator[Batch] | None = None  # by `next`
        self._beginning = threading.Lock()  # or two threads that call `next` would each read it all

    @property
    def schema(self) -> Any:
        """The pyarrow schema of every batch's table."""
        return self._pipeline.plan.schema

    def _start(self) -> Generator[Batch]:
        if self._was_read and (pipes := [source.name for source in self._pipeline.inputs if source.pipe]):
            raise FastgenError(f"{pipes[0]} has been read already, and a pipe can be read only once")
        self._was_read = True
        return _pieces(self._pipeline)

    def __iter__(self) -> Iterator[Batch]:
        begun, self._begun = self._begun, None
        return begun or in_turns(_resized(self._start(), self._rows))

    def __next__(self) -> Batch:
        with self._beginning:
            begun = self._begun = iter(self)
        return next(begun)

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
    options = checked_options(locals(), writes_fens=False)
    rows = whole_number("rows", rows, 1, 1 << 31)
    return Scan(Pipeline(inputs_of(inputs, []), options, checked_threads(threads), progress), rows)
