"""An engine's options: declaring them, announcing them, and reading the values that a client sends."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from fastgen.spec.errors import ArgumentError, FastgenError, quote
from fastgen.spec.limits import whole_number

_TRUTHS = {"true": True, "on": True, "false": False, "off": False}
_LARGEST_SPIN = (1 << 31) - 1  # what GUIs can hold
_EMPTY = "<empty>"
_PROTOCOL_WORDS = {"name", "type", "default", "min", "max", "var", "value"}
HASH_SIZE = "hashsize"  # in UCCI, where 0 leaves the size to the engine
_UCCI_NAMES = {"hash": HASH_SIZE}


def number_of(name: str, text: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,20}(?:\.[0-9]*)?", text):
        raise FastgenError(f"{name} needs a number, not {quote(text)}")
    return int(text.partition(".")[0])


def key_of(name: str) -> str:
    """Clients differ in letter case, and a name in UCCI is one word."""
    key = name.lower().replace(" ", "")
    return _UCCI_NAMES.get(key, key)


@dataclass(frozen=True)
class Option:
    """The type of the default gives its kind. None makes a button."""

    name: str
    default: bool | int | float | str | None
    bounds: tuple[int, int] = -_LARGEST_SPIN, _LARGEST_SPIN
    choices: tuple[str, ...] = ()
    apply: Callable[[Any], object] | None = None  # it gets each new value, and refuses any outside the bounds
    is_in_ucci: bool = True

    def description(self, *, ucci: bool) -> str:
        """What follows the word `option`."""
        name, (least, most) = key_of(self.name) if ucci else f"name {self.name}", self.bounds
        if self.default is None:
            return f"{name} type button"
        if isinstance(self.default, bool):
            return f"{name} type check default {str(self.default).lower()}"
        least = 0 if ucci and name == HASH_SIZE else least
        kind, default, allowed = "string", f"default {self.default if self.default != '' else _EMPTY}", []
        if isinstance(self.default, int):
            kind, allowed = "spin", [f"min {least} max {most}"]
        elif self.choices:
            kind, allowed = "combo", [f"var {choice}" for choice in self.choices]
        return " ".join([name, "type", kind, *([*allowed, default] if ucci else [default, *allowed])])

    def value_of(self, text: str) -> Any:
        name = self.name.lower()
        if isinstance(self.default, bool):
            if text.lower() not in _TRUTHS:
                raise FastgenError(f"{name} must be true or false, not {quote(text)}")
            return _TRUTHS[text.lower()]
        if isinstance(self.default, int):
            return number_of(name, text) if self.apply else whole_number(name, number_of(name, text), *self.bounds)
        if isinstance(self.default, float):
            with suppress(ValueError):
                if math.isfinite(number := float(text)):
                    return number
            raise FastgenError(f"{name} needs a number, not {quote(text)}")
        if not self.choices:
            return "" if text == _EMPTY else text
        for choice in self.choices:
            if choice.lower() == text.lower():
                return choice
        raise FastgenError(f"{name} must be {' or '.join(map(repr, self.choices))}, not {quote(text)}")


def checked_words(what: str, text: object, reserved: set[str] = _PROTOCOL_WORDS) -> str:
    """A line end or a word of the protocol would change the meaning of the line that holds it."""
    if not isinstance(text, str) or not text or " ".join(text.split()) != text or not text.isprintable():
        raise ArgumentError(f"{what} must be words with single spaces between them, not {quote(text)}")
    if found := reserved.intersection(text.split()):
        raise ArgumentError(f"{what} cannot contain the protocol keyword {min(found)!r}: {quote(text)}")
    return text


def _declared(name: str, given: Any) -> Option:
    if callable(given):
        return Option(name, None, apply=lambda _: given())
    if isinstance(given, str):
        return Option(name, given and checked_words(f"the default of {name}", given, set()))
    if isinstance(given, bool | float):
        return Option(name, given)
    numbers: Any = (given, -_LARGEST_SPIN, _LARGEST_SPIN) if isinstance(given, Integral) else given
    if isinstance(numbers, tuple | list) and len(numbers) == 3 and all(isinstance(n, Integral) for n in numbers):
        default, least, most = map(operator.index, numbers)
        return Option(name, whole_number(f"the default of {name}", default, least, most), (least, most))
    if isinstance(given, tuple | list) and given and all(isinstance(choice, str) for choice in given):
        choices = tuple(checked_words(f"a choice of {name}", choice) for choice in given)
        return Option(name, choices[0], choices=choices)
    forms = "a bool, a number, a text, (default, least, most), a list of choices or a function"
    raise ArgumentError(f"the option {name} must be {forms}, not {quote(given)}")


def declared_options(options: Mapping[str, Any] | None) -> list[Option]:
    """The options that the argument of `serve` declares."""
    if not isinstance(options, Mapping | None):
        raise ArgumentError(f"options must be a dict from names to defaults, not {quote(options)}")
    found: dict[str, Option] = {}
    for name, given in (options or {}).items():
        option = _declared(checked_words("an option's name", name), given)
        if (other := found.setdefault(key_of(name), option)) is not option:
            raise ArgumentError(f"a client cannot tell the options {quote(other.name)} and {quote(name)} apart")
    return list(found.values())
