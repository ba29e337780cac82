"""Reducing a position that an engine gets wrong to as few pieces as still fail."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from fastgen.board.boards import board_at
from fastgen.board.position import Position
from fastgen.checking.diff import Differ
from fastgen.spec.errors import PositionError

_MOST_PIECES_FOR_PAIRS = 16


def _with_fewer_pieces(position: Position) -> Iterator[Position]:
    """A piece alone may be needed only to keep another one from giving check, so pairs go too."""
    board = board_at(position)
    squares = [square for square in board.occupied if square not in (board.king(True), board.king(False))]
    for size in (1, 2) if len(squares) <= _MOST_PIECES_FOR_PAIRS else (1,):
        for gone in combinations(squares, size):
            with suppress(PositionError):
                smaller = board.replace(dict.fromkeys(gone))
                if not smaller.checkers() - board.checkers():  # no move may be able to give the new check
                    yield smaller._position()


def _nearest(differ: Differ, position: Position, depth: int) -> tuple[Position, int]:
    """The last position on the way to the difference that fails when it is given as a FEN."""
    found, line = differ.run(position, [], depth), [position]
    if found is None:  # the engine's fault comes and goes
        return position, depth
    for move in found.path:
        line.append(line[-1].after(move))
    starts = ((start, found.depth + back) for back, start in enumerate(reversed(line)))
    return next((start for start in starts if not differ.compare(*start).agrees()), (position, depth))


def shrunk(differ: Differ, position: Position, depth: int) -> tuple[Position, int]:
    """A position and a depth that fail too, and no longer do if one or two pieces are taken away."""
    while True:
        position, depth = _nearest(differ, position, depth)
        smaller = next(
            (each for each in _with_fewer_pieces(position) if not differ.compare(each, depth).agrees()), None
        )
        if smaller is None:
            return position, depth
        position = smaller
