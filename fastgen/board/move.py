"""Moves as Python objects. Each exists once, so that listing moves allocates none."""

from dataclasses import dataclass
from typing import Any

from fastgen.board.origins import is_move_like
from fastgen.runtime.sharing import immortal
from fastgen.spec.errors import ArgumentError, check_version, public
from fastgen.spec.game import GameSpec
from fastgen.spec.games import GAMES
from fastgen.spec.pieces import PieceType
from fastgen.spec.records import MOVE_CODES, NULL_MOVE

PICKLE_VERSION = 1
_PROMOTIONS = {"n": PieceType.KNIGHT, "b": PieceType.BISHOP, "r": PieceType.ROOK, "q": PieceType.QUEEN}


@public
@dataclass(frozen=True, slots=True, init=False, eq=False)
class Move:
    """A move. You get one from a board: `legal_moves`, `parse_move`, `find_move` or `move`.

    Two moves of one game are equal if their coordinates are. A chess move also equals python-chess's same move, and
    python-chess takes it.

    Attributes:
        from_square: The number of the square that the piece leaves.
        to_square: The number of the square that it goes to. In Chess960, castling goes to the rook.
        promotion: The type that a pawn becomes, or None.
        code: The move as [a 16-bit number](../boards.md#move-codes), for arrays and compiled code.
        drop: Always None. python-chess asks each move for it.
    """

    code: int
    from_square: int
    to_square: int
    promotion: PieceType | None
    _text: str
    _game: str | None  # None: the null move, which both games share
    _chess960: bool
    drop = None

    def __init__(self, *arguments: Any, **options: Any) -> None:
        raise ArgumentError("a Move comes from a board: use legal_moves, parse_move(text) or move(code)")

    @staticmethod
    def null() -> "Move":
        """The null move, which only passes the turn. It is false, and never among the legal moves."""
        return _NULL

    def uci(self) -> str:
        """The move's coordinates, such as e7e8q: UCI in chess, ICCS in xiangqi. `str(move)` is the same."""
        return self._text

    __str__ = uci

    def __repr__(self) -> str:
        return f"<Move {self._text}>"

    def __bool__(self) -> bool:
        return self.code != NULL_MOVE

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Move):
            return self._text == other._text and self._game == other._game
        if is_move_like(other):
            theirs: Any = other
            is_on_board = max(theirs.from_square, theirs.to_square) < len(GAMES["chess"].squares)
            return self._game != "xiangqi" and is_on_board and self._text == theirs.uci()
        return NotImplemented

    def __hash__(self) -> int:
        return hash((self.from_square, self.to_square, self.promotion, None))  # as python-chess's equal move has it

    def __reduce__(self) -> tuple[Any, ...]:
        return Move._restore, (PICKLE_VERSION, self._game, self._chess960, self.code)

    @staticmethod
    def _restore(version: int, *state: Any) -> "Move | None":
        check_version("a pickled move", version, PICKLE_VERSION)
        game, chess960, code = state
        return _NULL if game is None else move_table(GAMES[game], chess960)[code]


Move._restore.__module__ = Move.__module__  # pickles name it, and must outlive this file


def _new_move(*values: Any) -> Move:
    move = object.__new__(Move)
    for name, value in zip(Move.__slots__, values, strict=True):
        object.__setattr__(move, name, value)
    return immortal(move)


_NULL = _new_move(NULL_MOVE, 0, 0, None, "0000", None, False)
_TABLES: dict[tuple[GameSpec, bool], tuple[Move | None, ...]] = {}  # boards hold their addresses: never drop one


def move_table(game: GameSpec, chess960: bool) -> tuple[Move | None, ...]:
    """The move for each 16-bit code, or None."""
    if (game, chess960) not in _TABLES:
        moves: list[Move | None] = [None] * MOVE_CODES
        moves[NULL_MOVE] = _NULL
        for code in game.possible_moves():
            text = game.move_text(code, chess960)
            origin, target = game.squares[text[:2]], game.squares[text[2:4]]
            moves[code] = _new_move(code, origin, target, _PROMOTIONS.get(text[4:]), text, game.name, chess960)
        _TABLES.setdefault((game, chess960), tuple(moves))
    return _TABLES[game, chess960]
