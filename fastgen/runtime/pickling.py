"""What a user's subclass adds to an object, so that a copy or a pickle keeps it."""

from collections.abc import Container, Mapping
from typing import Any


def added_attributes(instance: object, own: Container[str]) -> dict[str, Any]:
    """The attributes in its __dict__ and slots, less those that the base class stores in its own way."""
    state: Any = object.__getstate__(instance)
    parts = state if isinstance(state, tuple) else [state]
    return {name: value for part in parts if part for name, value in part.items() if name not in own}


def adopt(instance: object, attributes: Mapping[str, Any]) -> None:
    for name, value in attributes.items():
        object.__setattr__(instance, name, value)
