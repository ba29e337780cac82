"""One name for several functions, of which the compiler picks one. The choice costs nothing."""

import re
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from numba.core import config, types
from numba.core.registry import cpu_target
from numba.np.numpy_support import as_dtype

from fastgen.compiler.decorators import Function
from fastgen.compiler.primitive import Definition, declare
from fastgen.spec.records import LAYERS

_IN_GAME_FOLDER = re.compile(r"fastgen\.kernels\.(chess|xiangqi)\.")


def _switch(declaration: Callable[..., Any], choose: Callable[[Any, Any], Any]) -> Any:
    def define(typing_context: Any, *kinds: Any) -> Definition:
        if (chosen := choose(typing_context, kinds[0])) is None:
            return None
        callee = typing_context.resolve_value_type(chosen)
        signature = typing_context.resolve_function_type(callee, kinds, {})

        def emit(context: Any, builder: Any, *values: Any) -> Any:
            arguments = [context.cast(builder, *each) for each in zip(values, kinds, signature.args, strict=True)]
            if typing_context is not cpu_target.typing_context or config.BOUNDSCHECK:
                return context.get_function(callee, signature)(builder, arguments)
            # Kernels never raise. Any path for an error would make a user's caller keep all its reference counts.
            compiled = chosen.overloads[signature.args]
            context.add_linking_libs([compiled.library])
            return context.call_internal_no_propagate(builder, compiled.fndesc, signature, arguments)[1]

        return signature.return_type, emit

    return declare(declaration, define)


def by_type(choices: Mapping[Any, Any]) -> Callable[..., Any]:
    """Choose by the first argument: by its dtype if it is a record, its class if a NamedTuple."""

    def choose(_: Any, first: Any) -> Any:
        key: Any = as_dtype(first) if isinstance(first, types.Record) else getattr(first, "instance_class", None)
        return choices.get(key)

    function: Callable[..., Any] = _switch(next(iter(choices.values())).py_func, choose)
    return function


def _game_of(kind: Any) -> str | None:
    """A record tells by its size, and a view by the folder that defines it."""
    if isinstance(kind, types.Record) and "layers" in kind.fields:
        return "xiangqi" if kind.typeof("layers").shape[0] > LAYERS else "chess"
    found = _IN_GAME_FOLDER.match(getattr(kind, "instance_class", object).__module__)
    return found[1] if found else None


def by_game(module: str) -> Callable[[Function], Function]:
    """Let a declaration stand for the function of its name in that module of the first argument's game.

    The module is imported only then, so a part of one game does not depend on the files of the other.
    """

    def decorate(declaration: Function) -> Function:
        def choose(typing_context: Any, first: Any) -> Any:
            if (game := _game_of(first)) is None:
                return None
            return getattr(import_module(f"fastgen.kernels.{game}.{module}"), declaration.__name__)

        function: Function = _switch(declaration, choose)
        return function

    return decorate


def by_cpu(is_capable: bool, special: Function, portable: Function) -> Function:
    """The first on a CPU that is capable of it; the second on any other, and on a GPU."""

    def choose(typing_context: Any, _: Any) -> Function:
        return special if is_capable and typing_context is cpu_target.typing_context else portable

    function: Function = _switch(portable.py_func, choose)  # type: ignore[attr-defined]
    return function
