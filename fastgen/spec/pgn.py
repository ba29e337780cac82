"""The arrays that the PGN kernels fill, and the limits that keep them bounded."""

from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgen.spec.arrays import Array, OfGame

MAX_GAME_BYTES = 16 << 20
MAX_TOKENS = 200_000  # moves, comments and NAGs of one main line; and its variations
MAX_TAGS, MAX_TAG_BYTES, MAX_NESTING = 1000, 64 << 10, 10_000

# The text is UTF-8. Line ends follow it, so that every loop ends and no look ahead needs a test.
PADDING = b"\n" * 64
LOOKAHEAD = 1024  # no decision of the scanner looks further ahead, except where it says so

# Tokens. The scanner stores the first three of the main line, and a VARIATION for all that is in a pair of brackets.
WORD, COMMENT, NAG, NUMBER, RESULT, TAG, OPEN, CLOSE, OPEN_COMMENT, NOTHING, VARIATION, BAD_WORD = range(12)
TOKEN = np.dtype([(name, np.int32) for name in ("kind", "start", "stop", "value")])

NO_RESULT = 0
RESULTS = None, "1-0", "0-1", "1/2-1/2", "*"
UNFINISHED = RESULTS.index("*")
UNDECIDED, CHESS, XIANGQI = range(3)
STANDARD, CHESS960, OTHER_VARIANT = range(3)

# Faults of the scanner. Those of the second line end the file.
NO_FAULT, BAD_TAG, UNCLOSED_COMMENT, UNCLOSED_VARIATION, MORE_IN_CELL, TOO_DEEP = range(6)
TOO_LARGE, TOO_LONG, TOO_MANY_TAGS, LONG_TAG = range(6, 10)
# Faults of the replay.
BAD_MOVE, BAD_FEN, BAD_VARIANT, TWO_READINGS = range(1, 5)
NOWHERE = -1
AS_ON_A_BOARD = -1  # in place of the number of xiangqi's first rank: the moves are ICCS, WXF or Chinese

GAME = np.dtype(
    [
        (name, np.int64)
        for name in (
            # Filled by the scanner. Offsets in the text:
            "begin",  # where the game before it stops
            "start",  # NOWHERE if no game was left
            "stop",
            "stray_at",  # text before it that belongs to no game, or NOWHERE
            "aside_at",  # a remark that no Game keeps, such as a comment between games; or NOWHERE
            "tags_stop",  # 0 if it has no tags
            "fault_at",
            "fen_at",  # its tag
            "variant_at",
            # Offsets in the headers, which hold a line for each name and one for each value:
            "headers_start",
            "headers_stop",
            "fen_start",
            "fen_stop",
            "tokens_start",
            "tokens_stop",
            "words",
            "result",
            "has_result_tag",  # other than *
            "short_result",  # a Result tag of three bytes, packed: a forfeit such as +/- ends the moves too
            "game",
            "variant",
            "fault",
            "variations",  # of the main line
            "stated_ranks",  # the number of the first rank, if a tag gives it, or NOWHERE
            # Filled by the replay:
            "rows_start",
            "rows_stop",
            "replay_fault",
            "bad_token",
            "first_rank",
        )
    ]
)

# One for each position of a main line: the move played from it (0 at the end), and what its comment says.
# A missing number is NaN. A mate has an infinite `eval`.
ROW = np.dtype([("clock", np.float64), ("eval", np.float64), ("mate", np.int32), ("move", np.uint16)], align=True)


CELL_PADDING = 8  # so many line ends keep a look ahead out of the next cell


LONGEST_NAME = 255

Games: TypeAlias = Annotated[NDArray[Any], Array(GAME)]
Tokens: TypeAlias = Annotated[NDArray[Any], Array(TOKEN)]
LineRows: TypeAlias = Annotated[NDArray[Any], Array(ROW)]


class Tree(NamedTuple):
    """Working memory for a game with its variations.

    An item is a token. A WORD's value is its move, and OPEN and CLOSE enclose a variation. A BAD_WORD ends one early;
    its value is where the text that was not read stops.
    """

    items: Tokens  # one for each byte of the game's text, and two more
    stack: Annotated[NDArray[Any], Array(OfGame(lambda game: game.dtype), least_length=2)]  # two for each open line


class Style(NamedTuple):
    notation: int  # from `spec/board.py`
    has_comments: bool
    has_variations: bool


FORMATS = "WXF", "ICCS", "Chinese"  # xiangqi's tag, by notation
UNUSUAL = -1  # in place of a length: the kernel leaves this game to Python
# The room for writing: an item, each byte of a comment, and a game's standard tags.
ITEM_BYTES, ESCAPED_BYTES, TAGS_BYTES = 128, 6, 512
# How many fields of a FEN a position must agree in.
WITH_TURN, WITH_CASTLING, WITH_EN_PASSANT = 2, 3, 4
