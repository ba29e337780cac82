"""Declaring the boundary between Python and compiled code.

An *entry point* is a kernel that Python calls. A *part* is the entry points of one job, and is compiled into one
object file for each game. The declarations are in `runtime/parts`, and `docs/architecture.md` shows how to add one.
"""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Annotated, Any, ClassVar, NamedTuple, TypeVar, get_args, get_origin

import numpy as np

from fastgen.spec.arrays import Array, OfGame
from fastgen.spec.board import Native
from fastgen.spec.game import GameSpec

Function = TypeVar("Function", bound=Callable[..., Any])
ANY_GAME = None  # in place of a game, for a part that knows no rules
OBJECT_PREFIX = "object."  # of a symbol that stands for one of Python's objects, as in "object.builtins:int"


class Fields(NamedTuple):
    """A NamedTuple as an argument."""

    cls: type
    kinds: dict[str, "Kind"]


Kind = type | Array | Fields  # the type is int or bool


def _kind(annotation: Any, game: GameSpec | None) -> Kind:
    if get_origin(annotation) is Annotated:
        annotation = get_args(annotation)[-1]
    if annotation is int or annotation is bool:
        return annotation
    if isinstance(annotation, Array):
        dtype, *others = (value.get(game) if isinstance(value, OfGame) else value for value in annotation)
        return Array(np.dtype(dtype), *others)  # type: ignore[arg-type]
    if hasattr(annotation, "_fields"):
        return Fields(annotation, {name: _kind(each, game) for name, each in annotation.__annotations__.items()})
    raise TypeError(f"an entry point takes an int, a bool, an Array or a NamedTuple of them, not {annotation}")


def arrays_in(kinds: dict[str, Kind]) -> Iterator[Array]:
    """The arrays among the parameters, in the order of the arguments."""
    for kind in kinds.values():
        if isinstance(kind, Array):
            yield kind
        elif isinstance(kind, Fields):
            yield from arrays_in(kind.kinds)


class EntryPoint(dict[GameSpec | None, Function]):
    """`entry[game]` is the compiled function. Its part is loaded, or compiled, on first use."""

    load: ClassVar[Callable[..., None]]  # `loader.py` puts its function here

    def __init__(
        self,
        part: "Part",
        declaration: Function,
        *,
        is_method: bool = False,
        is_export: bool = False,
        number: int | None = None,  # among the methods that share a kernel
    ) -> None:
        self.part, self.declaration, self.is_method, self.is_export = part, declaration, is_method, is_export
        self.number = number
        self.name = declaration.__name__
        self.symbol = f"fastgen_{len(part.entries)}_{self.name}"
        part.entries.append(self)

    @property
    def takes_native(self) -> bool:
        return next(iter(self.declaration.__annotations__.values())) is Native

    @property
    def c_parameters(self) -> list[str]:
        """The parameters of a method that CPython passes."""
        names = list(self.declaration.__annotations__)[:-1]
        return names if self.number is None else [names[0], *names[2:]]

    def parameters(self, game: GameSpec | None) -> dict[str, Kind]:
        annotations = self.declaration.__annotations__.items()
        return {name: _kind(annotation, game) for name, annotation in annotations if name != "return"}

    def __missing__(self, game: GameSpec | None) -> Function:
        if (game is ANY_GAME) == self.part.has_game:
            raise TypeError(f"{self.name} is compiled for {'each game' if self.part.has_game else 'ANY_GAME'}")
        EntryPoint.load(game, self.part)
        return self[game]


class Part:
    """`module` has a kernel with the name of each entry point.

    A part with methods needs `state`: the dtypes of the header and of the items that a `Native` holds.
    """

    def __init__(
        self,
        name: str,
        module: str,
        *,
        has_game: bool = True,
        state: Callable[[Any], tuple[np.dtype[Any], np.dtype[Any]]] | None = None,
    ) -> None:
        self.name, self.module, self.has_game, self.state = name, module, has_game, state
        self.entries: list[EntryPoint[Any]] = []
        PARTS[name] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return _declared_part, (self.declared_in, self.name)

    @property
    def declared_in(self) -> str:
        return str(self.entries[0].declaration.__module__)

    def entry(self, declaration: Function) -> EntryPoint[Function]:
        """Declare a function. It takes its arguments by position, checks them, and runs without the GIL.

        If the kernel's first parameter is `like`, the declaration leaves that out: the kernel then gets an array with
        one zeroed record, whose type picks the game.
        """
        return EntryPoint(self, declaration)

    def method(self, declaration: Function) -> EntryPoint[Function]:
        """Declare a method of a `Native`, for `loader.compiled_method`. It holds the GIL, or else its state's lock.

        It has one argument, which may be any object, or none if that is named `_`. If its first parameter is no
        `Native`, it is an operator, for `loader.set_operator`.
        """
        return EntryPoint(self, declaration, is_method=True)

    def methods(self, count: int) -> Callable[[Function], list[EntryPoint[Function]]]:
        """Declare methods that share one kernel, so that they are quick to compile. Its second parameter tells which.

        To take any arguments, it has CPython's three values for a call after that: the address of the arguments, how
        many are positional, and the tuple of the others' names or 0.
        """
        return lambda declaration: [EntryPoint(self, declaration, is_method=True, number=n) for n in range(count)]

    def export(self, declaration: Callable[..., None]) -> EntryPoint[Any]:
        """Declare a function for the kernels of another part, so that the two can be compiled side by side.

        `entry[game]` is its address, for `compiler.call_export`. Nothing checks its arguments.
        """
        return EntryPoint(self, declaration, is_export=True)


PARTS: dict[str, Part] = {}  # those that have been declared so far


def _declared_part(module: str, name: str) -> Part:
    import_module(module)
    return PARTS[name]
