"""What each parameter of `fastgen.jit` accepts. Types are checked for every caller, values for Python."""

from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any, cast

import numpy as np

from fastgen.board.position import Position
from fastgen.compiler import Bitboard, WideBitboard, kernel, signed
from fastgen.compiler.decorators import Function
from fastgen.compiler.users import Offered
from fastgen.kernels import rules
from fastgen.kernels.vocabulary import MAX_CHANGES, Key, Mask
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, IllegalMoveError, PositionError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.games import GAMES
from fastgen.spec.limits import whole_number
from fastgen.spec.records import MAX_MOVES, Record

_GAMES = {game.dtype: game for game in GAMES.values()}
_LIMIT = 1 << 63
_WIDE = "bits", "occupied"  # these may be wider than any integer that numba takes


def _is_number(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _is_record(value: Any) -> bool:
    return isinstance(value, np.void) and value.dtype in _GAMES


def _is_row(value: Any, *dtypes: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype in dtypes


def _is_buffer(value: Any, dtype: Any) -> bool:
    return _is_row(value, dtype) and value.flags.carray


def _is_table(value: Any, dtype: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype == dtype


def _are_values(values: Any) -> bool:
    is_table = isinstance(values, tuple) or isinstance(values, np.ndarray) and values.ndim == 1
    return values is None or is_table and all(map(_is_number, values)) and len(set(map(type, values))) <= 1


_RECORD = _is_record, "a position record, such as board.stack(n)[0]"
_NUMBER = _is_number, "an integer"
_PARAMETERS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "position": _RECORD,
    "child": _RECORD,
    "stack": (lambda stack: _is_row(stack, *_GAMES), "a 1-D array of position records, such as board.stack(n)"),
    "moves": (lambda moves: _is_buffer(moves, np.uint16), "a writable, contiguous 1-D array of uint16"),
    "history": (lambda keys: _is_row(keys, np.uint64), "a 1-D array of uint64, such as board.history_keys()"),
    "flag": (lambda flag: _is_buffer(flag, np.int64), "a writable, contiguous 1-D array of int64"),
    "out": (lambda out: _is_table(out, np.int64) and out.flags.writeable, "a writable, 2-dimensional array of int64"),
    "table": (lambda table: _is_table(table, np.int16), "an encoding.table"),
    "array": (lambda array: isinstance(array, np.ndarray) and array.ndim > 0, "an array"),
    "values": (_are_values, "None, or a tuple or 1-D array of integers"),
    "side": (lambda side: isinstance(side, Integral | np.bool_), "jit.WHITE, jit.RED or jit.BLACK"),
    "limit": (lambda limit: limit is None or _is_number(limit), "None or an integer"),
    **dict.fromkeys(("move", "code"), (_is_number, "an integer, such as move.code")),
    **dict.fromkeys(("square", "piece_type", "ply", "bits", "occupied", "a", "b", "index"), _NUMBER),
}


def _describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        flags = "read-only " * (not value.flags.writeable) + "strided " * (not value.flags.c_contiguous)
        return f"a {flags}{value.ndim}-dimensional array of {'positions' if value.dtype in _GAMES else value.dtype}"
    return type(value).__name__


def _check_types(arguments: Mapping[str, Any]) -> None:
    for name, value in arguments.items():
        accepts, expected = _PARAMETERS[name]
        if not accepts(value):
            raise ArgumentError(f"{name} must be {expected}, not {_describe(value)}")
    if "child" in arguments and arguments["child"].dtype != arguments["position"].dtype:
        raise ArgumentError("position and child belong to different games")


@kernel
def _is_sound(position: Record) -> bool:
    return signed(position.turn) <= 1 and not rules.position_faults(position)[0]


@kernel
def _is_legal(position: Record, move: int) -> bool:
    return rules.is_legal(position, move)


def _checked_position(record: Any) -> Position:
    position = Position(_GAMES[record.dtype], np.array([record], record.dtype))
    if not _is_sound(record):
        raise PositionError(
            "the record holds no position: take records from board.stack(n), and write them by jit.play"
        )
    return position


def _check_values(arguments: Mapping[str, Any]) -> GameSpec | None:
    if "stack" in arguments:
        stack = arguments["stack"]
        return _checked_position(stack[whole_number("ply", arguments["ply"], 0, len(stack) - 1)]).game
    if "position" not in arguments:
        return None
    position = _checked_position(arguments["position"])
    if "move" in arguments and not _is_legal(arguments["position"], arguments["move"]):
        raise IllegalMoveError(f"{quote(arguments['move'])} is not the code of a legal move in {quote(position.fen())}")
    if "moves" in arguments and len(arguments["moves"]) < MAX_MOVES:
        raise ArgumentError(f"moves must have room for jit.MAX_MOVES, not {len(arguments['moves'])}")
    if "out" in arguments and (arguments["out"].shape[0] < MAX_CHANGES or arguments["out"].shape[1] < 4):
        raise ArgumentError(f"out must have jit.MAX_CHANGES rows of 4 columns, not the shape {arguments['out'].shape}")
    if "child" in arguments and not arguments["child"].flags.writeable:
        raise ArgumentError("child is read-only")
    return position.game


def _plain(name: str, value: Any) -> Any:
    """Any kind of integer as a plain int, so that one compiled version serves all."""
    if not isinstance(value, Integral | np.bool_):
        return value
    return whole_number(name, int(value), -_LIMIT, _LIMIT - 1)


def _mask_class(game: GameSpec | None) -> type[Bitboard] | type[WideBitboard]:
    return Bitboard if game is CHESS else WideBitboard


def offered(function: Function) -> Function:
    """Make a function of `fastgen.jit` from one of the vocabulary. Its parameters are checked by their names."""

    def call(compiled: Callable[..., Any], given: Mapping[str, Any]) -> Any:
        arguments = {name: value if name in _WIDE else _plain(name, value) for name, value in given.items()}
        game, promised = _check_values(arguments), dispatcher.py_func.__annotations__["return"]
        arguments |= {name: _mask_class(game)(int(arguments[name])) for name in _WIDE if name in arguments}
        if "bits" in arguments:
            return arguments["bits"]
        result = compiled(**arguments)
        return Bitboard(result) if promised is Key else _mask_class(game)(result) if promised is Mask else result

    dispatcher = Offered(function.py_func)  # type: ignore[attr-defined]
    dispatcher.__module__ = __package__  # where pickle looks it up
    dispatcher.check_types, dispatcher.call_checked = _check_types, call
    return cast(Function, dispatcher)
