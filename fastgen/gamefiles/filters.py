"""Choosing games by their tags: ratings, time controls, or a user's function."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.limits import checked_names, whole_number

Headers = dict[str, str]

# Lichess's classes: the seconds that 40 moves may take are below these.
_NO_CLOCK = "correspondence"
_SPEEDS = {"ultrabullet": 30, "bullet": 180, "blitz": 480, "rapid": 1500, "classical": 21_600, _NO_CLOCK: float("inf")}
_MOVES_A_GAME = 40
_CLOCK = re.compile(r"(?:([1-9]\d{0,8})/)?(\d{1,9}(?:\.\d+)?)(?:\+(\d{1,9}(?:\.\d+)?))?(?::.*)?")


@lru_cache(1 << 10)
def clock_of(control: str) -> tuple[int | None, float, float] | None:
    """The moves, seconds and increment of the first period: `40/7200` is forty moves in two hours."""
    clock = _CLOCK.fullmatch(control.strip())
    return (int(clock[1] or 0) or None, float(clock[2]), float(clock[3] or 0)) if clock else None


def _speed(control: str) -> str | None:
    if not (clock := clock_of(control)):
        return _NO_CLOCK if control == "-" else None
    moves, base, increment = clock
    seconds = max(_MOVES_A_GAME / (moves or _MOVES_A_GAME), 1) * base + _MOVES_A_GAME * increment
    return next(name for name, bound in _SPEEDS.items() if seconds < bound)


def _checked_time_controls(controls: list[str]) -> tuple[str, ...]:
    for control in controls:
        if control.lower() not in _SPEEDS and _speed(control) is None:
            raise ArgumentError(f"a time control is like 600+5, or one of {', '.join(_SPEEDS)}; not {quote(control)}")
    return tuple(control.lower().removesuffix("+0") for control in controls)


@dataclass(frozen=True)
class GameFilter:
    min_rating: int | None = None
    max_rating: int | None = None
    time_controls: tuple[str, ...] = ()
    where: Callable[[Headers], object] | None = None

    def _has_rating(self, text: str) -> bool:
        digits = re.fullmatch(r"\s*(\d{1,9})(?:\.0*)?\s*", text)
        return digits is not None and (self.min_rating or 0) <= int(digits[1]) <= (
            int(digits[1]) if self.max_rating is None else self.max_rating
        )

    def __call__(self, headers: Headers) -> bool:
        known = {name.lower(): value for name, value in headers.items()}
        ratings = known.get("whiteelo") or known.get("redelo", ""), known.get("blackelo", "")
        if (self.min_rating, self.max_rating) != (None, None) and not all(map(self._has_rating, ratings)):
            return False
        control = known.get("timecontrol", "").strip().removesuffix("+0")
        if self.time_controls and control not in self.time_controls and _speed(control) not in self.time_controls:
            return False
        return self.where is None or bool(self.where(headers))


def checked_bounds(name: str, least: Any, most: Any) -> tuple[int | None, int | None]:
    least = None if least is None else whole_number(f"the minimum {name}", least, 0)
    return least, None if most is None else whole_number(f"the maximum {name}", most, least or 0)


def game_filter(
    least: Any, most: Any, time_control: Any, where: Callable[[Headers], object] | None
) -> GameFilter | None:
    """None if it would keep every game."""
    controls = _checked_time_controls(checked_names("time_control", time_control))
    keeps = GameFilter(*checked_bounds("rating", least, most), controls, where)
    return None if keeps == GameFilter() else keeps
