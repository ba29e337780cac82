"""An entry of a book while it is being counted: a position's key, a move, and how its games ended for the mover."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgen.spec.arrays import Array
from fastgen.spec.records import MOVE_CODES

COUNTS = "games", "wins", "draws", "losses"
IN_XIANGQI = MOVE_CODES  # added to a move's code, since one book may hold both games
ENTRY = np.dtype([("key", np.uint64), *((name, np.int64) for name in ("code", *COUNTS))], align=True)
Entries: TypeAlias = Annotated[NDArray[Any], Array(ENTRY)]
