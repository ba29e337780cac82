"""Making up positions that are rich in what move generators get wrong.

Pieces are set up around a theme, with no more of them than a set has and nobody in check. Then one legal move is
played. So every check and every en passant square can arise in a game, and strict engines accept the position.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import cycle
from random import Random

from fastgen.board.base import Board
from fastgen.board.boards import board_at
from fastgen.board.editing import placement
from fastgen.board.move import Move
from fastgen.board.position import Position
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import PositionError
from fastgen.spec.game import GameSpec
from fastgen.spec.xiangqi import ADVISOR_POINTS, ELEPHANT_POINTS, PALACE_POINTS, POINTS, Point

_SETS = {"chess": "KQRRBBNNPPPPPPPP", "xiangqi": "KAABBRRCCNNPPPPP"}
_STRAIGHT, _DIAGONAL = [(0, 1), (0, -1), (1, 0), (-1, 0)], [(1, 1), (1, -1), (-1, 1), (-1, -1)]
_JUMPS = [(x, y) for x in (-2, -1, 1, 2) for y in (-2, -1, 1, 2) if abs(x) != abs(y)]
_SQUARES = [(file, rank) for file in range(8) for rank in range(8)]
# Where White's or Red's pieces may stand, if not anywhere. Of a soldier's two points at home, either may be taken.
_HOMES = {
    ("chess", "P"): [point for point in _SQUARES if 0 < point[1] < 7],
    ("xiangqi", "K"): PALACE_POINTS,
    ("xiangqi", "A"): ADVISOR_POINTS,
    ("xiangqi", "B"): ELEPHANT_POINTS,
    ("xiangqi", "P"): [(x, y) for x, y in POINTS if y > 4 or x % 2 == 0 and y == 3 + x // 2 % 2],
}


class _Sketch:
    """Black moves last, so that White's moves are the ones under test. Half of all sketches are mirrored afterwards."""

    def __init__(self, game: GameSpec, random: Random, chess960: bool) -> None:
        self.game, self.random, self.chess960 = game, random, chess960
        self.points = _SQUARES if game is CHESS else POINTS
        self.pieces: dict[Point, str] = {}
        self.left = Counter(_SETS[game.name] + _SETS[game.name].lower())
        self.rights, self.last_move = "", ""

    def put(self, letters: str, choices: Iterable[Point] | None = None) -> Point | None:
        """Put one of these pieces on one of these points, if any fits."""
        letter = self.random.choice(letters)
        homes = _HOMES.get((self.game.name, letter.upper()), self.points)
        allowed = {(x, y if letter.isupper() else self.game.ranks - 1 - y) for x, y in homes} - self.pieces.keys()
        if self.game is CHESS and letter in "Bb":  # two on one colour would take a promotion
            taken = {sum(point) % 2 for point, piece in self.pieces.items() if piece == letter}
            allowed = {point for point in allowed if sum(point) % 2 not in taken}
        free = [point for point in (self.points if choices is None else choices) if point in allowed]
        if not free or not self.left[letter]:
            return None
        self.pieces[point := self.random.choice(free)] = letter
        self.left[letter] -= 1
        return point

    def king(self, letter: str = "K") -> Point:
        """The king's point. It is put anywhere if it has none yet."""
        self.put(letter)
        return next(point for point, piece in self.pieces.items() if piece == letter)

    def ray(self, point: Point, step: Point) -> list[Point]:
        points = ((point[0] + n * step[0], point[1] + n * step[1]) for n in range(1, self.game.ranks))
        return [(x, y) for x, y in points if 0 <= x < self.game.files and 0 <= y < self.game.ranks]

    def line_up(self, point: Point, step: Point, *pieces: str) -> None:
        """Put pieces along a line, each further from the point than the one before."""
        ray = self.ray(point, step)
        places = sorted(self.random.sample(range(len(ray)), min(len(pieces), len(ray))))
        for letters, place in zip(pieces, places, strict=False):
            self.put(letters, [ray[place]])

    def board(self) -> Board:
        """Raises PositionError if it is broken."""
        self.king("K"), self.king("k")
        letters = {y * self.game.files + x: piece for (x, y), piece in self.pieces.items() if piece}
        fen = f"{placement(self.game, letters)} b {self.rights or '-'} - 0 1"
        return board_at(Position.from_fen(fen, game=self.game.name, chess960=self.chess960))


def _around(point: Point, steps: Iterable[Point]) -> list[Point]:
    return [(point[0] + x, point[1] + y) for x, y in steps]


def _sliders(step: Point) -> str:
    return "qrr" if step in _STRAIGHT else "qbb"


def _en_passant(sketch: _Sketch) -> None:
    """The king and a slider are in line through a square that the push or the capture changes."""
    random, file = sketch.random, sketch.random.randrange(8)
    origin, skipped, landing = (file, 6), (file, 5), (file, 4)
    sketch.put("p", [origin])
    sketch.pieces |= {skipped: "", landing: ""}  # kept empty
    sketch.last_move = "{0}7{0}5".format("abcdefgh"[file])
    takers = [sketch.put("P", _around(landing, _STRAIGHT[2:])) for _ in range(random.choice((1, 1, 2)))]
    if random.random() < 0.2:
        sketch.put("K", _around(landing, [(1, -1), (-1, -1)]))  # the pawn will give check
    pivot = random.choice([origin, skipped, landing, takers[0] or landing, takers[0] or landing])
    x, y = random.choice(_STRAIGHT + _STRAIGHT[2:] + _DIAGONAL)
    sketch.put("K", sketch.ray(pivot, (-x, -y)))
    sketch.put(_sliders((x, y)), sketch.ray(pivot, (x, y)))


def _castling(sketch: _Sketch) -> None:
    random = sketch.random
    king = random.randrange(1, 7) if sketch.chess960 else 4
    rooks = (random.randrange(king + 1, 8), random.randrange(king)) if sketch.chess960 else (7, 0)
    for case, rank in ((str.upper, 0), (str.lower, 7))[: random.choice((1, 2, 2))]:
        sketch.put(case("k"), [(king, rank)])
        for rook, right in zip(rooks, "kq", strict=True):
            sketch.put(case("r"), [(rook, rank)])
            sketch.rights += case("abcdefgh"[rook] if sketch.chess960 else right) * (random.random() < 0.85)
    sketch.put("pppnk", [(file, rank) for file in range(8) for rank in (1, 2)])
    sketch.put("BBNQP", [(file, rank) for file in range(8) for rank in range(2, 7)])
    sketch.put("qrbb")


def _promotions(sketch: _Sketch) -> None:
    for _ in range(sketch.random.randint(1, 3)):
        if pawn := sketch.put("P", [(file, 6) for file in range(8)]):
            sketch.put("rnbq", _around(pawn, [(-1, 1), (0, 1), (1, 1)]))
            x, y = sketch.random.choice(_STRAIGHT + _DIAGONAL)
            sketch.put("K", sketch.ray(pawn, (-x, -y)))
            sketch.put(_sliders((x, y)), sketch.ray(pawn, (x, y)))


def _pins(sketch: _Sketch) -> None:
    """Sketch pins. With a black piece in between, one is a discovered check in the making."""
    for step in sketch.random.sample(_STRAIGHT + _DIAGONAL, sketch.random.randint(1, 4)):
        sketch.line_up(sketch.king(), step, sketch.random.choice(("PPPNBRQ", "nnbrp")), _sliders(step))


def _screens(sketch: _Sketch) -> None:
    for step in sketch.random.sample([*_STRAIGHT, (0, 1)], 3):
        screens = ["RNCPABrncp"] * sketch.random.choice((0, 1, 1, 2, 2, 3))
        sketch.line_up(sketch.king(), step, *screens, "ccr")


def _legs(sketch: _Sketch) -> None:
    for _ in range(2):
        sketch.put("n", _around(sketch.king(), _JUMPS))
        sketch.put("RNCAABrc", _around(sketch.king(), _DIAGONAL))
        for piece, steps in (("N", _STRAIGHT), ("B", _DIAGONAL)):
            sketch.put("RCPrcp", _around(sketch.put(piece) or sketch.king(), steps))
    sketch.put("p", _around(sketch.king(), _STRAIGHT + _DIAGONAL))


def _facing(sketch: _Sketch) -> None:
    file = sketch.king()[0]
    sketch.put("k", [(x, y) for x, y in POINTS if abs(x - file) == (sketch.random.random() < 0.3)])
    for _ in range(sketch.random.choice((1, 1, 2))):
        sketch.put("RNCPABrncp", [(x, y) for x, y in POINTS if x == file])


_THEMES: dict[str, list[Callable[[_Sketch], None]]] = {
    "chess": [_en_passant, _castling, _pins, _en_passant, _promotions, _castling],
    "xiangqi": [_screens, _legs, _facing],
}


def _checks_given(board: Board, move: Move) -> int:
    board.push(move)
    checks = len(board.checkers())
    board.pop()
    return checks


def _finished(sketch: _Sketch) -> Position | None:
    random = sketch.random
    sketch.king("K"), sketch.king("k")
    for _ in range(random.choice((0, 2, 4, 8, 20))):
        sketch.put("".join(+sketch.left) or "K")
    with suppress(PositionError):
        board = sketch.board()
        moves = [move for move in sorted(board.legal_moves, key=str) if move.uci().startswith(sketch.last_move)]
        if board.is_check() or not moves:
            return None
        random.shuffle(moves)
        checks = {move: _checks_given(board, move) for move in moves}
        best = max(moves, key=checks.__getitem__)
        board.push(best if random.random() < (0.2, 0.25, 0.8)[min(checks[best], 2)] else moves[0])
        return (board.mirror() if random.random() < 0.5 else board)._position()
    return None


def invented_positions(game: GameSpec, seed: int, chess960: bool) -> Iterator[Position]:
    """An endless stream of positions. The same seed gives the same ones."""
    random = Random(seed)
    for theme in cycle(_THEMES[game.name]):
        position = None
        while position is None:
            theme(sketch := _Sketch(game, random, chess960))
            position = _finished(sketch)
        yield position
