"""Which games to keep. Every entry that reads games takes these options, and they mean the same in all."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from numbers import Real
from typing import Any, TypedDict, TypeVar, cast

import numpy as np

from fastgen.formats.layout import Reading
from fastgen.games import patterns, tags
from fastgen.sources.decoding import checked_encoding
from fastgen.spec.arrays import Flags, Integers, Records
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.games import GAMES, check_chess960, game_named
from fastgen.spec.limits import checked_flag, checked_names, checked_threads, is_iterable, whole_number

Texts = str | Iterable[str]
Where = Callable[[dict[str, str]], object]
Function = TypeVar("Function", bound=Callable[..., Any])
_ODD_NUMBERS = np.array([0x9E37_79B9_7F4A_7C15, 0xBB67_AE85_84CA_A73B], np.uint64)


class Choice(TypedDict, total=False):
    """The keywords that all entries share. `docs/games.md` explains them."""

    player: Texts | None
    where: Where | Texts | None
    min_rating: int | None
    max_rating: int | None
    time_control: Texts | None
    min_length: int | None
    max_length: int | None
    fen: Texts | None
    material: Texts | None
    pattern: Texts | None
    distinct: bool
    sample: float | None
    seed: int | None
    limit: int | None
    numbers: int | Iterable[int] | None
    movetext_column: str | None
    game: str | None
    chess960: bool
    encoding: str | None
    threads: int | None


def takes_choice(function: Function) -> Function:
    """For a function with `**choice`: show each keyword in its signature, and refuse any other."""
    *own, _ = inspect.signature(function).parameters.values()
    shared = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=False if kind is bool else None, annotation=kind
        )
        for name, kind in Choice.__annotations__.items()
    ]
    signature = inspect.signature(function).replace(parameters=[*own, *shared])

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        if unknown := keywords.keys() - signature.parameters.keys():
            raise TypeError(f"{function.__qualname__}() got an unexpected keyword argument {min(unknown)!r}")
        return function(*arguments, **keywords)

    vars(checked)["__signature__"] = signature
    return cast(Function, checked)


def checked_bounds(name: str, least: Any, most: Any) -> tuple[int | None, int | None]:
    least = None if least is None else whole_number(f"the minimum {name}", least, 0)
    return least, None if most is None else whole_number(f"the maximum {name}", most, least or 0)


def checked_name(option: str, value: Any) -> str | None:
    if value is not None and not (isinstance(value, str) and value):
        raise ArgumentError(f"{option} must be a name, not {quote(value)}")
    return value


def _texts(name: str, given: Any) -> list[str]:
    texts = [] if given is None else list(given) if is_iterable(given) and not isinstance(given, str) else [given]
    if not all(isinstance(text, str) and text.strip() for text in texts):
        others = "a function of the headers, " * (name == "where")
        raise ArgumentError(f"{name} must be {others}text or a list of texts, not {quote(given)}")
    return texts


def _numbers(given: Any) -> Integers:
    if not isinstance(given, np.ndarray):
        given = given.to_numpy() if hasattr(given, "to_numpy") else list(given) if is_iterable(given) else [given]
    numbers = np.asarray(given if isinstance(given, np.ndarray) or all(map(np.isscalar, given)) else [None])
    if numbers.size and (numbers.dtype.kind not in "iu" or numbers.min() < 1):
        raise ArgumentError(f"numbers must be values of game_number, which count from 1, not {quote(given)}")
    return np.unique(numbers.astype(np.int64))


def settled(choice: Choice) -> Choice:
    """The same with lists for iterators, so that it can be used again, and pickled."""
    lists = {name: list(each) for name, each in cast(Mapping[str, Any], choice).items() if hasattr(each, "__next__")}
    return cast(Choice, {**choice, **lists})


class Selection:
    """A checked `Choice`. A game is kept if it passes every kind of test, and any one test of each kind."""

    def __init__(self, choice: Choice, *, fen_column: str | None = None, takes_positions: bool = False) -> None:
        self.choice = choice = settled(choice)
        game, chess960 = choice.get("game"), checked_flag("chess960", choice.get("chess960", False))
        game = None if game is None else game_named(game).name
        check_chess960(game_named(game or CHESS.name), chess960)
        columns = checked_name("fen_column", fen_column), checked_name("movetext_column", choice.get("movetext_column"))
        if all(columns):
            raise ArgumentError("give a FEN column or a movetext column, not both")
        self.reading = Reading(game, chess960, checked_encoding(choice.get("encoding")), *columns, takes_positions)
        self.threads = checked_threads(choice.get("threads"))

        where = choice.get("where")
        self.where = where if callable(where) else None
        self.tag_tests = tags.condition_tests([] if self.where else _texts("where", where))
        if players := _texts("player", choice.get("player")):
            self.tag_tests.append(tags.player_test(players))
        if (ratings := checked_bounds("rating", choice.get("min_rating"), choice.get("max_rating"))) != (None, None):
            self.tag_tests += tags.rating_tests(ratings[0] or 0, ratings[1])
        if controls := checked_names("time_control", () if (given := choice.get("time_control")) is None else given):
            self.tag_tests.append(tags.time_control_test(controls))

        least, most = checked_bounds("length", choice.get("min_length"), choice.get("max_length"))
        self.lengths = None if least is most is None else (least or 0, math.inf if most is None else most)
        fens, materials, wanted = (_texts(name, choice.get(name)) for name in ("fen", "material", "pattern"))
        self.positions = [each for fen in fens for each in patterns.positions(fen, game, chess960)]
        games = [game_named(game)] if game else list(GAMES.values())
        self.terms = [patterns.materials(materials)] * bool(materials) + [patterns.patterns(wanted, games)] * bool(
            wanted
        )

        self.distinct, self.sample = checked_flag("distinct", choice.get("distinct", False)), choice.get("sample")
        share: Any = self.sample
        if share is not None and (isinstance(share, bool) or not isinstance(share, Real) or not 0 < float(share) <= 1):
            raise ArgumentError(f"sample must be a share above 0 and at most 1, such as 0.01, not {quote(share)}")
        seed, limit, numbers = choice.get("seed"), choice.get("limit"), choice.get("numbers")
        self.seed = 0 if seed is None else whole_number("seed", seed, 0)
        self.limit = None if limit is None else whole_number("limit", limit, 0)
        self.numbers = None if numbers is None else _numbers(numbers)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle for a cluster's workers, which get games that have been chosen by their tags."""
        return Selection, ({name: each for name, each in self.choice.items() if name not in ("where", "numbers")},)

    @property
    def looks_at_positions(self) -> bool:
        return bool(self.positions or self.terms)

    @property
    def needs_games(self) -> bool:
        """Whether it has a test that a row of FENs cannot take."""
        return bool(self.tag_tests or self.where or self.lengths or self.numbers is not None)

    @property
    def skips_unread(self) -> bool:
        """Whether games may be left out before their moves are looked at."""
        return bool(self.tag_tests or self.where or self.sample or self.numbers is not None)

    @property
    def is_empty(self) -> bool:
        return not (self.needs_games or self.looks_at_positions or self.sample)

    def by_number(self, numbers: Integers) -> Flags:
        keep = np.ones(len(numbers), bool)
        if self.numbers is not None and len(numbers):
            keep &= np.isin(numbers, self.numbers[slice(*self.numbers.searchsorted([numbers[0], numbers[-1] + 1]))])
        if self.sample:  # a hash of the number stands for a random draw, and so does not depend on the blocks
            draws = numbers.astype(np.uint64) ^ np.random.default_rng(self.seed).integers(1 << 63, dtype=np.uint64)
            for factor in (*_ODD_NUMBERS, *_ODD_NUMBERS):
                draws = (draws ^ draws >> 31) * factor
            keep &= draws >> 11 < self.sample * (1 << 53)
        return keep

    def by_position(self, game: GameSpec, records: Records) -> list[Flags]:
        """The records that pass, as flags: once for the FENs, and once for materials and patterns together."""
        found = [patterns.equal_to_any(game, records, self.positions)] if self.positions else []
        if self.terms:
            found.append(
                np.logical_and.reduce([patterns.matching(game, records, each.get(game, ())) for each in self.terms])
            )
        return found
