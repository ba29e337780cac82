"""Reading the variations of one game from its text. They come as a flat list, since they may nest very deeply."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgen.board.position import Position
from fastgen.gamefiles.batch import GameBatch
from fastgen.gamefiles.escapes import read_comment
from fastgen.runtime.parts.gamefiles import follow_items, list_items
from fastgen.spec import pgn
from fastgen.spec.game import GameSpec
from fastgen.spec.pgn import Style, Tree


class Movetext(NamedTuple):
    """What the reader has kept of a game. The first fields are the arguments of `list_items`."""

    text: bytes
    offset: int  # of the text in the page that the tokens refer to
    tokens: NDArray[Any]
    rows: NDArray[Any]
    first_rank: int
    has_variations: bool
    first_line: int | None  # it is right only if there are variations
    counts_lines: bool
    with_variations: Callable[[], GameBatch] | None  # as on a Page

    def padded(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.text + pgn.PADDING, np.uint8)

    def line_at(self, at: int) -> int | None:
        if self.first_line is None or not self.counts_lines:
            return self.first_line
        return self.first_line + len(self.text[: at + 1].splitlines()) - 1


@dataclass
class Variation:
    parent: int  # 0 is the main line, and the variations count from 1
    ply: int  # of the parent's move that it replaces
    root: Position
    codes: list[int] = field(default_factory=list)
    comments: dict[int, str] = field(default_factory=dict)
    nags: dict[int, list[int]] = field(default_factory=dict)
    clocks: dict[int, float] = field(default_factory=dict)
    evals: dict[int, float] = field(default_factory=dict)
    mates: dict[int, int] = field(default_factory=dict)
    bad_word: tuple[int, int, int] | None = None  # its start and stop, and where the text that was not read stops

    def add_comment(self, comment: str, clock: float, score: float, mate: int) -> None:
        ply = len(self.codes)
        if comment:
            self.comments[ply] = f"{self.comments[ply]} {comment}" if ply in self.comments else comment
        self.clocks |= {} if math.isnan(clock) else {ply: clock}
        self.evals |= {} if math.isnan(score) else {ply: score}
        self.mates |= {ply: mate} if math.isinf(score) else {}


def new_tree(game: GameSpec, items: int, lines: int) -> Tree:
    """With room for so many items, in so many variations."""
    return Tree(np.empty(items + 2, pgn.TOKEN), np.empty(2 * min(lines, pgn.MAX_NESTING) + 2, game.dtype))


def read_variations(source: Movetext, root: Position) -> list[Variation]:
    """In the order of the text, so each comes after its parent."""
    game, text, most = root.game, source.padded(), source.text.count(b"(")
    tree, style = new_tree(game, len(source.text) + most, most), Style(0, True, True)
    size = list_items[game](text, *source[1:4], root.records, source.first_rank, style, tree)
    rows, roots = np.empty(size, pgn.ROW), np.empty(most, game.dtype)
    follow_items[game](text, root.records, size, tree, rows, roots)
    lines, number = [Variation(0, 0, root)], 0
    for (kind, start, stop, value), remarks in zip(tree.items[:size].tolist(), rows.tolist(), strict=True):
        line = lines[number]
        if kind == pgn.WORD:
            line.codes.append(value)
        elif kind == pgn.OPEN:  # one that comes before any move replaces the first
            lines.append(Variation(number, max(len(line.codes), 1), Position(game, roots[len(lines) - 1 : len(lines)])))
            number = len(lines) - 1
        elif kind == pgn.CLOSE:
            number = line.parent
        elif kind == pgn.COMMENT:
            line.add_comment(read_comment(source.text[start:stop]), *remarks[:3])
        elif kind == pgn.NAG:
            line.nags.setdefault(len(line.codes), []).append(value)
        else:
            line.bad_word = start, stop, value
    return lines[1:]
