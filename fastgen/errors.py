"""The errors that bad input raises."""

LONGEST_QUOTE = 120


class FastgenError(ValueError):
    """The base of every error that bad input raises."""


class ArgumentError(FastgenError):
    """An argument has the wrong type, or lies outside its limits."""


class FenError(FastgenError):
    """A text is not a FEN."""


class PositionError(FastgenError):
    """A well-formed FEN describes a position that the rules cannot work with."""


class InvalidMoveError(FastgenError):
    """A text is not a move."""


class IllegalMoveError(FastgenError):
    """A well-formed move is not legal in its position."""


class SuiteError(FastgenError):
    """A perft suite cannot be read."""


def quote(value: object) -> str:
    """A value as messages show it: escaped, on one line, and cut if it is long."""
    if isinstance(value, int) and value.bit_length() > 4 * LONGEST_QUOTE:
        return "a huge number"  # Python refuses to print the longest ints
    text = repr(value)
    return text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}..."
