"""What can be wrong with a FEN. Kernels return these flags, and Python turns them into messages."""

NO_FAULT = 0

# The text is malformed. Reading stops at the first of these.
EMPTY_TEXT = 1 << 0
RANK_COUNT = 1 << 1
RANK_TOO_SHORT = 1 << 2
RANK_TOO_LONG = 1 << 3
UNKNOWN_PIECE = 1 << 4
PIECES_IN_HAND = 1 << 5
UNKNOWN_SIDE = 1 << 6
BAD_CASTLING = 1 << 7
DOUBLE_CASTLING = 1 << 8
BAD_EN_PASSANT = 1 << 9
BAD_CLOCK = 1 << 10
CLOCK_TOO_LARGE = 1 << 11
EXTRA_TEXT = 1 << 12

# The position is broken. Several of these can hold at once.
NO_WHITE_KING = 1 << 16
NO_BLACK_KING = 1 << 17
SEVERAL_WHITE_KINGS = 1 << 18
SEVERAL_BLACK_KINGS = 1 << 19
KINGS_MEET = 1 << 20
OPPONENT_IN_CHECK = 1 << 21
MISPLACED_PIECE = 1 << 22
TOO_MANY_PIECES = 1 << 23

MALFORMED = NO_WHITE_KING - 1
