"""From a list of labels to the table that gives each move code its index."""

import re
from collections.abc import Iterable, Mapping, Set
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.board.move import CODES
from fastgen.kernels.common.placement import FIRST, SECOND
from fastgen.positions.planes import flipped_squares
from fastgen.selfplay.schemes import Labels, first_sides_moves
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.games import CHESS, XIANGQI, GameSpec
from fastgen.spec.limits import is_iterable

Table = NDArray[np.int16]  # by a position's line and a move's code
NO_INDEX = -1
MAX_LABELS = np.iinfo(np.int16).max
_LABEL = re.compile(r"([a-i][0-9])-?([a-i][0-9])=?([qrbn]?)")
_PROMOTIONS = "qrbn"


def line_of(turn: Any, chess960: Any) -> Any:
    """The line of the table for a position, or for an array of them. `turn` is a kernel's side."""
    return 2 * chess960 + turn


def checked_labels(labels: object, game: GameSpec | None) -> tuple[GameSpec, Labels]:
    """In lower case and without dashes. If the game is not given, a square that chess lacks makes it xiangqi."""
    if not is_iterable(labels) or isinstance(labels, str | bytes | Set | Mapping):
        raise ArgumentError(f"labels must be a list of moves in the order of their indices, not {quote(labels)}")
    found: dict[str, int] = {}
    given = list(islice(labels, MAX_LABELS + 1))
    for index, label in enumerate(given):
        if label is None:
            continue
        parts = _LABEL.fullmatch(label.strip().lower()) if isinstance(label, str) else None
        if parts is None:
            raise ArgumentError(f"label {index} is {quote(label)}, not coordinates such as 'e2e4', 'b7b8n' or 'h2e2'")
        if (first := found.setdefault("".join(parts.groups()), index)) != index:
            raise ArgumentError(f"labels {first} and {index} are both {quote(label)}")
    if not found or len(given) > MAX_LABELS:
        raise ArgumentError(f"there must be from 1 to {MAX_LABELS:,} labels")

    def fits(label: str, game: GameSpec) -> bool:
        return label[:2] in game.squares and label[2:4] in game.squares and (game is CHESS or not label[4:])

    is_chess = any(label[4:] for label in found) or all(fits(label, CHESS) for label in found)
    game = game or (CHESS if is_chess else XIANGQI)
    for label, index in found.items():
        if not fits(label, game):
            raise ArgumentError(f"label {index} is {quote(given[index])}, which is no {game.name} move")
    by_index = {index: label for label, index in found.items()}
    return game, tuple(map(by_index.get, range(len(given))))


def _as_black_sees(game: GameSpec, flip: str | None, moves: Iterable[str]) -> list[str]:
    names = dict(zip(game.squares, map(game.square_name, flipped_squares(game, flip).tolist()), strict=True))
    return [names[move[:2]] + names[move[2:4]] + move[4:] for move in moves]


def _index(indices: dict[str | None, int], move: str) -> int:
    """Of a pawn's promotions, the one without a label takes the plain label. If several have none, the queen does."""
    if move in indices or not move[4:]:
        return indices.get(move, NO_INDEX)
    lacking = [letter for letter in _PROMOTIONS if move[:4] + letter not in indices]
    return indices.get(move[:4], NO_INDEX) if len(lacking) == 1 or move[4:] == "q" else NO_INDEX


def build_table(game: GameSpec, labels: Labels, flip: str | None, king_takes_rook: bool) -> Table:
    """Chess960 always castles onto the rook: the king's own step could be another legal move, or none."""
    indices, codes = {label: index for index, label in enumerate(labels)}, game.possible_moves()
    table = np.full((4, CODES), NO_INDEX, np.int16)
    for chess960 in (False, True):
        moves = [game.move_text(code, chess960 or king_takes_rook) for code in codes]
        for turn, seen in ((FIRST, moves), (SECOND, _as_black_sees(game, flip, moves))):
            table[line_of(turn, chess960), codes] = [_index(indices, move) for move in seen]
    return table


def first_unlabelled(game: GameSpec, table: Table) -> str | None:
    """A move that can be legal and has no index, and whose it is."""
    codes = {game.move_text(code, True): code for code in game.possible_moves()}
    moves = first_sides_moves(game)
    for turn, side, own in ((FIRST, game.first_side, moves), (SECOND, "Black", _as_black_sees(game, "mirror", moves))):
        for move in own:
            if table[line_of(turn, True), codes[move]] == NO_INDEX:
                return f"{side}'s {move}"
    return None
