"""The named move encodings, each as a list of labels from the side of White or Red."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from fastgen.spec.games import CHESS, XIANGQI, GameSpec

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
    """By origin and then by target. `is_move` gets the distance in files and in ranks."""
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
