"""Chess has one numbering of its ranks, so `notation.py` reads all its moves."""

from fastgen.compiler import inline
from fastgen.spec.arrays import Text
from fastgen.spec.chess import ChessRecord
from fastgen.spec.records import NOT_A_MOVE


@inline
def read_ranked_move(position: ChessRecord, text: Text, first_rank: int) -> int:
    return NOT_A_MOVE
