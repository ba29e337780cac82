"""Finding where games begin and end, and the tokens of their main lines.

A game ends with its result, or where the next one's tags begin. A blank line ends nothing.
"""

from typing import Any

from numpy.typing import NDArray

from fastgen.common.fen_reading import LOWER_CASE, Text
from fastgen.compiler import inline, kernel, rarely, unsigned
from fastgen.records.pgn import layout
from fastgen.records.pgn.layout import COMMENT, NAG, NOTHING, NOWHERE, NUMBER, OPEN, RESULT, TAG, UNDECIDED, WORD
from fastgen.records.pgn.lexer import next_token
from fastgen.records.pgn.shapes import NO_MOVE, game_of_word
from fastgen.records.pgn.tags import EVENT, has_tag, has_value, read_tag, tag_name
from fastgen.records.pgn.text import (
    LINE_FEED,
    RETURN,
    after_blanks,
    byte_of,
    is_digit,
    is_space,
    line_end,
    packed,
)

Array = NDArray[Any]
_BEFORE, _IN_TAGS, _IN_MOVES = range(3)
_RULE_SIGNS = tuple(b"-=_*~#+ \t\0")  # a line of these separates games
_DOT, _BRACE = b".{"
_TELLING_WORDS = 16
# No decision looks further ahead than this, except where it says so.
LOOKAHEAD = 1024


@inline
def _note(game: Any, fault: int, at: int) -> None:
    if game.fault == layout.NO_FAULT or fault >= layout.TOO_LARGE:
        game.fault, game.fault_at = fault, at


@inline
def _store(tokens: Array, index: int, kind: int, start: int, stop: int, value: int) -> int:
    token = tokens[unsigned(index)]
    token.kind, token.start, token.stop, token.value = kind, start, stop, value
    return index + 1


@inline
def _lines_before(text: Text, begin: int, at: int) -> int:
    """The line ends between the last thing that is no space and `at`."""
    lines = 0
    while at > begin and is_space(byte_of(text, at - 1)):
        at -= 1
        lines += byte_of(text, at) == LINE_FEED or byte_of(text, at) == RETURN and byte_of(text, at + 1) != LINE_FEED
    return lines + (at == begin)


@inline
def _opens_game(text: Text, kind: int, at: int, stop: int) -> bool:
    """Whether a game without tags begins here. A date is no move number."""
    if kind == NUMBER:
        return (
            not is_digit(byte_of(text, stop - 1))
            and (stop - at == 2 or not is_digit(byte_of(text, stop)))
            and byte_of(text, at) != _DOT
        )
    return kind == WORD and game_of_word(text, at, stop, False) != NO_MOVE


@inline
def _skip_stray_line(text: Text, at: int, game: Any) -> int:
    stop = line_end(text, at)
    for byte in text[at:stop]:
        if byte not in _RULE_SIGNS and game.stray_at == NOWHERE:
            game.stray_at = at
    return stop


@kernel
def _scan_game(text: Text, size: int, is_final: bool, begin: int, game: Any, tokens: Array, headers: Text) -> int:
    """Where the game stops. At `size`, more text may change that."""
    at, state, count, words, tags, depth, opened_at = begin, _BEFORE, game.tokens_start, 0, 0, 0, 0
    while at < size and game.fault < layout.TOO_LARGE:
        if is_space(byte_of(text, at)):
            at += 1
            continue
        kind, stop, value = next_token(text, size, begin, at)
        if rarely(kind == TAG):
            name_start, name_stop = tag_name(text, at)
            lines = _lines_before(text, begin, at)
            if (name_stop > name_start or name_stop == size) and (has_value(text, name_stop) or lines and depth == 0):
                name = packed(text, name_start, name_stop, LOWER_CASE)
                may_be_next = lines > 1 or name == EVENT
                if state == _IN_MOVES or may_be_next and has_tag(headers, game, text[name_start:name_stop]):
                    break
                if state == _BEFORE:
                    state, game.start, count = _IN_TAGS, at, game.tokens_start
                stop, fault = read_tag(text, at, name_start, name_stop, name, game, headers)
                tags += 1
                if fault or tags > layout.MAX_TAGS:
                    _note(game, layout.TOO_MANY_TAGS if tags > layout.MAX_TAGS else fault, at)
                at = stop
                continue
            kind, stop = WORD, name_stop if name_stop > name_start else stop
        if rarely(state != _IN_MOVES and kind not in (COMMENT, NOTHING, layout.OPEN_COMMENT)):
            if state == _BEFORE and not _opens_game(text, kind, at, stop):
                at = stop if kind == RESULT else _skip_stray_line(text, at, game)
                continue
            if state == _BEFORE:
                game.start = tokens[game.tokens_start].start if count > game.tokens_start else at
            state = _IN_MOVES

        if kind <= NAG or rarely(kind == layout.CLOSE and depth == 0):
            if depth == 0:
                count = _store(tokens, count, kind if kind <= NAG else WORD, at, stop, value)
                words += kind not in (COMMENT, NAG)
                if rarely(count - game.tokens_start > layout.MAX_TOKENS):
                    _note(game, layout.TOO_LONG, at)
        elif kind in (OPEN, layout.CLOSE):
            depth, opened_at = depth + (1 if kind == OPEN else -1), opened_at if depth else at
            if depth > layout.MAX_NESTING:
                _note(game, layout.TOO_DEEP, at)
        elif kind == RESULT and depth == 0:
            game.result, at = value, after_blanks(text, stop)
            if byte_of(text, at) == _BRACE:  # 1-0 {White resigns}
                kind, stop, value = next_token(text, size, begin, at)
                if kind == COMMENT:
                    count, at = _store(tokens, count, kind, at, stop, value), stop
                elif not is_final and (value or stop == size):
                    at = size
            break
        elif kind == layout.OPEN_COMMENT:
            if state == _BEFORE:
                game.stray_at = at if game.stray_at == NOWHERE else game.stray_at
            else:
                state = _IN_MOVES
                _note(game, layout.UNCLOSED_COMMENT, at)
            stop = size if value and not is_final else stop
        at = stop
    if depth:
        _note(game, layout.UNCLOSED_VARIATION, opened_at)
    game.tokens_stop, game.words = count, words
    return min(at, size)


@inline
def _game_of_moves(text: Text, tokens: Array) -> int:
    words = 0
    for token in tokens:
        if token.kind == WORD and words < _TELLING_WORDS:
            found = game_of_word(text, token.start, token.stop, words == 0)
            if found > UNDECIDED:
                return found
            words += 1
    return UNDECIDED


@kernel
def scan(text: Text, size: int, is_final: bool, games: Array, tokens: Array, headers: Text) -> int:
    """Fill a record for each whole game, and return their number. The caller zeroes `games`.

    It ends early if an array may run out, or after a game that is past a limit. `headers` is as long as the text.
    """
    found = at = token_count = header_size = 0
    while found < len(games) and token_count + layout.MAX_TOKENS + 2 <= len(tokens) and at < size:
        game = games[found]
        game.start = game.stray_at = game.fen_at = NOWHERE
        game.tokens_start, game.headers_start, game.headers_stop = token_count, header_size, header_size
        game.stop = _scan_game(text, size, is_final, at, game, tokens, headers)
        if game.stop - at > layout.MAX_GAME_BYTES and game.fault < layout.TOO_LARGE:
            _note(game, layout.TOO_LARGE, max(at, game.start))
        if game.fault >= layout.TOO_LARGE:
            return found + 1
        if not is_final and game.stop + LOOKAHEAD > size:
            break
        game.game = game.game or _game_of_moves(text, tokens[game.tokens_start : game.tokens_stop])
        found, at, token_count, header_size = found + 1, game.stop, game.tokens_stop, game.headers_stop
    return found
