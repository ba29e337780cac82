"""One position at a time."""

from typing import Annotated

import numpy as np

from fastgen.runtime.entries import Part
from fastgen.spec.arrays import Array, Bytes, Integers, MoveBuffer, OneRecord, Records, Text, WordTable
from fastgen.spec.board import Address, Native, state_layout
from fastgen.spec.records import MAX_FEN_BYTES

FENS = Part("fens", "fastgen.kernels.position", state=state_layout)


@FENS.entry
def read_fen(records: OneRecord, text: Text, chess960: bool) -> tuple[int, int]:
    """The flags of `spec/faults.py`, and where the first fault lies. Without any, the record is filled."""


@FENS.entry
def write_fen(records: OneRecord, text: Annotated[Bytes, Array(np.uint8, least_length=MAX_FEN_BYTES)]) -> int:
    """Returns the length."""


@FENS.method
def start_at_fen(board: Native, fen_and_state: Address) -> Address: ...


@FENS.method
def fen(board: Native, _: Address) -> Address: ...


MOVES = Part("moves", "fastgen.kernels.position")


@MOVES.entry
def legal_moves(records: OneRecord, moves: MoveBuffer) -> int:
    """Returns their number."""


@MOVES.entry
def play(records: OneRecord, move: int, children: OneRecord) -> None:
    """A legal move, or the null move."""


@MOVES.entry
def count_children(parents: Records, moves: MoveBuffer, sizes: Integers) -> None:
    """Write each parent's number of legal moves."""


@MOVES.entry
def write_children(parents: Records, moves: MoveBuffer, children: Records) -> None:
    """`children` has room for all that `count_children` found."""


@MOVES.entry
def write_canonical(records: Records, rows: WordTable) -> None:
    """For each record, `view_words` words that are equal for positions with the same tree of moves."""
