"""What a picture shows, and the SVG that both games' pictures share."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import NamedTuple, Protocol

CELL = 48
LAST_MOVE, CHECK, HIGHLIGHT = "#e3c800", "#e02424", "#1b74d1"


class Scene(NamedTuple):
    pieces: Mapping[int, str]  # the FEN letter on each occupied square
    last_move: Sequence[int]
    check: int | None
    highlight: Sequence[int]
    flipped: bool


class Grid(NamedTuple):
    files: int
    ranks: int
    flipped: bool
    margin: int

    def centre(self, square: int) -> tuple[int, int]:
        row, column = divmod(square, self.files)
        row, column = (row, self.files - 1 - column) if self.flipped else (self.ranks - 1 - row, column)
        return self.margin + CELL * column + CELL // 2, self.margin + CELL * row + CELL // 2

    def extent(self) -> tuple[int, int]:
        return self.files * CELL + 2 * self.margin, self.ranks * CELL + 2 * self.margin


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


def document(grid: Grid, size: int, title: str, background: str, parts: Iterable[str]) -> str:
    width, height = grid.extent()
    content = "\n".join(
        [element("title", escape(title)), element("rect", width=width, height=height, fill=background), *parts]
    )
    frame = {"viewBox": f"0 0 {width} {height}", "width": size, "height": round(size * height / width)}
    return element("svg", f"\n{content}\n", xmlns="http://www.w3.org/2000/svg", role="img", **frame)


class Painter(Protocol):
    """The module that draws the board of one game."""

    def diagram(self, scene: Scene, /) -> str: ...

    def draw(self, scene: Scene, size: int, title: str, /) -> str: ...
