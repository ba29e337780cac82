"""What the boards of both games can tell."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from fastgen.board import editing
from fastgen.board.move import Move
from fastgen.board.origins import is_move_like
from fastgen.board.pictures.scene import Arrow, Painter, Scene, checked_colour
from fastgen.board.stack import MoveStack
from fastgen.runtime.parts.board import answer, get_property, judge
from fastgen.runtime.sharing import immortal
from fastgen.spec import board as questions
from fastgen.spec.board import Objects, Quick, QuickProperty
from fastgen.spec.endings import DRAW, GOES_ON, LOSS, REASONS, REPETITION, WIN, XIANGQI_DRAWS, Outcome
from fastgen.spec.errors import ArgumentError, public, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.limits import checked_flag, is_iterable, whole_number
from fastgen.spec.pieces import Piece, PieceType, Side
from fastgen.spec.records import FIRST, KIND_BITS, MOVE_CODES, PIECE_CODES, SECOND
from fastgen.spec.square_set import SquareSet

Square = int | str
SIDES = Side.WHITE, Side.BLACK  # by the kernels' numbers
_MOST_REPETITIONS = 1 << 31
_SVG_SIZES = 16, 16384


def kernel_side(side: object) -> int:
    is_number = type(side) is int or isinstance(side, np.integer)  # PieceType.PAWN is 1 too, but no side
    if not (isinstance(side, Side | bool | np.bool_) or is_number and side in (0, 1)):
        raise ArgumentError(f"a side is Side.WHITE or Side.RED (1), or Side.BLACK (0), not {quote(side)}")
    return FIRST if side else SECOND


def _objects_of(cls: type["Board"]) -> Objects:
    pieces = tuple(immortal(cls._game.pieces.get(code)) for code in range(PIECE_CODES))
    types = tuple(piece and immortal(piece.piece_type) for piece in pieces)
    colors = tuple(piece and immortal(piece.color) for piece in pieces)
    return Objects(pieces, types, colors, tuple(getattr(cls, method.name, None) for method in Quick))


@public
class Board(MoveStack, ABC):
    """A position and the moves that led to it. This is the base class: make a `ChessBoard` or a `XiangqiBoard`.

    A square is a name such as "e4", or its number. A side is a `Side`, or 1 and 0, or True and False. A move is a
    `Move`, or text in any notation of the game. Two boards are equal if their FENs are. They are not hashable.

    Raises:
        ArgumentError: From any method, for a bad square, side or option.
        IllegalMoveError: From any method that needs a legal move. See `parse_move` for the errors in reading text.
    """

    __slots__ = ()
    _pictures: ClassVar[Painter]

    def __init_subclass__(cls, _game: GameSpec | None = None, **options: Any) -> None:
        super().__init_subclass__(_game, **options)
        if _game is not None:
            cls._objects = _objects_of(cls)
            cls._override({each.name: answer[each] for each in Quick if hasattr(cls, each.name)})
            cls._override({each.name: get_property[each] for each in QuickProperty})

    @property
    def game(self) -> str:
        """Either "chess" or "xiangqi"."""
        return self._game.name

    @property
    def turn(self) -> Side:
        """The side to move, which is true for White or Red."""
        return SIDES[self._ask(questions.TURN)]

    @property
    def key(self) -> int:
        """A 64-bit hash of the position that never changes between releases. In chess, the Polyglot key."""
        return self._ask(questions.KEY)

    @property
    def halfmove_clock(self) -> int:
        """The plies since the last capture or, in chess, pawn move."""
        return self._ask(questions.HALFMOVE_CLOCK)

    @property
    def fullmove_number(self) -> int:
        """The move number. It starts at 1, and grows after each of Black's moves."""
        return self._ask(questions.FULLMOVE_NUMBER)

    def ply(self) -> int:
        """The number of plies since the start of the game, worked out from the move number and the turn."""
        return 2 * (self.fullmove_number - 1) + self._ask(questions.TURN)

    @classmethod
    def parse_square(cls, square: Square) -> int:
        """The number of a square: 8 * rank + file in chess, 9 * rank + file in xiangqi."""
        squares = cls._game.squares
        if type(square) is int and 0 <= square < len(squares):
            return square
        if not isinstance(square, str):
            return whole_number("a square", square, 0, len(squares) - 1)
        if square.lower() not in squares:
            raise ArgumentError(
                f"{quote(square)} is no {cls._game.name} square: they run from {min(squares)} to {max(squares)}"
            )
        return squares[square.lower()]

    @classmethod
    def square_name(cls, square: Square) -> str:
        """The name of a square, such as "e4". Xiangqi's ranks are 0 to 9."""
        return cls._game.square_name(cls.parse_square(square))

    def piece_at(self, square: Square) -> Piece | None:
        """The piece on a square, or None."""
        return self._game.pieces.get(self._ask(questions.PIECE_AT | self.parse_square(square)))

    def piece_type_at(self, square: Square) -> PieceType | None:
        """The type of the piece on a square, or None."""
        return None if (piece := Board.piece_at(self, square)) is None else piece.piece_type

    def color_at(self, square: Square) -> Side | None:
        """The side whose piece stands on a square, or None."""
        return None if (piece := Board.piece_at(self, square)) is None else piece.color

    def piece_map(self) -> dict[int, Piece]:
        """The piece on each occupied square, by the square's number."""
        return {square: piece for square in self.occupied if (piece := self.piece_at(square))}

    def pieces(self, piece_type: PieceType, color: Side | int) -> SquareSet:
        """The squares of that side's pieces of one type. A type from the other game raises ArgumentError."""
        kind = self._game.kinds.get(piece_type) if isinstance(piece_type, int | np.integer) else None
        if kind is None:
            raise ArgumentError(f"{quote(piece_type)} is not a PieceType of {self.game}")
        return SquareSet(self._ask(questions.SQUARES_WITH | kind | kernel_side(color) << KIND_BITS))

    @property
    def occupied_co(self) -> tuple[SquareSet, SquareSet]:
        """The squares of Black's pieces and of White's or Red's, so that `occupied_co[side]` picks one."""
        black = self._ask(questions.SQUARES_WITH | SECOND << KIND_BITS)
        return SquareSet(black), SquareSet(self._ask(questions.SQUARES_WITH | FIRST << KIND_BITS))

    @property
    def occupied(self) -> SquareSet:
        """The squares of all pieces."""
        black, white = self.occupied_co
        return black | white

    def king(self, color: Side | int) -> int:
        """The square of that side's king or general."""
        return self.pieces(PieceType.KING, color).bit_length() - 1

    def attacks(self, square: Square) -> SquareSet:
        """The squares on which the piece on `square` could capture, if an enemy stood there.

        For a cannon those lie behind its screens. Pins are ignored, and so is the rule against facing generals.
        """
        return SquareSet(self._ask(questions.ATTACKS_FROM | self.parse_square(square)))

    def attackers(self, color: Side | int, square: Square) -> SquareSet:
        """The squares of that side's pieces that attack a square, in the sense of `attacks`.

        >>> board = fastgen.ChessBoard()
        >>> [board.square_name(square) for square in board.attackers(fastgen.Side.WHITE, "f3")]
        ['g1', 'e2', 'g2']
        """
        return SquareSet(self._ask(questions.ATTACKERS_OF | self.parse_square(square) << 1 | kernel_side(color)))

    def is_attacked_by(self, color: Side | int, square: Square) -> bool:
        """Whether that side has any `attackers` of the square."""
        return bool(self.attackers(color, square))

    def checkers(self) -> SquareSet:
        """The squares of the pieces that give check."""
        return SquareSet(self._ask(questions.CHECKERS))

    def pinned(self, color: Side | int) -> SquareSet:
        """The squares of that side's pieces whose removal would uncover an attack on their own king.

        In xiangqi that includes a piece on a horse's leg, either of two pieces between a cannon and the general, and
        the only piece between the generals.
        """
        return SquareSet(self._ask(questions.PINNED | kernel_side(color)))

    def is_pinned(self, color: Side | int, square: Square) -> bool:
        """Whether the square is among those `pinned` for that side."""
        return self.parse_square(square) in self.pinned(color)

    def legal_moves_from(self, square: Square) -> list[Move]:
        """The legal moves of the piece on a square."""
        origin = self.parse_square(square)
        return [move for move in self.legal_moves if move.from_square == origin]

    def find_move(self, from_square: Square, to_square: Square, promotion: PieceType | int | None = None) -> Move:
        """The legal move from one square to another. A pawn becomes a queen, unless `promotion` names another type.

        To castle, give the king's target or the rook's square. In Chess960, a plain king move to that square is
        preferred.

        Raises:
            IllegalMoveError: There is no such move.
        """
        origin, target = self.square_name(from_square), self.square_name(to_square)
        if promotion is not None:
            promotion = PieceType(whole_number("promotion", promotion, min(PieceType), max(PieceType)))
        moves = self.legal_moves_from(from_square)
        for chess960 in (self._position().chess960, True, False):
            for move in moves:
                is_wanted = move.promotion == promotion or promotion is None and move.promotion == PieceType.QUEEN
                if is_wanted and self._game.move_text(move.code, chess960)[2:4] == target:
                    return move
        raise self._position().illegal(origin + target + (Piece(promotion, Side.BLACK).symbol() if promotion else ""))

    def _text(self, move: Move | str, notation: int, encoding: str = "ascii") -> str:
        packed = self._ask(questions.MOVE_TEXT | notation * MOVE_CODES | self._legal(move).code)
        return packed.to_bytes(16, "little")[:8].decode(encoding).rstrip("\0") or "--"

    def is_capture(self, move: Move | str) -> bool:
        """Whether a legal move takes a piece. En passant does."""
        return bool(self._ask(questions.IS_CAPTURE | self._legal(move).code))

    def gives_check(self, move: Move | str) -> bool:
        """Whether a legal move gives check."""
        return self._ask(questions.EFFECT | self._legal(move).code) >= questions.CHECK

    def is_check(self) -> bool:
        """Whether the side to move is in check."""
        return self._ask(questions.CHECKERS) != 0

    def is_checkmate(self) -> bool:
        """Whether the side to move is in check and has no legal move."""
        return self.is_check() and not self._ask(questions.MOVE_COUNT)

    def is_stalemate(self) -> bool:
        """Whether the side to move has no legal move, but is not in check. In xiangqi that loses."""
        return not self._ask(questions.MOVE_COUNT) and not self.is_check()

    def is_insufficient_material(self) -> bool:
        """Whether the game is drawn for lack of pieces, by [the rules](../rules.md)."""
        return self._ask(questions.LACKS_MATERIAL) != 0

    def is_repetition(self, count: int = 3) -> bool:
        """Whether the position has occurred `count` times on this board, the present one included."""
        return self._ask(questions.OCCURRENCE | whole_number("count", count, 1, _MOST_REPETITIONS)) != 0

    @abstractmethod
    def _drawing_clock(self) -> int | None:
        """The halfmove clock at which the game is drawn without a claim, if there is one."""

    def _outcome(self) -> Outcome | None:
        answer = self._ask(questions.ENDING | min(self._drawing_clock() or questions.ARGUMENT, questions.ARGUMENT))
        if answer == GOES_ON:
            return None
        reason, score = answer & ~questions.LOST, LOSS if answer & questions.LOST else DRAW
        if reason == REPETITION:
            board = self.copy()  # the kernel needs a span that no other thread changes meanwhile
            if not (occurrence := board._ask(questions.OCCURRENCE | XIANGQI_DRAWS.occurrences)):
                return board._outcome()
            span = board._ask(questions.PLY) + 1 - occurrence
            reason, score = judge[self._game](board.stack(1), board.history_keys(), span)
        return Outcome(
            str(REASONS[reason]), None if score == DRAW else self.turn if score == WIN else Side(not self.turn)
        )

    def claimable_draws(self) -> list[str]:
        """The draws that a player may claim now: "fifty_moves" and "threefold_repetition". Xiangqi has none."""
        return []

    def outcome(self, *, claim_draw: bool = False) -> Outcome | None:
        """How the game has ended in this position, or None if it goes on.

        [The rules](../rules.md) list the reasons. With `claim_draw`, a draw that may be claimed ends the game too.

        >>> fastgen.ChessBoard("startpos moves f3 e5 g4 Qh4").outcome()
        <Outcome 0-1 checkmate>
        """
        claim_draw, outcome = claim_draw is not False and checked_flag("claim_draw", claim_draw), self._outcome()
        if outcome is None and claim_draw and (claims := self.claimable_draws()):
            return Outcome(claims[0], None)
        return outcome

    def is_game_over(self, *, claim_draw: bool = False) -> bool:
        """Whether there is an `outcome`."""
        return self.outcome(claim_draw=claim_draw) is not None

    def result(self, *, claim_draw: bool = False) -> str:
        """The result of the `outcome`: "1-0", "0-1" or "1/2-1/2". It is "*" while the game goes on."""
        outcome = self.outcome(claim_draw=claim_draw)
        return outcome.result if outcome else "*"

    def _letters(self) -> dict[int, str]:
        return {square: piece.symbol() for square, piece in self.piece_map().items()}

    def mirror(self) -> Self:
        """A new board with the colours swapped and the ranks reversed. It has no earlier moves."""
        return self._sibling_at(editing.mirrored(self._position()))

    def replace(self, pieces: Mapping[Any, Any] | None = None, turn: Side | int | None = None) -> Self:
        """A new board with other pieces on some squares, or another side to move. It has no earlier moves.

        Castling and en passant rights that no longer hold are dropped.

        >>> fastgen.ChessBoard().replace({"e4": "N", "h1": None}).fen()
        'rnbqkbnr/pppppppp/8/8/4N3/8/PPPPPPPP/RNBQKBN1 w Qkq - 0 1'

        Args:
            pieces: For each square to change, a `Piece`, a FEN letter, or None to empty it.
            turn: The side to move. By default it stays.

        Raises:
            PositionError: The rules do not allow the new position.
        """
        if not isinstance(pieces, Mapping | None):
            raise ArgumentError(f"pieces must be a dict such as {{'e4': 'N', 'h1': None}}, not {quote(pieces)}")
        board = self.copy()  # which no other thread changes
        before = board._letters()
        given = {
            self.parse_square(square): None if piece is None else editing.letter_of(self._game, piece)
            for square, piece in (pieces or {}).items()
        }
        after = {square: letter for square, letter in (before | given).items() if letter}
        rooks = list(SquareSet(board._ask(questions.CASTLING_ROOKS)))
        is_white = kernel_side(board.turn if turn is None else turn) == FIRST
        return self._sibling_at(editing.edited(board._position(), before, after, rooks, is_white))

    def _arrow(self, arrow: Any) -> Arrow:
        if hasattr(arrow, "tail") and hasattr(arrow, "head"):  # python-chess's
            arrow = arrow.tail, arrow.head, arrow.color
        elif isinstance(arrow, str) or is_move_like(arrow):
            move = self.parse_move(arrow) if isinstance(arrow, str) else arrow
            arrow = move.uci()[:2], move.uci()[2:4]
        if not isinstance(arrow, tuple | list) or len(arrow) not in (2, 3):
            raise ArgumentError(f"an arrow is a move, or two squares and perhaps a colour, not {quote(arrow)}")
        return Arrow(self.parse_square(arrow[0]), self.parse_square(arrow[1]), checked_colour(*arrow[2:]))

    def _scene(self, highlight: int = 0, flipped: bool = False, arrows: Iterable[Any] = ()) -> Scene:
        if isinstance(arrows, str) or not is_iterable(arrows):
            raise ArgumentError(f"arrows must be a list, not {quote(arrows)}")
        last = self.peek() if self._ask(questions.PLY) else None
        return Scene(
            self._letters(),
            (last.from_square, last.to_square) if last else (),
            self.king(self.turn) if self.is_check() else None,
            list(SquareSet(whole_number("highlight", highlight, 0, (1 << len(self._game.squares)) - 1))),
            checked_flag("flipped", flipped),
            list(map(self._arrow, arrows)),
        )

    def svg(self, *, highlight: int = 0, flipped: bool = False, size: int = 400, arrows: Iterable[Any] = ()) -> str:
        """A picture of the board as SVG text, with the last move and any check marked. Xiangqi needs a Chinese font.

        Args:
            highlight: More squares to mark, as a `SquareSet` or an int with a bit for each.
            flipped: Put Black at the bottom.
            size: The width in pixels, from 16 to 16,384.
            arrows: Each is a move, two squares, or two squares and a colour: `("g1", "f3", "red")`.
        """
        scene = self._scene(highlight, flipped, arrows)
        return self._pictures.draw(scene, whole_number("size", size, *_SVG_SIZES), self.fen())

    def _repr_svg_(self) -> str:
        return self.svg()

    def __str__(self) -> str:
        return self._pictures.diagram(self._scene())
