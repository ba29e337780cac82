"""Which game a word is a move of, by its looks alone."""

from fastgen.compiler import inline, kernel
from fastgen.kernels.common.fen import DASH, LOWER_CASE, NINE, ZERO
from fastgen.kernels.pgn.text import LOWER_A, character, is_digit, is_letter
from fastgen.spec.arrays import Text
from fastgen.spec.pgn import CHESS, UNDECIDED, XIANGQI

NO_MOVE = -1
_B, _H, _I, _TWO, _THREE, _FOUR = b"bhi234"
_DIRECTIONS = tuple(map(ord, "平进進退+-=."))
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
    if size == 4 and third in _DIRECTIONS and (is_digit(fourth) or fourth in _NUMERALS):
        return XIANGQI
    if size > 4 or not _is_square(third, fourth):
        return NO_MOVE
    if _is_square(first, second):
        return _game_of_coordinates(first | LOWER_CASE, second, third | LOWER_CASE, fourth, is_first)
    return CHESS if size == 2 or size == 3 and second in _PIECES else NO_MOVE
