"""The position that `--fen` and `--moves` lead to."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from fastgen.board.origins import move_words, split_line
from fastgen.spec.errors import FastgenError

if TYPE_CHECKING:
    from fastgen.board.position import Position


def with_its_moves(fen: str | None, moves: str) -> tuple[str | None, str]:
    """Those of "FEN moves ..." come before `--moves`."""
    if fen is None:
        return None, moves
    fen, first = split_line(fen)
    return fen, f"{first} {moves}".strip()


def play_moves(moves: str, play: Callable[[str], None]) -> None:
    for number, move in enumerate(move_words(moves), start=1):
        try:
            play(move)
        except FastgenError as error:
            raise FastgenError(f"move {number} of --moves: {error}") from error


def line_from(start: "Position", moves: str) -> tuple["Position", list[str]]:
    """The position after the moves, and their coordinates."""
    line, played = [start], list[str]()

    def play(move: str) -> None:
        played.append(line[-1].parse_move(move).uci())
        line.append(line[-1].after(move))

    play_moves(moves, play)
    return line[-1], played
