"""Set-wise move lists: the moves of one piece, or of all pawns one way, as masks."""

from collections.abc import MutableSequence
from typing import Generic, NamedTuple

from fastgen.compiler import AnyMask, inline

PLAIN = 0
# Chess has the most groups. Lanes are listed kind by kind, and each may hold 62 of another one: knights, bishops, rooks
# or queens. Then come the king, castling, 4 ways for pawns, 12 promotions, 2 en passant and a spare slot.
MAX_GROUPS = 4 * 62 + 21
MAX_GROUPS_OF_ONE = 62 + 21  # with a single lane


class Group(NamedTuple, Generic[AnyMask]):
    """Moves that are played alike. `kind` and `manner` are the same in all lanes."""

    kind: int  # the kind of piece that stands on the target afterwards
    manner: int  # PLAIN: one piece moves and may capture. A game may define others.
    origins: AnyMask
    targets: AnyMask


@inline
def add_group(groups: MutableSequence[Group[AnyMask]], size: int, group: Group[AnyMask]) -> int:
    """Store the group, and count it if any lane has a move in it. Returns the new size."""
    groups[size] = group
    return size + bool(group.targets)
