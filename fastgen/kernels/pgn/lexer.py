"""The next token of PGN text. Whatever is nothing else is a WORD, which the replay must read as a move or refuse."""

import numpy as np

from fastgen.compiler import inline, kernel, lowest
from fastgen.kernels.common.fen import BRACKET, DASH, LOWER_CASE, NINE, SLASH, SPACE, ZERO, space_length
from fastgen.kernels.pgn.tags import is_tag
from fastgen.kernels.pgn.text import (
    LOWER_A,
    MOST_PACKED,
    NON_ASCII,
    after_blanks,
    byte_of,
    character,
    find_in_line,
    is_digit,
    is_letter,
    is_line_end,
    is_space,
    letters_and_digits,
    line_end,
    pack,
    packed,
)
from fastgen.spec.arrays import Text
from fastgen.spec.pgn import (
    CHESS,
    CLOSE,
    COMMENT,
    NAG,
    NOTHING,
    NUMBER,
    OPEN,
    OPEN_COMMENT,
    RESULT,
    RESULTS,
    TAG,
    UNDECIDED,
    WORD,
    XIANGQI,
)

Token = tuple[int, int, int]  # kind, where it stops, and the number of a NAG or result

_BRACE, _END_BRACE, _SEMICOLON, _PERCENT, _OPEN, _CLOSE, _DOLLAR, _STAR, _DOT, _PLUS, _HASH = b"{};%()$*.+#"
_ONE, _TWO, _END_OF_FILE = b"12\x1a"
_DELIMITERS, _JUDGEMENTS, _SIGNS = tuple(b"{};()[$*"), tuple(b"!?"), tuple(b"+-=.")
_DOTS = tuple(map(ord, ".…、"))
_DASHES = tuple(map(ord, "-\u2010\u2011\u2012\u2013\u2014\u2212"))
_DIRECTIONS = tuple(map(ord, "平进進退"))
_HALF = ord("½")
_DECIMAL_HALF = pack("0.5")
_CASTLING, _CASTLING_BYTES = pack("O-O "), len("O-O ")
_WHITE_WINS, _BLACK_WINS, _DRAWN, _UNFINISHED = range(1, len(RESULTS))
_COMMENT_LOOKAHEAD = 1 << 20
_LONGEST_NAG = 3

_NAGS = {
    1: "! \uff01",
    2: "? \uff1f",
    3: "!! ‼ \uff01\uff01",
    4: "?? ⁇ \uff1f\uff1f",
    5: "!? ⁉ \uff01\uff1f",
    6: "?! ⁈ \uff1f\uff01",
    7: "□",
    10: "=",
    13: "∞ ~",
    14: "+= +/= ⩲",
    15: "=+ =/+ ⩱",
    16: "+/- ±",
    17: "-/+ ∓",
    18: "+- +\u2212 +\u2013",
    19: "-+ \u2212+ \u2013+",
    20: "+--",
    21: "--+ -++",
    22: "⨀",
    36: "↑",
    40: "→",
    44: "=/∞ =∞",
    132: "⇆",
    146: "N TN",
}
_ENDINGS = {_WHITE_WINS: "1:0 红胜 紅勝", _BLACK_WINS: "0:1 黑胜 黑勝", _DRAWN: "1/2 ½ 和棋 和局"}
_KNOWN_WORDS = np.array(
    sorted(
        (pack(word), kind, value)
        for kind, table in ((NAG, _NAGS), (RESULT, _ENDINGS), (NOTHING, {0: "e.p. e.p ep"}))
        for value, words in table.items()
        for word in words.split()
    )
)


@kernel
def _known_word(text: Text, start: int, stop: int) -> Token:
    word, low, high = packed(text, start, stop, 0), 0, len(_KNOWN_WORDS) - 1
    while low < high:
        middle = low + high >> 1
        low, high = (middle + 1, high) if _KNOWN_WORDS[middle, 0] < word else (low, middle)
    return (_KNOWN_WORDS[low, 1], stop, _KNOWN_WORDS[low, 2]) if _KNOWN_WORDS[low, 0] == word else (WORD, stop, 0)


@inline
def _ends_word(text: Text, at: int) -> bool:
    byte = byte_of(text, at)
    return (
        space_length(text, at) > 0
        if byte >= NON_ASCII
        else is_space(byte) or byte in _DELIMITERS or byte == _END_OF_FILE
    )


@inline
def _half_points(text: Text, at: int) -> tuple[int, int]:
    """One side of a result, or -1; and where it stops."""
    point, length = character(text, at)
    if point == _ONE and byte_of(text, at + 1) == SLASH and byte_of(text, at + 2) == _TWO:
        return 1, at + 3
    if packed(text, at, at + 3, 0) == _DECIMAL_HALF:
        return 1, at + 3
    return 1 if point == _HALF else 2 * (point - ZERO) if point in (ZERO, _ONE) else -1, at + length


@kernel
def _result(text: Text, at: int) -> Token:
    first, at = _half_points(text, at)
    is_spaced = byte_of(text, at) == SPACE  # as in 1 - 0
    dash, length = character(text, at + is_spaced)
    second, stop = _half_points(text, after_blanks(text, at + is_spaced + length) if is_spaced else at + length)
    if first < 0 or dash not in _DASHES or first + second != 2 or is_digit(byte_of(text, stop)):
        return WORD, at, 0
    return RESULT, stop, _DRAWN if first == second else _WHITE_WINS if first > second else _BLACK_WINS


@inline
def _number_end(text: Text, start: int) -> int:
    """A move number with any dots, or dots alone. `start` if there is neither."""
    digits = start
    while is_digit(character(text, digits)[0]):
        digits += character(text, digits)[1]
    stop = digits
    while character(text, stop)[0] in _DOTS:
        stop += character(text, stop)[1]
    if stop == digits:
        return stop if _ends_word(text, stop) and byte_of(text, start) != ZERO else start  # 0000 is a null move
    is_wxf = (digits - start, stop - start) == (2, 3) and is_digit(byte_of(text, stop)) and _ends_word(text, stop + 1)
    return start if is_wxf else stop  # in 25.6, the second soldier of file 5 goes to file 6


@inline
def _word_end(text: Text, start: int) -> int:
    """A Chinese or WXF move ends a character after its direction, even if the next is glued to it."""
    at, size, is_last = start, 0, False
    is_judgement = character(text, start)[0] in _JUDGEMENTS
    while True:
        point, length = character(text, at)
        if size and (_ends_word(text, at) or (point in _JUDGEMENTS) != is_judgement):
            return at
        if size and (point in (ZERO, _ONE, _HALF)) and _result(text, at)[0] == RESULT:
            return at
        at, size = at + length, size + 1
        if is_last:
            return at
        is_last = (
            size > 2 and point in _DIRECTIONS or size == 3 and point in _SIGNS and is_digit(character(text, at)[0])
        )


@kernel
def _rare_token(text: Text, at: int) -> Token:
    byte = byte_of(text, at)
    if byte in (_OPEN, _CLOSE, _STAR):
        return OPEN if byte == _OPEN else CLOSE if byte == _CLOSE else RESULT, at + 1, _UNFINISHED
    if byte == _SEMICOLON:
        return COMMENT, line_end(text, at), 0
    if byte == _END_OF_FILE or byte >= NON_ASCII and space_length(text, at):
        return NOTHING, at + max(space_length(text, at), 1), 0
    if byte == _DOLLAR and is_digit(byte_of(text, at + 1)):
        stop, number = at + 1, 0
        while is_digit(byte_of(text, stop)):
            stop, number = stop + 1, 10 * number % 10**_LONGEST_NAG + byte_of(text, stop) - ZERO
        return NAG if stop - at - 1 <= _LONGEST_NAG else WORD, stop, number
    if _result(text, at)[0] == RESULT:
        return _result(text, at)
    stop = _number_end(text, at)
    if stop > at:
        return NUMBER, stop, 0
    stop = _word_end(text, at)
    if is_letter(byte):  # Nf3+/- is two tokens
        for cut in range(max(at + 2, stop - MOST_PACKED), stop):
            is_after_move = is_digit(byte_of(text, cut - 1)) or byte_of(text, cut - 2) == DASH
            if is_after_move and not is_letter(byte_of(text, cut)) and _known_word(text, cut, stop)[0] == NAG:
                return WORD, cut, 0
    return _known_word(text, at, stop)


@kernel
def _comment_of_lines(text: Text, size: int, at: int) -> Token:
    """A comment may quote a tag. But if it then opens another or never ends, its own end was lost before that tag."""
    while at < size and byte_of(text, at) != _END_BRACE:
        if is_tag(text, at + 1):
            for stop in range(at, min(at + _COMMENT_LOOKAHEAD, size)):
                if byte_of(text, stop) in (_BRACE, _END_BRACE):
                    return (COMMENT, stop + 1, 0) if byte_of(text, stop) == _END_BRACE else (OPEN_COMMENT, at, 0)
            return OPEN_COMMENT, at, int(at + _COMMENT_LOOKAHEAD > size)  # 1: more text could still close it
        at = find_in_line(text, at + 1, _END_BRACE)
    return (COMMENT, at + 1, 0) if at < size else (OPEN_COMMENT, size, 0)


@inline
def next_token(text: Text, size: int, begin: int, at: int) -> Token:
    """The token at `at`, which is no ASCII space. `begin` counts as the start of a line. A TAG stops after its `[`."""
    byte = byte_of(text, at)
    if byte == _BRACE:
        stop = find_in_line(text, at, _END_BRACE)
        return (COMMENT, stop + 1, 0) if byte_of(text, stop) == _END_BRACE else _comment_of_lines(text, size, stop)
    if is_digit(byte):
        stop = at + 1
        while is_digit(byte_of(text, stop)):
            stop += 1
        while byte_of(text, stop) == _DOT:
            stop += 1
        if byte_of(text, stop - 1) == _DOT and (byte_of(text, stop) == SPACE or is_letter(byte_of(text, stop))):
            return NUMBER, stop, 0
    elif is_letter(byte):  # moves differ in length, so the end of a loop would be mispredicted
        stop = at + lowest(~letters_and_digits(text, at))
        ends_in_digit = is_digit(byte_of(text, stop - 1))
        stop += byte_of(text, stop) in (_PLUS, _HASH)
        if ends_in_digit and is_space(byte_of(text, stop)):
            return WORD, stop, 0
        if packed(text, at, at + _CASTLING_BYTES, 0) == _CASTLING:
            return WORD, at + _CASTLING_BYTES - 1, 0
    elif byte == BRACKET:
        return TAG, at + 1, 0
    elif byte == _PERCENT and (at == begin or is_line_end(byte_of(text, at - 1))):
        return NOTHING, line_end(text, at), 0
    return _rare_token(text, at)


NO_MOVE = -1
# Which game a word is a move of, by its looks alone.
_B, _H, _I, _THREE, _FOUR = b"bhi34"
_ANY_DIRECTIONS = tuple(map(ord, "平进進退+-=."))
_PIECES = tuple(map(ord, "NBRQKP♔♕♖♗♘♙♚♛♜♝♞♟"))
_NUMERALS = tuple(map(ord, "一二三四五六七八九"))


@inline
def _is_square(file: int, rank: int) -> bool:
    return is_letter(file) and LOWER_A <= file | LOWER_CASE <= _I and is_digit(rank)


@inline
def _game_of_coordinates(file: int, rank: int, to_file: int, to_rank: int, is_first: bool) -> int:
    if _I in (file, to_file) or rank in (ZERO, NINE) or to_rank in (ZERO, NINE):
        return XIANGQI
    if not is_first:
        return UNDECIDED
    if rank == _TWO and file in (_B, _H):  # a pawn, or a cannon
        return UNDECIDED if to_file == file and to_rank in (_THREE, _FOUR) else XIANGQI
    return XIANGQI if rank == _THREE else CHESS


@kernel
def game_of_word(text: Text, start: int, stop: int, is_first: bool) -> int:
    """CHESS, XIANGQI, UNDECIDED or NO_MOVE. Of chess it knows only what may open a game."""
    size = first = second = third = fourth = 0
    while start < stop and size <= 4:
        point, length = character(text, start)
        start += length
        if not (size == 2 and point == DASH and is_letter(character(text, start)[0])):
            size, first, second, third, fourth = size + 1, second, third, fourth, point
    if size == 4 and third in _ANY_DIRECTIONS and (is_digit(fourth) or fourth in _NUMERALS):
        return XIANGQI
    if size > 4 or not _is_square(third, fourth):
        return NO_MOVE
    if _is_square(first, second):
        return _game_of_coordinates(first | LOWER_CASE, second, third | LOWER_CASE, fourth, is_first)
    return CHESS if size == 2 or size == 3 and second in _PIECES else NO_MOVE
