"""The labels of a move encoding: the named lists, and the table that gives each move code its index."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import cache
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

from fastgen.positions.planes import flipped_squares
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.limits import is_iterable
from fastgen.spec.records import FIRST, MOVE_CODES, SECOND
from fastgen.spec.selfplay import NO_INDEX, Table
from fastgen.spec.xiangqi import XIANGQI

Labels = tuple[str | None, ...]
Way = tuple[int, int, str]  # the change of file and of rank, and a promotion's letter

_SEVENTH_RANK, _SIDEWAYS = 6, (-1, 0, 1)
_DISTANCES = (*range(-7, 0), *range(1, 8))


class Scheme(NamedTuple):
    game: GameSpec
    labels: Callable[[], Labels]
    flip: str | None
    king_takes_rook: bool = False


def _label(game: GameSpec, file: int, rank: int, way: Way) -> str | None:
    across, along, promotion = way
    if not (0 <= file + across < game.files and 0 <= rank + along < game.ranks) or promotion and rank != _SEVENTH_RANK:
        return None
    origin = rank * game.files + file
    return game.square_name(origin) + game.square_name(origin + along * game.files + across) + promotion


def _pairs(game: GameSpec, is_move: Callable[[int, int], bool]) -> Iterator[str]:
    """The pairs of squares that are moves, by origin and target. `is_move` gets the distance in files and ranks."""
    for (origin, start), (target, end) in product(game.squares.items(), repeat=2):
        across, along = abs(start % game.files - end % game.files), abs(start // game.files - end // game.files)
        if start != end and is_move(across, along):
            yield origin + target


def _promotions(letters: str) -> Iterator[str]:
    labels = (
        _label(CHESS, file, _SEVENTH_RANK, (across, 1, letter))
        for file, across, letter in product(range(CHESS.files), _SIDEWAYS, letters)
    )
    return filter(None, labels)


def _chess_moves(promotions: str) -> tuple[str, ...]:
    return (*_pairs(CHESS, lambda across, along: across * along in (0, 2) or across == along), *_promotions(promotions))


def _xiangqi_moves() -> tuple[str, ...]:
    moves = list(_pairs(XIANGQI, lambda across, along: across * along in (0, 2)))
    for step, points in ((1, ("d0", "f0", "e1", "d2", "f2")), (2, ("c0", "g0", "a2", "e2", "i2", "c4", "g4"))):
        diagonals = _pairs(XIANGQI, lambda across, along, step=step: across == along == step)  # type: ignore[misc]
        moves += [move for move in diagonals if move[:2] in points and move[2:] in points]
    return tuple(sorted(moves))


@cache
def first_sides_moves(game: GameSpec) -> tuple[str, ...]:
    """Every move that White or Red can ever make."""
    return _chess_moves("qrbn") if game is CHESS else _xiangqi_moves()


def _by_square_and_way(ways: list[Way]) -> Labels:
    points = product(range(CHESS.files), range(CHESS.ranks))
    return tuple(_label(CHESS, file, rank, way) for file, rank in points for way in ways)


def _pgx() -> Labels:
    promotions = [(across, 1, letter) for letter in "rbn" for across in (0, 1, -1)]
    lines = [(x * far, y * far, "") for x, y in ((0, 1), (1, 0), (1, 1), (1, -1)) for far in _DISTANCES]
    jumps = [(x, y, "") for x, y in ((-2, -1), (-2, 1), (-1, -2), (-1, 2), (2, -1), (2, 1), (1, -2), (1, 2))]
    return _by_square_and_way(promotions + lines + jumps)


def _pettingzoo() -> Labels:
    lines = [(x * far, y * far, "") for far in range(1, 8) for x, y in product(_SIDEWAYS, repeat=2) if x or y]
    jumps = [(x, y, "") for x, y in product(range(-2, 3), repeat=2) if abs(x * y) == 2]
    return _by_square_and_way(lines + jumps + [(across, 1, letter) for across in _SIDEWAYS for letter in "nbr"])


def _openspiel_xiangqi() -> Labels:
    names = sorted(XIANGQI.squares, key=lambda name: (-int(name[1]), name[0]))
    return tuple(origin + target for origin, target in product(names, repeat=2))


SCHEMES = {
    "lc0": Scheme(CHESS, lambda: _chess_moves("qrb"), "mirror", king_takes_rook=True),
    "pgx": Scheme(CHESS, _pgx, "mirror"),
    "pettingzoo": Scheme(CHESS, _pettingzoo, "mirror"),
    "px0": Scheme(XIANGQI, _xiangqi_moves, "mirror"),
    "openspiel-xiangqi": Scheme(XIANGQI, _openspiel_xiangqi, None),
}


MAX_LABELS = np.iinfo(np.int16).max
_LABEL = re.compile(r"([a-i][0-9])-?([a-i][0-9])=?([qrbn]?)")
_PROMOTIONS = "qrbn"


def case_of(turn: Any, chess960: Any) -> Any:
    """As `rules.encoding_case`, for a position or an array of them. `turn` is a kernel's side."""
    return 2 * chess960 + turn


def checked_labels(labels: object, game: GameSpec | None) -> tuple[GameSpec, Labels]:
    """The labels in lower case, without dashes. If no game is given, a square that chess lacks means xiangqi."""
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
    """Each move's label. A promotion without one takes the plain label; if several have none, the queen does."""
    if move in indices or not move[4:]:
        return indices.get(move, NO_INDEX)
    lacking = [letter for letter in _PROMOTIONS if move[:4] + letter not in indices]
    return indices.get(move[:4], NO_INDEX) if len(lacking) == 1 or move[4:] == "q" else NO_INDEX


def build_table(game: GameSpec, labels: Labels, flip: str | None, king_takes_rook: bool) -> Table:
    """Chess960 always castles onto the rook: the king's own step could be another legal move, or none."""
    indices, codes = {label: index for index, label in enumerate(labels)}, game.possible_moves()
    table = np.full((4, MOVE_CODES), NO_INDEX, np.int16)
    for chess960 in (False, True):
        moves = [game.move_text(code, chess960 or king_takes_rook) for code in codes]
        for turn, seen in ((FIRST, moves), (SECOND, _as_black_sees(game, flip, moves))):
            table[case_of(turn, chess960), codes] = [_index(indices, move) for move in seen]
    return table


def first_unlabelled(game: GameSpec, table: Table) -> str | None:
    """A move that can be legal and has no index, and whose it is."""
    codes = {game.move_text(code, True): code for code in game.possible_moves()}
    moves = first_sides_moves(game)
    for turn, side, own in ((FIRST, game.first_side, moves), (SECOND, "Black", _as_black_sees(game, "mirror", moves))):
        for move in own:
            if table[case_of(turn, True), codes[move]] == NO_INDEX:
                return f"{side}'s {move}"
    return None
