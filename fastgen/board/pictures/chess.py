"""Pictures of a chess position. The pieces are drawn, since fonts differ in having them."""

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
)

_SIZE = 8
_LIGHT, _DARK, _FRAME = "#ece0c6", "#a9876a", "#3a332c"
_WHITE, _BLACK, _OUTLINE = "#fdfcf8", "#2b2825", "#16130f"
_BASE = "M-13 18h26v-3q0-3-3-3h-20q-3 0-3 3z"
# About the centre of a square: the body, then the lines on it.
_SHAPES = {
    "p": ("M-8 12q5-6 5-13h-3v-3h3.5a6 6 0 1 1 5 0h3.5v3h-3q0 7 5 13z", ""),
    "r": ("M-9 12l2-18l-4-3v-8h5v4h3.5v-4h5v4h3.5v-4h5v8l-4 3l2 18z", "M-6-6h12"),
    "n": (
        "M-8 12q0-7 7-12q1-2 0-4q-3 3-6 4l-3 3q-4 0-5-4l8-12l0-6l4 4l2-4l2 4q13 2 10 27z",
        "M-6-9.5l.5-.5M3-11q5 5 5 17",
    ),
    "b": ("M-7 12l3-7q-6-3-4-10q2-5 7-9a2.5 2.5 0 1 1 2 0q5 4 7 9q2 7-4 10l3 7z", "M4-8l-4 6M-3 5h6"),
    "q": ("M-9 12l-7-21l8 9l-1-16l6 14l3-17l3 17l6-14l-1 16l8-9l-7 21z", "M-9 7q9-3 18 0"),
    "k": (
        "M-9 12l-5-11q-2-8 6-8q4 0 6.5 3v-8h-4v-3h4v-4h3v4h4v3h-4v8q2.5-3 6.5-3q8 0 6 8l-5 11z",
        "M0-1v6M-9 7q9-3 18 0",
    ),
}


def diagram(scene: Scene) -> str:
    rows = [[scene.pieces.get(_SIZE * rank + file, ".") for file in range(_SIZE)] for rank in range(_SIZE)]
    return "\n".join([*reversed([f"{rank} {' '.join(row)}" for rank, row in enumerate(rows, 1)]), "  a b c d e f g h"])


def _square(grid: Grid, square: int, inset: int = 0, **style: object) -> str:
    x, y = (middle - CELL // 2 + inset for middle in grid.centre(square))
    return element("rect", x=x, y=y, width=CELL - 2 * inset, height=CELL - 2 * inset, **style)


def _piece(grid: Grid, square: int, letter: str) -> str:
    body, lines = _SHAPES[letter.lower()]
    fill, line_colour = (_WHITE, _OUTLINE) if letter.isupper() else (_BLACK, _LIGHT)
    paths = element("path", d=body + _BASE, fill=fill) + element(
        "path", d=lines, fill="none", stroke=line_colour
    ) * bool(lines)
    return element("g", paths, class_=f"piece {letter}", transform=f"translate{grid.centre(square)}")


def draw(scene: Scene, size: int, title: str) -> str:
    grid = Grid(_SIZE, _SIZE, scene.flipped, margin=18)
    squares = (
        _square(grid, square, fill=_LIGHT if sum(divmod(square, _SIZE)) % 2 else _DARK) for square in range(_SIZE**2)
    )
    pieces = "".join(_piece(grid, square, letter) for square, letter in scene.pieces.items())
    parts = [
        element("g", "".join(squares), shape_rendering="crispEdges"),
        coordinates(grid, 1, _LIGHT),
        *(_square(grid, square, class_="last-move", fill=LAST_MOVE, opacity=0.5) for square in scene.last_move),
        *([] if scene.check is None else [_square(grid, scene.check, class_="check", fill=CHECK, opacity=0.7)]),
        *(
            _square(
                grid, square, 2, class_="highlight", fill=HIGHLIGHT, fill_opacity=0.25, stroke=HIGHLIGHT, stroke_width=2
            )
            for square in scene.highlight
        ),
        element("g", pieces, stroke=_OUTLINE, stroke_width=1.5, stroke_linejoin="round", stroke_linecap="round"),
        *(arrow(grid, each) for each in scene.arrows),
    ]
    return document(grid, size, title, _FRAME, parts)
