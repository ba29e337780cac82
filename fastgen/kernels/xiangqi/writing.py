"""Writing a move in WXF, ICCS or Chinese. It fits in a word: Chinese as four characters of 16 bits."""

from typing import NamedTuple

import numpy as np

from fastgen.compiler import Bitboard, count, inline, signed
from fastgen.kernels.common.fen import DASH, ZERO
from fastgen.kernels.common.placement import piece_at, squares_with
from fastgen.kernels.common.symbols import letters_by_kind
from fastgen.kernels.xiangqi.attacks import bit, file_line
from fastgen.kernels.xiangqi.notation import file_number
from fastgen.kernels.xiangqi.position import decode
from fastgen.spec.board import CHINESE, ICCS
from fastgen.spec.records import FIRST, KIND_MASK, SECOND, Record
from fastgen.spec.xiangqi import ADVISOR, ELEPHANT, FILES, HORSE, KINDS, WXF_KINDS

_LETTERS = letters_by_kind(KINDS | WXF_KINDS)
_FILE_A, _PLUS = b"A+"
_FORWARD, _SIDEWAYS, _BACK = range(3)
_SIGNS = tuple(b"+=-")


def _points(text: str) -> list[int]:
    return list(map(ord, text))


_NAMES = np.array(_points(" 车炮马兵帅仕相 车炮马卒将士象"))  # by piece
_NUMERALS = np.array([_points(" 一二三四五六七八九"), [ord("\N{FULLWIDTH DIGIT ZERO}") + n for n in range(10)]])
_DIRECTIONS, _PLACES = np.array(_points("进平退")), np.array(_points("前中后"))


class _Mover(NamedTuple):
    """A stack is two or more like pieces on a file. Places count from the front, from 0."""

    piece: int
    file: int
    height: int  # 1 if the file alone names the piece
    place: int
    earlier: int  # the pieces in stacks further right
    is_only_stack: bool


@inline
def _mover(position: Record, origin: int) -> _Mover:
    side, piece = signed(position.turn), piece_at(position.layers, origin)
    alike, file = squares_with(position.layers, piece), file_number(side, origin)
    # The direction tells two advisors or elephants apart.
    stack = bit(origin) if piece & KIND_MASK in (ADVISOR, ELEPHANT) else alike & file_line(origin)
    below, earlier, is_only_stack = count(stack & bit(origin) - 1), 0, True
    for square in alike ^ stack:
        if count(alike & file_line(square)) > 1:
            earlier, is_only_stack = earlier + (file_number(side, square) < file), False
    place = below if side == SECOND else count(stack) - 1 - below
    return _Mover(piece, file, count(stack), place, earlier, is_only_stack)


@inline
def _wxf_start(mover: _Mover) -> int:
    letter = signed(_LETTERS >> 8 * (mover.piece & KIND_MASK) & 0xFF)
    if mover.height == 1:
        return letter | ZERO + mover.file << 8
    if mover.height == 2 and mover.is_only_stack:
        return letter | (DASH if mover.place else _PLUS) << 8
    return ZERO + 1 + mover.place | ZERO + mover.file << 8


@inline
def _chinese_start(mover: _Mover, side: int) -> int:
    name = _NAMES[mover.piece]
    if mover.height == 1:
        return name | _NUMERALS[side, mover.file] << 16
    if mover.height <= len(_PLACES) and mover.is_only_stack:
        return _PLACES[2 * mover.place // (mover.height - 1)] | name << 16
    return _NUMERALS[FIRST, mover.earlier + mover.place + 1] | name << 16


@inline
def _name(square: int) -> int:
    return _FILE_A + square % FILES | ZERO + square // FILES << 8


@inline
def move_text(position: Record, move: int, result: int, notation: int) -> Bitboard:
    side, (origin, target) = signed(position.turn), decode(signed(move))
    if notation == ICCS:
        return Bitboard(_name(origin) | DASH << 16 | _name(target) << 24)
    mover, forward = _mover(position, origin), (target // FILES - origin // FILES) * (-1 if side == SECOND else 1)
    direction = _FORWARD if forward > 0 else _BACK if forward < 0 else _SIDEWAYS
    names_file = forward == 0 or mover.piece & KIND_MASK in (HORSE, ADVISOR, ELEPHANT)
    number = file_number(side, target) if names_file else abs(forward)
    if notation == CHINESE:
        return Bitboard(_chinese_start(mover, side) | _DIRECTIONS[direction] << 32 | _NUMERALS[side, number] << 48)
    return Bitboard(_wxf_start(mover) | _SIGNS[direction] << 16 | ZERO + number << 24)
