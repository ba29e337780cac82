"""What the reader keeps of a game's moves. Its parts are unpacked only when someone asks for them."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgen.board.position import Position
from fastgen.formats.escapes import read_comment
from fastgen.games.batch import GameBatch
from fastgen.runtime.parts.gamefiles import follow_items, list_items
from fastgen.spec import pgn
from fastgen.spec.game import GameSpec
from fastgen.spec.lazy import cached_property
from fastgen.spec.pgn import Style, Tree

_LINE_FEED, _RETURN = b"\n\r"


class Movetext(NamedTuple):
    """The main line of a game, or one variation. The first fields are the arguments of `list_items`."""

    text: bytes  # of the whole game
    offset: int  # of the text in the page that the tokens refer to
    tokens: NDArray[Any]
    rows: NDArray[Any]
    first_rank: int
    has_variations: bool
    tags_size: int
    first_line: int | None  # it is right only if there are variations
    counts_lines: bool
    with_variations: Callable[[], GameBatch] | None  # as on a Page

    def padded(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.text + pgn.PADDING, np.uint8)

    def codes(self) -> NDArray[np.uint16]:
        return self.rows["move"][:-1]

    def _remarks(self, wanted: int) -> Iterator[tuple[int, bytes, int]]:
        """The ply, text and value of each token of one kind, up to any bad move."""
        ply = 0
        for kind, start, stop, value in self.tokens.tolist():
            ply += kind == pgn.WORD
            if kind == wanted and ply < max(len(self.rows), 1):
                yield ply, self.text[start - self.offset : stop - self.offset], value

    def comments(self) -> dict[int, str]:
        found: dict[int, list[str]] = {}
        for ply, token, _ in self._remarks(pgn.COMMENT):
            if comment := read_comment(token):
                found.setdefault(ply, []).append(comment)
        return {ply: " ".join(parts) for ply, parts in found.items()}

    def nags(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for ply, _, value in self._remarks(pgn.NAG):
            found.setdefault(ply, []).append(value)
        return found

    def _numbers(self, name: str) -> dict[int, float]:
        return {ply: value for ply, value in enumerate(self.rows[name].tolist()) if not math.isnan(value)}

    def clocks(self) -> dict[int, float]:
        return self._numbers("clock")

    def evals(self) -> dict[int, float]:
        return self._numbers("eval")

    def mates(self) -> dict[int, int]:
        return {ply: int(self.rows["mate"][ply]) for ply, value in self.evals().items() if math.isinf(value)}


def new_tree(game: GameSpec, items: int, lines: int) -> Tree:
    """An empty tree with room for so many items, in so many variations."""
    return Tree(np.empty(items + 2, pgn.TOKEN), np.empty(2 * min(lines, pgn.MAX_NESTING) + 2, game.dtype))


class Variations:
    """All lines of one game, in arrays. The main line has the number 0, and the others follow in the text's order."""

    def __init__(self, source: Movetext, root: Position) -> None:
        game, text, most = root.game, source.padded(), source.text.count(b"(")
        tree, style = new_tree(game, len(source.text) + most, most), Style(0, True, True)
        size = list_items[game](text, *source[1:4], root.records, source.first_rank, style, tree)
        self._source, self._game, self._items = source, game, tree.items[:size].copy()
        self._remarks, self._roots = np.empty(size, pgn.ROW), np.empty(most, game.dtype)
        follow_items[game](text, root.records, size, tree, self._remarks, self._roots)
        owners, open_lines, lines = np.empty(size, np.int32), [0], 0
        for index, kind in enumerate(self._items["kind"].tolist()):
            owners[index] = open_lines.pop() if kind == pgn.CLOSE else open_lines[-1]
            if kind == pgn.OPEN:
                open_lines.append(lines := lines + 1)
        self._items["value"][self._items["kind"] == pgn.OPEN] = np.arange(1, lines + 1)
        self._by_line = owners.argsort(kind="stable")
        self._bounds = owners[self._by_line].searchsorted(np.arange(lines + 2))
        bad = (self._items["kind"] == pgn.BAD_WORD).nonzero()[0]
        self.bad_words: dict[int, int] = dict(zip(owners[bad].tolist(), bad.tolist(), strict=True))  # items, by line

    def _indices(self, number: int) -> NDArray[Any]:
        return self._by_line[self._bounds[number] : self._bounds[number + 1]]

    def root(self, number: int) -> Position:
        return Position(self._game, self._roots[number - 1 : number])

    def line(self, number: int) -> Movetext:
        tokens, rows = self._items[own := self._indices(number)], [[math.nan, math.nan, 0, 0]]
        for (kind, _, _, move), (clock, score, mate, _) in zip(
            tokens.tolist(), self._remarks[own].tolist(), strict=True
        ):
            if kind == pgn.WORD:
                rows[-1][3] = move
                rows.append([math.nan, math.nan, 0, 0])
            rows[-1][0] = rows[-1][0] if math.isnan(clock) else clock
            rows[-1][1:3] = rows[-1][1:3] if math.isnan(score) else (score, mate)
        return self._source._replace(offset=0, tokens=tokens, rows=np.array(list(map(tuple, rows)), pgn.ROW))

    def branches(self, number: int) -> dict[int, list[int]]:
        """For each ply of a line, the numbers of the variations that replace it."""
        found, ply = dict[int, list[int]](), 0
        for kind, _, _, value in self._items[self._indices(number)].tolist():
            ply += kind == pgn.WORD
            if kind == pgn.OPEN:  # one that comes before any move replaces the first
                found.setdefault(max(ply, 1), []).append(value)
        return found

    @cached_property
    def _line_ends(self) -> NDArray[Any]:
        text = self._source.padded()
        return ((text[:-1] == _LINE_FEED) | (text[:-1] == _RETURN) & (text[1:] != _LINE_FEED)).nonzero()[0]

    def bad_word(self, number: int) -> tuple[str, int | None]:
        """The word that ends a variation early, and its line in the file."""
        (_, start, stop, _), line = self._items[self.bad_words[number]].tolist(), self._source.first_line
        if line is not None and self._source.counts_lines:
            line += int(self._line_ends.searchsorted(start))
        return self._source.text[start:stop].decode(errors="replace"), line
