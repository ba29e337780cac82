"""One name for several functions, of which the compiler picks one. The choice costs nothing."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numba.core import config, types
from numba.core.registry import cpu_target
from numba.np.numpy_support import as_dtype

from fastgen.compiler.decorators import Function
from fastgen.compiler.primitive import Definition, declare


def _switch(model: Any, choose: Callable[[Any, Any], Any]) -> Any:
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

    return declare(model.py_func, define)


def by_type(choices: Mapping[np.dtype[Any] | type, Callable[..., Any]]) -> Callable[..., Any]:
    """Choose by the first argument: by its dtype if it is a record, its class if a NamedTuple."""

    def choose(_: Any, first: Any) -> Any:
        key: Any = as_dtype(first) if isinstance(first, types.Record) else getattr(first, "instance_class", None)
        return choices.get(key)

    function: Callable[..., Any] = _switch(next(iter(choices.values())), choose)
    return function


def by_cpu(is_capable: bool, special: Function, portable: Function) -> Function:
    """The first on a CPU that is capable of it; the second on any other, and on a GPU."""

    def choose(typing_context: Any, _: Any) -> Function:
        return special if is_capable and typing_context is cpu_target.typing_context else portable

    function: Function = _switch(portable, choose)
    return function
