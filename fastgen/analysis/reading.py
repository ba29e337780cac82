"""From an input, or an extent of it, to pieces. Each comes as work that any thread may finish."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from fastgen.analysis.chunks import Chunk, chunk_of_batch, chunk_of_rows, chunks_of_movetext, error_chunk
from fastgen.analysis.options import Options
from fastgen.formats import tables
from fastgen.formats.lines import Parsed
from fastgen.formats.tables import Layout
from fastgen.games.batch import GameBatch
from fastgen.games.pipeline import Mark, Reader
from fastgen.runtime.loader import load
from fastgen.sources.archives import Member, file_members
from fastgen.sources.guard import Origin
from fastgen.sources.inputs import Input
from fastgen.sources.stream import CHUNK_BYTES, Stream
from fastgen.spec.errors import CutOffError
from fastgen.spec.games import game_named

Work = Callable[[], Chunk]


@dataclass(frozen=True)
class Extent:
    """Row groups of Parquet, or bytes of plain UTF-8."""

    part: range
    mark: Mark | None = None  # where it begins in PGN
    games_before: int = 0  # in a table of games


def _given(value: Any) -> Any:
    return value


def _range_of(file: Any, part: range) -> Iterator[bytes]:
    file.seek(part.start)
    return (file.read(min(CHUNK_BYTES, part.stop - start)) for start in part[::CHUNK_BYTES])


class InputReader:
    """One for all inputs, so that games are numbered through them."""

    def __init__(self, options: Options, games_before: int = 0) -> None:
        self._options = options
        self.games = Reader(
            options.game,
            options.chess960,
            options.encoding,
            options.keeps_game,
            count=games_before,
            later_parts=options.parts,
        )
        self._fraction: Callable[[], float] = float

    def fraction(self) -> float:
        """How much of the present input has been read."""
        return self._fraction()

    def _of_batches(self, batches: Iterator[GameBatch]) -> Iterator[Work]:
        for batch in map(GameBatch.with_errors, batches):
            for error in batch.cut_off_errors():
                self.games.origin.miss(str(error))
            yield partial(chunk_of_batch, batch, self._options)

    def _of_parts(self, layout: Layout, parts: Iterator[Callable[[], Parsed]]) -> Iterator[Work]:
        if not layout.has_games:
            load(game_named(layout.game), *self._options.parts)
        for part in parts:
            if layout.has_games:
                yield from (
                    partial(_given, chunk) for chunk in chunks_of_movetext(layout, part(), self._options, self.games)
                )
            else:
                yield partial(lambda part: chunk_of_rows(layout, part(), self._options), part)

    def _binary_parts(self, layout: Layout, member: Member, extent: Extent | None) -> Iterator[Callable[[], Parsed]]:
        with tables.opened_binary(member, layout.kind) as reader:
            total, done = reader.metadata.num_rows if layout.kind == tables.PARQUET else 0, 0
            for table in tables.binary_tables(layout.name, reader, extent.part if extent else None):
                done += len(table)
                if total and member.file:
                    self._fraction = partial(_given, done / total)
                yield partial(_given, (table, {}))

    def _of_member(self, layout: Layout, member: Member, extent: Extent | None) -> Iterator[Work]:
        if layout.kind in tables.BINARY.values():
            return self._of_parts(layout, self._binary_parts(layout, member, extent))
        if extent:
            stream = Stream(layout.name, _range_of(member.file, extent.part))
        elif layout.kind == tables.GAMES:
            return self._of_batches(self.games.member(member))
        else:
            stream, _ = tables.decoded(member, self._options.encoding, self.games.origin)
            stream.read(layout.skip)
        if extent and layout.kind == tables.GAMES:
            return self._of_batches(
                self.games.resume(stream, extent.mark) if extent.mark else self.games.member(Member(stream, True))
            )
        return self._of_parts(layout, tables.text_parts(layout, stream))

    def work(self, source: Input, layouts: list[Layout | None], extent: Extent | None = None) -> Iterator[Work]:
        """A file that is cut off gives its whole rows or games, and then a bad row that says so."""
        self.games.count += extent.games_before if extent else 0
        self.games.origin = Origin()
        with source.opened() as file:
            is_file = isinstance(file, io.IOBase)
            self._fraction = (lambda: 1.0 if file.closed else file.tell() / max(source.size, 1)) if is_file else float
            try:
                for index, member in enumerate(file_members(source.name, file, is_file)):
                    if layout := layouts[index] if index < len(layouts) else None:
                        yield from self._of_member(layout, member, extent)
            except CutOffError as error:
                self.games.origin.miss(str(error))
                yield partial(error_chunk, source.name, error)
