"""Compiling a part into one object file.

numba turns each function into LLVM code, once. All of it is linked with the wrappers, which alone stay visible, and
LLVM then optimises the whole and makes machine code, once.
"""

import inspect
import sys
from functools import cache, partial
from importlib import import_module
from typing import Any, get_args

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import entrypoints, types
from numba.core.base import BaseContext
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.np.numpy_support import from_dtype

from fastgen.compiler.cache import LINKED_PREFIX, link_table
from fastgen.compiler.decorators import leave_out_machine_code, link_callees
from fastgen.compiler.internals import naming_an_untested_numba
from fastgen.compiler.native import OwnerType
from fastgen.compiler.target import LANES, TARGET
from fastgen.compiler.wrappers import add_export, add_function, add_method, numba_type
from fastgen.runtime.entries import OBJECT_PREFIX, EntryPoint, Part
from fastgen.spec.arrays import CACHE_LINE
from fastgen.spec.errors import ToolchainError
from fastgen.spec.game import GameSpec

# Machine code may call these though its LLVM code does not name them.
_C_LIBRARY = ["memcpy", "memmove", "memset"]


def _remember_call_types() -> None:
    """numba tries each known version of an operator whenever it meets one, up to five times for one use."""
    resolve, known = types.Function.get_call_type, {}

    def get_call_type(function: Any, context: Any, args: Any, kws: Any) -> Any:
        if kws or not all(isinstance(kind, types.Type) for kind in args):
            return resolve(function, context, args, kws)
        if (key := (function, *args)) not in known:
            known[key] = resolve(function, context, args, kws)
        return known[key]

    types.Function.get_call_type = get_call_type


def _remember_sizes() -> None:
    """numba has LLVM parse a small module to learn the size of each variable."""
    context = cpu_target.target_context
    BaseContext.get_abi_sizeof = staticmethod(cache(partial(BaseContext.get_abi_sizeof, context)))


def _leave_out_extensions() -> None:
    """numba would import SciPy and other packages' extensions. No part uses them, and no cache key covers them."""
    entrypoints.init_all = lambda: None
    sys.modules["scipy"] = None  # type: ignore[assignment]


@cache
def compile_only_parts() -> None:
    """Make numba quicker in a process that compiles nothing but parts. Call this before any kernel is imported.

    Most of a first start is numba's own Python code, which answers the same questions again and again. This does not
    change the code that results. It does change numba itself, so it never runs in a user's process.
    """
    leave_out_machine_code()
    _remember_call_types()
    _remember_sizes()
    _leave_out_extensions()


def _is_declared(result: Any, declared: Any) -> bool:
    if isinstance(result, types.BaseTuple):
        return len(result) == len(get_args(declared)) and all(_is_declared(each, int) for each in result)
    return result == types.none if declared is None else declared is int and isinstance(result, types.Integer)


def _compile_kernel(entry: EntryPoint[Any], game: GameSpec | None) -> Any:
    kernel = getattr(import_module(entry.part.module), entry.name)
    names, declared = (list(inspect.signature(each).parameters) for each in (kernel.py_func, entry.declaration))
    if names not in (declared, ["like", *declared]):
        raise TypeError(f"the kernel {entry.name} takes {names}, but its entry point declares {declared}")
    if entry.is_method:
        owner = [OwnerType(*map(from_dtype, entry.part.state(game)))] if entry.takes_native and entry.part.state else []
        signature: tuple[Any, ...] = *owner, *[types.int64] * (len(names) - len(owner))
    else:
        like = [from_dtype(game.dtype)[::1]] if game and names != declared else []
        signature = *like, *map(numba_type, entry.parameters(game).values())
    kernel.compile(signature)
    compiled = kernel.overloads[signature]
    if not _is_declared(result := compiled.signature.return_type, entry.declaration.__annotations__["return"]):
        raise TypeError(f"the kernel {entry.name} returns {result}, which its entry point does not declare")
    return compiled


def _table_module(symbol: str, like: Any) -> Any:
    table = link_table(symbol).tobytes()
    escaped = "\\" + table.hex("\\")
    module = llvm.parse_assembly(f'@"{symbol}" = constant [{len(table)} x i8] c"{escaped}", align {CACHE_LINE}')
    module.triple, module.data_layout = like.triple, like.data_layout
    return module


def linked_module(part: Part, game: GameSpec | None) -> Any:
    """All the LLVM code of a part, not yet optimised."""
    with global_compiler_lock:
        kernels = [_compile_kernel(entry, game) for entry in part.entries]
        context = cpu_target.target_context.subtarget(enable_nrt=False)
        context.refresh()
        wrappers: ir.Module = context.create_module(part.name)
        for entry, compiled in zip(part.entries, kernels, strict=True):
            if entry.is_method:
                add_method(context, wrappers, entry, compiled)
            elif entry.is_export:
                add_export(context, wrappers, entry, game, compiled)
            else:
                add_function(context, wrappers, entry, game, compiled)
        module = llvm.parse_assembly(str(wrappers))
        link_callees(module, [compiled.library for compiled in kernels])
    for symbol in [table.name for table in module.global_variables if table.name.startswith(LINKED_PREFIX)]:
        module.link_in(_table_module(symbol, module))
    visible = {entry.symbol for entry in part.entries}
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in visible:
            value.linkage = llvm.Linkage.internal
        elif value.name.startswith("PyExc_"):  # numba means the class by this name, and CPython a pointer to it
            value.name = OBJECT_PREFIX + "builtins:" + value.name.removeprefix("PyExc_")
    module.verify()
    return module


def optimised(module: Any) -> Any:
    """Optimise the module, and return the target machine that makes its code."""
    machine = cpu_target.target_context.codegen()._tm
    options = llvm.create_pipeline_tuning_options(speed_level=TARGET.optimisation)
    options.loop_vectorization, options.slp_vectorization = True, False  # as numba has them
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    return machine


def compile_part(part: Part, game: GameSpec | None, lanes: int = LANES) -> tuple[bytes, list[str]]:
    """The machine code, and the symbols that it needs from the process. `lanes` is what its caller expects."""
    if lanes != LANES:
        raise ToolchainError(f"numba is set to {LANES} lanes, and fastgen to {lanes}: set FASTGEN_LANES")
    with naming_an_untested_numba():
        module = linked_module(part, game)
        machine = optimised(module)
    declared = (value.name for value in (*module.functions, *module.global_variables) if value.is_declaration)
    imports = sorted(name for name in declared if not name.startswith("llvm."))
    if foreign := [name for name in imports if not name.startswith(("Py", "_Py", OBJECT_PREFIX))]:
        raise TypeError(f"the part {part.name} needs {foreign}, but runs without numba and may call only CPython")
    return machine.emit_object(module), imports + _C_LIBRARY
