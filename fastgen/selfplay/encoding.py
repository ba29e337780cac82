"""`Encoding`: a number for each move."""

from collections.abc import Iterable
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastgen.board.base import Board, kernel_side
from fastgen.board.boards import as_board
from fastgen.board.move import Move
from fastgen.formats.texts import move_texts
from fastgen.positions.buffers import buffer
from fastgen.positions.planes import checked_flip
from fastgen.positions.playing import played
from fastgen.positions.positions import Positions, Threads
from fastgen.runtime.pickling import added_attributes, adopt
from fastgen.selfplay.labels import SCHEMES, Labels, build_table, case_of, checked_labels
from fastgen.selfplay.lists import as_indices, as_mask, codes_of, one_a_row
from fastgen.selfplay.observing import observed
from fastgen.spec.arrays import Integers
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, IllegalMoveError, check_version, public, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.games import game_named
from fastgen.spec.limits import checked_flag, checked_threads, whole_number
from fastgen.spec.selfplay import NO_INDEX, MoveLists, Table

PICKLE_VERSION = 1


@cache
def _named(name: str) -> tuple[Labels, Table]:
    scheme = SCHEMES[name]
    labels = scheme.labels()
    return labels, build_table(scheme.game, labels, scheme.flip, scheme.king_takes_rook)


def _cases(positions: Positions) -> Any:
    return case_of(positions._rows["turn"] ^ 1, positions._rows["chess960"])


@public
class Encoding:
    """The numbers that a network's policy gives to moves. `len(encoding)` is how many there are.

    Two encodings are equal if their `game`, `labels`, `flip` and `king_takes_rook` are.

    >>> lc0, board = fastgen.Encoding("lc0"), fastgen.ChessBoard()
    >>> len(lc0), lc0.index(board, "e4"), lc0.move(board, 159)
    (1858, 322, <Move g1f3>)

    Args:
        name: "lc0", "pgx" or "pettingzoo" for chess; "px0" or "openspiel-xiangqi" for xiangqi.

    Raises:
        ArgumentError: The name is unknown. From a method: the positions are of the other game, or a legal move has no
            label.
        IllegalMoveError: From a method: a move or index is not legal in its position.
    """

    __slots__ = ("_flip", "_game", "_king_takes_rook", "_labels", "_name", "_table")
    _name: str | None
    _game: GameSpec

    def __init__(self, name: str) -> None:
        if not isinstance(name, str) or name.lower() not in SCHEMES:
            names = ", ".join(map(repr, SCHEMES))
            raise ArgumentError(f"the encoding must be one of {names}, not {quote(name)}; for others, use from_labels")
        self._name = name.lower()
        self._game, _, self._flip, self._king_takes_rook = SCHEMES[self._name]
        self._labels, self._table = _named(self._name)

    @classmethod
    def from_labels(
        cls,
        labels: Iterable[str | None],
        *,
        game: str | None = None,
        flip: str | None = None,
        king_takes_rook: bool = False,
    ) -> Self:
        """An encoding from the list of moves that your network was trained on.

        A label without a piece, such as `b7b8`, stands for the one promotion that has no label of its own. If several
        have none, it stands for the queen.

        Args:
            labels: For each index, a move's coordinates (`e2e4`, `b7b8n`, or `h2e2` with ranks 0 to 9), or None if
                the index is unused.
            game: By default it is chess if all labels fit a chess board.
            flip: How Black's moves are turned before they are looked up: "mirror" the ranks, "rotate" by 180°, or None.
            king_takes_rook: Castling is `e1h1` rather than `e1g1`. In a Chess960 position it always is, since the
                king's step could be another legal move.
        """
        made = object.__new__(cls)
        made._define(labels, game, flip, king_takes_rook)
        return made

    def _define(self, labels: object, game: str | None, flip: str | None, king_takes_rook: bool) -> None:
        self._name, self._flip = None, checked_flip(flip)
        self._king_takes_rook = checked_flag("king_takes_rook", king_takes_rook)
        self._game, self._labels = checked_labels(labels, None if game is None else game_named(game))
        self._table = build_table(self._game, self._labels, self._flip, self._king_takes_rook)

    @property
    def game(self) -> str:
        """Either "chess" or "xiangqi"."""
        return self._game.name

    @property
    def labels(self) -> Labels:
        """For each index, the coordinates of White's or Red's move, or None."""
        return self._labels

    @property
    def flip(self) -> str | None:
        """How the board is turned for Black: "mirror", "rotate" or None. `Positions.planes` takes the same."""
        return self._flip

    @property
    def king_takes_rook(self) -> bool:
        """Whether castling has the label e1h1 rather than e1g1."""
        return self._king_takes_rook

    @property
    def table(self) -> Table:
        """The look-up table for `jit.move_index`. It is read-only, and its layout may change."""
        table = self._table[: 4 if self._game is CHESS else 2]  # by its shape, compiled code can tell the game
        table.flags.writeable = False
        return table

    def _definition(self) -> tuple[object, ...]:
        return self.game, self._flip, self._king_takes_rook, self._labels

    def __eq__(self, other: object) -> bool:
        return self._definition() == other._definition() if isinstance(other, Encoding) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._definition())

    def __len__(self) -> int:
        return len(self._labels)

    def __repr__(self) -> str:
        return f"Encoding({self._name!r})" if self._name else f"<Encoding: {len(self):,} labels of {self.game}>"

    def _check(self, name: str, given: Any, kind: type) -> None:
        if not isinstance(given, kind):
            raise ArgumentError(f"{name} must be a fastgen.{kind.__name__}, not {quote(given)}")
        if (game := given._game) is not self._game:  # type: ignore[attr-defined]
            raise ArgumentError(f"{self!r} is for {self.game}, not for {game.name}")

    def _illegal(self, board: Board, index: int, row: int | None = None) -> IllegalMoveError:
        where = "" if row is None else f"row {row}: "
        if not 0 <= index < len(self):
            return IllegalMoveError(f"{where}index {quote(index)} is not from 0 to {len(self) - 1}")
        flipped = ", as Black sees the board" * bool(self._flip and not board.turn)
        label = f"{self._labels[index]}{flipped}" if self._labels[index] else "unused"
        return IllegalMoveError(f"{where}index {index} ({label}) is illegal in {board.fen()!r}")

    def _unlabelled(self, board: Board, code: int, row: int | None = None) -> ArgumentError:
        where = "" if row is None else f"row {row}: "
        return ArgumentError(f"{where}{self!r} has no label for {board.move(code)} in {board.fen()!r}")

    def _indices_by_code(self, board: Board) -> Table:
        self._check("board", board, Board)
        return self._table[case_of(kernel_side(board.turn), board._position().chess960)]

    def index(self, board: Board, move: Move | str) -> int:
        """The index of a legal move, which may be text in any notation."""
        board = as_board(board)
        by_code, code = self._indices_by_code(board), board._legal(move).code
        if by_code[code] == NO_INDEX:
            raise self._unlabelled(board, code)
        return int(by_code[code])

    def move(self, board: Board, index: int) -> Move:
        """The legal move that has this index. An index outside the encoding raises ArgumentError."""
        board = as_board(board)
        by_code, index = self._indices_by_code(board), whole_number("index", index, 0, len(self) - 1)
        for move in board.legal_moves:
            if by_code[move.code] == index:
                return move
        raise self._illegal(board, index)

    def _lists(self, positions: Positions, threads: Threads, *, all_labelled: bool) -> MoveLists:
        self._check("positions", positions, Positions)
        codes, offsets = positions.legal_moves(threads=threads)
        lists = MoveLists(self._table, _cases(positions), offsets, np.diff(offsets), codes)
        if all_labelled and self._name is None and (lacks := as_indices(lists, np.int16, None, threads)[0] < 0).any():
            row = int(offsets.searchsorted(lacks.argmax(), "right")) - 1
            raise self._unlabelled(positions[row], int(codes[lacks.argmax()]), row)
        return lists

    def mask(
        self, positions: Positions, *, out: NDArray[np.bool_] | None = None, threads: Threads = None
    ) -> NDArray[np.bool_]:
        """A row for each position and a column for each index: whether that move is legal."""
        return as_mask(self._lists(positions, threads, all_labelled=True), len(self), out, threads)

    def indices(
        self,
        positions: Positions,
        *,
        dtype: Any = None,
        out: tuple[NDArray[Any], Integers] | None = None,
        threads: Threads = None,
    ) -> tuple[NDArray[Any], Integers]:
        """The indices of the legal moves, as `indices, offsets`: row i has `indices[offsets[i] : offsets[i + 1]]`.

        They are in the order of `positions.legal_moves()`. `out` is a pair of arrays. Its first is int16, int32 or
        int64 and may be too long; you get back the part that was filled.
        """
        return as_indices(self._lists(positions, threads, all_labelled=True), dtype, out, threads)

    def encode(
        self, positions: Positions, moves: Any, *, out: Integers | None = None, threads: Threads = None
    ) -> Integers:
        """The index of one move in each row, given as for `Positions.play`. A row that is not valid gets -1."""
        self._check("positions", positions, Positions)
        target, valid = buffer(out, (len(positions),), np.int64), positions.valid
        codes = played(positions, moves, False, checked_threads(threads))[1] * valid
        indices = self._table[_cases(positions), codes]
        if (lacks := valid & (indices == NO_INDEX)).any():
            row = int(lacks.argmax())
            raise self._unlabelled(positions[row], int(codes[row]), row)
        target[:] = indices
        return target if out is None else out

    def decode(
        self,
        positions: Positions,
        indices: Any,
        *,
        uci: bool = False,
        out: NDArray[Any] | None = None,
        threads: Threads = None,
    ) -> NDArray[Any]:
        """The move for one index in each row, as a code or with `uci` as text.

        A row that is not `valid` gets 0 or None. An illegal index raises IllegalMoveError.
        """
        uci, lists = checked_flag("uci", uci), self._lists(positions, threads, all_labelled=False)
        target = buffer(out, (len(positions),), object if uci else np.uint16)
        indices, valid = one_a_row("indices", indices, len(positions)), positions.valid
        codes = codes_of(lists, indices, threads)
        if (is_illegal := valid & (codes == 0)).any():
            row = int(is_illegal.argmax())
            raise self._illegal(positions[row], int(indices[row]), row)
        target[:] = move_texts(self._game, codes, positions._rows["chess960"], valid).to_pylist() if uci else codes
        return target if out is None else out

    def _input(self) -> str:
        if self._name is None:
            advice = "use positions.planes(), or a named encoding's observe(), which takes any environment of its game"
            raise ArgumentError(f"an encoding made by from_labels has no input planes of its own: {advice}")
        return self._name

    def observe(
        self, source: Any, *, dtype: Any = None, out: NDArray[Any] | None = None, threads: Threads = None
    ) -> NDArray[Any]:
        """[The input planes](../selfplay.md#a-published-networks-input) of the network that this encoding is named for.

        >>> px0, board = fastgen.Encoding("px0"), fastgen.XiangqiBoard()
        >>> px0.observe(board).shape, px0.observe([board] * 3).shape
        ((124, 10, 9), (3, 124, 10, 9))

        Args:
            source: A list of boards, an `Environment`, a batch from `scan`, or `Positions`. A single board gives one
                row without the first axis. `Positions` and batches of FENs have no history. A batch of games knows
                the moves before its first row, even those that `min_ply` left out. A bad row is all zeros.
            dtype: bool, or any integer or float type. By default that of `out`, or else float32 (bool for
                "pettingzoo"). A counter that the type cannot hold is cast as by `astype`, with a warning.
            out: An array to fill.

        Raises:
            ArgumentError: The encoding was made from labels, and so has no planes of its own.
        """
        return observed(self._input(), source, dtype, out, threads)

    def __getstate__(self) -> dict[str, Any]:
        common = {"version": PICKLE_VERSION, "attributes": added_attributes(self, Encoding.__slots__)}
        if self._name:
            return {**common, "name": self._name}
        rule = {"game": self.game, "flip": self._flip, "king_takes_rook": self._king_takes_rook}
        return {**common, "labels": self._labels, **rule}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_version("a pickled encoding", saved["version"], PICKLE_VERSION)
        adopt(self, saved.get("attributes", {}))
        if "name" in saved:
            Encoding.__init__(self, saved["name"])
        else:
            self._define(saved["labels"], saved["game"], saved["flip"], saved["king_takes_rook"])
