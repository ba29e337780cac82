"""Game files as text. PGN text is followed by `spec.pgn.PADDING`."""

from typing import Annotated

import numpy as np

from fastgen.runtime.entries import Part
from fastgen.spec.arrays import Array, Bytes, Flags, Integers, OneRecord, Records, Text, Words
from fastgen.spec.pgn import Games, LineRows, Style, Tokens, Tree
from fastgen.spec.positions import Terms

SCANNER = Part("scanner", "fastgen.kernels.pgn.scanner", has_game=False)


@SCANNER.entry
def scan(text: Text, size: int, is_final: bool, skims: bool, games: Games, tokens: Tokens, headers: Bytes) -> int:
    """Fill a record for each whole game, and return their number. The caller zeroes `games`.

    It ends early if `games` is full, or after a game that is past a limit. The other arrays are as long as the text.
    If it `skims`, it finds the same tags and ends, but only the first tokens of each game.
    """


@SCANNER.entry
def rescan(text: Text, size: int, is_final: bool, games: Games, tokens: Tokens, headers: Bytes) -> None:
    """Scan some of the games that were skimmed. Their records are zero but for `begin`."""


@SCANNER.entry
def scan_cells(text: Text, bounds: Integers, games: Games, tokens: Tokens, headers: Bytes) -> int:
    """As `scan`, for one game between each two `bounds`. Each cell begins with a tag, and ends with CELL_PADDING."""


@SCANNER.entry
def count_lines(text: Text, stop: int) -> int:
    """The line ends before `stop`, be they LF, CRLF or CR."""


@SCANNER.entry
def find_tag(headers: Text, games: Games, name: Text, values: Bytes) -> int:
    """A line for each game: a space and the last value of the tag, or nothing. Returns their length.

    `name` is in lower case. `values` has room for the games' headers, and a byte for each game.
    """


REPLAY = Part("replay", "fastgen.kernels.pgn.replay")


@REPLAY.entry
def replay(
    text: Text,
    headers: Text,
    start_fen: Text,
    chess960: bool,
    games: Games,
    tokens: Tokens,
    rows: LineRows,
    positions: Records,
) -> int:
    """Fill a row and a position for the start of each game and for each of its moves, and return their number.

    There must be room for all words. A game that cannot be set up gets no row.
    """


EXPORT = Part("export", "fastgen.kernels.pgn.export")


@EXPORT.entry
def list_items(
    text: Text, offset: int, tokens: Tokens, rows: LineRows, root: OneRecord, first_rank: int, style: Style, tree: Tree
) -> int:
    """Fill the items of one game, and return their number. Its text begins at `offset` of the text that was scanned."""


@EXPORT.entry
def follow_items(text: Text, root: OneRecord, size: int, tree: Tree, rows: LineRows, roots: Records) -> None:
    """After `list_items`: fill a row for each item, with what a comment says, and a root for each OPEN."""


@EXPORT.entry
def write_items(
    text: Text, root: OneRecord, size: int, result: int, style: Style, tree: Tree, out: Bytes, at: int
) -> int:
    """Append a line end, the movetext and a blank line. Returns the new length, or UNUSUAL. All moves are legal."""


@EXPORT.entry
def write_movetext(
    text: Text,
    offset: int,
    tokens: Tokens,
    rows: LineRows,
    root: OneRecord,
    first_rank: int,
    result: int,
    style: Style,
    tree: Tree,
    out: Bytes,
    at: int,
) -> int:
    """`list_items`, then `write_items`."""


@EXPORT.entry
def write_batch(
    text: Text,
    headers: Text,
    games: Games,
    tokens: Tokens,
    rows: LineRows,
    positions: Records,
    style: Style,
    tree: Tree,
    out: Bytes,
    ends: Integers,
) -> None:
    """Write replayed games with their tags, and where each ends. One that is UNUSUAL gets no text."""


MATCHING = Part("matching", "fastgen.kernels.pgn.matching")


@MATCHING.entry
def match_position(positions: Records, wanted: OneRecord, fields: int, found: Flags) -> None:
    """Set the flag of each position that agrees with another in so many fields of its FEN."""


@MATCHING.entry
def match_terms(words: Annotated[Words, Array(np.uint64, 2, is_written=False)], terms: Terms, found: Flags) -> None:
    """Set the flag of each position that has all the terms. Each row of `words` begins with a position's layers."""
