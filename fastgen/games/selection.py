"""Choosing games by their tags: ratings, time controls, or a user's function."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, Self

from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.limits import checked_names, whole_number

Headers = dict[str, str]

# In lower case. The last of each is a usual column in tables of games.
WHITE_RATING_TAGS, BLACK_RATING_TAGS = ("whiteelo", "redelo", "white_rating"), ("blackelo", "black_rating")
TIME_CONTROL_TAGS = "timecontrol", "time_control"
_RATING = re.compile(r"\s*(\d{1,4})(?:\.0*|\?)?\s*")  # pychess.org marks a provisional one with ?

# Lichess's classes: the seconds that 40 moves may take are below these.
_NO_CLOCK = "correspondence"
_SPEEDS = {"ultrabullet": 30, "bullet": 180, "blitz": 480, "rapid": 1500, "classical": 21_600, _NO_CLOCK: float("inf")}
_MOVES_A_GAME, _MOST_NAMES = 40, 10_000
_CLOCK = re.compile(r"(?:([1-9]\d{0,8})/)?(\d{1,9}(?:\.\d+)?)(?:\+(\d{1,9}(?:\.\d+)?))?(?::.*)?")


@lru_cache(1 << 13)
def rating_of(text: str | None) -> int | None:
    """None for a player without one, whom many files give a 0."""
    found = _RATING.fullmatch(text or "")
    return int(found[1]) or None if found else None


def _first_tag(known: Headers, names: tuple[str, ...]) -> str:
    for name in names:
        if value := known.get(name):
            return value
    return ""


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
class TagValues:
    """The condition of `--where`: for each tag's name, the values that it may have."""

    wanted: dict[str, set[str]]

    @classmethod
    def of(cls, conditions: list[str]) -> Self | None:
        if malformed := [condition for condition in conditions if "=" not in condition]:
            raise ArgumentError(f"--where takes NAME=VALUE, not {quote(malformed[0])}")
        wanted: dict[str, set[str]] = {}
        for name, _, value in (condition.partition("=") for condition in conditions):
            spelling = next((each for each in wanted if each.lower() == name.strip().lower()), name.strip())
            wanted.setdefault(spelling, set()).add(value)
        return cls(wanted) if wanted else None

    def __call__(self, headers: Headers) -> bool:
        known = {name.lower(): value for name, value in headers.items()}
        return all(known.get(name.lower()) in values for name, values in self.wanted.items())


@dataclass(frozen=True)
class GameFilter:
    min_rating: int | None = None
    max_rating: int | None = None
    time_controls: tuple[str, ...] = ()
    where: Callable[[Headers], object] | None = None
    seen: set[str] = field(default_factory=set, compare=False)  # the names of the tags so far, to tell a misspelt one

    def why_none_passed(self) -> str:
        needs: list[tuple[str, ...]] = (
            [(name,) for name in self.where.wanted] if isinstance(self.where, TagValues) else []
        )
        needs += [("WhiteElo", *WHITE_RATING_TAGS), ("BlackElo", *BLACK_RATING_TAGS)] * self._has_ratings
        needs += [("TimeControl", *TIME_CONTROL_TAGS)] * bool(self.time_controls)
        known = {name.lower(): name for name in self.seen}
        for name, *others in needs:
            if known.keys().isdisjoint([name.lower(), *others]):
                hint = "".join(f"; is it {quote(known[near])}?" for near in get_close_matches(name.lower(), known, 1))
                return f"no game passed the filters: none has the tag {quote(name)}{hint}"
        return "no game passed the filters"

    @property
    def _has_ratings(self) -> bool:
        return self.min_rating is not None or self.max_rating is not None

    def _is_in_range(self, text: str) -> bool:
        if (rating := rating_of(text)) is None:
            return False
        return rating >= (self.min_rating or 0) and (self.max_rating is None or rating <= self.max_rating)

    def __call__(self, headers: Headers) -> bool:
        known = {name.lower(): value for name, value in headers.items()}
        if len(self.seen) < _MOST_NAMES:
            self.seen.update(headers)
        if self._has_ratings:
            ratings = _first_tag(known, WHITE_RATING_TAGS), _first_tag(known, BLACK_RATING_TAGS)
            if not all(map(self._is_in_range, ratings)):
                return False
        control = _first_tag(known, TIME_CONTROL_TAGS).strip().removesuffix("+0")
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
