"""What the readers of the other xiangqi formats share. Each turns its games into PGN."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fastgen.board.editing import placement
from fastgen.formats.escapes import comment_text, tags_text
from fastgen.sources.stream import Problem, Stream
from fastgen.spec.xiangqi import FILES, RANKS, XIANGQI, Point

# The order in which XQF and DhtmlXQ list the pieces.
PIECES = "RNBAKABNRCCPPPPPrnbakabnrccppppp"
_RESULTS = {
    "[红紅][先方]?[胜勝]|黑[先方]?[负負]|1-0": "1-0",
    "黑[先方后後]?[胜勝]|[红紅][先方]?[负負]|0-1": "0-1",
    "和|1/2": "1/2-1/2",
}


class Translation(NamedTuple):
    """One game. Every error in it is said to be on `line`."""

    pgn: bytes
    line: int | None = None
    problem: Problem | None = None
    with_variations: Callable[[], bytes] | None = None  # if `pgn` leaves them out, to save time


class EmbeddedPgn(NamedTuple):
    """PGN that stands between the games of another format."""

    stream: Stream
    line: int


@dataclass(slots=True)
class Line:
    """The main line or a variation. The dicts are by ply, as on a Game."""

    words: list[str] = field(default_factory=list)
    comments: dict[int, str] = field(default_factory=dict)
    variations: dict[int, list["Line"]] = field(default_factory=dict)


class TreeBuilder:
    """Builds variations from XQF's and CCBridge's order: a move, all that follows it, its next alternative."""

    def __init__(self) -> None:
        self.main = Line()
        self._line: Line | None = self.main
        self._waiting: list[list[Line]] = []  # the lists that get the alternatives yet to come
        self._siblings: list[Line] | None = None  # the one that holds the present line

    @property
    def is_complete(self) -> bool:
        return self._line is None and not self._waiting

    def add(self, word: str, comment: str, has_next: bool, has_alternative: bool) -> None:
        if (line := self._line) is None:
            self._siblings = self._waiting.pop()
            self._siblings.append(line := Line())
        line.words.append(word)
        if comment:
            line.comments[len(line.words)] = comment
        if has_alternative:
            is_first = len(line.words) == 1 and self._siblings is not None
            self._waiting.append(self._siblings or [] if is_first else line.variations.setdefault(len(line.words), []))
        self._line = line if has_next else None


def result_of(text: str) -> str | None:
    """PGN's result for one in Chinese."""
    return next((result for pattern, result in _RESULTS.items() if re.search(pattern, text)), None)


def is_on_board(point: Point) -> bool:
    return 0 <= point[0] < FILES and 0 <= point[1] < RANKS


def bad_word(raw: str) -> str:
    """A word that shows `raw`, and that is no move."""
    return f"<{re.sub('[^0-9A-Za-z]', '_', raw)}>"


def move_word(origin: Point, target: Point, raw: str) -> str:
    """ICCS, or a `bad_word`."""
    if is_on_board(origin) and is_on_board(target):
        return f"{'abcdefghi'[origin[0]]}{origin[1]}{'abcdefghi'[target[0]]}{target[1]}"
    return bad_word(raw)


def fen_of_pieces(pieces: Iterable[tuple[Point, str]], first_origin: Point | None, is_black_first: bool) -> str | None:
    """The owner of the first piece to move is to move. None for the start position."""
    letters: dict[int, str] = {}
    for (file, rank), piece in pieces:
        letters[FILES * rank + file] = letters.get(FILES * rank + file, "") + piece  # two make a FEN that is refused
    if first_origin and is_on_board(first_origin) and (mover := letters.get(FILES * first_origin[1] + first_origin[0])):
        is_black_first = mover.islower()
    fen = f"{placement(XIANGQI, letters)} {'wb'[is_black_first]} - - 0 1"
    return None if fen == XIANGQI.start_fen else fen


def fen_of(points: Sequence[Point | None], first_origin: Point | None, is_black_first: bool = False) -> str | None:
    """The FEN for a point, or None, for each of the PIECES."""
    pieces = ((point, piece) for point, piece in zip(points, PIECES, strict=True) if point is not None)
    return fen_of_pieces(pieces, first_origin, is_black_first)


def _parts(line: Line) -> Iterator[str | Line]:
    for ply, word in enumerate(["", *line.words]):
        yield word
        if ply in line.comments and (comment := line.comments[ply].replace("\r\n", "\n").strip()):
            yield comment_text(comment)
        yield from line.variations.get(ply, ())


def pgn_of(headers: Mapping[str, str | None], main: Line) -> bytes:
    """Empty headers are left out."""
    tags = {"Game": "Chinese Chess"} | {name: value for name, value in headers.items() if value}
    parts, open_lines = [tags_text(tags)], [_parts(main)]
    while open_lines:
        for part in open_lines[-1]:
            if isinstance(part, Line):
                open_lines.append(_parts(part))
                parts.append("(")
                break
            parts.append(part)
        else:
            open_lines.pop()
            parts.append(")" if open_lines else "*")
    return " ".join(parts).encode(errors="replace")
