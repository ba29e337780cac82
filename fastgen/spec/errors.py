"""The errors that bad input raises, and how messages quote it."""

import re
import warnings
from collections.abc import Sequence
from typing import Any, TypeVar

_Class = TypeVar("_Class", bound=type)


def public(cls: _Class) -> _Class:
    """Make it `fastgen.Name` in pickles and tracebacks, so that its file can move in a later release."""
    cls.__module__ = "fastgen"
    return cls


LONGEST_QUOTE = 120
_CONTROLS = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def printable(text: str) -> str:
    """The text with control characters spelt out, so that a file's name or a tag cannot command a terminal."""
    return _CONTROLS.sub(lambda control: f"\\x{ord(control[0]):02x}", text)


@public
class FastgenError(ValueError):
    """The base of every error that bad input raises. It is a `ValueError`.

    A traceback may name an internal subclass, such as `EngineError`. Catch this class or another that is listed here.
    """

    def __str__(self) -> str:
        return printable(super().__str__())


@public
class ArgumentError(FastgenError):
    """An argument has the wrong type, or lies outside its limits."""


@public
class FenError(FastgenError):
    """A text is not a FEN."""


@public
class PositionError(FastgenError):
    """A FEN is well formed, but the rules do not allow its position: a king is missing, say."""


@public
class InvalidMoveError(FastgenError):
    """A text is not a move."""


@public
class IllegalMoveError(FastgenError):
    """A well-formed move is not legal in its position."""


@public
class AmbiguousMoveError(FastgenError):
    """A text fits several legal moves.

    Attributes:
        candidates: Those moves.
    """

    candidates: Sequence[Any] = ()


@public
class EmptyStackError(FastgenError, IndexError):
    """`pop` or `peek` was called on a board with no moves. It is also an `IndexError`."""


@public
class GameFileError(FastgenError):
    """A game file, or one game in it, cannot be read. An attribute is None where it does not apply.

    Attributes:
        file: The file's name.
        line: The number of the line, from 1. XQF and CCBridge's formats have none.
        game_number: The number of the game, from 1.
        token: The word that could not be read.
    """

    file: str | None = None
    line: int | None = None
    game_number: int | None = None
    token: str | None = None


@public
class CutOffError(GameFileError):
    """A game file ends too early, as after a broken download. It is a `GameFileError`."""


@public
class MissingInputWarning(UserWarning):
    """A result lacks input that no filter asked to leave out, such as a skipped file or the end of a download.

    A command then exits with status 3. To stop there, call `warnings.simplefilter("error", MissingInputWarning)`.
    """


class SuiteError(FastgenError):
    """A perft suite cannot be read."""


class EngineError(FastgenError):
    """The user's engine hangs, dies or prints nonsense."""


class ToolchainError(FastgenError, ImportError):
    """Kernels cannot be compiled: numba is missing, lacks something that fastgen uses, or has failed."""


def quote(value: object) -> str:
    """A value as messages show it: escaped, on one line, and cut if it is long."""
    if isinstance(value, int) and value.bit_length() > 4 * LONGEST_QUOTE:
        return "a huge number"  # Python refuses to print the longest ints
    text = repr(value)
    return text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}..."


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn about the user's data, where the line of code that reads it does not matter."""
    warnings.warn(printable(message), category, stacklevel=2)


def check_version(what: str, version: object, newest: int) -> None:
    if version not in range(1, newest + 1):
        raise FastgenError(f"{what} has format {quote(version)}, but this fastgen reads up to {newest}: upgrade it")


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
