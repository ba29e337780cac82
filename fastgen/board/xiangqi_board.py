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
    """A board for xiangqi. It has all the methods of `Board`, and those below.

    >>> board = fastgen.XiangqiBoard("startpos moves 炮二平五")
    >>> board.wxf("h9g7"), board.chinese("h9g7")
    ('H8+7', '马８进７')

    Args:
        fen: A FEN, "FEN moves ..." or a line of EPD. By default, the start position.
        no_capture_limit: The game is drawn after this many plies without a capture. None is no limit.

    Raises:
        FenError: The text is not a FEN.
        PositionError: The rules do not allow the position.
        IllegalMoveError: One of the moves is illegal. Other bad moves raise as in `parse_move`.
    """

    __slots__ = ("_no_capture_limit",)  # pickles hold it under this name
    _pictures: ClassVar[Painter] = pictures

    def __init__(self, fen: str | None = None, *, no_capture_limit: int | None = SIXTY_MOVES) -> None:
        is_checked = no_capture_limit is SIXTY_MOVES or no_capture_limit is None
        self._no_capture_limit = (
            no_capture_limit if is_checked else whole_number("no_capture_limit", no_capture_limit, 1)
        )
        self._start_from(fen)

    @property
    def no_capture_limit(self) -> int | None:
        """The number of plies without a capture that draws the game, or None."""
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
        """A legal move in Chinese notation: 炮二平五. The characters are simplified unless `traditional`."""
        text = self._text(move, questions.CHINESE, "utf-16-le")
        return text.translate(_TRADITIONAL) if checked_flag("traditional", traditional) else text
