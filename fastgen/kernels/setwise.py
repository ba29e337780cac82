"""The rules for a position in each vector lane, under the same names in both games. `rules.py` explains `@by_game`.

These work on a *view*: a position without its clocks and key, seen from the side to move. Each game has its own `View`,
and its own form of `Mask`. A count or a mask has a value in each lane.
"""

from collections.abc import MutableSequence
from typing import Protocol, TypeAlias

from fastgen.compiler import Bitboard, by_game
from fastgen.kernels.common.forecast import Forecast
from fastgen.kernels.common.groups import Group
from fastgen.spec.records import Record

Mask: TypeAlias = Bitboard  # in xiangqi a pair of them, with the same operators
Groups: TypeAlias = MutableSequence[Group[Mask]]


class View(Protocol):
    """What drivers know of one."""

    @property
    def us(self) -> Mask:
        """The pieces of the side to move."""


@by_game("setwise.view")
def view_of(position: Record) -> View:
    """The position as a view with a single lane."""


@by_game("setwise.view")
def passed(view: View) -> View:
    """The same placement with the other side to move."""


@by_game("setwise.identity")
def victims(view: View) -> Mask:
    """The targets of all captures."""


@by_game("setwise.identity")
def own_words(view: View) -> tuple[Bitboard, ...]:
    """The pieces of the side to move, and nothing else."""


@by_game("setwise.view")
def child_view(view: View, group: Group[Mask], target: Mask) -> View:
    """The position after the group's move to `target`, which is one square a lane."""


@by_game("setwise.movegen")
def count_moves(view: View) -> int:
    """The number of legal moves."""


@by_game("setwise.movegen")
def list_groups(view: View, groups: Groups) -> int:
    """Fill `groups`, which has room for MAX_GROUPS, with every legal move; return their number."""


@by_game("setwise.forecast")
def forecast_of(mover_view: View) -> Forecast[Mask]:
    """What foresees the number of replies to each move, on the GPU."""


@by_game("setwise.forecast")
def foresee(view: View, forecast: Forecast[Mask], group: Group[Mask]) -> tuple[Mask, int]:
    """The targets for which the forecast holds, and the sum of those moves' origin weights."""


@by_game("setwise.identity")
def words_in(view: View) -> tuple[Bitboard, ...]:
    """All that the view holds: the game's `view_words`."""


@by_game("setwise.identity")
def settled(view: View) -> View:
    """The view without an en passant square whose capture is illegal."""


@by_game("setwise.identity")
def mirrored(view: View, chosen: Bitboard) -> View:
    """The view with files reversed in the lanes where `chosen` is all ones, if that leaves the counts the same."""


@by_game("setwise.view")
def arrival(view: View, group: Group[Mask], target: Mask) -> Mask:
    """Where the child sees the piece that has moved."""


@by_game("setwise.movegen")
def checkers_and_mates(view: View) -> tuple[Mask, Bitboard]:
    """The checkers, and a word of ones where they give mate."""
