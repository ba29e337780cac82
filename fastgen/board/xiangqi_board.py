"""The xiangqi board: its limit on moves without a capture, and its notations."""

from typing import ClassVar

from fastgen.board.base import Board
from fastgen.board.move import Move
from fastgen.board.pictures import xiangqi as pictures
from fastgen.board.pictures.scene import Painter
from fastgen.spec import board as questions
from fastgen.spec.endings import SIXTY_MOVES
from fastgen.spec.errors import public
from fastgen.spec.limits import checked_flag, whole_number
from fastgen.spec.xiangqi import XIANGQI

_TRADITIONAL = str.maketrans("帅将马车进后", "帥將馬車進後")


@public
class XiangqiBoard(Board, _game=XIANGQI):
    """A game of xiangqi, from the start position, a FEN or "FEN moves ...".

    A bad FEN raises FenError or PositionError. The game is drawn after `no_capture_limit` plies without a capture;
    None means never.
    """

    __slots__ = ("_no_capture_limit",)  # pickles hold it under this name
    _pictures: ClassVar[Painter] = pictures

    def __init__(self, fen: str | None = None, *, no_capture_limit: int | None = SIXTY_MOVES) -> None:
        self._no_capture_limit = (
            None if no_capture_limit is None else whole_number("no_capture_limit", no_capture_limit, 1)
        )
        self._start_from(fen)

    @property
    def no_capture_limit(self) -> int | None:
        return self._no_capture_limit

    def __repr__(self) -> str:
        option = f", no_capture_limit={self._no_capture_limit}" * (self._no_capture_limit != SIXTY_MOVES)
        return f"{type(self).__name__}({self.fen()!r}{option})"

    def _drawing_clock(self) -> int | None:
        return self._no_capture_limit

    def wxf(self, move: Move | str) -> str:
        """A legal move in WXF notation: C2=5."""
        return self._text(move, questions.WXF)

    def chinese(self, move: Move | str, *, traditional: bool = False) -> str:
        """A legal move in Chinese notation: 炮二平五."""
        text = self._text(move, questions.CHINESE, "utf-16-le")
        return text.translate(_TRADITIONAL) if checked_flag("traditional", traditional) else text
