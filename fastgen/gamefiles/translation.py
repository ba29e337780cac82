"""What the readers of the other xiangqi formats share. Each turns its games into PGN."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fastgen.gamefiles.escapes import comment_text, tags_text
from fastgen.spec.errors import GameFileError
from fastgen.spec.xiangqi import FILES, RANKS, Point

# The order in which XQF and DhtmlXQ list the pieces.
PIECES = "RNBAKABNRCCPPPPPrnbakabnrccppppp"
_START = "rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w"


class Translation(NamedTuple):
    """One game. Every error in it is said to be on `line`."""

    pgn: bytes
    line: int | None = None
    problem: tuple[type[GameFileError], str] | None = None


def is_on_board(point: Point) -> bool:
    return 0 <= point[0] < FILES and 0 <= point[1] < RANKS


def move_word(origin: Point, target: Point, raw: str) -> str:
    """ICCS, or a word that shows `raw` and that is no move."""
    if is_on_board(origin) and is_on_board(target):
        return "".join(f"{'abcdefghi'[file]}{rank}" for file, rank in (origin, target))
    return f"<{re.sub('[^0-9A-Za-z]', '_', raw)}>"


def fen_of(points: Sequence[Point | None], first_origin: Point | None, is_black_first: bool = False) -> str | None:
    """The owner of the first piece to move is to move. None for the start position."""
    board: dict[Point, str] = {}
    for point, piece in zip(points, PIECES, strict=True):
        if point is not None:
            board[point] = board.get(point, "") + piece  # two on one point make a FEN that is refused
    rows = ("".join(board.get((file, rank), ".") for file in range(FILES)) for rank in reversed(range(RANKS)))
    if first_origin is not None and first_origin in board:
        is_black_first = board[first_origin].islower()
    fen = re.sub(r"\.+", lambda gap: str(len(gap[0])), "/".join(rows)) + (" b" if is_black_first else " w")
    return None if fen == _START else f"{fen} - - 0 1"


def pgn_of(headers: Mapping[str, str | None], words: Iterable[str], comments: Mapping[int, str]) -> bytes:
    """Empty headers are left out. `comments` is by ply."""
    tags = {"Game": "Chinese Chess"} | {name: value for name, value in headers.items() if value}
    parts = [tags_text(tags)]
    for ply, word in enumerate(["", *words]):
        comment = comments.get(ply, "").replace("\r\n", "\n").strip()
        parts += [word, comment_text(comment) if comment else ""]
    return " ".join([*parts, "*"]).encode()
