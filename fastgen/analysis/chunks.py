"""A block of the input as positions, with the columns that go beside them."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastgen.analysis.played import Played
from fastgen.formats.dialects import column_named
from fastgen.formats.fields import any_lacks_fields, completed, field_cells
from fastgen.formats.layout import Layout, Parsed
from fastgen.formats.texts import as_text, flattened
from fastgen.games.batch import DIGEST_BYTES, GameBatch
from fastgen.games.selection import Selection
from fastgen.positions.making import rows_of_fens
from fastgen.positions.positions import Positions
from fastgen.spec.arrays import Flags
from fastgen.spec.games import game_named


@dataclass(frozen=True)
class Options:
    """What rows to make, and what to compute for them. All have been checked. They travel to Dask's workers."""

    selection: Selection
    columns: tuple[str, ...]
    play: str | None
    headers: tuple[str, ...]
    min_ply: int
    max_ply: int | None
    per_game: bool
    has_report: bool
    writes_fens: bool


@dataclass
class Chunk:
    file: str
    positions: Positions
    given: dict[str, Any] = field(default_factory=dict)  # the input's columns, under their own names
    played: Played | None = None  # if the rows come from games
    texts: Any = None  # what stands for the FEN in a bad row
    errors: dict[int, str] = field(default_factory=dict)  # by row, where there is more to say than the row's reason
    game_errors: list[str] = field(default_factory=list)  # also those whose rows were filtered out
    lost_games: int = 0  # those with an error before the last ply that is wanted, and no row to say so
    cut_off: list[str] = field(default_factory=list)  # the errors that say that the file ends too early

    def __len__(self) -> int:
        return len(self.positions)

    def only(self, chosen: Flags) -> "Chunk":
        """The chosen rows, of a chunk that does not come from games."""
        places = chosen.cumsum() - 1
        return replace(
            self,
            positions=self.positions[chosen],
            given={name: column.filter(chosen) for name, column in self.given.items()},
            texts=None if self.texts is None else self.texts.filter(chosen),
            errors={int(places[row]): error for row, error in self.errors.items() if chosen[row]},
        )

    def identities(self) -> Iterator[bytes]:
        """Equal positions have the same. No bad row equals another."""
        distinct, _, places = self.positions.distinct(threads=1, inverse=True)
        rows = distinct._rows.copy()
        rows["halfmove_clock"] = rows["fullmove_number"] = 0
        for row in rows["en_passant"].nonzero()[0].tolist():
            rows["en_passant"][row] *= distinct[row].fen().split()[3] != "-"
        found = rows.view(f"V{rows.itemsize}")[places].tolist()
        return (
            each if is_valid else os.urandom(DIGEST_BYTES)
            for each, is_valid in zip(found, self.positions.valid, strict=True)
        )


def error_chunks(file: str, error: Exception) -> list[Chunk]:
    return [Chunk(file, Positions.from_fens([None], errors="flag"), errors={0: str(error)})]


def _after_first_moves(positions: Positions, name: str, lines: Any) -> Positions:
    if pa.types.is_list(lines.type) or pa.types.is_large_list(lines.type):
        lines = pa.chunked_array([[line[0] if line else None for line in lines.to_pylist()]])
    first = pc.extract_regex(as_text(name, lines), r"^\s*(?:\d+\.+\s*)?(?P<move>\S+)")
    return positions.play(pc.struct_field(first, "move"), errors="flag", threads=1)


def chunk_of_rows(options: Options, layout: Layout, rows: Parsed, keep: Flags) -> Chunk:
    (table, errors), game, selection = rows, game_named(layout.game), options.selection
    if not keep.all():
        errors = {int(keep[:row].sum()): error for row, error in errors.items() if keep[row]}
        table = table.filter(keep)
    flat = flattened(table)
    texts = as_text(layout.source, flat[layout.source])
    if layout.fields and any_lacks_fields(texts):
        cells = {name: field_cells(name, each, as_text(each, flat[each])) for name, each in layout.fields.items()}
        texts = completed(texts, cells)
    positions = Positions._of(game, rows_of_fens(texts, game, selection.reading.chess960 and game.name == "chess", 1))
    if options.play:
        name = column_named(options.play, flat.column_names, layout.name)
        positions = _after_first_moves(positions, name, flat[name])
    chunk = Chunk(
        layout.name, positions, {each.name: table[each.name] for each in layout.passed_on}, None, texts, errors
    )
    if not selection.looks_at_positions:
        return chunk
    passes = ~(valid := positions.valid)  # nobody can tell whether a bad row would pass, so it stays, with its error
    passes[valid] = np.logical_and.reduce(selection.by_position(game, positions[valid].records(threads=1)))
    return chunk.only(passes)


def chunk_of(items: GameBatch | Chunk, options: Options) -> Chunk:
    if isinstance(batch := items, Chunk):
        return batch
    if not len(batch):
        return Chunk(batch.page.file, Positions.from_fens([], game=batch.spec.name), lost_games=len(batch.lost))
    played = Played(batch, options.min_ply, options.max_ply, options.per_game)
    found = {index: "; ".join(map(str, errors)) for index, errors in batch.errors_by_index().items()}
    errors = {row: error for index, error in found.items() if (row := played.place_of(index)) is not None}
    by_game = {name: pa.array(batch.tag(name), pa.string()) for name in options.headers}
    by_game |= {} if batch.table is None else dict(zip(batch.table.column_names, batch.table.columns, strict=True))
    given = {name: played.of_games(values) for name, values in by_game.items()}
    plies = batch.games["rows_stop"] - batch.games["rows_start"] - 1
    is_wanted = plies < (math.inf if options.max_ply is None else options.max_ply)
    lost = len(batch.lost) + sum(bool(is_wanted[index]) and played.place_of(index) is None for index in found)
    positions, cut_off = Positions._of(batch.spec, played.rows), list(map(str, batch.cut_off_errors()))
    return Chunk(batch.page.file, positions, given, played, None, errors, list(found.values()), lost, cut_off)
