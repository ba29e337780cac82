"""The arrays that the PGN kernels fill, and the limits that keep them bounded."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgen.spec.arrays import Array

MAX_GAME_BYTES = 16 << 20
MAX_TOKENS = 200_000  # moves, comments and NAGs of one main line
MAX_TAGS, MAX_TAG_BYTES, MAX_NESTING = 1000, 64 << 10, 10_000

# The text is UTF-8. Line ends follow it, so that every loop ends and no look ahead needs a test.
PADDING = b"\n" * 64

# Tokens. Only the first three are stored, and only from the main line.
WORD, COMMENT, NAG, NUMBER, RESULT, TAG, OPEN, CLOSE, OPEN_COMMENT, NOTHING = range(10)
TOKEN = np.dtype([(name, np.int32) for name in ("kind", "start", "stop", "value")])

NO_RESULT = 0
RESULTS = None, "1-0", "0-1", "1/2-1/2", "*"
UNFINISHED = RESULTS.index("*")
BOTH_LOST = 2  # in place of True, for a Result tag of 0-0
UNDECIDED, CHESS, XIANGQI = range(3)
STANDARD, CHESS960, OTHER_VARIANT = range(3)

# Faults of the scanner. Those of the second line end the file.
NO_FAULT, BAD_TAG, UNCLOSED_COMMENT, UNCLOSED_VARIATION, MORE_IN_CELL = range(5)
TOO_LARGE, TOO_LONG, TOO_MANY_TAGS, LONG_TAG, TOO_DEEP = range(5, 10)
# Faults of the replay.
BAD_MOVE, BAD_FEN, BAD_VARIANT = range(1, 4)
NOWHERE = -1

GAME = np.dtype(
    [
        (name, np.int64)
        for name in (
            # Filled by the scanner. Offsets in the text:
            "start",  # NOWHERE if no game was left
            "stop",
            "stray_at",  # text before it that belongs to no game, or NOWHERE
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
            "game",
            "variant",
            "fault",
            # Filled by the replay:
            "rows_start",
            "rows_stop",
            "replay_fault",
            "bad_token",
            "dropped_rights",  # of its FEN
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
