"""The chess board: claims of a draw, Chess960 set-ups, and algebraic notation."""

from itertools import combinations
from typing import Any, ClassVar, Self

from fastgen.board.base import Board
from fastgen.board.move import Move
from fastgen.board.pictures import chess as pictures
from fastgen.board.pictures.scene import Painter
from fastgen.spec import board as questions
from fastgen.spec.chess import CASTLING, CHESS, EN_PASSANT, FLAG_SHIFT
from fastgen.spec.endings import FIFTY_MOVES, SEVENTYFIVE_MOVES
from fastgen.spec.errors import public
from fastgen.spec.limits import checked_flag, whole_number
from fastgen.spec.pieces import PieceType, Side
from fastgen.spec.square_set import SquareSet

_KNIGHT_PLACES = list(combinations(range(5), 2))
_FIGURINES = str.maketrans("KQRBN", "♔♕♖♗♘")


def _back_rank(number: int) -> str:
    """Scharnagl's numbering: its digits place the bishops, then the queen and knights on what is free."""
    number, light = divmod(number, 4)
    number, dark = divmod(number, 4)
    knights, queen = divmod(number, 6)
    rank = list("rkr")
    for place in _KNIGHT_PLACES[knights]:
        rank.insert(place, "n")
    rank.insert(queen, "q")
    for place in sorted((2 * light + 1, 2 * dark)):
        rank.insert(place, "b")
    return "".join(rank)


@public
class ChessBoard(Board, _game=CHESS):
    """A board for chess or Chess960. It has all the methods of `Board`, and those below.

    >>> board = fastgen.ChessBoard("startpos moves e2e4")
    >>> board.push("c5")
    >>> board.move_stack, board.san("g1f3")
    ([<Move e2e4>, <Move c7c5>], 'Nf3')

    Args:
        fen: A FEN, "FEN moves ...", a line of EPD or a python-chess board. By default, the start position.
        chess960: Read `KQkq` as Chess960 rights. A FEN with file letters among its rights is Chess960 anyway.

    Raises:
        FenError: The text is not a FEN.
        PositionError: The rules do not allow the position.
        IllegalMoveError: One of the moves is illegal. Other bad moves raise as in `parse_move`.
    """

    __slots__ = ()
    _pictures: ClassVar[Painter] = pictures

    def __init__(self, fen: Any = None, *, chess960: bool = False) -> None:
        self._start_from(fen, chess960)

    @classmethod
    def from_chess960_pos(cls, number: int) -> Self:
        """The Chess960 start position with a number from 0 to 959. 518 is the usual one."""
        rank = _back_rank(whole_number("a Chess960 position's number", number, 0, 959))
        return cls(f"{rank}/pppppppp/8/8/8/8/PPPPPPPP/{rank.upper()} w KQkq - 0 1", chess960=True)

    @property
    def chess960(self) -> bool:
        """Whether the game is Chess960."""
        return self._position().chess960

    @property
    def castling_rights(self) -> SquareSet:
        """The squares of the rooks that have not lost their right to castle."""
        return SquareSet(self._ask(questions.CASTLING_ROOKS))

    def _wings(self, color: Side | int) -> set[bool]:
        king = self.king(color)
        return {rook > king for rook in self.castling_rights & self.pieces(PieceType.ROOK, color)}

    def has_kingside_castling_rights(self, color: Side | int) -> bool:
        """Whether that side has kept its right to castle short."""
        return True in self._wings(color)

    def has_queenside_castling_rights(self, color: Side | int) -> bool:
        """Whether that side has kept its right to castle long."""
        return False in self._wings(color)

    @property
    def en_passant_square(self) -> int | None:
        """The target square of a legal en passant capture, or None."""
        return next((move.to_square for move in self.legal_captures if move.code >> FLAG_SHIFT == EN_PASSANT), None)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.fen()!r}{', chess960=True' * self.chess960})"

    def is_castling(self, move: Move | str) -> bool:
        """Whether a legal move is castling."""
        return self._legal(move).code >> FLAG_SHIFT == CASTLING

    def is_en_passant(self, move: Move | str) -> bool:
        """Whether a legal move captures en passant."""
        return self._legal(move).code >> FLAG_SHIFT == EN_PASSANT

    def _drawing_clock(self) -> int:
        return SEVENTYFIVE_MOVES

    def claimable_draws(self) -> list[str]:
        """Which of "fifty_moves" and "threefold_repetition" may be claimed in this position. It looks no move ahead."""
        claims = {"fifty_moves": self.halfmove_clock >= FIFTY_MOVES, "threefold_repetition": self.is_repetition(3)}
        return [reason for reason, holds in claims.items() if holds and self._ask(questions.MOVE_COUNT)]

    def san(self, move: Move | str, *, figurine: bool = False) -> str:
        """A legal move in standard algebraic notation: Nf3, or with `figurine` ♘f3."""
        text = self._text(move, questions.SAN)
        return text if figurine is False or not checked_flag("figurine", figurine) else text.translate(_FIGURINES)

    def lan(self, move: Move | str, *, figurine: bool = False) -> str:
        """A legal move in long algebraic notation: Ng1-f3, or with `figurine` ♘g1-f3."""
        text = self._text(move, questions.LAN)
        return text.translate(_FIGURINES) if checked_flag("figurine", figurine) else text

    def parse_san(self, text: str) -> Move:
        """The same as `parse_move`, under python-chess's name. It reads any notation."""
        return self.parse_move(text)

    def push_san(self, text: str) -> Move:
        """Play a move given as text in any notation, and return it. The name is python-chess's."""
        move = self.parse_move(text)
        self.push(move)
        return move

    def parse_uci(self, text: str) -> Move:
        """The same as `parse_san`."""
        return self.parse_move(text)

    def push_uci(self, text: str) -> Move:
        """The same as `push_san`."""
        return ChessBoard.push_san(self, text)
