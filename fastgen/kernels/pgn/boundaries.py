"""Signs of where one game ends and the next begins, in files that are not tidy."""

from typing import Any

from fastgen.compiler import inline, kernel
from fastgen.kernels.pgn.lexer import next_token
from fastgen.kernels.pgn.shapes import NO_MOVE, game_of_word
from fastgen.kernels.pgn.tags import is_tag
from fastgen.kernels.pgn.text import (
    LINE_FEED,
    RETURN,
    after_blanks,
    byte_of,
    is_digit,
    is_line_end,
    is_space,
    line_end,
    pack,
    packed,
)
from fastgen.spec.arrays import Text
from fastgen.spec.pgn import NOWHERE, NUMBER, WORD

_RULE_SIGNS = tuple(b"-=_*~#+ \t\0")  # a line of these separates games
_DOT, _BRACE = b".{"
_FIRST_NUMBER, _CRLF, _TAG_END = map(pack, ("1.", "\r\n", '"]'))


@inline
def lines_before(text: Text, begin: int, at: int) -> int:
    """The line ends between the last thing that is no space and `at`."""
    lines = 0
    while at > begin and is_space(byte_of(text, at - 1)):
        at -= 1
        lines += byte_of(text, at) == LINE_FEED or byte_of(text, at) == RETURN and byte_of(text, at + 1) != LINE_FEED
    return lines + (at == begin)


@kernel
def opens_game(text: Text, size: int, at: int) -> bool:
    """Whether a game without tags begins here: with a move, or a move number. A date or a year is neither."""
    kind, stop, _ = next_token(text, size, at, at)
    if kind == NUMBER and is_digit(byte_of(text, stop - 1)) and not is_space(byte_of(text, after_blanks(text, stop))):
        at = after_blanks(text, stop)
        kind, stop, _ = next_token(text, size, at, at)
    elif kind == NUMBER:
        has_dot = byte_of(text, at) != _DOT and not is_digit(byte_of(text, stop - 1))
        return has_dot and (stop - at == 2 or not is_digit(byte_of(text, stop)))
    return kind == WORD and game_of_word(text, at, stop, False) != NO_MOVE


@inline
def starts_again(text: Text, begin: int, at: int, stop: int) -> bool:
    """Whether this number is a 1. after a blank line. A game that has had two moves has then lost its result."""
    return stop - at == 2 and packed(text, at, stop, 0) == _FIRST_NUMBER and lines_before(text, begin, at) > 1


@kernel
def is_among_tags(text: Text, size: int, at: int) -> bool:
    """Whether this line, which is no tag and no move, ends like a tag or has one right below it."""
    stop = line_end(text, at)
    below = stop + 1 + (packed(text, stop, stop + 2, 0) == _CRLF)
    return (packed(text, stop - 2, stop, 0) == _TAG_END or is_tag(text, below)) and not opens_game(text, size, at)


@inline
def comment_after(text: Text, at: int) -> int:
    """Where a comment begins on this line or at the start of the next. Else where the blanks end."""
    at = after_blanks(text, at)
    below = (
        after_blanks(text, at + 1 + (packed(text, at, at + 2, 0) == _CRLF)) if is_line_end(byte_of(text, at)) else at
    )
    return below if byte_of(text, below) == _BRACE else at


@inline
def skip_stray_line(text: Text, at: int, game: Any) -> int:
    stop = line_end(text, at)
    for byte in text[at:stop]:
        if byte not in _RULE_SIGNS and game.stray_at == NOWHERE:
            game.stray_at = at
    return stop
