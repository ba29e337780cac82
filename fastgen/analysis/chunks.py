"""A chunk of the input as positions, with the columns that go beside them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastgen.analysis.options import Options
from fastgen.analysis.played import Played
from fastgen.formats.dialects import column_named
from fastgen.formats.fields import any_lacks_fields, completed, field_cells
from fastgen.formats.lines import Parsed
from fastgen.formats.tables import Layout
from fastgen.formats.texts import text_column
from fastgen.formats.values import python_rows
from fastgen.games.batch import GameBatch
from fastgen.games.pipeline import Reader
from fastgen.games.selection import GameFilter
from fastgen.positions.making import rows_of_fens
from fastgen.positions.positions import Positions
from fastgen.spec.games import game_named
from fastgen.spec.pgn import CELL_PADDING

_CELLS_AT_ONCE = 1024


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


def _as_text(name: str, column: Any) -> Any:
    column = text_column(name, column)
    try:
        return column.cast(pa.string())
    except pa.ArrowInvalid:
        return pa.chunked_array([[cell and cell.decode(errors="replace") for cell in column.to_pylist()]], pa.string())


def error_chunk(file: str, error: Exception) -> Chunk:
    return Chunk(file, Positions.from_fens([None], errors="flag"), errors={0: str(error)})


def chunk_of_rows(layout: Layout, rows: Parsed, options: Options) -> Chunk:
    table, errors = rows
    texts, is_chess = _as_text(layout.source, table[layout.source]), layout.game == "chess"
    if layout.fields and any_lacks_fields(texts):
        cells = {name: field_cells(name, each, _as_text(each, table[each])) for name, each in layout.fields.items()}
        texts = completed(texts, cells)
    game = game_named(layout.game)
    positions = Positions._of(game, rows_of_fens(texts, game, options.chess960 and is_chess, 1))
    if options.play:
        name = column_named(options.play, table.column_names, layout.name)
        lines = table[name]
        if pa.types.is_list(lines.type) or pa.types.is_large_list(lines.type):
            lines = pa.chunked_array([[line[0] if line else None for line in lines.to_pylist()]])
        first = pc.extract_regex(_as_text(name, lines), r"^\s*(?:\d+\.+\s*)?(?P<move>\S+)")
        positions = positions.play(pc.struct_field(first, "move"), errors="flag", threads=1)
    given = {column.name: table[column.name] for column in layout.passed_on}
    return Chunk(layout.name, positions, given, None, texts, errors)


def chunk_of_batch(batch: GameBatch, options: Options, table: Any = None, first_number: int = 0) -> Chunk:
    """`table` has a row for each game, from the one with `first_number` on."""
    table = None if table is None else table.take(batch.numbers - first_number)
    played = Played(batch, options.min_ply, options.max_ply, table)
    found = {index: "; ".join(map(str, errors)) for index, errors in batch.errors_by_index().items()}
    errors = {row: error for index, error in found.items() if (row := played.place_of(index)) is not None}
    by_game = {name: pa.array(batch.tag(name), pa.string()) for name in options.headers}
    by_game |= {} if table is None else dict(zip(table.column_names, table.columns, strict=True))
    given = {name: played.of_games(values) for name, values in by_game.items()}
    positions = Positions._of(batch.spec, played.rows)
    plies = batch.games["rows_stop"] - batch.games["rows_start"] - 1
    is_wanted = plies < (math.inf if options.max_ply is None else options.max_ply)
    lost = sum(bool(is_wanted[index]) and played.place_of(index) is None for index in found)
    return Chunk(batch.page.file, positions, given, played, None, errors, list(found.values()), lost)


def _tag(table: Any, name: str) -> Any:
    """A column such as FEN as a tag for each row."""
    found = [column for column in table.column_names if column.lower() == name.lower()]
    if not found:
        return f'[{name} ""]'
    value = pc.replace_substring_regex(pc.fill_null(_as_text(name, table[found[0]]), ""), r'["\\\r\n]', "?")
    return pc.binary_join_element_wise(f'[{name} "', value, '"]', "")


def _keeps_row(keeps: GameFilter, rows: Iterator[dict[str, Any]], tags: dict[str, str]) -> bool:
    cells = {name: str(cell) for name, cell in next(rows).items() if cell is not None}
    return keeps(cells | {name: tag for name, tag in tags.items() if tag})


def chunks_of_movetext(layout: Layout, rows: Parsed, options: Options, reader: Reader) -> Iterator[Chunk]:
    """Each row is a game, and its other cells are its headers."""
    for start in range(0, len(rows[0]), _CELLS_AT_ONCE):
        table = rows[0].slice(start, _CELLS_AT_ONCE)
        others = table.drop_columns([layout.source])
        moves = pc.fill_null(_as_text(layout.source, table[layout.source]), "<null>")
        if wrong := [row - start for row in rows[1] if 0 <= row - start < len(table)]:
            moves = pc.if_else(np.isin(np.arange(len(table)), wrong), "<malformed_row>", moves)
        parts = _tag(others, "FEN"), _tag(others, "Variant"), _tag(others, "Result"), "\n", moves, "\n" * CELL_PADDING
        cells = pc.binary_join_element_wise(*parts, "").combine_chunks()
        bounds = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1).astype(np.int64)
        if options.keeps_game:
            reader.where = partial(_keeps_row, options.keeps_game, iter(python_rows(others) or [{}] * len(table)))
        first_number = reader.count + 1
        for batch in reader.cells(layout.name, cells.buffers()[2].to_pybytes()[: bounds[-1]], bounds):
            yield chunk_of_batch(batch, options, others if others.num_columns else None, first_number)
    reader.where = options.keeps_game
