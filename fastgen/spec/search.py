"""The memory of a search. Kernels cannot allocate, so Python makes it and passes it down."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgen.spec.arrays import Array
from fastgen.spec.records import MAX_MOVES, MOVE_CODES

MAX_PLY = 128
MATE = 32_000  # less the plies to it
MATE_BOUND = MATE - MAX_PLY
FORFEIT = 20_000  # the other side checks or chases for ever
NEVER = np.iinfo(np.int64).max


# One record travels as one pointer, where each array would take seven words.
STATE = np.dtype(
    [
        ("nodes", np.int64),
        ("most_nodes", np.int64),
        ("clock_limit", np.int64),  # the halfmove clock that draws
        ("root_depth", np.int64),
        ("best_move", np.int64),  # of the last iteration
        ("prunes", np.bool_),  # if not, every move is searched to the full depth
        ("stopped", np.bool_),
        ("is_root_move", np.uint8, MOVE_CODES),
        ("history", np.int16, (2, MOVE_CODES)),  # by side and move: how well a quiet move has done
        # By ply:
        ("killers", np.int64, (MAX_PLY, 2)),  # quiet moves that refuted a sibling
        ("played", np.int64, MAX_PLY),
        ("moves", np.uint16, (MAX_PLY, MAX_MOVES)),
        ("ranks", np.int32, (MAX_PLY, MAX_MOVES)),
        ("line", np.uint16, (MAX_PLY, MAX_PLY)),  # the best line from here
        ("line_length", np.int64, MAX_PLY),
    ],
    align=True,
)


TABLE_ENTRY = np.dtype(
    [("key", np.uint64), ("move", np.uint16), ("score", np.int16), ("depth", np.int16), ("bound", np.int16)], align=True
)

OneState: TypeAlias = Annotated[NDArray[Any], Array(STATE, least_length=1)]
Transpositions: TypeAlias = Annotated[NDArray[Any], Array(TABLE_ENTRY, least_length=1)]
