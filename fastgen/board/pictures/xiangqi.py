"""Pictures of a xiangqi position. The characters need a Chinese font."""

from fastgen.board.pictures.scene import (
    CELL,
    CHECK,
    HIGHLIGHT,
    LAST_MOVE,
    Grid,
    Scene,
    arrow,
    coordinates,
    document,
    element,
    text,
)
from fastgen.spec.xiangqi import FILES, RANKS

_RED_SHORE = 4
_PALACE_CENTRES = FILES + 4, 8 * FILES + 4
_RIVER, _RED_FILES = ("楚河", "漢界"), "九八七六五四三二一"
# Each side has its own character for every piece, so that no colour is needed to tell them apart.
_CHARACTERS = dict(zip("KABNRCPkabnrcp", "帥仕相傌俥炮兵將士象馬車砲卒", strict=True))
# A diagram has full-width characters alone: no others are as wide as a piece in every terminal.
_FULL_WIDTH = {code: code - ord("!") + ord("\N{FULLWIDTH EXCLAMATION MARK}") for code in range(ord("!"), ord("~"))}
_FULL_WIDTH[ord(" ")] = ord("\N{IDEOGRAPHIC SPACE}")
_WOOD, _LINES, _DISC, _RED, _BLACK = "#e9cf9b", "#5b4226", "#fbf1d9", "#bd1c1c", "#1d1b19"
_FONTS = "'Kaiti SC', KaiTi, 'Noto Serif CJK TC', 'Noto Sans CJK TC', serif"
_RADIUS = CELL // 2 - 4


def _between(rank: int) -> str:
    """The line below a rank."""
    if rank == _RED_SHORE + 1:
        return f"|  {_RIVER[0]}{' ' * 7}{_RIVER[1]}  |"
    palace = "|\\|/|" if rank in (2, 9) else "|/|\\|" if rank in (1, 8) else "| | |"
    return f"| | | {palace} | | |"


def diagram(scene: Scene) -> str:
    lines = []
    for rank in reversed(range(RANKS)):
        points = (_CHARACTERS.get(scene.pieces.get(FILES * rank + file, ""), "+") for file in range(FILES))
        lines += [f"{rank} {'-'.join(points)}", f"  {_between(rank) if rank else ' '.join('abcdefghi')}"]
    return "\n".join([f"  {' '.join('123456789')}", *lines, f"  {' '.join(_RED_FILES)}"]).translate(_FULL_WIDTH)


def _board(grid: Grid) -> str:
    last = FILES * (RANKS - 1)
    ends = [(FILES * rank, FILES * rank + FILES - 1) for rank in range(RANKS)]
    ends += [(file, last + file) for file in (0, FILES - 1)]
    for file in range(1, FILES - 1):
        ends += [(file, FILES * _RED_SHORE + file), (FILES * (_RED_SHORE + 1) + file, last + file)]
    ends += [(centre - step, centre + step) for centre in _PALACE_CENTRES for step in (FILES - 1, FILES + 1)]
    path = "".join("M{} {}L{} {}".format(*grid.centre(start), *grid.centre(end)) for start, end in ends)
    width, height = grid._replace(foot=0).extent()
    river = (
        text(name, width / 2 + side * 2 * CELL, height / 2, 24, fill=_LINES)
        for side, name in zip((-1, 1), _RIVER, strict=True)
    )
    return element("path", d=path, fill="none", stroke=_LINES, stroke_linecap="square") + "".join(river)


def _circle(grid: Grid, square: int, radius: float, **style: object) -> str:
    x, y = grid.centre(square)
    return element("circle", cx=x, cy=y, r=radius, **style)


def _piece(grid: Grid, square: int, letter: str) -> str:
    colour = _RED if letter.isupper() else _BLACK
    disc = _circle(grid, square, _RADIUS, fill=_DISC, stroke=_LINES) + _circle(
        grid, square, _RADIUS - 3, fill="none", stroke=colour
    )
    return element(
        "g", disc + text(_CHARACTERS[letter], *grid.centre(square), 23, fill=colour), class_=f"piece {letter}"
    )


def _file_numbers(grid: Grid) -> str:
    """The files' numbers as in 炮二平五: each side counts from its own right, Red in Chinese numerals."""
    edges = grid.margin / 2 + 2, grid.extent()[1] - grid.foot - grid.margin / 2 - 2
    black, red = edges[::-1] if grid.flipped else edges
    return "".join(
        text(_RED_FILES[file], x, red, 13, fill=_RED) + text(str(file + 1), x, black, 13, fill=_BLACK)
        for file, (x, _) in enumerate(map(grid.centre, range(FILES)))
    )


def draw(scene: Scene, size: int, title: str) -> str:
    grid, halo = Grid(FILES, RANKS, scene.flipped, margin=18, foot=16), _RADIUS + 5
    parts = [
        _board(grid),
        _file_numbers(grid),
        *(_circle(grid, square, halo, class_="last-move", fill=LAST_MOVE, opacity=0.75) for square in scene.last_move),
        *([] if scene.check is None else [_circle(grid, scene.check, halo + 1, class_="check", fill=CHECK)]),
        *(_piece(grid, square, letter) for square, letter in scene.pieces.items()),
        *(
            _circle(
                grid,
                square,
                _RADIUS if square in scene.pieces else 10,
                class_="highlight",
                fill=HIGHLIGHT,
                fill_opacity=0.25,
                stroke=HIGHLIGHT,
                stroke_width=2,
            )
            for square in scene.highlight
        ),
        *(arrow(grid, each) for each in scene.arrows),
    ]
    return document(
        grid,
        size,
        title,
        _WOOD,
        [coordinates(grid, 0, _LINES), element("g", "\n".join(parts), font_family=_FONTS, font_weight="bold")],
    )
