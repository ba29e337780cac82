"""A number from 0 to 31 for every square at once, held as one mask for each binary digit."""

from typing import Generic, NamedTuple

from fastgen.compiler import AnyMask, count, if_any, inline


class Tally(NamedTuple, Generic[AnyMask]):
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
