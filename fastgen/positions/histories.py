"""Rows with the moves that led to them, from boards, games and lone positions."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from fastgen.board.base import Board
from fastgen.positions.positions import Positions
from fastgen.spec import board as questions
from fastgen.spec.arrays import Integers, Moves, Records
from fastgen.spec.game import GameSpec
from fastgen.spec.histories import NO_GAME, Followed, Histories


class Span(NamedTuple):
    """Neighbouring rows. `plies` also counts the moves from before each root, where their number is known."""

    histories: Histories
    plies: Integers
    followed: Followed | None = None  # if their trails are kept


@runtime_checkable
class HasHistories(Protocol):
    """An environment, or a batch from `scan`."""

    @property
    def _game(self) -> GameSpec: ...

    def _spans(self, encoding: str) -> AbstractContextManager[list[Span]]:
        """All rows, in order. They do not change within the block."""


def _span(games: Integers, lengths: Integers, moves: Moves, roots: Records, starts: Integers) -> Span:
    return Span(Histories(games, lengths, moves, roots, starts), lengths)


def span_of_positions(positions: Positions) -> Span:
    """The positions as a span, in which each is a game without a move."""
    valid, zeros = positions.valid, np.zeros(len(positions), np.int64)
    roots = (positions if valid.all() else positions[valid]).records()
    return _span(np.where(valid, valid.cumsum() - 1, NO_GAME), zeros, np.zeros(0, np.uint16), roots, zeros)


def span_of_boards(game: GameSpec, boards: Sequence[Board]) -> Span:
    roots, moves = bytearray(), [np.zeros(0, np.uint16)]
    for board in boards:
        plies = board._plies(0, board._ask(questions.PLY) + 1)
        roots += plies["position"][:1].tobytes()
        moves.append(plies["move"][1:].copy())
    lengths = np.array([len(own) for own in moves[1:]], np.int64)
    records = np.frombuffer(roots, game.dtype).copy()
    return _span(np.arange(len(boards)), lengths, np.concatenate(moves), records, lengths.cumsum() - lengths)


class GameRows(NamedTuple):
    """Some rows of whole games. `moves` has an item for each of their positions, and `places` picks the rows."""

    roots: Positions
    starts: Integers
    moves: Moves
    places: Integers

    @classmethod
    def of_positions(cls, positions: Positions) -> "GameRows":
        """Rows in which each position is a game without a move."""
        rows = np.arange(len(positions))
        return cls(positions, rows, np.zeros(len(positions), np.uint16), rows)

    @classmethod
    def joined(cls, parts: Sequence["GameRows"]) -> "GameRows":
        offsets = np.cumsum([0, *(len(part.moves) for part in parts)])
        return cls(
            Positions.concatenate([part.roots for part in parts]),
            np.concatenate([part.starts + offset for part, offset in zip(parts, offsets, strict=False)]),
            np.concatenate([part.moves for part in parts]),
            np.concatenate([part.places + offset for part, offset in zip(parts, offsets, strict=False)]),
        )

    def span(self) -> Span:
        needed, games = np.unique(self.starts.searchsorted(self.places, "right") - 1, return_inverse=True)
        roots, starts = span_of_positions(self.roots[needed]).histories, self.starts[needed]
        lengths = self.places - starts[games]
        return _span(roots.games[games], lengths, self.moves, roots.roots, starts[roots.games != NO_GAME])
