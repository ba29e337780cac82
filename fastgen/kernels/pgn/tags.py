"""Tags: copying them to the headers, and what they say about the rules to play by."""

from typing import Any

import numpy as np

from fastgen.compiler import BYTES_AT_ONCE, Bitboard, copy_bytes, inline, kernel, lowest, unsigned
from fastgen.kernels.common.fen import BRACKET, LOWER_CASE, SLASH, space_length
from fastgen.kernels.pgn.text import (
    LINE_FEED,
    MOST_PACKED,
    NON_ASCII,
    after_blanks,
    byte_of,
    equal,
    find_in_line,
    is_digit,
    is_letter,
    is_line_end,
    letters_and_digits,
    line_end,
    pack,
    packed,
)
from fastgen.spec.arrays import Text
from fastgen.spec.pgn import (
    BAD_TAG,
    CHESS,
    CHESS960,
    LONG_TAG,
    LONGEST_NAME,
    MAX_TAG_BYTES,
    NO_FAULT,
    OTHER_VARIANT,
    STANDARD,
    UNDECIDED,
    XIANGQI,
)

_QUOTE, _BACKSLASH, _END_BRACKET, _STAR = b'"\\]*'
_NAME_SIGNS = tuple(b"_+#=:-.")
EVENT_TAG, _FEN, _VARIANT, _GAME, _RED, _RESULT = map(pack, ("event", "fen", "variant", "game", "red", "result"))
WHITE_TAG, FORUM_MARK, _FORMAT, _NEXT_GAME = map(pack, ("white", "pgn", "format", "[Event "))
_RANKS, _ICCS, _NUMBERINGS = pack("ranks"), pack("iccs"), (pack("0-9"), pack("1-10"))
_CHESS_SLASHES, _XIANGQI_SLASHES, _FORFEIT_BYTES = 7, 9, len("+/-")

# Without case, spaces and signs.
_VARIANTS = {
    (
        UNDECIDED,
        STANDARD,
    ): "- standard normal regular classical classic fromposition setup odds thematic blitz lightning untimed",
    (CHESS, STANDARD): "chess standardchess regularchess normalchess orthodox oddschess illegal",
    (CHESS, CHESS960): "chess960 960 960chess chess9lx fischerandom fischerrandom fischerandomchess fischerrandomchess "
    "fischer frc dfrc wildfr freestyle freestylechess doublefischerrandom doublechess960 schach960 ajedrez960 "
    "fischerrandom960 chess960fischerrandom",
    (XIANGQI, STANDARD): "xiangqi chinesechess chinese cchess iccs wxf 象棋 中国象棋 中國象棋",
}
_HASH_FACTOR = 0x100_0000_01B3


def _hash(name: str) -> int:
    return sum(byte * _HASH_FACTOR**place for place, byte in enumerate(reversed(name.strip("-").encode()))) % (1 << 64)


_HASHES = np.array([_hash(name) for names in _VARIANTS.values() for name in names.split()], np.uint64)
_MEANINGS = np.array([meaning for meaning, names in _VARIANTS.items() for _ in names.split()])


@kernel
def _variant(value: Text) -> tuple[int, int]:
    """The game and the variant."""
    found = Bitboard(0)
    for at in range(len(value)):
        byte = byte_of(value, at)
        if is_letter(byte) or is_digit(byte) or byte >= NON_ASCII:
            found = found * _HASH_FACTOR + (byte | LOWER_CASE if is_letter(byte) else byte)
    for index in range(len(_HASHES)):
        if found == _HASHES[index]:
            return _MEANINGS[index, 0], _MEANINGS[index, 1]
    return UNDECIDED, OTHER_VARIANT


@inline
def tag_name(text: Text, at: int) -> tuple[int, int]:
    """Start and stop, after the `[` at `at`. It is empty if no tag starts here."""
    start = after_blanks(text, at + 1)
    stop = start + lowest(~letters_and_digits(text, start))
    while stop - start < LONGEST_NAME:
        byte = byte_of(text, stop)
        is_foreign = byte >= NON_ASCII and not space_length(text, stop)
        if not (is_letter(byte) or is_digit(byte) or is_foreign or stop > start and byte in _NAME_SIGNS):
            break
        stop += 1
    return start, stop


@inline
def has_value(text: Text, name_stop: int) -> bool:
    return byte_of(text, after_blanks(text, name_stop)) == _QUOTE


@kernel
def is_tag(text: Text, at: int) -> bool:
    """Whether a sound one begins here, after any blanks."""
    at = after_blanks(text, at)
    if byte_of(text, at) != BRACKET:
        return False
    start, stop = tag_name(text, at)
    return stop > start and has_value(text, stop)


@inline
def has_tag(headers: Text, game: Any, name: Text) -> bool:
    at = game.headers_start
    while at < game.headers_stop:
        stop = line_end(headers, at)
        same = stop - at == len(name)
        for index in range(len(name) if same else 0):
            same &= headers[at + index] == name[index]
        if same:
            return True
        at = line_end(headers, stop + 1) + 1
    return False


@inline
def _value_end(text: Text, start: int) -> int:
    """The first unescaped quote before a `]`, else an escaped one: people write "a "b" c" and "C:\\".

    Else it is negative: less where the line ends, or where another file was joined to this cut one.
    """
    at, fallback = find_in_line(text, start, _QUOTE), 0
    while not is_line_end(byte_of(text, at)):
        if at - MOST_PACKED >= start and packed(text, at - MOST_PACKED, at, 0) == _NEXT_GAME:
            return -(at - MOST_PACKED)
        if byte_of(text, after_blanks(text, at + 1)) == _END_BRACKET:
            slashes = 0
            while byte_of(text, at - slashes - 1) == _BACKSLASH:
                slashes += 1
            if slashes % 2 == 0:
                return at
            fallback = at
        at = find_in_line(text, at + 1, _QUOTE)
    return fallback or -at


@inline
def _copy_line(text: Text, start: int, stop: int, headers: Text, size: int) -> int:
    while start < stop and not equal(text, start, _BACKSLASH):
        copy_bytes(text, start, headers, size)
        step = min(stop - start, BYTES_AT_ONCE)
        start, size = start + step, size + step
    while start < stop:
        if byte_of(text, start) == _BACKSLASH and start + 1 < stop:
            start += byte_of(text, start + 1) in (_BACKSLASH, _QUOTE)
        headers[unsigned(size)] = text[unsigned(start)]
        start, size = start + 1, size + 1
    headers[unsigned(size)] = LINE_FEED
    return size + 1


@inline
def _understand(game: Any, at: int, name: int, headers: Text, start: int, stop: int) -> None:
    if name == _FEN and stop > start:
        game.fen_at, game.fen_start, game.fen_stop, slashes = at, start, stop, 0
        for byte in headers[start:stop]:
            slashes += byte == SLASH
        if game.game == UNDECIDED and slashes in (_CHESS_SLASHES, _XIANGQI_SLASHES):
            game.game = CHESS if slashes == _CHESS_SLASHES else XIANGQI
    elif name in (_VARIANT, _GAME, _FORMAT):
        named, variant = _variant(headers[start:stop])
        game.game = named or game.game
        if packed(headers, start, stop, LOWER_CASE) == _ICCS and game.stated_ranks < 0:
            game.stated_ranks = 0
        if name == _VARIANT:
            game.variant, game.variant_at = variant, at
    elif name == _RANKS and packed(headers, start, stop, 0) in _NUMBERINGS:
        game.stated_ranks = packed(headers, start, stop, 0) == _NUMBERINGS[1]
    elif name == _RED:
        game.game = game.game or XIANGQI
    elif name == _RESULT:
        game.has_result_tag = stop > start and headers[start] != _STAR
        game.short_result = packed(headers, start, stop, 0) if stop - start == _FORFEIT_BYTES else 0


@inline
def read_tag(
    text: Text, at: int, name_start: int, name_stop: int, name: int, game: Any, headers: Text
) -> tuple[int, int]:
    """Where it stops, and its fault. `name` is packed. A malformed tag takes the rest of its line as its value."""
    start = after_blanks(text, name_stop)
    end = _value_end(text, start + 1) if byte_of(text, start) == _QUOTE else -line_end(text, start)
    if end < 0:
        stop = end = -end
        fault = BAD_TAG
    else:
        start, stop, fault = start + 1, after_blanks(text, end + 1) + 1, NO_FAULT
    if stop - at > MAX_TAG_BYTES:
        return stop, LONG_TAG
    value_start = _copy_line(text, name_start, name_stop, headers, game.headers_stop)
    game.headers_stop = _copy_line(text, start, end, headers, value_start)
    _understand(game, at, name, headers, value_start, game.headers_stop - 1)
    return stop, fault
