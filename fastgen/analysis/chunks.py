"""A chunk of the input as positions, with the columns that go beside them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastgen.analysis.fields import any_lacks_fields, completed, field_cells
from fastgen.analysis.lines import Rows
from fastgen.analysis.options import Options
from fastgen.analysis.sniffing import column_named
from fastgen.analysis.tables import Layout
from fastgen.analysis.values import python_rows
from fastgen.gamefiles.batch import Batch
from fastgen.gamefiles.escapes import read_headers
from fastgen.gamefiles.filters import GameFilter
from fastgen.gamefiles.game import decided
from fastgen.gamefiles.reader import Reader
from fastgen.positions.making import rows_of_fens, rows_of_records
from fastgen.positions.positions import Positions, move_texts
from fastgen.positions.texts import text_column
from fastgen.spec import pgn
from fastgen.spec.games import game_named
from fastgen.spec.pgn import CELL_PADDING
from fastgen.spec.positions import BAD_GAME
from fastgen.spec.rights import DroppedRights

_CELLS_AT_ONCE = 1024


@dataclass
class Chunk:
    file: str
    positions: Positions
    given: dict[str, Any] = field(default_factory=dict)  # the input's columns, under their own names
    of_games: dict[str, Any] = field(default_factory=dict)  # game_number, ply, move...
    texts: Any = None  # what stands for the FEN in a bad row
    errors: dict[int, str] = field(default_factory=dict)  # by row, where there is more to say than the row's reason
    results: Counter[str] = field(default_factory=Counter)
    game_errors: list[str] = field(default_factory=list)  # also those whose rows were filtered out
    keys: Any = None  # a replay has kept them up to date
    dropped: DroppedRights = field(default_factory=DroppedRights)


def _as_text(name: str, column: Any) -> Any:
    column = text_column(name, column)
    try:
        return column.cast(pa.string())
    except pa.ArrowInvalid:
        return pa.chunked_array([[cell and cell.decode(errors="replace") for cell in column.to_pylist()]], pa.string())


def error_chunk(file: str, error: Exception) -> Chunk:
    return Chunk(file, Positions.from_fens([None], errors="flag"), errors={0: str(error)})


def chunk_of_rows(layout: Layout, rows: Rows, options: Options) -> Chunk:
    table, errors = rows
    texts, is_chess = _as_text(layout.source, table[layout.source]), layout.game == "chess"
    if layout.fields and any_lacks_fields(texts):
        cells = {name: field_cells(name, each, _as_text(each, table[each])) for name, each in layout.fields.items()}
        texts = completed(texts, cells)
    game = game_named(layout.game)
    found, dropped = rows_of_fens(texts, game, options.chess960 and is_chess, 1)
    positions = Positions._of(game, found)
    if options.play:
        name = column_named(options.play, table.column_names, layout.name)
        lines = table[name]
        if pa.types.is_list(lines.type) or pa.types.is_large_list(lines.type):
            lines = pa.chunked_array([[line[0] if line else None for line in lines.to_pylist()]])
        first = pc.extract_regex(_as_text(name, lines), r"^\s*(?:\d+\.+\s*)?(?P<move>\S+)")
        positions = positions.play(pc.struct_field(first, "move"), errors="flag", threads=1)
    given = {column.name: table[column.name] for column in layout.passed_on}
    return Chunk(layout.name, positions, given, {}, texts, errors, dropped=dropped)


def chunk_of_batch(batch: Batch, options: Options, table: Any = None, first_number: int = 0) -> Chunk:
    """`table` has a row for each game, from the one with `first_number` on."""
    games, played = batch.games, batch.games["rows_stop"] - batch.games["rows_start"]
    rows, remarks, sizes = rows_of_records(batch.spec, batch.positions), batch.rows, played.clip(1)
    keys: Any = batch.positions["key"].copy()
    if not played.all():  # a game that cannot be set up gets one bad row
        places, bad = games["rows_start"][played == 0], np.zeros(1, rows.dtype)
        bad["status"], keys = BAD_GAME, None
        rows, remarks = (
            np.insert(rows, places, bad),
            np.insert(remarks, places, np.array([(np.nan, np.nan, 0, 0)], pgn.ROW)),
        )
    owners, ends = np.arange(len(games)).repeat(sizes), sizes.cumsum()
    plies = np.arange(len(rows)) - (ends - sizes)[owners]
    errors = {int(ends[index]) - 1: "; ".join(map(str, found)) for index, found in batch.errors_by_index().items()}
    game_errors, is_last = list(errors.values()), plies == sizes[owners] - 1
    if options.min_ply or options.max_ply is not None:
        keep = (plies >= options.min_ply) & (plies <= (pgn.MAX_TOKENS if options.max_ply is None else options.max_ply))
        places, keys = keep.cumsum() - 1, None if keys is None else keys[keep]
        errors = {int(places[row]): error for row, error in errors.items() if keep[row]}
        rows, remarks, owners, plies, is_last = rows[keep], remarks[keep], owners[keep], plies[keep], is_last[keep]

    clocks, evals = np.ascontiguousarray(remarks["clock"]), np.ascontiguousarray(remarks["eval"])
    of_games = {
        "game_number": pa.array(batch.numbers[owners]),
        "ply": pa.array(plies.astype(np.int32)),
        "move": move_texts(batch.spec, remarks["move"], rows["chess960"], is_last),
        "clock": pa.array(clocks, mask=np.isnan(clocks)),
        "eval": pa.array(evals, mask=np.isnan(evals)),
        "mate": pa.array(np.ascontiguousarray(remarks["mate"]), mask=~np.isinf(evals)),
    }
    given, results = {}, [pgn.RESULTS[result] or "*" for result in games["result"].tolist()]
    if options.headers or (games["has_result_tag"] & (games["result"] == pgn.NO_RESULT)).any() or "*" in results:
        tags = [
            {name.lower(): value for name, value in read_headers(batch.header_lines(entry)).items()}
            for _, entry in batch.entries()
        ]
        given = {
            name: pa.array([each.get(name.lower()) for each in tags], pa.string()).take(owners)
            for name in options.headers
        }
        results = [decided(each.get("result", "")) or result for each, result in zip(tags, results, strict=True)]
    if table is not None:
        given |= dict(zip(table.column_names, table.take(batch.numbers[owners] - first_number).columns, strict=True))
    return Chunk(
        batch.page.file,
        Positions._of(batch.spec, rows),
        given,
        of_games,
        None,
        errors,
        Counter(results),
        game_errors,
        keys,
        batch.dropped_rights(),
    )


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


def chunks_of_movetext(layout: Layout, rows: Rows, options: Options, reader: Reader) -> Iterator[Chunk]:
    """Each row is a game, and its other cells are its headers."""
    for start in range(0, len(rows[0]), _CELLS_AT_ONCE):
        table = rows[0].slice(start, _CELLS_AT_ONCE)
        others, moves = (
            table.drop_columns([layout.source]),
            pc.fill_null(_as_text(layout.source, table[layout.source]), "<null>"),
        )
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
