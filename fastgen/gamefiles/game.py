"""One game, as a thin layer over its part of a batch."""

import math
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import Any, Self

from numpy.typing import NDArray

from fastgen.board.base import Board
from fastgen.board.boards import as_board, board_at, board_of
from fastgen.board.move import Move, move_table
from fastgen.board.position import Position
from fastgen.gamefiles.batch import Batch
from fastgen.gamefiles.escapes import read_comment, read_headers
from fastgen.spec import pgn as layout
from fastgen.spec.attributes import added_attributes, adopt
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, GameFileError, check_version, public, quote
from fastgen.spec.games import GAMES

PICKLE_VERSION = 1
_DECIDED = {"1-0": "1-0", "0-1": "0-1", **dict.fromkeys(("1/2-1/2", "½-½", "1/2", "0.5-0.5"), "1/2-1/2")}
_PLAIN_VALUES = "file", "number", "headers", "errors", "comments", "nags", "clocks", "evals", "mates"


def decided(result: str) -> str | None:
    """A Result header in its usual spelling, if it is a win or a draw."""
    return _DECIDED.get("".join(result.split()))


@cache
def _start_board(game: str) -> Board:
    return board_of(None, game=game)


@public
class Game:
    """A game's headers and main line. Get one from `read_games`, or make one from a board's moves to write it.

    `comments`, `nags`, `clocks`, `evals` and `mates` are by ply: 1 follows the first move, and 0 comes before it.
    """

    game: str  # "chess" or "xiangqi"
    file: str | None
    number: int | None  # in its source, from 1
    errors: list[GameFileError]
    _root: Position | GameFileError | None  # None: the start position. An error: why there is none.
    _result: str
    # Copies, so that a game that is kept does not keep its batch. They are unpacked on first use.
    _header_lines: bytes
    _text: bytes
    _offset: int
    _tokens: NDArray[Any]
    _rows: NDArray[Any]

    def __init__(self, board: Board, headers: Mapping[str, str] | None = None) -> None:
        if not isinstance(board := as_board(board), Board):
            raise ArgumentError(f"a Game is made from a ChessBoard or a XiangqiBoard, not {quote(board)}")
        if not isinstance(headers, Mapping | None):
            raise ArgumentError(f"headers must be a dict, not {quote(headers)}")
        self.game, self.file, self.number, self.errors = board.game, None, None, []
        self._root, self._result, self.moves, self.headers = (
            board._position(0),
            board.result(),
            board.move_stack,
            dict(headers or {}),
        )
        self.comments, self.nags, self.clocks, self.evals, self.mates = {}, {}, {}, {}, {}

    @classmethod
    def _of_batch(cls, batch: Batch) -> Iterator[Self]:
        for number, entry in batch.entries():
            game = cls.__new__(cls)
            game.game, game.file, game.number = batch.spec.name, batch.page.file, number
            game.errors = batch.errors(number, entry) if entry.fault or entry.replay_fault or batch.problems else []
            game._result, game._header_lines = layout.RESULTS[entry.result] or "*", batch.header_lines(entry)
            game._text, game._offset = batch.page.text[entry.start : entry.stop], entry.start
            game._tokens = batch.tokens[entry.tokens_start : entry.tokens_stop].copy()
            game._rows = batch.rows[entry.rows_start : entry.rows_stop].copy()
            if entry.rows_start == entry.rows_stop:
                game._root = game.errors[int(entry.fault == layout.BAD_TAG)]
            elif entry.fen_at == layout.NOWHERE and not (
                batch.spec is CHESS and batch.positions[entry.rows_start]["chess960"]
            ):
                game._root = None
            else:
                game._root = Position(batch.spec, batch.positions[entry.rows_start : entry.rows_start + 1].copy())
            yield game

    @cached_property
    def headers(self) -> dict[str, str]:
        """The tags, in the file's order."""
        return read_headers(self._header_lines)

    @property
    def result(self) -> str:
        """The Result header if that is a win or a draw, else what ends the moves, else "*"."""
        return decided(str(self.headers.get("Result", ""))) or self._result

    @result.setter
    def result(self, result: str) -> None:
        if result not in layout.RESULTS[1:]:
            raise ArgumentError(f"a result is 1-0, 0-1, 1/2-1/2 or *, not {quote(result)}")
        self._result = self.headers["Result"] = result

    @cached_property
    def moves(self) -> list[Move]:
        """The main line, up to the first bad move."""
        table: Any = move_table(GAMES[self.game], isinstance(self._root, Position) and self._root.chess960)
        return [table[code] for code in self._rows["move"][:-1].tolist()]

    def _remarks(self, wanted: int) -> Iterator[tuple[int, bytes, int]]:
        """Ply, text and value."""
        ply = 0
        for kind, start, stop, value in self._tokens.tolist():
            ply += kind == layout.WORD
            if kind == wanted and ply < max(len(self._rows), 1):
                yield ply, self._text[start - self._offset : stop - self._offset], value

    @cached_property
    def comments(self) -> dict[int, str]:
        """Several after one move are joined by a space."""
        found: dict[int, list[str]] = {}
        for ply, token, _ in self._remarks(layout.COMMENT):
            if comment := read_comment(token):
                found.setdefault(ply, []).append(comment)
        return {ply: " ".join(parts) for ply, parts in found.items()}

    @cached_property
    def nags(self) -> dict[int, list[int]]:
        """Numeric annotation glyphs. Signs such as !? and +- count as their numbers."""
        found: dict[int, list[int]] = {}
        for ply, _, value in self._remarks(layout.NAG):
            found.setdefault(ply, []).append(value)
        return found

    def _numbers(self, name: str) -> dict[int, float]:
        return {ply: value for ply, value in enumerate(self._rows[name].tolist()) if not math.isnan(value)}

    @cached_property
    def clocks(self) -> dict[int, float]:
        """The seconds that the mover had left, from %clk or %clkc."""
        return self._numbers("clock")

    @cached_property
    def evals(self) -> dict[int, float]:
        """Pawns for White, from %eval. A mate is infinite."""
        return self._numbers("eval")

    @cached_property
    def mates(self) -> dict[int, int]:
        """Where %eval gives a mate: the moves to it, negative if Black mates."""
        return {ply: int(self._rows["mate"][ply]) for ply, value in self._numbers("eval").items() if math.isinf(value)}

    def board(self) -> Board:
        """A new board before the first move. If the FEN is bad or the variant unknown, that error is raised."""
        if isinstance(self._root, GameFileError):
            raise self._root.with_traceback(None)
        return _start_board(self.game).copy() if self._root is None else board_at(self._root)

    def final_board(self) -> Board:
        """A new board with all of `moves` played. It raises as `board` does."""
        board = self.board()
        if "moves" in vars(self):  # the list may have been changed
            for move in self.moves:
                board.push(move)
        else:
            board._push_unchecked(self._rows["move"][:-1].copy())
        return board

    def __repr__(self) -> str:
        players = self.headers.get("White") or self.headers.get("Red") or "?", self.headers.get("Black") or "?"
        state = f"{len(self.moves)} plies, {self.result}{', with errors' * bool(self.errors)}"
        return f"<Game {players[0]} - {players[1]}, {state}>"

    def __getstate__(self) -> dict[str, Any]:
        line = self._root if isinstance(self._root, GameFileError) else self.final_board()
        values = {name: getattr(self, name) for name in _PLAIN_VALUES}
        values["attributes"] = added_attributes(self, {*Game.__annotations__, *_PLAIN_VALUES, "moves"})
        return {"version": PICKLE_VERSION, "game": self.game, "line": line, "result": self._result, **values}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_version("a pickled game", saved["version"], PICKLE_VERSION)
        line = saved["line"]
        self._root, self.moves = (line._position(0), line.move_stack) if isinstance(line, Board) else (line, [])
        self.game, self._result = saved["game"], saved["result"]
        vars(self).update({name: saved[name] for name in _PLAIN_VALUES})
        adopt(self, saved.get("attributes", {}))
