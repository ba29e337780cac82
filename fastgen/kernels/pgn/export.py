"""Writing games in PGN's export format. Each function appends to `out`, and returns the new length or UNUSUAL."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgen.compiler import (
    BYTES_AT_ONCE,
    Bitboard,
    bytes_between,
    copy_bytes,
    inline,
    kernel,
    local_array,
    signed,
    unsigned,
)
from fastgen.kernels import rules
from fastgen.kernels.common.fen import BRACKET, LOWER_CASE, RETURN, SPACE, TAB, ZERO
from fastgen.kernels.common.symbols import put_spelled, spelled
from fastgen.kernels.endings import effect_on
from fastgen.kernels.pgn.remarks import clear_remarks, read_remarks
from fastgen.kernels.pgn.text import (
    LINE_FEED,
    byte_of,
    equal,
    is_digit,
    is_letter,
    is_space,
    line_end,
    pack,
    packed,
)
from fastgen.kernels.pgn.trees import BEFORE, NOW, list_items, play_in_line, start_line
from fastgen.spec import pgn
from fastgen.spec.arrays import Bytes, Integers, Records, Text
from fastgen.spec.board import CHINESE, QUIET
from fastgen.spec.pgn import (
    CLOSE,
    COMMENT,
    ITEM_BYTES,
    NAG,
    OPEN,
    TAGS_BYTES,
    UNUSUAL,
    WORD,
    Games,
    Style,
    Tokens,
    Tree,
)
from fastgen.spec.records import FIRST, NULL_MOVE, SECOND

_COLUMNS = 79
_BRACE, _END_BRACE, _OPEN, _CLOSE, _DOLLAR, _PERCENT, _SEMICOLON, _QUOTE, _BACKSLASH, _AND, _LINE = b'{}()$%;"\\&_'
_DOT, _DOTS, _NULL, _ESCAPE, _VALUE, _TAG_END = map(spelled, (". ", "... ", "--", "&#", ' "', '"]\n'))
_NUMBERS = np.array([int(spelled(str(number))) for number in range(256)], np.uint64)
_RESULTS = np.array([int(spelled(result or "*")) for result in pgn.RESULTS], np.uint64)


@inline
def _put_number(out: Bytes, at: int, number: int) -> int:
    if number >= len(_NUMBERS):
        return _put_large_number(out, at, number)
    return put_spelled(out, at, Bitboard(_NUMBERS[unsigned(number)]))


@kernel
def _put_large_number(out: Bytes, at: int, number: int) -> int:
    stop, rest = at + 1, number // 10
    while rest:
        stop, rest = stop + 1, rest // 10
    for place in range(stop - 1, at - 1, -1):
        out[place], number = ZERO + number % 10, number // 10
    return stop


@inline
def _put_chinese(out: Bytes, at: int, word: Bitboard) -> int:
    """Write a move that has 16 bits a character, as UTF-8."""
    while word:
        at = put_spelled(out, at, word >> 12 & 0xF | (word >> 6 & 0x3F) << 8 | (word & 0x3F) << 16 | 0x8080E0)
        word >>= 16
    return at


@inline
def _put_move(out: Bytes, at: int, stack: Records, depth: int, move: int, notation: int, needs_number: bool) -> int:
    play_in_line(stack, depth, move)
    position = stack[2 * depth + BEFORE]
    if position.turn == FIRST or needs_number:
        at = put_spelled(
            out, _put_number(out, at, signed(position.fullmove_number)), _DOT if position.turn == FIRST else _DOTS
        )
    if move == NULL_MOVE:
        return put_spelled(out, at, _NULL)
    effect = QUIET if rules.is_xiangqi(position) else effect_on(stack[2 * depth + NOW])
    word = rules.move_text(position, move, effect, notation)
    return (
        _put_chinese(out, at, word)
        if rules.is_xiangqi(position) and notation == CHINESE
        else put_spelled(out, at, word)
    )


@inline
def _put_comment(out: Bytes, at: int, text: Text, start: int, stop: int) -> int:
    """Write a comment, escaped as by `formats/escapes.py`. An escape that is there already stays as it is."""
    start, stop = start + 1, stop - (byte_of(text, start) == _BRACE)
    while start < stop and is_space(byte_of(text, start)):
        start += 1
    while start < stop and is_space(byte_of(text, stop - 1)):
        stop -= 1
    if start == stop:
        return at
    out[at], at = _BRACE, at + 1
    while start < stop:
        step = min(stop - start, BYTES_AT_ONCE)
        special = bytes_between(text, start, 0, SPACE - 1) | equal(text, start, _BRACE) | equal(text, start, _END_BRACE)
        byte, is_at_line_start = byte_of(text, start), out[at - 1] == LINE_FEED
        if not (special & (Bitboard(1) << step) - 1 or is_at_line_start):
            copy_bytes(text, start, out, at)
            start, at = start + step, at + step
            continue
        start += 1 + (byte == RETURN and byte_of(text, start + 1) == LINE_FEED)
        hides_line = is_at_line_start and (byte == _PERCENT or byte == BRACKET and byte_of(text, start) != _PERCENT)
        if hides_line or byte in (_BRACE, _END_BRACE) or byte < SPACE and byte not in (TAB, LINE_FEED, RETURN):
            at = put_spelled(out, _put_number(out, put_spelled(out, at, _ESCAPE), byte), Bitboard(_SEMICOLON))
        else:
            out[at], at = LINE_FEED if byte == RETURN else byte, at + 1
    return put_spelled(out, at, Bitboard(_END_BRACE))


@inline
def _join(out: Bytes, gap: int, stop: int, line_start: int) -> int:
    """Fill the gap before the words that end at `stop`, and return where their line starts."""
    breaks = stop - line_start > _COLUMNS or gap < line_start
    out[gap] = LINE_FEED if breaks else SPACE
    return gap + 1 if breaks else line_start


@kernel
def write_items(
    text: Text, root: Records, size: int, result: int, style: Style, tree: Tree, out: Bytes, at: int
) -> int:
    stack, depth, has_move, needs_number, is_glued = tree.stack, 0, False, True, False
    gap, line_start = at, at + 1  # a gap is filled once the words after it are known
    start_line(stack, 0, root[0])
    for item in tree.items[:size]:
        kind, start, stop = signed(item.kind), signed(item.start), signed(item.stop)
        if at + ITEM_BYTES + pgn.ESCAPED_BYTES * (stop - start) > len(out):
            return UNUSUAL
        begin = end = at + (not is_glued and (kind != CLOSE or at - gap >= _COLUMNS))
        if kind == WORD:
            end = _put_move(out, begin, stack, depth, signed(item.value), style.notation, needs_number)
            has_move = True
        elif kind == COMMENT:
            end = _put_comment(out, begin, text, start, stop)
        elif kind == NAG:
            end = _put_number(out, put_spelled(out, begin, Bitboard(_DOLLAR)), signed(item.value))
        elif kind == OPEN and has_move and 2 * (depth + 1) + NOW < len(stack):
            end, depth, has_move = put_spelled(out, begin, Bitboard(_OPEN)), depth + 1, False
            start_line(stack, depth, stack[2 * (depth - 1) + BEFORE])
        elif kind == CLOSE and depth:
            end, depth, has_move = put_spelled(out, begin, Bitboard(_CLOSE)), depth - 1, True
        else:
            return UNUSUAL
        if end > begin:
            if begin > at > gap:
                line_start, gap = _join(out, gap, at, line_start), at
            at, needs_number, is_glued = end, kind != WORD, kind == OPEN
    if at + ITEM_BYTES > len(out):
        return UNUSUAL
    line_start = _join(out, gap, at, line_start) if at > gap else line_start
    end = put_spelled(out, at + 1, Bitboard(_RESULTS[result]))
    _join(out, at, end, line_start)
    return put_spelled(out, end, Bitboard(LINE_FEED | LINE_FEED << 8))


@kernel
def write_movetext(
    text: Text,
    offset: int,
    tokens: Tokens,
    rows: NDArray[Any],
    root: Records,
    first_rank: int,
    result: int,
    style: Style,
    tree: Tree,
    out: Bytes,
    at: int,
) -> int:
    size = list_items(text, offset, tokens, rows, root, first_rank, style, tree)
    return write_items(text, root, size, result, style, tree, out, at)


@kernel
def follow_items(text: Text, root: Records, size: int, tree: Tree, rows: NDArray[Any], roots: Records) -> None:
    stack, depth, lines = tree.stack, 0, 0
    start_line(stack, 0, root[0])
    for index in range(size):
        item = tree.items[index]
        clear_remarks(rows[index])
        if item.kind == WORD:
            play_in_line(stack, depth, signed(item.value))
        elif item.kind == COMMENT:
            read_remarks(
                text, signed(item.start), signed(item.stop), rows[index], stack[2 * depth + NOW].turn == SECOND
            )
        elif item.kind == OPEN:
            roots[lines], lines, depth = stack[2 * depth + BEFORE], lines + 1, depth + 1
            start_line(stack, depth, roots[lines - 1])
        depth -= item.kind == CLOSE


# The tags that come first, with what stands for one that is missing. A game has either White or Red.
_ROSTER = "Game", "Event", "Site", "Date", "Round", "White", "Red", "Black", "Result"
_GAME, _DATE, _WHITE, _RED, _RESULT = map(_ROSTER.index, ("Game", "Date", "White", "Red", "Result"))
_ROSTER_SIZE, _MOST_TAGS, _HASH_FACTOR = len(_ROSTER), 64, 0x100_0000_01B3
_PACKED_NAMES = np.array(list(map(pack, _ROSTER)))
_SPELLED_NAMES = np.array([int(spelled(f"[{name}")) for name in _ROSTER], np.uint64)
_UNKNOWN, _NO_DATE, _CHINESE_CHESS = (
    spelled("?"),
    (spelled("????."), spelled("??.??")),
    (spelled("Chinese "), spelled("Chess")),
)
_DERIVED = tuple(map(pack, ("fen", "setup", "variant", "ranks", "result")))
_FORMAT, _FORMAT_TAG = pack("format"), spelled("[Format")
_FORMAT_NAMES = tuple(pack(name.lower()) for name in pgn.FORMATS)
_FORMATS = np.array([int(spelled(name)) for name in pgn.FORMATS], np.uint64)
_PACKED_RESULTS = np.array([pack(result or "*") for result in pgn.RESULTS])


@inline
def _name_hash(headers: Text, start: int, stop: int) -> int:
    """A hash of a tag's name, or 0 for a name that the standard does not allow."""
    found = 1
    for at in range(start, stop):
        byte = byte_of(headers, at)
        if not (is_letter(byte) or is_digit(byte) or byte == _LINE and at > start):
            return 0
        found = found * _HASH_FACTOR + byte
    return found


@kernel
def _put_value(out: Bytes, at: int, headers: Text, start: int) -> int:
    """Write a tag's value with its quotes, and the end of the tag."""
    at, stop = put_spelled(out, at, _VALUE), line_end(headers, start)
    special = bytes_between(headers, start, 0, SPACE - 1) | bytes_between(headers, start, _QUOTE, _AND)
    if (
        stop - start < BYTES_AT_ONCE
        and not (special | equal(headers, start, _BACKSLASH)) & (Bitboard(1) << stop - start) - 1
    ):
        copy_bytes(headers, start, out, at)
        start, at = stop, at + stop - start
    for place in range(start, stop):
        byte = byte_of(headers, place)
        if byte < SPACE or byte == _AND and byte_of(headers, place + 1) == signed(_ESCAPE >> 8):
            return UNUSUAL
        out[unsigned(at)], at = _BACKSLASH, at + (byte in (_QUOTE, _BACKSLASH))
        out[unsigned(at)], at = byte, at + 1
    return put_spelled(out, at, _TAG_END)


@inline
def _put_roster(out: Bytes, at: int, headers: Text, values: Any, result: int, is_xiangqi: bool) -> int:
    first = _WHITE if not is_xiangqi or values[_WHITE] and not values[_RED] else _RED
    for index in range(0 if is_xiangqi else 1, _ROSTER_SIZE):
        if index in (_WHITE, _RED) and index != first or at == UNUSUAL:
            continue
        at = put_spelled(out, at, Bitboard(_SPELLED_NAMES[index]))
        if values[index] and index != _RESULT:
            at = _put_value(out, at, headers, values[index])
            continue
        words = _CHINESE_CHESS if index == _GAME else _NO_DATE if index == _DATE else (_UNKNOWN, Bitboard(0))
        at = put_spelled(
            out, put_spelled(out, at, _VALUE), Bitboard(_RESULTS[result]) if index == _RESULT else words[0]
        )
        at = put_spelled(out, put_spelled(out, at, words[1]), _TAG_END)
    return at


@kernel
def _write_tags(headers: Text, game: Any, is_xiangqi: bool, notation: int, out: Bytes, at: int) -> tuple[int, int]:
    """Write tags that need no mending; `games/pgn_text.py` does the others. Also returns the result."""
    values, others, hashes = local_array(0, _ROSTER_SIZE), local_array(0, _MOST_TAGS), local_array(0, _MOST_TAGS)
    values.fill(0)
    start, tags, listed, result = game.headers_start, 0, 0, game.result
    while start < game.headers_stop:
        stop = line_end(headers, start)
        name, end, place = packed(headers, start, stop, 0), line_end(headers, stop + 1), _ROSTER_SIZE
        for index in range(0 if is_xiangqi else 1, _ROSTER_SIZE):
            place = index if name == _PACKED_NAMES[index] and (is_xiangqi or index != _RED) else place
        hashes[tags], folded = _name_hash(headers, start, stop), packed(headers, start, stop, LOWER_CASE)
        is_unusual = hashes[tags] == 0 or tags + 1 == _MOST_TAGS or place != _RESULT and folded in _DERIVED
        for index in range(tags):
            is_unusual |= hashes[index] == hashes[tags]
        if place == _RESULT:
            is_unusual |= packed(headers, stop + 1, end, 0) not in _PACKED_RESULTS
            for index in range(1, pgn.UNFINISHED):
                result = index if packed(headers, stop + 1, end, 0) == _PACKED_RESULTS[index] else result
        is_notation = is_xiangqi and folded == _FORMAT  # it is written anew
        if is_unusual or is_notation and packed(headers, stop + 1, end, LOWER_CASE) not in _FORMAT_NAMES:
            return UNUSUAL, 0
        if place < _ROSTER_SIZE:
            values[place] = stop + 1
        elif not is_notation:
            others[listed], listed = start, listed + 1
        start, tags = end + 1, tags + 1
    at = UNUSUAL if values[_WHITE] and values[_RED] else _put_roster(out, at, headers, values, result, is_xiangqi)
    for start in others[:listed]:
        if at != UNUSUAL:
            stop, out[at] = line_end(headers, start), BRACKET
            for place in range(start, stop, BYTES_AT_ONCE):
                copy_bytes(headers, place, out, at + 1 + place - start)
            at = _put_value(out, at + 1 + stop - start, headers, stop + 1)
    if is_xiangqi and at != UNUSUAL:
        at = put_spelled(
            out,
            put_spelled(out, put_spelled(out, put_spelled(out, at, _FORMAT_TAG), _VALUE), Bitboard(_FORMATS[notation])),
            _TAG_END,
        )
    return at, result


@kernel
def write_batch(
    text: Text,
    headers: Text,
    games: Games,
    tokens: Tokens,
    rows: NDArray[Any],
    positions: Records,
    style: Style,
    tree: Tree,
    out: Bytes,
    ends: Integers,
) -> None:
    at = 0
    for index in range(len(games)):
        game, end, result = games[index], UNUSUAL, 0
        fits = at + TAGS_BYTES + 2 * (game.headers_stop - game.headers_start) < len(out)
        if fits and not (game.fault or game.replay_fault or rules.is_chess960(positions[game.rows_start])):
            end, result = _write_tags(headers, game, rules.is_xiangqi(positions[0]), style.notation, out, at)
        if end != UNUSUAL:
            own_tokens, own_rows = tokens[game.tokens_start : game.tokens_stop], rows[game.rows_start : game.rows_stop]
            root = positions[game.rows_start :]
            end = write_movetext(text, 0, own_tokens, own_rows, root, game.first_rank, result, style, tree, out, end)
        at = ends[index] = end if at < end <= at + pgn.MAX_GAME_BYTES else at
