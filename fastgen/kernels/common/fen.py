"""Reading and writing the FEN fields that both games have, in UTF-8.

Readers return a fault and an offset: where the fault lies, or else where to read on. Writers return the offset after
what they wrote.
"""

from typing import NamedTuple

import numpy as np

from fastgen.compiler import (
    BYTES_AT_ONCE,
    Bitboard,
    WideBitboard,
    bytes_between,
    inline,
    local_array,
    low_bits,
    lowest,
    signed,
    store_quad,
    unsigned,
)
from fastgen.kernels.common.placement import piece_at, squares_with
from fastgen.spec import faults
from fastgen.spec.arrays import Text, Words
from fastgen.spec.records import (
    BLACK_PIECE,
    FIRST,
    LAYERS,
    MAX_CLOCK,
    NO_PIECE,
    PIECE_CODES,
    SECOND,
    Record,
)

SPACE, SLASH, DASH, UNDERSCORE, BRACKET, ZERO, NINE, LOWER_B = b" /-_[09b"
LOWER_CASE = ord("a") - ord("A")
LOWER_Z = ord("z")
TAB, RETURN = b"\t\r"  # the line ends and form feed lie between these
_FIRST_MULTIBYTE = 0x80
_STEP, _MUST_BE_ZERO, _PIECE = range(3)
_SQUARE_BITS, _PIECE_BYTES = 32, 256


def _packed(character: str) -> int:
    return int.from_bytes(character.encode().ljust(3, b"\0"))


# What pasting from web pages, documents and Chinese text leaves in place of ASCII.
_NO_BREAK_SPACE = _packed("\N{NO-BREAK SPACE}") >> 8
_FIRST_SPACE, _LAST_SPACE = _packed("\N{EN QUAD}"), _packed("\N{ZERO WIDTH SPACE}")
_OTHER_SPACES = tuple(map(_packed, "\N{NARROW NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}\N{BYTE ORDER MARK}"))
_FIRST_DASH, _LAST_DASH, _MINUS = map(_packed, "\N{HYPHEN}\N{HORIZONTAL BAR}\N{MINUS SIGN}")


class Field(NamedTuple):
    """The bytes `start` to `stop` of a text. Past the last field it is empty."""

    start: int
    stop: int


def piece_codes(kinds: dict[str, int]) -> Text:
    """The piece of each byte, from the kinds of the lower-case letters."""
    codes = np.full(256, NO_PIECE, np.uint8)
    for letter, kind in kinds.items():
        codes[ord(letter.upper())], codes[ord(letter)] = kind, kind | BLACK_PIECE
    return codes


def placement_steps(kinds: dict[str, int], files: int) -> Words:
    """Three rows, with a word for each byte of a placement: its step, the bits that must be zero before it, its piece.

    One counter holds the square in its low half, and above that the squares that the rank still lacks.
    """
    codes, lacking = piece_codes(kinds).astype(np.int64), 1 << _SQUARE_BITS
    widths = np.where(codes, 1, files + 1)  # what is unknown overflows its rank
    widths[ZERO + 1 : NINE + 1] = range(1, 10)
    steps = np.array([widths - lacking * widths, np.zeros_like(codes), codes])
    steps[[_STEP, _MUST_BE_ZERO], SLASH] = lacking * files - 2 * files, -lacking
    return steps.view(np.uint64)


@inline
def byte_at(text: Text, at: int) -> int:
    """Zero past the end."""
    return signed(text[unsigned(at)]) if at < len(text) else 0


@inline
def _three_bytes(text: Text, at: int) -> int:
    return byte_at(text, at) << 16 | byte_at(text, at + 1) << 8 | byte_at(text, at + 2)


@inline
def space_length(text: Text, at: int) -> int:
    """The bytes of the separator that starts here, or 0. URLs spell a space as an underscore."""
    byte = byte_at(text, at)
    if byte < _FIRST_MULTIBYTE:
        return 1 if byte in (SPACE, UNDERSCORE) or TAB <= byte <= RETURN else 0
    packed = _three_bytes(text, at)
    if packed >> 8 == _NO_BREAK_SPACE:
        return 2
    return 3 if _FIRST_SPACE <= packed <= _LAST_SPACE or packed in _OTHER_SPACES else 0


@inline
def _is_plain(byte: int) -> bool:
    return DASH <= byte <= LOWER_Z and byte != UNDERSCORE


@inline
def next_field(text: Text, at: int) -> Field:
    if byte_at(text, at) == SPACE:
        at += 1
    while not _is_plain(byte_at(text, at)) and space_length(text, at):
        at += space_length(text, at)
    stop = at
    if byte_at(text, at + 1) == SPACE and _is_plain(byte_at(text, at)):
        return Field(at, at + 1)
    while stop < len(text) >= BYTES_AT_ONCE:  # the end of a loop over each byte would be mispredicted
        window = min(stop, len(text) - BYTES_AT_ONCE)
        others = ~bytes_between(text, window, DASH, LOWER_Z) | bytes_between(text, window, UNDERSCORE, UNDERSCORE)
        stop += lowest(others >> stop - window)
        if stop < window + BYTES_AT_ONCE:
            break
    while stop < len(text) and byte_at(text, stop) != SPACE and not space_length(text, stop):
        stop += 1
    return Field(at, stop)


@inline
def is_dash(text: Text, field: Field) -> bool:
    if field.stop - field.start == 3:
        packed = _three_bytes(text, field.start)
        return _FIRST_DASH <= packed <= _LAST_DASH or packed == _MINUS
    return field.stop - field.start == 1 and byte_at(text, field.start) == DASH


@inline
def is_left_out(text: Text, field: Field) -> bool:
    """Whether the text ends, or skips to the clocks, where castling or en passant would stand."""
    return field.start == field.stop or ZERO <= byte_at(text, field.start) <= NINE


@inline
def _read_sound_placement(layers: Words, text: Text, field: Field, steps: Words, files: int, ranks: int) -> bool:
    """Whether it is sound. No branch depends on a character, since it would be mispredicted."""
    counter, mistakes = Bitboard((files << _SQUARE_BITS) + files * (ranks - 1)), Bitboard(0)
    pieces = local_array(np.uint8(0), _PIECE_BYTES)  # from index 1; the counter's low byte cannot lead outside
    for square in range(1 + len(layers) // LAYERS * 64):
        pieces[square] = NO_PIECE
    for at in range(unsigned(field.start), unsigned(field.stop)):
        byte = text[at]
        mistakes |= counter & steps[_MUST_BE_ZERO, byte]
        counter += steps[_STEP, byte]
        pieces[unsigned(counter & _PIECE_BYTES - 1)] = steps[_PIECE, byte]  # a slash clears a square yet to come
    for word in range(len(layers) // LAYERS):
        store_quad(layers, word * LAYERS, low_bits(pieces, 1 + 64 * word))
    return not mistakes and counter == files


@inline
def read_placement(layers: Words, text: Text, field: Field, steps: Words, files: int, ranks: int) -> tuple[int, int]:
    if field.start == field.stop:
        return faults.EMPTY_TEXT, field.start
    if _read_sound_placement(layers, text, field, steps, files, ranks):
        return faults.NO_FAULT, field.stop
    rank, file, rank_start = ranks - 1, 0, field.start
    for at in range(field.start, field.stop):
        byte = byte_at(text, at)
        if byte == SLASH:
            if file < files:
                return faults.RANK_TOO_SHORT, rank_start
            if rank == 0:
                return faults.RANK_COUNT, at
            rank, file, rank_start = rank - 1, 0, at + 1
            continue
        piece = signed(steps[_PIECE, byte])
        if piece == NO_PIECE and not ZERO < byte <= NINE:
            return faults.PIECES_IN_HAND if byte == BRACKET else faults.UNKNOWN_PIECE, at
        file += byte - ZERO if piece == NO_PIECE else 1
        if file > files:
            return faults.RANK_TOO_LONG, rank_start
    return (faults.RANK_COUNT, field.stop) if rank > 0 else (faults.RANK_TOO_SHORT, rank_start)


@inline
def read_turn(position: Record, text: Text, at: int, white_letters: tuple[int, ...]) -> tuple[int, int]:
    """White is to move if the text ends here."""
    field = next_field(text, at)
    letter = byte_at(text, field.start) | LOWER_CASE
    position.turn = SECOND if letter == LOWER_B else FIRST
    is_side = field.stop - field.start == 1 and (letter == LOWER_B or letter in white_letters)
    return (faults.NO_FAULT, field.stop) if is_side or field.start == field.stop else (faults.UNKNOWN_SIDE, field.start)


@inline
def _short_number(text: Text, end: int) -> tuple[int, int]:
    """The value and length of up to three digits that stop at `end`, without a branch. `end` is at least 3."""
    number, length, is_number = 0, 0, True
    for weight in (1, 10, 100):
        end -= 1
        digit = signed(text[unsigned(end)]) - ZERO
        is_number &= unsigned(digit) <= unsigned(NINE - ZERO)
        number, length = number + weight * digit * is_number, length + is_number
    return number, length


@inline
def _read_usual_clocks(position: Record, text: Text, at: int) -> bool:
    """Whether the rest is a space, a short number, a space and another. A sound placement lies before `at`."""
    moves, moves_length = _short_number(text, len(text))
    space = len(text) - moves_length - 1
    plies, plies_length = _short_number(text, space)
    position.halfmove_clock, position.fullmove_number = plies, max(moves, 1)
    has_spaces = byte_at(text, space) == byte_at(text, at) == SPACE
    return has_spaces & (plies_length * moves_length > 0) & (space - plies_length - 1 == at)


@inline
def read_clocks(position: Record, text: Text, at: int) -> tuple[int, int]:
    """The last two fields, and the end of the text. Missing clocks are 0 and 1."""
    if _read_usual_clocks(position, text, at):
        return faults.NO_FAULT, len(text)
    for is_move_number in (False, True):
        field, number = next_field(text, at), 0
        for index in range(field.start, field.stop):
            if not ZERO <= byte_at(text, index) <= NINE:
                return faults.BAD_CLOCK, field.start
            number = 10 * number + byte_at(text, index) - ZERO
            if number > MAX_CLOCK:
                return faults.CLOCK_TOO_LARGE, field.start
        if is_move_number:
            position.fullmove_number = max(number, 1)
        else:
            position.halfmove_clock = number
        at = field.stop
    rest = next_field(text, at)
    return faults.NO_FAULT if rest.start == rest.stop else faults.EXTRA_TEXT, rest.start


@inline
def king_faults(white_kings: int, black_kings: int) -> int:
    return (
        faults.NO_WHITE_KING * (white_kings == 0)
        | faults.NO_BLACK_KING * (black_kings == 0)
        | faults.SEVERAL_WHITE_KINGS * (white_kings > 1)
        | faults.SEVERAL_BLACK_KINGS * (black_kings > 1)
    )


_SIDE_LETTERS = tuple(b"wb")


def piece_letters(kinds: dict[str, int]) -> Text:
    """The letter of each piece, from the kinds of the lower-case letters."""
    letters = np.zeros(PIECE_CODES, np.uint8)
    for letter, kind in kinds.items():
        letters[kind], letters[kind | BLACK_PIECE] = ord(letter.upper()), ord(letter)
    return letters


@inline
def write_byte(text: Text, at: int, byte: int) -> int:
    text[unsigned(at)] = byte
    return at + 1


@inline
def write_placement_and_turn(position: Record, text: Text, letters: Text, files: int, ranks: int) -> int:
    """One loop visits the pieces and the ends of the ranks, since a loop for each rank would be mispredicted."""
    occupied, stops, width = (
        squares_with(position.layers, NO_PIECE) | squares_with(position.layers, BLACK_PIECE),
        WideBitboard(0),
        files + 1,
    )
    for row in range(ranks):
        stops |= (occupied >> files * (ranks - 1 - row) & (1 << files) - 1 | 1 << files) << width * row
    at = following = 0
    for word in range(2):
        for place in Bitboard(stops >> 64 * word):
            cell = 64 * word + place
            row = signed(unsigned(cell) // unsigned(width))
            file = cell - row * width
            letter = signed(letters[piece_at(position.layers, files * (ranks - 1 - row) + file - (file == files))])
            write_byte(text, at, ZERO + cell - following)
            at, following = write_byte(text, at + (cell > following), SLASH if file == files else letter), cell + 1
    write_byte(text, at - 1, SPACE)
    return write_byte(text, at, _SIDE_LETTERS[position.turn])


@inline
def _write_number(text: Text, at: int, number: int) -> int:
    at, digits, rest = write_byte(text, at, SPACE), 1, signed(number)
    while rest >= 10:
        digits, rest = digits + 1, rest // 10
    rest = signed(number)
    for place in range(at + digits - 1, at - 1, -1):
        write_byte(text, place, ZERO + rest % 10)
        rest //= 10
    return at + digits


@inline
def write_clocks(position: Record, text: Text, at: int) -> int:
    return _write_number(text, _write_number(text, at, position.halfmove_clock), position.fullmove_number)
