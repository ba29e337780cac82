"""What a position can be asked to be like: a pattern, a balance of material, or a FEN.

A pattern and a material both come down to *terms*: the number of certain pieces on certain squares lies in a range.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from fastgen.board.boards import position_of
from fastgen.board.origins import is_line
from fastgen.board.position import Position
from fastgen.runtime.parts.gamefiles import match_position, match_terms
from fastgen.spec import pgn
from fastgen.spec.arrays import Flags, Records
from fastgen.spec.errors import ArgumentError, FastgenError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.games import GAMES
from fastgen.spec.positions import ANY_NUMBER, TERM, Terms

Alternatives = dict[GameSpec, list[Terms]]  # for each game that they fit
_WXF_LETTERS = str.maketrans("HEhe", "NBnb")
_TERM = re.compile(r"(!?)([A-Za-z]+)([a-z?])([0-9?])")


def _term(game: GameSpec, letters: Iterable[str], squares: Iterable[int], least: int, most: int) -> tuple[Any, ...]:
    high, low = divmod(sum(1 << square for square in squares), 1 << 64)
    return low, high, sum({1 << game.codes[letter] for letter in letters}), least, most


def _checked_letters(game: GameSpec, letters: str) -> str:
    letters = letters.translate(_WXF_LETTERS) if game.name == "xiangqi" else letters
    if unknown := [letter for letter in letters if letter not in game.codes]:
        raise ValueError(f"{game.name} has no piece {quote(unknown[0])}")
    return letters


def _board_terms(game: GameSpec, board: str) -> Iterator[tuple[Any, ...]]:
    rows = re.sub(r"[1-9]", lambda gap: "." * int(gap[0]), board).split("/")
    if list(map(len, rows)) != [game.files] * game.ranks:
        raise ValueError(f"a {game.name} board has {game.ranks} ranks of {game.files} squares")
    letters = "".join(rows[::-1])
    for letter in sorted(set(letters) - {"."}):
        squares = [square for square, each in enumerate(letters) if each == letter]
        yield _term(game, _checked_letters(game, letter), squares, len(squares), ANY_NUMBER)


def _terms(game: GameSpec, word: str) -> Iterable[tuple[Any, ...]]:
    if "/" in word:
        return list(_board_terms(game, word))
    if not (found := _TERM.fullmatch(word)):
        raise ValueError("a term is piece letters and a square, such as Pd4, RQ?7 or !pe?")
    is_negated, letters, file, rank = found.groups()
    squares = [at for name, at in game.squares.items() if file in ("?", name[0]) and rank in ("?", name[1])]
    if not squares:
        raise ValueError(f"{game.name} has no square {quote(file + rank)}")
    return [_term(game, _checked_letters(game, letters), squares, *(0, 0) if is_negated else (1, ANY_NUMBER))]


def _checked_text(name: str, text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise ArgumentError(f"{name} must be text that is not empty, not {quote(text)}")
    return text


@lru_cache(64)
def _pattern(text: str, game: GameSpec) -> Terms:
    terms = list[Any]()
    for number, word in enumerate(text.split(), 1):
        try:
            terms += _terms(game, word)
        except ValueError as error:
            raise ArgumentError(f"term {number} of the pattern, {quote(word)}: {error}") from None
    return np.array(terms, TERM)


def pattern_terms(text: object, game: GameSpec) -> Terms:
    return _pattern(_checked_text("a pattern", text), game)


def patterns(texts: Iterable[object], games: Iterable[GameSpec]) -> Alternatives:
    """Raises if one fits none of the games."""
    found = Alternatives()
    for text in texts:
        errors = []
        for game in games:
            try:
                found[game] = [*found.get(game, ()), pattern_terms(text, game)]
            except ArgumentError as error:
                errors.append(str(error))
        if len(errors) == len(list(games)):
            raise ArgumentError("; and ".join(dict.fromkeys(errors)))
    return found


def _material(game: GameSpec, letters: str) -> Terms:
    pieces, squares = (
        re.findall(r"(\w)(\*?)", _checked_letters(game, letters.replace("*", "")) and letters),
        game.squares,
    )
    terms = []
    for letter in sorted(game.codes, key=lambda each: each.lower() != "q"):  # the likeliest to differ first
        least = pieces.count((letter, ""))
        terms.append(_term(game, letter, squares.values(), least, ANY_NUMBER if (letter, "*") in pieces else least))
    return np.array(terms, TERM)


def materials(texts: Iterable[object]) -> Alternatives:
    """KRPvKR holds for either side, and KRPkr for White. A star after a letter is any number of that piece."""
    found = Alternatives()
    for text in texts:
        spelled = _checked_text("material", text).strip().translate(_WXF_LETTERS)
        sides = list(filter(None, re.split(r"\s*(?:vs\.?|v|-|\s)\s*|(?<=.)(?=K)", spelled)))
        spellings = [one.upper() + other.lower() for one, other in (sides, sides[::-1])] if len(sides) == 2 else sides
        own = {}
        if len(sides) in (1, 2) and re.fullmatch(r"(?:[A-Za-z]\*?)+", spellings[0]):
            for game in GAMES.values() if [spellings[0].count(king) for king in "Kk"] == [1, 1] else ():
                with suppress(ValueError):
                    own[game] = [*found.get(game, ()), *(_material(game, letters) for letters in spellings)]
        if not own:
            raise ArgumentError(f"material is the pieces of both sides, such as KRPvKR or KRP*krp*, not {quote(text)}")
        found |= own
    return found


def positions(fen: object, game: str | None, chess960: bool) -> list[tuple[Position, int]]:
    """What a FEN may mean, each with the number of fields that were given. `startpos` is of either game."""
    text = _checked_text("fen", fen)
    fields = pgn.WITH_EN_PASSANT if is_line(text) or "/" not in text else len(re.split(r"[\s_]+", text.strip()))
    readings = [(text, game), (f"{text} b", game)] if fields == 1 else [(text, game)]  # Black may be in check
    readings += [(text, "xiangqi")] * (game is None and "/" not in text)
    found, errors = [], []
    for each, name in readings:
        try:
            found.append(position_of(each, game=name, chess960=chess960))
        except FastgenError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    return [(position, fields) for position in found]


def matching(game: GameSpec, items: Any, alternatives: Iterable[Terms]) -> Flags:
    """Which of some position records, or packed rows, have all the terms of any alternative."""
    found, words = np.zeros(len(items), bool), items.view(np.uint64).reshape(len(items), items.itemsize // 8)
    for terms in alternatives:
        match_terms[game](words, terms, found)
    return found


def equal_to_any(game: GameSpec, records: Records, wanted: Iterable[tuple[Position, int]]) -> Flags:
    found = np.zeros(len(records), bool)
    for position, fields in wanted:
        if position.game is game:
            match_position[game](records, position.records, fields, found)
    return found
