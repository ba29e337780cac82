"""A position with the moves that led to it: playing, taking back, copying and pickling."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from functools import cache
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from fastgen.board.move import Move, move_table
from fastgen.board.origins import foreign_fen, is_board_like, is_move_like, move_words, split_line
from fastgen.board.position import Position
from fastgen.runtime.entries import EntryPoint
from fastgen.runtime.loader import compiled_member, load, set_operator
from fastgen.runtime.parts import board as compiled
from fastgen.runtime.parts import position as texts
from fastgen.runtime.pickling import added_attributes, adopt
from fastgen.runtime.sharing import immortal
from fastgen.spec import board as questions
from fastgen.spec.arrays import Moves, Records, Words, aligned_zeros
from fastgen.spec.board import Native, Objects, state_layout
from fastgen.spec.errors import (
    AmbiguousMoveError,
    ArgumentError,
    EmptyStackError,
    FastgenError,
    IllegalMoveError,
    InvalidMoveError,
    PositionError,
    check_version,
    quote,
)
from fastgen.spec.game import GameSpec
from fastgen.spec.limits import MAX_STACK, checked_flag, whole_number
from fastgen.spec.records import MOVE_CODES
from fastgen.spec.square_set import OPERATORS, SquareSet

PICKLE_VERSION = 1
_SPARE_PLIES = 16
_COMPILED: dict[str, EntryPoint[Any]] = {
    "_ask": compiled.ask,
    "_start_at_fen": texts.start_at_fen,
    "fen": texts.fen,
    "legal_moves": compiled.legal_moves,
    "legal_captures": compiled.legal_captures,
    "parse_move": compiled.parse_move,
    "push": compiled.push,
    "pop": compiled.pop,
}


@cache
def _load(game: GameSpec) -> None:
    load(game, compiled.BOARD, texts.FENS)
    for name, entry in zip(OPERATORS, compiled.combine, strict=True):
        for side in (f"__{name}__", f"__r{name}__"):
            set_operator(entry, game, SquareSet, side, vars(int)[side])
    set_operator(compiled.iterate, game, SquareSet, "__iter__", vars(list)["__iter__"])


class MoveStack(Native):
    """The class of each game overrides the methods in _COMPILED when it is defined: `class Name(Board, _game=...)`.

    The overrides are machine code, and are only quicker. They do the usual case, and leave others to the methods here.
    """

    # With a __dict__, CPython looks each method up afresh, and a tree walk takes a quarter longer.
    __slots__ = ("__weakref__", "_moves")
    _game: ClassVar[GameSpec]
    _objects: ClassVar[Objects]
    _blank: ClassVar[list[Any]]  # a state that lacks only its position, and its moves; empty until the code is loaded
    _options: ClassVar[tuple[str, ...] | None]  # the slots that a game's own class adds; None in a user's subclass

    def __init_subclass__(cls, _game: GameSpec | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._options = None if _game is None else cls.__slots__
        if _game is not None:
            cls._game, cls._blank = _game, []
            cls._override(_COMPILED)
        elif hasattr(cls, "_game"):  # so that `_refuse` can speak if the subclass forgets to call `__init__`
            _load(cls._game)

    @classmethod
    def _override(cls, entries: Mapping[str, EntryPoint[Any]]) -> None:
        for name, entry in entries.items():
            setattr(cls, name, immortal(compiled_member(entry, cls._game, cls, name, getattr(cls, name))))

    def _start(self, root: Position) -> None:
        _load(self._game)
        header, item = state_layout(self._game)
        self._moves = move_table(self._game, root.chess960)
        head, ply = np.zeros(1, header), np.zeros(1, item)
        head["table"], head["objects"], ply["position"][0] = id(self._moves), id(self._objects), root.records[0]
        state = head.tobytes() + ply.tobytes() * _SPARE_PLIES
        if hasattr(self, "_state"):
            self._state[:] = state
        else:
            self._state = bytearray(state)
        if not self._blank and not root.chess960:
            self._blank[:] = state, self._moves

    def _start_at_fen(self, fen_and_state: tuple[Any, bytes], /) -> bool:
        """Whether a new board has taken a copy of the state, and a plain FEN. It exists as machine code only."""
        raise NotImplementedError

    def _start_from(self, source: Any, chess960: bool = False) -> None:
        """Set the board up from anything that the constructors take."""
        blank, fen = self._blank, self._game.start_fen if source is None else source
        if blank and chess960 is False and self._start_at_fen((fen, blank[0])):
            self._moves = blank[1]
            return None
        _load(self._game)
        if is_board_like(source):
            return self._start_like(source, chess960)
        fen, moves = split_line(source) if isinstance(source, str) else (source, "")
        self._start(Position.from_fen(fen, game=self._game.name, chess960=chess960))
        self._replay(move_words(moves) if moves else [])

    def _start_like(self, board: Any, chess960: bool) -> None:
        is_own, game = isinstance(board, MoveStack), self._game.name
        if (given := board._game.name if is_own else "chess") != game:
            raise ArgumentError(f"a {game} board cannot be made from a {given} board")
        if checked_flag("chess960", chess960) > (is_960 := bool(getattr(board, "chess960", False))):
            raise ArgumentError("chess960 is set, but the board is not a Chess960 board")
        fen = board._position(0).exact_fen() if is_own else foreign_fen(board.root())
        self._start(Position.from_fen(fen, game=game, chess960=is_960))
        self._replay(board.move_stack)
        if not is_own and self.fen() != Position.from_fen(foreign_fen(board), game=game, chess960=is_960).fen():
            raise PositionError(f"the board's moves do not lead to {quote(board.fen())}: pass board.fen() instead")

    def _replay(self, moves: list[Any]) -> None:
        for number, move in enumerate(moves, start=1):
            try:
                self._push(move)
            except FastgenError as error:
                error.args = (f"move {number}: {error}",)
                raise

    def _refuse(self) -> NoReturn:
        raise FastgenError("this board was not initialised: make a ChessBoard or a XiangqiBoard")

    def _unknown(self) -> NoReturn:
        raise NotImplementedError("`kernels/board.py` has no answer to this question")

    def _ask(self, request: int, /) -> int:
        """The answer to one of the questions in `spec/board.py`. It exists as machine code only."""
        raise NotImplementedError

    def _plies(self, start: int, stop: int) -> NDArray[Any]:
        """A copy, so that kernels without the GIL are safe from other threads."""
        header, item = state_layout(self._game)
        return np.frombuffer(
            self._state[header.itemsize + start * item.itemsize : header.itemsize + stop * item.itemsize], item
        )

    def _position(self, ply: int | None = None) -> Position:
        current = self._ask(questions.PLY)
        ply = current if ply is None else ply
        return Position(self._game, self._plies(ply, ply + 1)["position"])

    def fen(self) -> str:
        """The position as a FEN. Castling is in X-FEN. En passant is given only if the capture is legal."""
        return self._position().fen()

    def board_fen(self) -> str:
        """The first field of the FEN: where the pieces stand."""
        return self.fen().partition(" ")[0]

    def epd(self) -> str:
        """The FEN without its two move counters, as a line of EPD begins. Repeated positions have the same."""
        return self.fen().rsplit(" ", 2)[0]

    @property
    def legal_moves(self) -> list[Move]:
        """A new list of the legal moves, in no promised order."""
        return [self.move(code) for code in self._position().legal_moves().values()]

    @property
    def legal_captures(self) -> list[Move]:
        """A new list of the legal moves that take a piece."""
        return [move for move in self.legal_moves if self._ask(questions.IS_CAPTURE | move.code)]

    @property
    def move_stack(self) -> list[Move]:
        """A new list of the moves played, in order."""
        return [self.move(code) for code in self._plies(1, self._ask(questions.PLY) + 1)["move"].tolist()]

    def stack(self, size: int) -> Records:
        """An array of `size` position records for `fastgen.jit`, each a copy of this position."""
        records = aligned_zeros((whole_number("the size of a stack", size, 1, MAX_STACK),), self._game.dtype)
        records[:] = self._position().records
        return records

    def history_keys(self) -> Words:
        """The keys of all earlier positions, in order, as `jit.repetitions` takes them.

        Unlike `key`, these ignore an en passant capture that is illegal.
        """
        plies = self._plies(0, self._ask(questions.PLY))
        keys = np.empty(len(plies), np.uint64)
        compiled.identity_keys[self._game](plies, keys)
        return keys

    def move(self, code: int) -> Move:
        """The move that has this `Move.code`, whether or not it is legal now.

        Raises:
            InvalidMoveError: No move of this game has that code.
            ArgumentError: The code is not from 0 to 65,535.
        """
        move = self._moves[whole_number("a move code", code, 0, MOVE_CODES - 1)]
        if move is None:
            raise InvalidMoveError(f"{quote(code)} is not the code of a {self._game.name} move")
        return move

    def parse_move(self, text: str, /) -> Move:
        """The legal move that a text names, in [any notation](../notation.md) of the game.

        >>> fastgen.ChessBoard().parse_move("Nf3"), fastgen.XiangqiBoard().parse_move("炮二平五")
        (<Move g1f3>, <Move h2e2>)

        Raises:
            InvalidMoveError: The text is not a move.
            IllegalMoveError: No legal move fits it.
            AmbiguousMoveError: Several legal moves fit it.
        """
        return self._position().parse_move(text)

    def _legal(self, move: Move | str) -> Move:
        """This board's own object for a legal move."""
        if isinstance(move, str):
            return self.parse_move(move)
        if not isinstance(move, Move):
            if is_move_like(move):
                return self._legal_like(move)
            advice = "; for a code, use board.move(code)" * isinstance(move, int | np.integer)
            raise InvalidMoveError(f"a move is a fastgen.Move or a str, not {quote(move)}{advice}")
        if move._game not in (None, self._game.name):
            raise InvalidMoveError(f"{move} is a {move._game} move, but this is a {self._game.name} board")
        # A code also tells how the move is played, which differs between positions: a pawn's e2e4 is not a rook's.
        if self._ask(questions.IS_LEGAL | move.code) and (own := self._moves[move.code]) is not None:
            return own
        for legal in self.legal_moves:
            if legal == move:
                return legal
        raise self._position().illegal(move.uci())

    def _legal_like(self, move: Any) -> Move:
        """This board's own object for python-chess's move, if that is legal."""
        if self._game.name != "chess":
            raise InvalidMoveError(f"that is a chess move, but this is a {self._game.name} board")
        if not {move.from_square, move.to_square} <= {*self._game.squares.values()}:
            raise InvalidMoveError(f"a move from square {move.from_square} to {move.to_square} is off the board")
        with suppress(AmbiguousMoveError, InvalidMoveError):  # a promotion without its piece, or a drop
            if (own := self.parse_move(move.uci())).promotion == move.promotion:
                return own
        raise self._position().illegal(move.uci())

    def is_legal(self, move: Move | str) -> bool:
        """Whether a move is legal. The null move is not. Unlike `move in board.legal_moves`, this also takes text.

        Raises:
            InvalidMoveError: It is not a move of this game.
            AmbiguousMoveError: The text fits several legal moves.
        """
        try:
            return bool(self._legal(move))
        except IllegalMoveError:
            return False

    def push(self, move: Move | str, /) -> None:
        """Play a legal move, or `Move.null()` when not in check.

        Any other move raises the errors of `parse_move`, and leaves the board as it was.
        """
        while (answer := self._ask(questions.PUSH | self._legal(move).code)) != questions.PUSHED:
            if answer == questions.NO_ROOM:  # otherwise another thread has moved in between
                self._state += bytes(len(self._state) // 2)

    def _push_unchecked(self, codes: Moves) -> None:
        """Moves that are known to be legal, on a board that no other thread has yet."""
        header, item = state_layout(self._game)
        self._state += bytes(len(codes) * item.itemsize)
        compiled.play_all[self._game](
            np.frombuffer(self._state, header, 1), np.frombuffer(self._state, item, -1, header.itemsize), codes
        )

    def pop(self) -> Move:
        """Take back the last move and return it. Raises EmptyStackError if there is none."""
        move = MoveStack.peek(self)
        self._ask(questions.POP)
        return move

    _parse_move, _push, _pop = parse_move, push, pop  # the names under which the overrides call these

    def peek(self) -> Move:
        """The last move. Raises EmptyStackError if there is none."""
        if not (ply := self._ask(questions.PLY)):
            raise EmptyStackError("no move has been played on this board")
        return self.move(self._plies(ply, ply + 1)["move"][0])

    def _sibling(self) -> Self:
        self._ask(questions.PLY)  # refuses a board without a state
        board = object.__new__(type(self))
        board._moves = self._moves
        if self._options is None:
            adopt(board, self._attributes())
        elif self._options:
            adopt(board, {name: getattr(self, name) for name in self._options})
        return board

    def _sibling_at(self, position: Position) -> Self:
        board = self._sibling()
        board._start(position)
        return board

    def copy(self, *, stack: bool = True) -> Self:
        """An independent copy. With `stack=False` it forgets the earlier moves.

        Attributes that a subclass has added are shared, not copied.
        """
        if stack is not True and not checked_flag("stack", stack):
            return self._sibling_at(self._position())
        board = self._sibling()
        board._state = self._state.copy()
        return board

    def root(self) -> Self:
        """A new board with the position before the first move."""
        return self._sibling_at(self._position(0))

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        board = memo[id(self)] = self.copy()
        adopt(board, deepcopy(self._attributes(), memo))
        return board

    def __eq__(self, other: object) -> bool:
        """The same FEN. How the position arose does not count. The other board may be python-chess's."""
        board: Any = other
        return self.fen() == board.fen() if isinstance(other, MoveStack) or is_board_like(other) else NotImplemented

    def _attributes(self) -> dict[str, Any]:
        """A game's options, and whatever a subclass has added."""
        return added_attributes(self, (*Native.__slots__, "_moves"))

    def __getstate__(self) -> dict[str, Any]:
        """Text alone, so that it outlives the layout of the records."""
        moves, root = " ".join(map(str, self.move_stack)), self._position(0)
        game = {"fen": root.exact_fen(), "chess960": root.chess960, "moves": moves}
        return {"version": PICKLE_VERSION, **game, "attributes": self._attributes()}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_version("a pickled board", saved["version"], PICKLE_VERSION)
        adopt(self, saved["attributes"])
        self._start(Position.from_fen(saved["fen"], game=self._game.name, chess960=saved["chess960"]))
        self._replay(saved["moves"].split())
