"""What a board can be made from, besides a FEN: a FEN with moves, a line of EPD, or another library's board."""

import re
from typing import Any
from unicodedata import normalize

from fastgen.spec.errors import ArgumentError, quote

_MOVES = re.compile(r"\smoves(?:\s|$)", re.IGNORECASE)
_COMMAND = re.compile(r"^\s*(?:position\s+)?(?:fen\s+)?", re.IGNORECASE)
# A line of EPD has four fields, perhaps the clocks, and operations that each end with a semicolon.
_EPD = re.compile(r"\s*(\S+/\S+(?:\s+[^\s;]+){3})((?:\s+\d+){0,2})(?:\s*|\s+(?!moves\s)[A-Za-z][^;]*);.*", re.DOTALL)
_QUOTED, _CLOCK = re.compile(r'"[^"]*"'), r"(?:^|[\s;]){}\s+([^\s;]+)"
# What stands between moves in a pasted game. A dot and a digit are WXF in 25.6, but not in 1.0-0 or 1.25=6.
_BETWEEN_MOVES = re.compile(r"(?<!\S)(?:\d*\.+(?!\d(?!-0|\d[-+=.]\d))|e\.?p\.?(?!\S)|(?:1-0|0-1|1\D2-1\D2|\*)\s*$)")


def is_line(source: object) -> bool:
    """Whether it is a text that has more than a FEN."""
    return isinstance(source, str) and split_line(source)[0] != source


def _fen_of_epd(epd: re.Match[str]) -> str:
    """The operations hmvc and fmvn hold the clocks. The others say nothing about the position."""
    operations, clocks = _QUOTED.sub("", epd.string[epd.end(2) :]), epd[2].split()
    for opcode, usual in [("hmvc", "0"), ("fmvn", "1")][len(clocks) :]:
        clocks.append(found[1] if (found := re.search(_CLOCK.format(opcode), operations)) else usual)
    return " ".join([epd[1], *clocks])


def split_line(text: str) -> tuple[str, str]:
    """The FEN and the moves of `[position] [fen] FEN [moves ...]`, or of a line of EPD."""
    if ";" in text and (epd := _EPD.fullmatch(text)):
        return _fen_of_epd(epd), ""
    fen, *moves = _MOVES.split(text, maxsplit=1)
    return _COMMAND.sub("", fen) if moves or fen.lstrip()[:4].lower() in ("posi", "fen ") else fen, "".join(moves)


def move_words(text: str) -> list[str]:
    """The moves of a pasted line, without their numbers, commas or a result."""
    return _BETWEEN_MOVES.sub("", normalize("NFKC", text).replace(",", " ")).split()


def is_move_like(move: object) -> bool:
    """Whether it looks like python-chess's move. That package is never imported."""
    return hasattr(type(move), "uci") and all(hasattr(move, name) for name in ("from_square", "to_square", "promotion"))


def is_board_like(board: object) -> bool:
    return all(hasattr(type(board), name) for name in ("root", "fen")) and hasattr(board, "move_stack")


def foreign_fen(board: Any) -> str:
    """The FEN of a python-chess board, with all that it knows of castling and en passant."""
    if (variant := getattr(board, "uci_variant", "chess")) != "chess":
        raise ArgumentError(f"the board plays {quote(variant)}, but the only supported chess variant is Chess960")
    return str(board.fen(shredder=bool(board.chess960), en_passant="fen"))
