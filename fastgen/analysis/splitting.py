"""Dividing an input into extents that can be read apart, and counting its games so that they can be numbered."""

from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from fastgen.analysis.options import Options
from fastgen.analysis.reading import Extent, InputReader
from fastgen.formats import lines, tables
from fastgen.formats.tables import Layout
from fastgen.games.selection import GameFilter
from fastgen.sources.archives import Member, file_members
from fastgen.sources.decoding import wide_encoding
from fastgen.sources.guard import Origin
from fastgen.sources.inputs import Input
from fastgen.spec.errors import CutOffError

_DIVISIBLE = tables.GAMES, tables.POSITIONS, tables.CSV, tables.JSON_LINES
Extents = list[Extent | None]  # None is the whole input


class Split(NamedTuple):
    extents: Extents
    games: int


def _spaced(offsets: list[int], size: int) -> list[int]:
    """The first, the last, and between them those that lie `size` apart."""
    chosen = offsets[:1]
    for offset in offsets[1:]:
        if offset - chosen[-1] >= size or offset == offsets[-1] != chosen[-1]:
            chosen.append(offset)
    return chosen


def _row_groups(layout: Layout, member: Member, size: int) -> Split:
    with tables.opened_binary(member, layout.kind) as reader:
        groups = list(map(reader.metadata.row_group, range(reader.num_row_groups)))
    offsets, rows = (
        [0, *accumulate(numbers)] for numbers in ([g.total_byte_size + 1 for g in groups], [g.num_rows for g in groups])
    )
    cuts = list(map(offsets.index, _spaced(offsets, size)))
    extents: Extents = [
        Extent(range(start, stop), None, rows[start] * layout.has_games) for start, stop in pairwise(cuts)
    ]
    return Split(extents or [None], rows[-1] * layout.has_games)


def _row_ends(layout: Layout, member: Member, options: Options, size: int) -> list[int]:
    stream, _ = tables.decoded(member, options.encoding, Origin())
    stream.read(layout.skip)
    blocks = lines.blocks(stream, layout.delimiter, min(size, lines.BLOCK_BYTES))
    return list(accumulate(map(len, blocks), initial=layout.skip))


def split(source: Input, layouts: list[Layout | None], options: Options, size: int, needs_count: bool) -> Split:
    """Text is split only where its bytes are its UTF-8. The cuts come from reading it once, not from a guess."""
    layout, is_plain = None, False
    with source.opened() as file, suppress(CutOffError, StopIteration):
        member = next(file_members(source.name, file, True))
        layout = layouts[0] if member.file else None
        is_plain = layout is not None and layout.kind in _DIVISIBLE and not wide_encoding(member.stream.peek(8))
        if layout and layout.kind == tables.PARQUET:
            return _row_groups(layout, member, size)
        if layout and is_plain and not layout.has_games and source.size > size:
            ends = _row_ends(layout, member, options, size)
            if ends[-1] == source.size:
                return Split([Extent(range(*pair)) for pair in pairwise(_spaced(ends, size))] or [None], 0)
    has_marks = is_plain and layout is not None and layout.kind == tables.GAMES and source.size > size
    if not (has_marks or needs_count and any(each and each.has_games for each in layouts)):
        return Split([None], 0)
    reader = InputReader(replace(options, keeps_game=GameFilter(where=lambda _: False)))
    reader.games.marks, reader.games.chunk_bytes = [], min(size, reader.games.chunk_bytes)
    for _ in reader.work(source, layouts):
        pass
    marks = {mark.offset: mark for mark in reader.games.marks}
    if not has_marks or max(marks, default=0) != source.size:
        return Split([None], reader.games.count)
    return Split(
        [Extent(range(start, stop), marks.get(start)) for start, stop in pairwise(_spaced([0, *marks], size))],
        reader.games.count,
    )
