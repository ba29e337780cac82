"""Functions whose body is written in LLVM instructions."""

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias, cast

from llvmlite import ir
from numba.core import cgutils
from numba.core.typing import signature
from numba.extending import intrinsic

from fastgen.compiler.decorators import Function

I1, I32, I64 = ir.IntType(1), ir.IntType(32), ir.IntType(64)

# The result type and `emit(context, builder, *values)`; None if the argument types do not fit.
Definition: TypeAlias = tuple[Any, Callable[..., Any]] | None


def declare(declaration: Function, define: Callable[..., Definition]) -> Function:
    """Give `declaration` the body that `define(typing_context, *argument_types)` returns."""

    def resolve(typing_context: Any, *kinds: Any) -> Any:
        if (definition := define(typing_context, *kinds)) is None:
            return None
        result, emit = definition
        return signature(result, *kinds), lambda context, builder, _, values: emit(context, builder, *values)

    names = "typing_context", *inspect.signature(declaration).parameters
    parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names]
    resolve.__dict__["__signature__"] = inspect.Signature(parameters)
    resolve.__name__, resolve.__doc__ = declaration.__name__, declaration.__doc__
    return cast(Function, intrinsic(resolve))


def primitive(define: Callable[..., Definition]) -> Callable[[Function], Function]:
    """Decorate a declaration, which type checkers read, with `define(*argument_types)` as its body."""
    return lambda declaration: declare(declaration, lambda _, *kinds: define(*kinds))


def call_llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Call one of LLVM's own functions."""
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def suffix(kind: Any) -> str:
    """A type as the names of LLVM's functions spell it."""
    return f"v{kind.count}{kind.element}" if isinstance(kind, ir.VectorType) else str(kind)
