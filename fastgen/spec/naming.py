"""The name under which a public class is known."""

from typing import TypeVar

_Class = TypeVar("_Class", bound=type)


def public(cls: _Class) -> _Class:
    """Make it `fastgen.Name` in pickles and tracebacks, so that its file can move in a later release."""
    cls.__module__ = "fastgen"
    return cls
