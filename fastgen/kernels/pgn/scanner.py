"""Finding where games begin and end, and the tokens of their main lines.

A game ends with its result, or where the next one's tags begin. A blank line ends nothing.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import (
    BYTES_AT_ONCE,
    Bitboard,
    count,
    highest,
    if_any,
    inline,
    kernel,
    lowest_bit,
    rarely,
    unsigned,
)
from fastgen.kernels.common.fen import LOWER_CASE, RETURN, SPACE
from fastgen.kernels.pgn.lexer import NO_MOVE, game_of_word, next_token
from fastgen.kernels.pgn.tags import EVENT_TAG, FORUM_MARK, WHITE_TAG, has_tag, has_value, is_tag, read_tag, tag_name
from fastgen.kernels.pgn.text import (
    LINE_FEED,
    after_blanks,
    byte_of,
    equal,
    is_digit,
    is_letter,
    is_line_end,
    is_space,
    letters_and_digits,
    line_end,
    pack,
    packed,
)
from fastgen.spec import pgn
from fastgen.spec.arrays import Text
from fastgen.spec.pgn import (
    CELL_PADDING,
    COMMENT,
    LOOKAHEAD,
    NAG,
    NOTHING,
    NOWHERE,
    NUMBER,
    OPEN,
    RESULT,
    TAG,
    UNDECIDED,
    WORD,
    Games,
    Tokens,
)

# First come the signs of where one game ends and the next begins, in files that are not tidy.
_RULE_SIGNS = tuple(b"-=_*~#+ \t\0")  # a line of these separates games
_DOT, _BRACE, _END_BRACE, _PERCENT, _PLUS, _QUESTION, _EXCLAMATION = b".{}%+?!"
_FORUM_END, _FORUM_END_BYTES = pack("{/pgn}"), len("[/pgn]")  # as folding its letters leaves it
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


_BEFORE, _IN_TAGS, _IN_MOVES = range(3)
_TELLING_WORDS = 16


@inline
def _note(game: Any, fault: int, at: int) -> None:
    if game.fault == pgn.NO_FAULT or fault >= pgn.TOO_LARGE:
        game.fault, game.fault_at = fault, at


@inline
def _store(tokens: Tokens, index: int, kind: int, start: int, stop: int, value: int) -> int:
    token = tokens[unsigned(index)]
    token.kind, token.start, token.stop, token.value = kind, start, stop, value
    return index + 1


@inline
def _after_plain_moves(text: Text, size: int, at: int) -> int:
    """Pass over moves, numbers and comments that cannot end a game, many bytes at a time. `at` is between tokens."""
    safe, in_comment, every = at, Bitboard(0), (Bitboard(1) << BYTES_AT_ONCE) - 1
    while at < size:
        opens, closes, spaces = equal(text, at, _BRACE), equal(text, at, _END_BRACE), equal(text, at, SPACE)
        inside = opens | closes  # becomes a run of ones from each { to just before its }
        for distance in (1, 2, 4, 8, 16):
            inside ^= inside << distance
        inside = (inside ^ in_comment) & every
        plain = letters_and_digits(text, at) | spaces | equal(text, at, _DOT) | closes
        plain |= equal(text, at, _PLUS) | equal(text, at, _QUESTION) | equal(text, at, _EXCLAMATION)
        odd = ~(plain | inside) | closes & inside | equal(text, at, LINE_FEED) | equal(text, at, RETURN)
        breaks = spaces & ~inside & lowest_bit(odd & every | every + 1) - 1
        safe = at + highest(breaks) if breaks else safe
        if odd & every:
            break
        at, in_comment = at + BYTES_AT_ONCE, if_any(inside >> BYTES_AT_ONCE - 1)
    return safe


@kernel
def _scan_game(text: Text, size: int, is_final: bool, skims: bool, game: Any, tokens: Tokens, headers: Text) -> int:
    """Where the game stops. At `size`, more text may change that."""
    at = begin = game.begin
    state, stored, words, tags, depth, opened_at = _BEFORE, game.tokens_start, 0, 0, 0, 0
    too_deep_at, enough_words = NOWHERE, _TELLING_WORDS if skims else size
    while at < size and game.fault < pgn.TOO_LARGE:
        if is_space(byte_of(text, at)):
            at += 1
            continue
        kind, stop, value = next_token(text, size, begin, at)
        if rarely(kind == TAG):
            name_start, name_stop = tag_name(text, at)
            lines = lines_before(text, begin, at)
            name, is_sound = packed(text, name_start, name_stop, LOWER_CASE), has_value(text, name_stop)
            if name == FORUM_MARK and not is_sound and state == _BEFORE:
                at = name_stop + 1
                continue
            if packed(text, at, at + _FORUM_END_BYTES, LOWER_CASE) == _FORUM_END:
                at += _FORUM_END_BYTES
                if state == _BEFORE:
                    continue
                game.result = pgn.UNFINISHED
                break
            if (name_stop > name_start or name_stop == size) and (is_sound or lines and depth == 0):
                may_be_next = lines > 1 or name in (EVENT_TAG, WHITE_TAG)
                if state == _IN_MOVES or may_be_next and has_tag(headers, game, text[name_start:name_stop]):
                    break
                if state == _BEFORE:
                    game.aside_at = tokens[game.tokens_start].start if stored > game.tokens_start else game.aside_at
                    state, game.start, stored = _IN_TAGS, at, game.tokens_start
                stop, fault = read_tag(text, at, name_start, name_stop, name, game, headers)
                tags += 1
                if fault or tags > pgn.MAX_TAGS:
                    _note(game, pgn.TOO_MANY_TAGS if tags > pgn.MAX_TAGS else fault, at)
                at = game.tags_stop = stop
                continue
            kind, stop = WORD, name_stop if name_stop > name_start else stop
        if rarely(state != _IN_MOVES and kind not in (COMMENT, NOTHING, pgn.OPEN_COMMENT)):
            if state == _BEFORE and not opens_game(text, size, at):
                at = stop if kind == RESULT else skip_stray_line(text, at, game)
                continue
            if state == _IN_TAGS and kind != RESULT and is_among_tags(text, size, at):
                _note(game, pgn.BAD_TAG, at)
                at = line_end(text, at)
                continue
            if state == _BEFORE:
                game.start = tokens[game.tokens_start].start if stored > game.tokens_start else at
            state = _IN_MOVES

        if kind <= NAG or rarely(kind == pgn.CLOSE and depth == 0):
            if depth == 0:
                stored = _store(tokens, stored, kind if kind <= NAG else WORD, at, stop, value)
                words += kind not in (COMMENT, NAG)
                if rarely(stored - game.tokens_start - game.variations > pgn.MAX_TOKENS):
                    _note(game, pgn.TOO_LONG, at)
        elif kind == NUMBER:
            if rarely(words > 1 and depth == 0 and starts_again(text, begin, at, stop)):
                break
            if rarely(skims and words == 2 and _game_of_moves(text, tokens[game.tokens_start : stored]) > UNDECIDED):
                enough_words = words
        elif kind in (OPEN, pgn.CLOSE):
            depth, opened_at = depth + (1 if kind == OPEN else -1), opened_at if depth else at
            if depth > pgn.MAX_NESTING:
                _note(game, pgn.TOO_DEEP, at)
                too_deep_at = at
            elif depth == 0 and too_deep_at < opened_at:
                stored = _store(tokens, stored, pgn.VARIATION, opened_at, stop, 0)
                game.variations += 1
                if game.variations > pgn.MAX_TOKENS:
                    _note(game, pgn.TOO_LONG, at)
        elif kind == RESULT and depth == 0:
            game.result, at = value, comment_after(text, stop)
            if byte_of(text, at) == _BRACE:  # 1-0 {White resigns}
                kind, stop, value = next_token(text, size, begin, at)
                if kind == COMMENT:
                    stored, at = _store(tokens, stored, kind, at, stop, value), stop
                elif not is_final and (value or stop == size):
                    at = size
            break
        elif kind == pgn.OPEN_COMMENT:
            if state == _BEFORE:
                game.stray_at = at if game.stray_at == NOWHERE else game.stray_at
            else:
                state = _IN_MOVES
                _note(game, pgn.UNCLOSED_COMMENT, at)
            stop = size if value and not is_final else stop
        elif kind == RESULT or byte_of(text, at) == _PERCENT:
            game.aside_at = at
        at = _after_plain_moves(text, size, stop) if rarely(words >= enough_words) else stop
    if depth:
        _note(game, pgn.UNCLOSED_VARIATION, opened_at)
    if rarely(game.short_result != 0 and stored > game.tokens_start and game.result == pgn.NO_RESULT):
        last = tokens[stored - 1]
        if packed(text, last.start, last.stop, 0) == game.short_result:  # it is no castling, and no NAG
            game.result, stored, words = pgn.UNFINISHED, stored - 1, words - (last.kind == WORD)
    if state == _BEFORE and stored > game.tokens_start:
        game.aside_at = tokens[game.tokens_start].start
    game.tokens_stop, game.words = stored, words
    return min(at, size)


@kernel
def _game_of_moves(text: Text, tokens: Tokens) -> int:
    words = 0
    for token in tokens:
        if token.kind == WORD and words < _TELLING_WORDS:
            found = game_of_word(text, token.start, token.stop, words == 0)
            if found > UNDECIDED:
                return found
            words += 1
    return UNDECIDED


@inline
def _prepare(game: Any, begin: int, token_count: int, header_size: int) -> None:
    game.begin = begin
    game.start = game.stray_at = game.aside_at = game.fen_at = game.stated_ranks = NOWHERE
    game.tokens_start, game.headers_start, game.headers_stop = token_count, header_size, header_size


@kernel
def scan_cells(text: Text, bounds: NDArray[np.int64], games: Games, tokens: Tokens, headers: Text) -> int:
    found = token_count = header_size = 0
    while found < len(games):
        game, end = games[found], bounds[found + 1] - CELL_PADDING
        _prepare(game, bounds[found], token_count, header_size)
        at = game.stop = _scan_game(text, end, True, False, game, tokens, headers)
        while at < end and is_space(byte_of(text, at)):
            at += 1
        if at < end:
            _note(game, pgn.MORE_IN_CELL, at)
        game.game = game.game or _game_of_moves(text, tokens[game.tokens_start : game.tokens_stop])
        found, token_count, header_size = found + 1, game.tokens_stop, game.headers_stop
        if game.fault >= pgn.TOO_LARGE:
            break
    return found


@kernel
def scan(text: Text, size: int, is_final: bool, skims: bool, games: Games, tokens: Tokens, headers: Text) -> int:
    found = at = token_count = header_size = 0
    while found < len(games) and at < size:
        game = games[found]
        _prepare(game, at, token_count, header_size)
        game.stop = _scan_game(text, size, is_final, skims, game, tokens, headers)
        if game.stop - at > pgn.MAX_GAME_BYTES and game.fault < pgn.TOO_LARGE:
            _note(game, pgn.TOO_LARGE, max(at, game.start))
        if game.fault >= pgn.TOO_LARGE:
            return found + 1
        if not is_final and game.stop + LOOKAHEAD > size:
            break
        game.game = game.game or _game_of_moves(text, tokens[game.tokens_start : game.tokens_stop])
        found, at, token_count, header_size = found + 1, game.stop, game.tokens_stop, game.headers_stop
    return found


@kernel
def rescan(text: Text, size: int, is_final: bool, games: Games, tokens: Tokens, headers: Text) -> None:
    token_count = header_size = 0
    for game in games:
        _prepare(game, game.begin, token_count, header_size)
        game.stop = _scan_game(text, size, is_final, False, game, tokens, headers)
        token_count, header_size = game.tokens_stop, game.headers_stop


@kernel
def count_lines(text: Text, stop: int) -> int:
    lines = 0
    for at in range(0, stop, BYTES_AT_ONCE):
        ends = equal(text, at, LINE_FEED) | equal(text, at, RETURN) & ~equal(text, at + 1, LINE_FEED)
        lines += count(ends & (Bitboard(1) << min(stop - at, BYTES_AT_ONCE)) - 1)
    return lines


@kernel
def find_tag(headers: Text, games: Games, name: Text, values: Text) -> int:
    size = 0
    for index in range(len(games)):
        at, first = games[index].headers_start, size
        while at < games[index].headers_stop:
            stop = line_end(headers, at)
            end, same = line_end(headers, stop + 1), stop - at == len(name)
            for place in range(len(name) if same else 0):
                byte = byte_of(headers, at + place)
                same &= (byte | LOWER_CASE if is_letter(byte) else byte) == byte_of(name, place)
            if same:
                size = first + end - stop
                for place in range(end - stop):
                    values[first + place] = headers[stop + place] if place else SPACE
            at = end + 1
        values[size] = LINE_FEED
        size += 1
    return size
