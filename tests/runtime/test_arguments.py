"""A wrong argument to an entry point is a TypeError, and never reaches the kernel."""

import copy
import sys

import numpy as np
import pytest

from fastgen.board.position import Position
from fastgen.runtime.entries import ANY_GAME, Fields
from fastgen.runtime.jobs import all_parts
from fastgen.runtime.parts.gamefiles import count_lines
from fastgen.runtime.parts.position import legal_moves, read_fen
from fastgen.spec.arrays import Array
from fastgen.spec.chess import CHESS
from fastgen.spec.games import GAMES
from fastgen.spec.xiangqi import XIANGQI
from tests.support import processes

ENTRIES = [entry for part in all_parts() for entry in part.entries if not (entry.is_method or entry.is_export)]
JUNK = [None, "1", 1.5, b"\0" * 4096, bytearray(4096), [0], object()]


def fitting(kind):
    """A value that passes the wrapper. The kernel might well crash on it."""
    if isinstance(kind, Array):
        return np.zeros((max(kind.least_length, 4),) * kind.dimensions, kind.dtype)
    return kind.cls(*map(fitting, kind.kinds.values())) if isinstance(kind, Fields) else kind()


def wrong_arrays(kind):
    right = fitting(kind)
    yield from (right[None], right.flat[0], right.repeat(2, axis=-1)[..., ::2], right.view(f"V{right.itemsize}"))
    yield np.zeros(right.shape, np.int8 if right.dtype == np.uint8 else np.uint8)
    if right.dtype.alignment > 1:
        yield right.view(right.dtype.newbyteorder())
        yield np.zeros(right.nbytes + 1, np.uint8)[1:].view(right.dtype).reshape(right.shape)
    if kind.least_length:
        yield right[: kind.least_length - 1]
    if kind.is_written:
        right.flags.writeable = False
        yield right


def wrong_values(kind):
    yield from JUNK
    if isinstance(kind, Array):
        yield from (0, *wrong_arrays(kind))
    elif isinstance(kind, Fields):
        right = fitting(kind)
        yield from (right[1:], (*right, 0), list(right))
        for name, field in kind.kinds.items():
            yield from (right._replace(**{name: value}) for value in wrong_values(field))
    else:
        yield from (1, np.zeros(2)) if kind is bool else (2**63, -(2**63) - 1, np.zeros(2))


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: f"{entry.part.name}.{entry.name}")
def test_every_parameter_of_every_entry_point_is_checked(entry, game):
    game = GAMES[game] if entry.part.has_game else ANY_GAME
    function, kinds = entry[game], entry.parameters(game)
    right = {name: fitting(kind) for name, kind in kinds.items()}
    for arguments in (list(right.values())[1:], [*right.values(), 0]):
        with pytest.raises(TypeError, match="it takes"):
            function(*arguments)
    with pytest.raises(TypeError, match="keyword"):
        function(**right)
    for name, kind in kinds.items():
        for value in wrong_values(kind):
            with pytest.raises(TypeError, match=rf"{entry.name}: {name}[\w.]* must be"):
                function(*(right | {name: value}).values())


def test_one_games_records_never_reach_the_others_code():
    with pytest.raises(TypeError, match="records must be"):
        legal_moves[XIANGQI](Position.from_fen().records, np.zeros(1000, np.uint16))
    for entry, game in ((legal_moves, ANY_GAME), (count_lines, CHESS)):
        with pytest.raises(TypeError, match="is compiled for"):
            entry[game]


def test_what_is_equivalent_passes_and_nothing_leaks():
    records = np.ma.zeros(1, copy.deepcopy(CHESS.dtype))  # a subclass, and another object for the same dtype
    text = np.frombuffer(CHESS.start_fen.encode(), np.uint8)
    assert read_fen[CHESS](records, text, False) == (0, 0)
    assert count_lines[ANY_GAME](np.frombuffer(b"a\nb\nc\n", np.uint8), np.int8(5)) == 2
    watched = records, text, CHESS.dtype
    counts, blocks = list(map(sys.getrefcount, watched)), sys.getallocatedblocks()
    for _ in range(20_000):
        read_fen[CHESS](records, text, False)
    assert list(map(sys.getrefcount, watched)) == counts
    assert sys.getallocatedblocks() - blocks < 500


@pytest.mark.parametrize("first", ["pass", "import numba.core.registry as r; r.cpu_target.target_context"])
def test_the_error_is_the_same_with_and_without_numba(first):
    """numba gives some of CPython's symbols another meaning."""
    program = f"""if True:
        {first}
        from fastgen.runtime.parts.gamefiles import count_lines
        try:
            count_lines[None]("a", 1)
        except TypeError as error:
            print(error)"""
    assert processes.python("-c", program) == "count_lines: text must be a contiguous 1-dimensional array of uint8"
