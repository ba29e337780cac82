"""One game, as a thin layer over its part of a batch."""

import math
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, lru_cache
from itertools import takewhile
from typing import Any, Self

from numpy.typing import NDArray

from fastgen.board.base import Board
from fastgen.board.boards import as_board, board_at, board_of
from fastgen.board.move import Move, move_table
from fastgen.board.position import Position
from fastgen.gamefiles.batch import GameBatch, refuse
from fastgen.gamefiles.escapes import read_comment, read_headers
from fastgen.gamefiles.stream import TOO_DEEP, located
from fastgen.gamefiles.variations import Movetext, Variation, read_variations
from fastgen.runtime.pickling import added_attributes, adopt
from fastgen.spec import pgn
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, FastgenError, GameFileError, check_version, public, quote
from fastgen.spec.games import GAMES

PICKLE_VERSION = 2  # a game without variations is still stored as version 1
_DECIDED = {"1-0": "1-0", "0-1": "0-1", **dict.fromkeys(("1/2-1/2", "½-½", "1/2", "0.5-0.5"), "1/2-1/2")}
_PLAIN_VALUES = "file", "number", "headers", "errors", "comments", "nags", "clocks", "evals", "mates"


@lru_cache(64)
def decided(result: str) -> str | None:
    """A Result header in its usual spelling, if it is a win or a draw."""
    return _DECIDED.get("".join(result.split()))


@cache
def _start_board(game: str) -> Board:
    return board_of(None, game=game)


@cache
def _start_position(game: str) -> Position:
    return Position.from_fen(game=game)


@public
class Game:
    """One game that was played: its tags, moves, comments and variations.

    Get one from `read_games`, or make one from a board to write it. The dicts are by ply: 1 is the first move, and 0
    comes before it. You may change `headers`, `result`, `moves`, `comments`, `nags` and `variations` before writing.

    Args:
        board: Its moves become the main line.
        headers: The tags.

    Attributes:
        game: "chess" or "xiangqi".
        file: The file's name, or `<stream>` for a stream without one. None for a game made from a board.
        number: Its number in the source, from 1. Games that a filter skipped count too. None if made from a board.
        errors: [What could not be read](../games.md#bad-input).
    """

    game: str
    file: str | None
    number: int | None
    errors: list[GameFileError]
    _root: Position | GameFileError | None  # None: the start position. An error: why there is none.
    _result: str
    # Copies, so that a game that is kept does not keep its batch. They are unpacked on first use.
    _header_lines: bytes
    _source: Movetext | None = None  # None in a game that was made, or unpickled
    _unpickled: tuple[list[Move], dict[int, list["Game"]]] | None = None  # its moves then, and their variations

    def __init__(self, board: Board, headers: Mapping[str, str] | None = None) -> None:
        if not isinstance(board := as_board(board), Board):
            raise ArgumentError(f"a Game is made from a ChessBoard or a XiangqiBoard, not {quote(board)}")
        if not isinstance(headers, Mapping | None):
            raise ArgumentError(f"headers must be a dict, not {quote(headers)}")
        self.game, self.file, self.number, self.errors = board.game, None, None, []
        self._root, self._result = board._position(0), board.result()
        self.moves, self.headers = board.move_stack, dict(headers or {})
        self.comments, self.nags, self.clocks, self.evals, self.mates = {}, {}, {}, {}, {}

    @classmethod
    def _of_batch(cls, batch: GameBatch) -> Iterator[Self]:
        place = 0, batch.page.first_line
        for number, entry in batch.entries():
            game = cls.__new__(cls)
            if entry.variations:
                place = entry.start, batch.page.line_at(entry.start, place)
            game.game, game.file, game.number = batch.spec.name, batch.page.file, number
            game.errors = batch.errors(number, entry) if entry.fault or entry.replay_fault or batch.problems else []
            game._result, game._header_lines = pgn.RESULTS[entry.result] or "*", batch.header_lines(entry)
            game._source = Movetext(
                batch.page.text[entry.start : entry.stop],
                entry.start,
                batch.tokens[entry.tokens_start : entry.tokens_stop].copy(),
                batch.rows[entry.rows_start : entry.rows_stop].copy(),
                entry.first_rank,
                entry.variations > 0,
                place[1],
                batch.page.counts_lines,
                batch.page.with_variations,
            )
            if entry.rows_start == entry.rows_stop:
                game._root = game.errors[int(entry.fault == pgn.BAD_TAG)]
            elif entry.fen_at == pgn.NOWHERE and not (
                batch.spec is CHESS and batch.positions[entry.rows_start]["chess960"]
            ):
                game._root = None
            else:
                game._root = Position(batch.spec, batch.positions[entry.rows_start : entry.rows_start + 1].copy())
            yield game

    @property
    def _rows(self) -> NDArray[Any]:
        assert self._source is not None
        return self._source.rows

    def _start(self) -> Position:
        """The game's usual start stands in for one that cannot be set up."""
        return self._root if isinstance(self._root, Position) else _start_position(self.game)

    @cached_property
    def headers(self) -> dict[str, str]:
        """The tags as a dict, in the file's order."""
        return read_headers(self._header_lines)

    @property
    def result(self) -> str:
        """The Result header if that is a win or a draw, else what ends the moves, else "*"."""
        return decided(str(self.headers.get("Result", ""))) or self._result

    @result.setter
    def result(self, result: str) -> None:
        """The `Result` tag if that is a win or draw, else the result written after the last move, else `*`."""
        if result not in pgn.RESULTS[1:]:
            raise ArgumentError(f"a result is 1-0, 0-1, 1/2-1/2 or *, not {quote(result)}")
        self._result = self.headers["Result"] = result

    @cached_property
    def moves(self) -> list[Move]:
        """The main line, up to the first bad move."""
        return self._moves_of(self._rows["move"][:-1].tolist())

    def _moves_of(self, codes: list[int]) -> list[Move]:
        table: Any = move_table(GAMES[self.game], isinstance(self._root, Position) and self._root.chess960)
        return [table[code] for code in codes]

    def _variation_error(self, line: "Game", start: int, stop: int, unread: int) -> GameFileError:
        assert self._source is not None
        source, word = self._source, self._source.text[start:stop].decode(errors="replace")
        try:
            refuse(line.final_board()._position(), word, source.first_rank)
        except FastgenError as cause:
            error = located(GameFileError, str(self.file), str(cause), source.line_at(start), self.number, word)
        vars(error)["_unread"] = f". Not read: {source.text[start:unread].decode(errors='replace')}"  # for the writer
        return error

    def _variation(self, found: Variation) -> "Game":
        line = Game.__new__(Game)
        line.game, line.file, line.number, line._root, line._result = self.game, self.file, self.number, found.root, "*"
        line.headers, line.moves, line.comments, line.nags = {}, self._moves_of(found.codes), found.comments, found.nags
        line.clocks, line.evals, line.mates = found.clocks, found.evals, found.mates
        line.errors = [self._variation_error(line, *found.bad_word)] if found.bad_word else []
        return line

    @cached_property
    def variations(self) -> dict[int, list["Game"]]:
        """For a ply, the lines that are played instead of that move. Each is a Game that starts before it.

        A bad move ends only its own variation, and is among that one's `errors`.
        """
        return self._read_variations()

    def _whole_source(self) -> Movetext | None:
        if self._source and self._source.with_variations:
            self._source = next(Game._of_batch(self._source.with_variations()))._source
        return self._source

    def _read_variations(self) -> dict[int, list["Game"]]:
        if self._unpickled:
            return self._unpickled[1]
        if not ((source := self._whole_source()) and source.has_variations and len(self._rows) > 1):
            return {}
        found = read_variations(source, self._start())
        return _nested([(each.parent, each.ply, self._variation(each)) for each in found])

    def _fitting_variations(self) -> dict[int, list["Game"]]:
        """A program that changes the moves and knows nothing of variations loses those from the change on."""
        if "variations" in vars(self):
            return self.variations
        if not (read := self._read_variations()):
            return read
        before = self._unpickled[0] if self._unpickled else self._moves_of(self._rows["move"][:-1].tolist())
        pairs = zip(before, self.moves, strict=False)
        same = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        return {ply: lines for ply, lines in read.items() if ply <= min(same + 1, len(self.moves))}

    def _remarks(self, wanted: int) -> Iterator[tuple[int, bytes, int]]:
        """Ply, text and value."""
        assert self._source is not None
        ply, (text, offset, tokens, rows, *_) = 0, self._source
        for kind, start, stop, value in tokens.tolist():
            ply += kind == pgn.WORD
            if kind == wanted and ply < max(len(rows), 1):
                yield ply, text[start - offset : stop - offset], value

    @cached_property
    def comments(self) -> dict[int, str]:
        """The comment after each ply. Several after one move are joined by a space."""
        found: dict[int, list[str]] = {}
        for ply, token, _ in self._remarks(pgn.COMMENT):
            if comment := read_comment(token):
                found.setdefault(ply, []).append(comment)
        return {ply: " ".join(parts) for ply, parts in found.items()}

    @cached_property
    def nags(self) -> dict[int, list[int]]:
        """The numeric annotation glyphs of each ply. Signs such as `!?` and `+-` count as their numbers."""
        found: dict[int, list[int]] = {}
        for ply, _, value in self._remarks(pgn.NAG):
            found.setdefault(ply, []).append(value)
        return found

    def _numbers(self, name: str) -> dict[int, float]:
        return {ply: value for ply, value in enumerate(self._rows[name].tolist()) if not math.isnan(value)}

    @cached_property
    def clocks(self) -> dict[int, float]:
        """The seconds that the mover had left after each ply, from `%clk` or `%clkc` in its comment."""
        return self._numbers("clock")

    @cached_property
    def evals(self) -> dict[int, float]:
        """[The score](../games.md#scores) in each ply's comment, in pawns for White or Red. A mate is infinite."""
        return self._numbers("eval")

    @cached_property
    def mates(self) -> dict[int, int]:
        """For each score that is a mate, the number of moves to it. It is negative if Black mates."""
        return {ply: int(self._rows["mate"][ply]) for ply, value in self._numbers("eval").items() if math.isinf(value)}

    def board(self) -> Board:
        """A new board with the position before the first move.

        Raises:
            GameFileError: The game's FEN is bad, or its variant unknown.
        """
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

    def _own_state(self) -> dict[str, Any]:
        line = self._root if isinstance(self._root, GameFileError) else self.final_board()
        values = {name: getattr(self, name) for name in _PLAIN_VALUES}
        values["attributes"] = added_attributes(self, {*Game.__annotations__, *_PLAIN_VALUES, "moves", "variations"})
        return {"version": 1, "game": self.game, "line": line, "result": self._result, **values}

    def __getstate__(self) -> dict[str, Any]:
        """Variations are listed flat, since pickle cannot nest deeply."""
        lines, depths, flat = [self], [0], list[tuple[int, int, dict[str, Any]]]()
        for number, line in enumerate(lines):
            for ply, variation in ((ply, each) for ply, found in line._fitting_variations().items() for each in found):
                if depths[number] >= pgn.MAX_NESTING or len(lines) > pgn.MAX_GAME_BYTES:
                    raise ArgumentError(TOO_DEEP)
                lines.append(variation)
                depths.append(depths[number] + 1)
                flat.append((number, ply, variation._own_state()))
        return self._own_state() | ({"version": PICKLE_VERSION, "variations": flat} if flat else {})

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_version("a pickled game", saved["version"], PICKLE_VERSION)
        line = saved["line"]
        self._root, self.moves = (line._position(0), line.move_stack) if isinstance(line, Board) else (line, [])
        self.game, self._result = saved["game"], saved["result"]
        vars(self).update({name: saved[name] for name in _PLAIN_VALUES})
        adopt(self, saved.get("attributes", {}))
        lines = [(parent, ply, Game.__new__(Game)) for parent, ply, _ in saved.get("variations", ())]
        for (_, _, line), (_, _, state) in zip(lines, saved.get("variations", ()), strict=True):
            line.__setstate__(state)
        if lines:
            self._unpickled = list(self.moves), _nested(lines)


def _nested(lines: list[tuple[int, int, Game]]) -> dict[int, list[Game]]:
    """The main line's variations. Each of the lines comes with its parent, counted from 1, and its ply there."""
    of_main_line: dict[int, list[Game]] = {}
    for parent, ply, line in lines:
        (lines[parent - 1][2].variations if parent else of_main_line).setdefault(ply, []).append(line)
    return of_main_line
