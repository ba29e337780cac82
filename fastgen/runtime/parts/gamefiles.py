"""Game files as text. PGN text is followed by `spec.pgn.PADDING`."""

from fastgen.runtime.entries import Part
from fastgen.spec.arrays import Bytes, Integers, Records, Text
from fastgen.spec.pgn import Games, LineRows, Tokens

SCANNER = Part("scanner", "fastgen.kernels.pgn.scanner", has_game=False)


@SCANNER.entry
def scan(text: Text, size: int, is_final: bool, games: Games, tokens: Tokens, headers: Bytes) -> int:
    """Fill a record for each whole game, and return their number. The caller zeroes `games`.

    It ends early if an array may run out, or after a game that is past a limit. `headers` is as long as the text.
    """


@SCANNER.entry
def scan_cells(text: Text, bounds: Integers, games: Games, tokens: Tokens, headers: Bytes) -> int:
    """As `scan`, for one game between each two `bounds`. Each cell begins with a tag, and ends with CELL_PADDING."""


@SCANNER.entry
def count_lines(text: Text, stop: int) -> int:
    """The line ends before `stop`, be they LF, CRLF or CR."""


REPLAY = Part("replay", "fastgen.kernels.pgn.replay")


@REPLAY.entry
def replay(
    text: Text,
    headers: Text,
    start_fen: Text,
    chess960: bool,
    games: Games,
    tokens: Tokens,
    rows: LineRows,
    positions: Records,
) -> int:
    """Fill a row and a position for the start of each game and for each of its moves, and return their number.

    There must be room for all words. A game that cannot be set up gets no row.
    """
