"""What a picture shows, and the SVG that both games' pictures share."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import NamedTuple, Protocol

from fastgen.spec.errors import ArgumentError, quote

CELL = 48
LAST_MOVE, CHECK, HIGHLIGHT = "#e3c800", "#e02424", "#1b74d1"


_SHAFT, _HEAD_WIDTH, _HEAD_LENGTH = 4, 11, 20  # the first two from the middle


class Picture(str):
    """SVG text, which a notebook shows as a picture."""

    __slots__ = ()

    def _repr_svg_(self) -> str:
        return str(self)


class Arrow(NamedTuple):
    tail: int
    head: int
    colour: str


def checked_colour(colour: object = "green") -> str:
    if not isinstance(colour, str) or not re.fullmatch(r"[A-Za-z]{3,20}|#[0-9A-Fa-f]{3,8}", colour):
        raise ArgumentError(f"a colour is a name such as 'red', or a code such as '#e02424', not {quote(colour)}")
    return colour


class Scene(NamedTuple):
    pieces: Mapping[int, str]  # the FEN letter on each occupied square
    last_move: Sequence[int]
    check: int | None
    highlight: Sequence[int]
    flipped: bool
    arrows: Sequence[Arrow]


class Grid(NamedTuple):
    files: int
    ranks: int
    flipped: bool
    margin: int
    foot: int = 0  # more room below the board

    def centre(self, square: int) -> tuple[int, int]:
        row, column = divmod(square, self.files)
        row, column = (row, self.files - 1 - column) if self.flipped else (self.ranks - 1 - row, column)
        return self.margin + CELL * column + CELL // 2, self.margin + CELL * row + CELL // 2

    def extent(self) -> tuple[int, int]:
        return self.files * CELL + 2 * self.margin, self.ranks * CELL + 2 * self.margin + self.foot


def element(name: str, content: str = "", /, **attributes: object) -> str:
    """Underscores in the attributes' names become hyphens; one at the end is dropped."""
    pairs = "".join(f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items())
    return f"<{name}{pairs}>{content}</{name}>" if content else f"<{name}{pairs}/>"


def text(content: str, x: float, y: float, size: int, **attributes: object) -> str:
    """Centred on a point."""
    return element("text", content, x=x, y=y, dy="0.36em", font_size=size, text_anchor="middle", **attributes)


def coordinates(grid: Grid, first_rank: int, colour: str) -> str:
    _, height = grid.extent()
    files = (
        text(chr(ord("a") + file), grid.centre(file)[0], height - grid.margin / 2, 12) for file in range(grid.files)
    )
    ranks = (
        text(str(rank + first_rank), grid.margin / 2, grid.centre(rank * grid.files)[1], 12)
        for rank in range(grid.ranks)
    )
    return element("g", "".join([*files, *ranks]), fill=colour, font_family="sans-serif")


def arrow(grid: Grid, shown: Arrow) -> str:
    """The SVG of an arrow. One from a square to itself is a ring."""
    (x, y), end, style = grid.centre(shown.tail), grid.centre(shown.head), {"class_": "arrow", "opacity": 0.65}
    if shown.tail == shown.head:
        return element("circle", cx=x, cy=y, r=CELL // 2 - 3, fill="none", stroke=shown.colour, stroke_width=4, **style)
    length, angle = math.dist((x, y), end), math.degrees(math.atan2(end[1] - y, end[0] - x))
    half = [(0, _SHAFT), (length - _HEAD_LENGTH, _SHAFT), (length - _HEAD_LENGTH, _HEAD_WIDTH)]
    outline = [*half, (length, 0), *((along, -across) for along, across in reversed(half))]
    points = " ".join(f"{along:.1f},{across}" for along, across in outline)
    place = f"translate({x} {y}) rotate({angle:.1f})"
    return element("polygon", points=points, transform=place, fill=shown.colour, **style)


def document(grid: Grid, size: int, title: str, background: str, parts: Iterable[str]) -> str:
    width, height = grid.extent()
    content = "\n".join(
        [element("title", escape(title)), element("rect", width=width, height=height, fill=background), *parts]
    )
    frame = {"viewBox": f"0 0 {width} {height}", "width": size, "height": round(size * height / width)}
    return Picture(element("svg", f"\n{content}\n", xmlns="http://www.w3.org/2000/svg", role="img", **frame))


class Painter(Protocol):
    """The module that draws the board of one game."""

    def diagram(self, scene: Scene, /) -> str: ...

    def draw(self, scene: Scene, size: int, title: str, /) -> str: ...
