"""Boards. `board/stack.py` documents the methods."""

from fastgen.runtime.entries import Part
from fastgen.spec.arrays import MoveBuffer, Moves, OneRecord, Text, Words
from fastgen.spec.board import Address, Native, OneHeader, Plies, Quick, QuickProperty, state_layout
from fastgen.spec.square_set import OPERATORS

BOARD = Part("board", "fastgen.kernels.board", state=state_layout)


@BOARD.method
def ask(board: Native, request: Address) -> Address: ...


@BOARD.methods(len(Quick))
def answer(board: Native, method: int, arguments: Address, size: int, keywords: Address) -> Address: ...


@BOARD.methods(len(QuickProperty))
def get_property(board: Native, which: int, _: Address) -> Address: ...


@BOARD.methods(len(OPERATORS))
def combine(first: Address, operator: int, second: Address) -> Address: ...


@BOARD.method
def iterate(squares: Address, _: Address) -> Address: ...


@BOARD.method
def legal_moves(board: Native, _: Address) -> Address: ...


@BOARD.method
def legal_captures(board: Native, _: Address) -> Address: ...


@BOARD.method
def parse_move(board: Native, text: Address) -> Address: ...


@BOARD.method
def push(board: Native, move: Address) -> Address: ...


@BOARD.method
def pop(board: Native, _: Address) -> Address: ...


@BOARD.entry
def read_move(records: OneRecord, text: Text, moves: MoveBuffer) -> int:
    """Write the legal moves that the text fits, and return their number or NOT_A_MOVE."""


@BOARD.entry
def list_choices(records: OneRecord, moves: MoveBuffer) -> int:
    """The legal moves, for the message about an illegal one, which should not have to wait for another part."""


@BOARD.entry
def identity_keys(plies: Plies, keys: Words) -> None:
    """Write a key for each ply that is equal for the same positions."""


@BOARD.entry
def play_all(headers: OneHeader, plies: Plies, codes: Moves) -> None:
    """Push moves that are known to be legal. `plies` has room for them."""


REPETITION = Part("repetition", "fastgen.kernels.endings")


@REPETITION.entry
def judge(records: OneRecord, history: Words, plies: int) -> tuple[int, int]:
    """The reason and the score for a position that also stood `plies` ago. `history` has the keys since then."""
