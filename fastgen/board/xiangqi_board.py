"""The xiangqi board: its limit on moves without a capture, and writing WXF and Chinese."""

from typing import ClassVar, NamedTuple

from fastgen.board.base import Board
from fastgen.board.move import Move
from fastgen.board.pictures import xiangqi as pictures
from fastgen.board.pictures.scene import Painter
from fastgen.spec.endings import SIXTY_MOVES
from fastgen.spec.errors import public
from fastgen.spec.limits import checked_flag, whole_number
from fastgen.spec.pieces import Piece, PieceType, Side
from fastgen.spec.xiangqi import FILES, XIANGQI

_CHARACTERS = dict(zip("KABNRCPkabnrcp", "帅仕相马车炮兵将士象马车炮卒", strict=True))
_TRADITIONAL = str.maketrans("帅将马车进后", "帥將馬車進後")
_NUMERALS = {
    Side.RED: " 一二三四五六七八九",
    Side.BLACK: "".join(chr(ord("\N{FULLWIDTH DIGIT ZERO}") + n) for n in range(10)),
}
_DIRECTIONS = {"+": "进", "-": "退", "=": "平"}
_PLACES = {2: "前后", 3: "前中后"}  # by the height of the stack
_DIAGONAL_MOVERS = PieceType.ADVISOR, PieceType.ELEPHANT


class _Description(NamedTuple):
    """A move as its side sees it. A stack is two or more like pieces on a file; places count from the front."""

    piece: Piece
    file: int
    stacks: list[list[int]]  # from right to left
    height: int  # 1 if the file alone names the piece
    place: int
    direction: str
    number: int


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

    def _describe(self, move: Move) -> _Description:
        piece = self.piece_at(move.from_square)
        assert piece is not None

        def file_number(square: int) -> int:
            return FILES - square % FILES if piece.color else square % FILES + 1

        files: dict[int, list[int]] = {}
        for square in sorted(self.pieces(*piece), reverse=bool(piece.color)):
            files.setdefault(file_number(square), []).append(square)
        file = file_number(move.from_square)
        # The direction tells two advisors or elephants apart.
        stack = [move.from_square] if piece.piece_type in _DIAGONAL_MOVERS else files[file]
        ranks = (move.to_square // FILES - move.from_square // FILES) * (1 if piece.color else -1)
        names_file = ranks == 0 or piece.piece_type in (PieceType.HORSE, *_DIAGONAL_MOVERS)
        return _Description(
            piece,
            file,
            [squares for _, squares in sorted(files.items()) if len(squares) > 1],
            len(stack),
            stack.index(move.from_square),
            "+" if ranks > 0 else "-" if ranks < 0 else "=",
            file_number(move.to_square) if names_file else abs(ranks),
        )

    def wxf(self, move: Move | str) -> str:
        """A legal move in WXF notation: C2=5."""
        return self._text(move)

    def chinese(self, move: Move | str, *, traditional: bool = False) -> str:
        """A legal move in Chinese notation: 炮二平五."""
        traditional = checked_flag("traditional", traditional)
        if not (move := self._legal(move)):
            return "--"
        piece, file, stacks, height, place, direction, number = self._describe(move)
        name, numerals = _CHARACTERS[piece.symbol()], _NUMERALS[piece.color]
        if height == 1:
            mover = name + numerals[file]
        elif height in _PLACES and len(stacks) == 1:
            mover = _PLACES[height][place] + name
        else:
            mover = (
                _NUMERALS[Side.RED][[square for stack in stacks for square in stack].index(move.from_square) + 1] + name
            )
        text = mover + _DIRECTIONS[direction] + numerals[number]
        return text.translate(_TRADITIONAL) if traditional else text
