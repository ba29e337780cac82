"""One game, as a thin layer over its part of a batch."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cache
from itertools import takewhile
from typing import Any, Self

from fastgen.board.base import Board
from fastgen.board.boards import as_board, board_at, board_of
from fastgen.board.move import Move, move_table
from fastgen.board.position import Position
from fastgen.formats.escapes import read_headers
from fastgen.games.batch import GameBatch, decided, refuse
from fastgen.games.movetext import Movetext, Variations
from fastgen.runtime.pickling import added_attributes, adopt
from fastgen.sources.guard import Origin
from fastgen.sources.stream import TOO_DEEP, located
from fastgen.spec import pgn
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, FastgenError, GameFileError, check_version, printable, public, quote
from fastgen.spec.games import GAMES
from fastgen.spec.lazy import cached_property
from fastgen.spec.limits import whole_number

PICKLE_VERSION = 3
_BY_PLY = "comments", "nags", "clocks", "evals", "mates"
_PLAIN_VALUES = "file", "number", "headers", "errors", *_BY_PLY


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
    comes before it. You may change its headers, result, moves and any of the dicts before writing it.

    Args:
        board: Its moves become the main line.
        headers: The tags.

    Attributes:
        game: "chess" or "xiangqi".
        file: The file's name, or `<stream>` for a stream without one. None for a game made from a board.
        number: Its number in the source, from 1. Games that a filter skipped count too. None if made from a board.
    """

    game: str
    file: str | None
    number: int | None
    _root: Position | GameFileError | None  # None: the start position. An error: why there is none.
    _result: str = "*"
    _was_broken: bool = False  # whether it had errors when it was read
    # Copies, so that a game that is kept does not keep its batch. They are unpacked on first use.
    _header_lines: bytes = b""
    _source: Movetext | None = None  # only in a main line that was read here
    _origin: Origin | None = None
    _branch: int = 0  # a variation's number in `_tree`
    _unpickled: Mapping[str, Any] = {}  # in place of a source: the values as they were read, and any text

    def __init__(self, board: Board, headers: Mapping[str, str] | None = None) -> None:
        if not isinstance(board := as_board(board), Board):
            raise ArgumentError(f"a Game is made from a ChessBoard or a XiangqiBoard, not {quote(board)}")
        if not isinstance(headers, Mapping | None):
            raise ArgumentError(f"headers must be a dict, not {quote(headers)}")
        self.game, self.file, self.number = board.game, None, None
        self._root, self._result = board._position(0), board.result()
        self.moves, self.headers = board.move_stack, dict(headers or {})

    @classmethod
    def _of_batch(cls, batch: GameBatch) -> Iterator[Self]:
        place = 0, batch.page.first_line
        for number, entry in batch.entries():
            game = cls.__new__(cls)
            if entry.variations:
                place = entry.start, batch.page.line_at(entry.start, place)
            game.game, game.file, game.number, game._origin = (
                batch.spec.name,
                batch.page.file,
                number,
                batch.page.origin,
            )
            game.errors = batch.errors(number, entry) if entry.fault or entry.replay_fault or batch.problems else []
            game._was_broken = bool(game.errors)
            game._result, game._header_lines = pgn.RESULTS[entry.result] or "*", batch.header_lines(entry)
            game._source = Movetext(
                batch.page.text[entry.start : entry.stop],
                entry.start,
                batch.tokens[entry.tokens_start : entry.tokens_stop].copy(),
                batch.rows[entry.rows_start : entry.rows_stop].copy(),
                entry.first_rank,
                entry.variations > 0,
                max(entry.tags_stop - entry.start, 0),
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
    def _line(self) -> Movetext | None:
        return self._tree.line(self._branch) if self._branch and self._tree else self._source

    def _as_read(self, name: str) -> Any:
        """A new copy of the moves or of one of the dicts by ply, without the user's changes."""
        if self._line is None:
            return list(self._unpickled.get(name, ())) if name == "moves" else deepcopy(self._unpickled.get(name, {}))
        if name != "moves":
            return getattr(self._line, name)()
        table = move_table(GAMES[self.game], isinstance(self._root, Position) and self._root.chess960)
        return [table[code] for code in self._line.codes().tolist()]

    @cached_property
    def moves(self) -> list[Move]:
        """The main line, up to the first bad move."""
        return self._as_read("moves")

    @cached_property
    def comments(self) -> dict[int, str]:
        """The comment after each ply. Several after one move are joined by a space."""
        return self._as_read("comments")

    @cached_property
    def nags(self) -> dict[int, list[int]]:
        """The numeric annotation glyphs of each ply. Signs such as `!?` and `+-` count as their numbers."""
        return self._as_read("nags")

    @cached_property
    def clocks(self) -> dict[int, float]:
        """The seconds that the mover had left after each ply, from `%clk` or `%clkc` in its comment."""
        return self._as_read("clocks")

    @cached_property
    def evals(self) -> dict[int, float]:
        """[The score](../games.md#scores) in each ply's comment, in pawns for White or Red. A mate is infinite."""
        return self._as_read("evals")

    @cached_property
    def mates(self) -> dict[int, int]:
        """For each score that is a mate, the number of moves to it. It is negative if Black mates."""
        return self._as_read("mates")

    @cached_property
    def errors(self) -> list[GameFileError]:
        """[What could not be read](../games.md#bad-input)."""
        if not (self._was_broken and self._tree and self._line):  # only a variation's are found late
            return []
        (word, line), board = self._tree.bad_word(self._branch), self.board()
        board._push_unchecked(self._line.codes().copy())
        try:
            refuse(board._position(), word, self._line.first_rank)
        except FastgenError as cause:
            return [located(GameFileError, str(self.file), str(cause), line, self.number, word)]

    @cached_property
    def variations(self) -> dict[int, list["Game"]]:
        """For a ply, the lines that are played instead of that move. Each is a Game that starts before it.

        A bad move ends only its own variation, and is among that one's `errors`.
        """
        return {ply: list(lines) for ply, lines in self._read_variations.items()}

    def _whole_source(self) -> Movetext | None:
        if self._source and self._source.with_variations:
            self._source = next(Game._of_batch(self._source.with_variations()))._source
        return self._source

    @cached_property
    def _tree(self) -> Variations | None:
        source = self._whole_source()
        return Variations(source, self._start()) if source and source.has_variations and len(source.rows) > 1 else None

    def _variation(self, number: int) -> "Game":
        assert self._tree is not None
        line = Game.__new__(Game)
        line.game, line.file, line.number, line._root = self.game, self.file, self.number, self._tree.root(number)
        line._tree, line._branch, line._was_broken = self._tree, number, number in self._tree.bad_words
        return line

    @cached_property
    def _read_variations(self) -> dict[int, list["Game"]]:
        branches = self._tree.branches(self._branch) if self._tree else {}
        return {ply: list(map(self._variation, numbers)) for ply, numbers in branches.items()}

    def _fitting_variations(self) -> dict[int, list["Game"]]:
        """The variations, less those that were read for moves which the user has since changed or taken away."""
        found: Any = self.variations
        if not isinstance(found, dict) or not all(
            isinstance(lines, list | tuple) and all(isinstance(each, Game) for each in lines)
            for lines in found.values()
        ):
            raise ArgumentError(f"variations must be a dict from plies to lists of Games, not {quote(found)}")
        if not self._read_variations or (before := self._as_read("moves")) == self.moves:
            return found
        same = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(before, self.moves, strict=False)))
        last = min(same + 1, len(self.moves))
        stale = {(ply, line) for ply, lines in self._read_variations.items() if ply > last for line in lines}
        return {ply: [line for line in lines if (ply, line) not in stale] for ply, lines in found.items()}

    def _is_changed(self) -> bool:
        """Whether the user has changed more than the tags, here or in a variation. Merely looking changes nothing."""
        lines = [self]
        for line in lines:
            own = vars(line)
            if any(name in own and own[name] != line._as_read(name) for name in ("moves", *_BY_PLY)):
                return True
            if "errors" in own and bool(line.errors) != line._was_broken:
                return True
            if "variations" in own:
                if line.variations != line._read_variations:
                    return True
                lines += (each for found in line.variations.values() for each in found)
        return False

    def _text_if_broken(self, with_variations: bool) -> tuple[bytes, bytes] | None:
        """The text of its tags and that of its moves, if it was not read whole."""
        if not (source := self._whole_source()):
            return self._unpickled.get("text")
        has_bad_variation = with_variations and source.has_variations and (not self._tree or self._tree.bad_words)
        is_broken = self._was_broken or has_bad_variation
        return (source.text[: source.tags_size], source.text[source.tags_size :]) if is_broken else None

    def board(self, ply: int = 0) -> Board:
        """A new board after that many plies: by default, before the first move. A row of `scan` has such a `ply`.

        Raises:
            ArgumentError: The game has fewer plies.
            GameFileError: The game's FEN is bad, or its variant unknown.
        """
        if isinstance(self._root, GameFileError):
            raise self._root.with_traceback(None)
        board = _start_board(self.game).copy() if self._root is None else board_at(self._root)
        for move in self.moves[: whole_number("ply", ply, 0, len(self.moves))] if type(ply) is not int or ply else ():
            board.push(move)
        return board

    def _repr_svg_(self) -> str | None:
        """In a notebook a game shows as its last position."""
        return None if isinstance(self._root, GameFileError) else self.final_board().svg()

    def final_board(self) -> Board:
        """A new board with all of `moves` played. It raises as `board` does."""
        board = self.board()
        if "moves" in vars(self) or self._line is None:  # the list may have been changed
            for move in self.moves:
                board.push(move)
        else:
            board._push_unchecked(self._line.codes().copy())
        return board

    def __repr__(self) -> str:
        players = self.headers.get("White") or self.headers.get("Red") or "?", self.headers.get("Black") or "?"
        state = f"{len(self.moves)} plies, {self.result}{', with errors' * bool(self.errors)}"
        return printable(f"<Game {players[0]} - {players[1]}, {state}>")

    def _own_state(self) -> dict[str, Any]:
        line = self._root if isinstance(self._root, GameFileError) else self.final_board()
        values = {name: getattr(self, name) for name in _PLAIN_VALUES}
        values["attributes"] = added_attributes(self, {*Game.__annotations__, *vars(Game)})
        as_read = {name: read for name in _BY_PLY if (read := self._as_read(name)) != values[name]}
        values |= {"as_read": as_read, "tags": self._header_lines}
        return {"version": PICKLE_VERSION, "game": self.game, "line": line, "result": self._result, **values}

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
        text = None if self._is_changed() else self._text_if_broken(True)
        return self._own_state() | {"variations": flat, "text": text}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_version("a pickled game", saved["version"], PICKLE_VERSION)
        line = saved["line"]
        self._root, self.moves = (line._position(0), line.move_stack) if isinstance(line, Board) else (line, [])
        self.game, self._result = saved["game"], saved["result"]
        vars(self).update({name: saved[name] for name in _PLAIN_VALUES})
        self._header_lines, self._was_broken = saved.get("tags", b""), bool(self.errors)
        as_read = deepcopy({name: saved[name] for name in _BY_PLY}) | saved.get("as_read", {})
        self._unpickled = as_read | {"moves": list(self.moves), "text": saved.get("text")}
        adopt(self, saved.get("attributes", {}))
        lines = [self]
        for parent, ply, state in saved.get("variations", ()):
            lines.append(line := Game.__new__(Game))
            line.__setstate__(state)
            lines[parent]._read_variations.setdefault(ply, []).append(line)
