"""`Positions`. Each entry point gives a result for each row, and leaves that of a bad row as it finds it.

Rows from a file reach no other entry point before `first_unsound`.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from fastgen.runtime.entries import Part
from fastgen.spec.arrays import Array, Bytes, ByteTable, Counter, Integers, Moves, Records, Text, Words, WordTable
from fastgen.spec.endings import DrawRules
from fastgen.spec.positions import Missing, MoveFacts, NewRows, PlaneLayout, Rows

Offsets = Annotated[NDArray[np.int32], Array(np.int32, 1, 1)]  # of a column of text
ROWS = Part("rows", "fastgen.kernels.positions.rows")


@ROWS.entry
def pack_all(records: Records, rows: NewRows) -> None: ...


@ROWS.entry
def unpack_all(rows: Rows, records: Records) -> None:
    """The rows are valid."""


@ROWS.entry
def first_unsound(rows: Rows) -> int:
    """The first row that fastgen could not have written, or -1."""


@ROWS.entry
def read_fens(data: Text, offsets: Integers, is_missing: Missing, chess960: bool, rows: NewRows) -> None:
    """From a column in Arrow's layout. A bad FEN gives a bad row."""


@ROWS.entry
def write_fens(rows: Rows, data: Bytes, offsets: Offsets) -> None:
    """To a column in Arrow's layout. `data` has MAX_FEN_BYTES for each row. A bad row gets no text."""


@ROWS.entry
def join_words(words: Words, data: Bytes, offsets: Offsets) -> None:
    """Texts of up to eight bytes, to a column in Arrow's layout. `data` has eight for each; the first offset is 0."""


FEATURES = Part("features", "fastgen.kernels.positions.features")


@FEATURES.entry
def count_moves(
    rows: Rows, views: WordTable, totals: WordTable, counts: Annotated[NDArray[np.int16], Array(np.int16)]
) -> None:
    """A bad row gets -1. `views` and `totals` are working memory, with ROWS_AT_ONCE columns and one for each lane."""


@FEATURES.entry
def one_number(rows: Rows, question: int, side: int, answers: Words) -> None:
    """`spec/positions.py` lists the questions."""


@FEATURES.entry
def one_line(rows: Rows, question: int, side: int, lines: ByteTable) -> None:
    """`lines` is zeroed. It has a column for each square, or for KIND_COUNTS one for each of the KIND_SLOTS."""


REPEATS = Part("repeats", "fastgen.kernels.positions.repeats")


@REPEATS.entry
def collect_distinct(rows: Rows, slots: Words, size: int, distinct: NewRows, counts: Integers, places: Integers) -> int:
    """Count the rows into the first `size` of `distinct`, adding those that are new, and return the new size.

    `slots` is the hash set of `distinct`. It must have more room than they would fill if all were new.
    `places` gets each row's index in `distinct`, unless it is empty.
    """


@REPEATS.entry
def enter_distinct(distinct: Rows, slots: Words) -> None:
    """Fill an empty hash set, which is longer."""


CHILDREN = Part("children", "fastgen.kernels.positions.moves")


@CHILDREN.entry
def list_moves(rows: Rows, offsets: Integers, codes: Moves) -> None:
    """Write the legal moves of row i from `offsets[i]` on."""


@CHILDREN.entry
def list_children(rows: Rows, offsets: Integers, codes: Moves, children: NewRows) -> None:
    """Play the moves that `list_moves` has written."""


@CHILDREN.entry
def play_codes(rows: Rows, codes: Integers, children: NewRows) -> None:
    """One move a row. An illegal one gives a bad child."""


@CHILDREN.entry
def play_texts(
    rows: Rows, data: Text, offsets: Integers, is_missing: Missing, codes: Integers, children: NewRows
) -> None:
    """The same for a column of text. It also writes the moves' codes."""


PLANES = Part("planes", "fastgen.kernels.positions.learning")


@PLANES.entry
def draw_planes(rows: Rows, side: int, layout: PlaneLayout, planes: ByteTable) -> None:
    """A bad row gets zeros."""


LEARNING = Part("learning", "fastgen.kernels.positions.learning")


@LEARNING.entry
def flip_rows(rows: Rows, flipped: NewRows) -> None: ...


@LEARNING.entry
def mirror_rows(rows: Rows, mirrored: NewRows) -> None: ...


@LEARNING.entry
def fill_bitboards(rows: Rows, pieces: Integers, boards: WordTable) -> None:
    """For each of the pieces, a word for each 64 squares."""


@LEARNING.entry
def count_pieces(rows: Rows, counts: Integers) -> None: ...


@LEARNING.entry
def list_features(
    rows: Rows, side: int, flip: int, pieces: Integers, indices: Annotated[NDArray[np.int32], Array(np.int32)]
) -> None:
    """`pieces` has the piece of each plane, as White sees them. `indices` has room for each row's `count_pieces`."""


DESCRIPTIONS = Part("descriptions", "fastgen.kernels.positions.descriptions")


@DESCRIPTIONS.entry
def describe_moves(rows: Rows, codes: Moves, facts: MoveFacts, data: Bytes, offsets: Offsets) -> None:
    """For a legal move or NULL_MOVE in each row. With an offset for each, `data` gets the moves in SAN or WXF."""


@DESCRIPTIONS.entry
def write_signatures(rows: Rows, kinds: Integers, letters: Text, data: Bytes, offsets: Offsets) -> None:
    """Such as KRPvKR, with a letter for each kind. `data` has SIGNATURE_BYTES a row, and the first offset is 0."""


@DESCRIPTIONS.entry
def write_chinese(rows: Rows, codes: Moves, words: Words) -> None:
    """For xiangqi: each row's move in Chinese, as UTF-16."""


@DESCRIPTIONS.entry
def find_endings(
    records: Records, moves: Moves, forced: DrawRules, claimed: DrawRules, keys: Words, reasons: Bytes
) -> None:
    """For whole games, how the rules end each at each position. `keys` is working memory, with an item for each."""


MATES = Part("mates", "fastgen.kernels.positions.mates")


@MATES.entry
def find_mates(rows: Rows, most: int, stop: Counter, found: Bytes) -> None:
    """The fewest moves, up to `most`, in which the side to move forces a win by the opponent's lack of moves."""
