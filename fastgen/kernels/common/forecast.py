"""Set-wise: counting the replies to most moves without playing them. A GPU thread has no batch to slice, and uses this.

Let the mover pass, and count the opponent's replies. A quiet move that leaves the safety of the
opponent's king as it was changes that count in two ways only: it frees its origin and it blocks
its target. Give each square a weight: the replies that exist if it is empty, less those that exist
if one of the mover's pieces stands on it. Then

    replies after the move = replies after the pass + weight(origin) - weight(target)

unless origin and target lie on one line of an opposing piece, where the two changes interact.
Each game works out the weights, and the squares on which the formula cannot be trusted. Moves that
touch those are played and counted one by one, so marking too many squares only costs time.
`docs/forecast.md` gives each condition and its reason.
"""

from typing import Generic, NamedTuple

from fastgen.compiler import AnyMask, count, if_any, inline, times
from fastgen.kernels.common.groups import Group


class Tally(NamedTuple, Generic[AnyMask]):
    """A number from 0 to 31 for every square at once, held as one mask for each binary digit.

    Each game's MOST_WEIGHT shows that its weights fit. At most 16 quiet moves end on one square.
    """

    ones: AnyMask
    twos: AnyMask
    fours: AnyMask
    eights: AnyMask
    sixteens: AnyMask


@inline
def tally_of(mask: AnyMask) -> Tally[AnyMask]:
    """1 on the mask's squares, else 0."""
    zero = mask & 0
    return Tally(mask, zero, zero, zero, zero)


@inline
def _add_digits(first: AnyMask, second: AnyMask, carry: AnyMask) -> tuple[AnyMask, AnyMask]:
    either = first ^ second
    return either ^ carry, first & second | either & carry


@inline
def add(first: Tally[AnyMask], second: Tally[AnyMask], extra: AnyMask) -> Tally[AnyMask]:
    """The sum, and one more on `extra`. Digits known to be zero cost nothing once this is inlined."""
    ones, carry = _add_digits(first.ones, second.ones, extra)
    twos, carry = _add_digits(first.twos, second.twos, carry)
    fours, carry = _add_digits(first.fours, second.fours, carry)
    eights, carry = _add_digits(first.eights, second.eights, carry)
    return Tally(ones, twos, fours, eights, first.sixteens ^ second.sixteens ^ carry)


@inline
def add_masks(tally: Tally[AnyMask], first: AnyMask, second: AnyMask) -> Tally[AnyMask]:
    return add(tally, tally_of(first), second)


@inline
def add_run(tally: Tally[AnyMask], run: AnyMask, length: int) -> Tally[AnyMask]:
    """Add one where the number is `length` - 1, which must hold on all of `run`. `length` is up to 15."""
    twos = tally.twos ^ run if length % 2 == 0 else tally.twos
    fours = tally.fours ^ run if length % 4 == 0 else tally.fours
    eights = tally.eights ^ run if length % 8 == 0 else tally.eights
    return Tally(tally.ones ^ run, twos, fours, eights, tally.sixteens)


@inline
def only(tally: Tally[AnyMask], mask: AnyMask) -> Tally[AnyMask]:
    """Zero outside the mask."""
    return Tally(tally.ones & mask, tally.twos & mask, tally.fours & mask, tally.eights & mask, tally.sixteens & mask)


@inline
def number_at(tally: Tally[AnyMask], square: AnyMask) -> int:
    """The number on the one square of a mask. This is cheaper than `sum_over`."""
    ones, twos, fours, eights, sixteens = only(tally, square)
    return if_any(ones) & 1 | if_any(twos) & 2 | if_any(fours) & 4 | if_any(eights) & 8 | if_any(sixteens) & 16


@inline
def sum_over(tally: Tally[AnyMask], mask: AnyMask) -> int:
    ones, twos, fours, eights, sixteens = only(tally, mask)
    return count(ones) + (count(twos) << 1) + (count(fours) << 2) + (count(eights) << 3) + (count(sixteens) << 4)


@inline
def sum_of_products(first: Tally[AnyMask], second: Tally[AnyMask]) -> int:
    """Over all squares. It is quickest if the numbers of `second` are small."""
    result = count(first.ones) & 0
    for digit in range(len(second)):
        if second[digit]:
            result += sum_over(first, second[digit]) << digit
    return result


class Forecast(NamedTuple, Generic[AnyMask]):
    replies: int  # after a pass
    weights: Tally[AnyMask]  # only differences matter, so all may be raised by one amount
    no_leaving: AnyMask  # the formula fails for any piece that leaves these squares,
    no_landing: AnyMask  # or lands on these,
    watched: tuple[AnyMask, ...]  # or, for each kind of piece, leaves or lands on these,
    in_line: AnyMask  # or moves from one of these
    along_line: AnyMask  # to one of these.


@inline
def foresee_piece(forecast: Forecast[AnyMask], group: Group[AnyMask], watched: AnyMask) -> tuple[AnyMask, int]:
    """For one piece: the targets for which the formula holds, and its origin's weight for each."""
    unsure = forecast.no_landing | watched | forecast.along_line & if_any(group.origins & forecast.in_line)
    foreseen = group.targets & ~unsure & ~if_any(group.origins & (forecast.no_leaving | watched))
    return foreseen, times(count(foreseen), number_at(forecast.weights, group.origins))
