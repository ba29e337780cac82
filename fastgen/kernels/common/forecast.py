"""Counting the replies to most moves without playing them.

Let the mover pass, and count the opponent's replies. A quiet move that leaves the safety of the
opponent's king as it was changes that count in two ways only: it frees its origin and it blocks
its target. Give each square a weight: the replies that exist if it is empty, less those that exist
if one of the mover's pieces stands on it. Then

    replies after the move = replies after the pass + weight(origin) - weight(target)

unless origin and target lie on one line of an opposing piece, where the two changes interact.
Each game works out the weights, and the squares on which the formula cannot be trusted. Moves that
touch those are played and counted one by one, so marking too many squares only costs time.
"""

from typing import Generic, NamedTuple

from fastgen.compiler import AnyMask, count, if_any, inline
from fastgen.kernels.common.groups import Group
from fastgen.kernels.common.tally import Tally, number_at


class Forecast(NamedTuple, Generic[AnyMask]):
    replies: int  # after a pass
    weights: Tally[AnyMask]  # only differences matter, so all may be raised by one amount
    no_leaving: AnyMask  # the formula fails for any piece that leaves these squares,
    no_landing: AnyMask  # or lands on these,
    watched: tuple[AnyMask, ...]  # or, for each kind of piece, leaves or lands on these,
    in_line: AnyMask  # or moves from one of these
    along_line: AnyMask  # to one of these.


@inline
def foresee_piece(forecast: Forecast[AnyMask], group: Group[AnyMask]) -> tuple[AnyMask, int]:
    """For one piece: the targets for which the formula holds, and its origin's weight for each."""
    watched = forecast.watched[group.kind]
    unsure = forecast.no_landing | watched | forecast.along_line & if_any(group.origins & forecast.in_line)
    foreseen = group.targets & ~unsure & ~if_any(group.origins & (forecast.no_leaving | watched))
    return foreseen, count(foreseen) * number_at(forecast.weights, group.origins)


@inline
def narrowed(
    forecast: Forecast[AnyMask], gains: Tally[AnyMask], no_leaving: AnyMask, no_landing: AnyMask
) -> Forecast[AnyMask]:
    """For another count, which a piece on a square raises by `gains`, and for fewer moves. `replies` is left at 0."""
    return Forecast(
        forecast.replies & 0,
        Tally(~gains.ones, ~gains.twos, ~gains.fours, ~gains.eights, ~gains.sixteens),
        forecast.no_leaving | no_leaving,
        forecast.no_landing | no_landing,
        forecast.watched,
        forecast.in_line,
        forecast.along_line,
    )
