"""Users' side of the compiler: their own kernels, and the functions of `fastgen.jit` that they call."""

import dis
import inspect
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from types import ModuleType
from typing import Any, ClassVar, cast

import numpy as np
from numba.core import config, errors, event, ir, types
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions, get_definition, guard
from numba.core.typed_passes import NativeLowering
from numba.core.untyped_passes import IRProcessing
from numba.np.numpy_support import as_dtype

from fastgen.compiler import integers  # noqa: F401 (it registers with numba)
from fastgen.compiler.bitboard import Bitboard, BitboardType
from fastgen.compiler.borrowing import BorrowingLowering
from fastgen.compiler.decorators import OPTIONS, Function, Inline, InlineCompiler, Widening, kernel
from fastgen.compiler.linking import InlineCache, UserLibrary
from fastgen.compiler.passing import TupleAddress, by_address, by_value, load_where_needed
from fastgen.compiler.slips import check_returns, explained
from fastgen.compiler.user_cache import UserCache, as_symbol
from fastgen.runtime.notices import give_notice
from fastgen.spec.errors import ArgumentError
from fastgen.spec.lazy import cached_property


def _value_of(code: Any, variable: Any) -> Any:
    """The value of a variable that holds a global or a module's attribute; else None."""
    source = guard(get_definition, code, variable)
    if isinstance(source, ir.Expr) and source.op == "getattr":
        owner = _value_of(code, source.value)
        return getattr(owner, source.attr, None) if isinstance(owner, ModuleType) else None
    return source.value if isinstance(source, ir.Global | ir.FreeVar) else None


@register_pass(mutates_CFG=False, analysis_only=False)
class _Preparing(FunctionPass):
    _name = "fastgen_preparing"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        for step in (step for block in code.blocks.values() for step in block.find_insts(ir.Assign)):
            is_named = isinstance(step.value, ir.Global | ir.FreeVar) or getattr(step.value, "op", None) == "getattr"
            if is_named and (external := as_symbol(_value_of(code, step.target))):
                step.value = ir.Global(external.symbol, external, step.loc)
        kinds = zip(code.arg_names, state.args, strict=True)
        addresses = {name: kind for name, kind in kinds if isinstance(kind, TupleAddress)}
        load_where_needed(code, addresses, lambda callee: isinstance(_value_of(code, callee), _UserKernel))
        code._definitions = build_definitions(code.blocks)
        return True


class _UserCompiler(Compiler):
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (BorrowingLowering if step is NativeLowering else step, name) for step, name in pipeline.passes
        ]
        pipeline.add_pass_after(_Preparing, IRProcessing)
        pipeline.finalize()
        if self.state.library is None and not self.state.flags.auto_parallel.enabled:
            self.state.library = UserLibrary(self.state.targetctx.codegen(), "kernel")
        return [pipeline]


class _InlineUserCompiler(_UserCompiler, InlineCompiler):
    pass


def _addressable(function: Any, is_parallel: bool) -> set[int]:
    """The parameters that may be passed by address: those that nothing assigns to, or keeps beyond the call."""
    code = function.__code__
    if is_parallel or code.co_flags & (inspect.CO_GENERATOR | inspect.CO_VARARGS):
        return set()
    stores = (
        step.argval for step in dis.get_instructions(code) if "STORE_FAST" in step.opname or "DELETE" in step.opname
    )
    barred = {
        *code.co_cellvars,
        *(name for names in stores for name in (names if isinstance(names, tuple) else [names])),
    }
    return {index for index, name in enumerate(code.co_varnames[: code.co_argcount]) if name not in barred}


class _UserKernel(Widening):
    _failure: ClassVar[list[Exception]] = []  # the innermost, since numba keeps only the text of a callee's error

    @cached_property
    def _by_address(self) -> set[int]:
        return _addressable(self.py_func, self.targetoptions["parallel"])

    def _passed(self, kinds: Iterable[Any]) -> tuple[Any, ...]:
        plain = map(by_value, kinds)
        return tuple(by_address(kind) if at in self._by_address else kind for at, kind in enumerate(plain))

    def fold_argument_types(self, args: Any, kws: Any) -> Any:
        parameters, kinds = super().fold_argument_types(args, kws)
        return parameters, self._passed(kinds)

    def compile(self, sig: Any) -> Any:
        with global_compiler_lock:
            try:
                return super().compile(self._passed(sig) if isinstance(sig, tuple) else sig)
            except Exception as error:
                is_callees = self._failure and str(self._failure[0]).partition("\n")[0] in str(error)
                self._failure[:] = [self._failure[0] if is_callees else explained(self.py_func, error)]
                if self._failure[0] is error:
                    raise
            raise self._failure[0].with_traceback(None)

    def add_overload(self, cres: Any) -> None:
        check_returns(self.py_func, cres.signature.return_type)
        super().add_overload(cres)


class _UserFunction(_UserKernel):
    def add_overload(self, cres: Any) -> None:
        super().add_overload(cres)
        if (plain := tuple(map(by_value, cres.signature.args))) != cres.signature.args:  # as Python's values have them
            self._insert([kind._code for kind in plain], cres.entry_point, False)


class _UserInline(_UserKernel, Inline):
    """A user's inline kernel. It gets machine code of its own only if Python calls it."""

    for_python: Callable[..., Any]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.for_python(*args, **kwargs)


def user_kernel(function: Function, *, parallel: bool, inline: bool) -> Function:
    if config.DISABLE_JIT:
        raise ArgumentError("fastgen does not work under NUMBA_DISABLE_JIT: to debug a kernel, remove its decorator")
    options = {**OPTIONS, "_nrt": True, "parallel": parallel, "error_model": "python"}
    compiled: Any = _UserFunction(
        function, targetoptions=options | {"forceinline": False}, pipeline_class=_UserCompiler
    )
    compiled._cache = UserCache(compiled)
    is_recursive = function.__name__ in (*function.__code__.co_names, *function.__code__.co_freevars)
    if inline and not parallel and not is_recursive:
        for_python, compiled = compiled, _UserInline(function, options, _InlineUserCompiler)
        compiled.for_python = for_python
    return cast(Function, compiled)


def _example(kind: Any) -> Any:
    """A Python value of a numba type, or the type's name."""
    kind = types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)
    if isinstance(kind, types.Omitted | types.NoneType):
        return getattr(kind, "value", None)
    if isinstance(kind, types.Tuple | types.UniTuple):
        return tuple(map(_example, kind))
    if isinstance(kind, BitboardType):
        return Bitboard(0)
    if isinstance(kind, types.IntEnumMember):
        return next(iter(kind.instance_class))
    with suppress(errors.NumbaError):
        if not isinstance(kind, types.Array):
            return np.zeros(1, as_dtype(kind))[0]
        array = np.zeros((4,) * kind.ndim, as_dtype(kind.dtype))[..., :: 1 if kind.layout == "C" else 2]
        array.flags.writeable = kind.mutable
        return array
    return str(kind)


class Offered(Inline):
    """Inlined into users' compiled code, and also callable from Python.

    `check_types` gets the arguments by name: real ones from Python, and stand-ins of the same types
    when a caller is compiled. `call_checked` gets a compiled version and the real ones.
    """

    check_types: Callable[[Mapping[str, Any]], None]
    call_checked: Callable[[Callable[..., Any], Mapping[str, Any]], Any]

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache = InlineCache(function)

    def _by_name(self, args: Sequence[Any], kws: Mapping[str, Any]) -> dict[str, Any]:
        return dict(self._compiler.pysig.bind(*args, **kws).arguments)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        try:
            self.check_types({name: _example(kind) for name, kind in self._by_name(args, kws).items()})
        except (ArgumentError, TypeError) as error:
            raise errors.TypingError(f"jit.{self.py_func.__name__}: {error}") from None
        return super().get_call_template(args, kws)

    @cached_property
    def _for_python(self) -> Callable[..., Any]:
        return kernel(self.py_func)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        arguments = self._by_name(args, kwargs)
        self.check_types(arguments)
        return self.call_checked(self._for_python, arguments)

    def __reduce__(self) -> str:
        return str(self.py_func.__name__)


QUIET_SECONDS = 2.0


class _Watch(event.Listener):
    """Says so when numba keeps the user waiting. A function is compiled with its callees, so the outermost is timed."""

    def __init__(self) -> None:
        self._depth = 0
        self._timer: threading.Timer | None = None

    def on_start(self, started: Any) -> None:
        self._depth += 1
        if self._depth == 1 and isinstance(dispatcher := started.data["dispatcher"], Widening):
            message = f"Compiling {dispatcher.py_func.__name__} with numba, which takes some seconds."
            self._timer = threading.Timer(QUIET_SECONDS, give_notice, [message])
            with suppress(RuntimeError):  # no thread can start
                self._timer.start()

    def on_end(self, ended: Any) -> None:
        self._depth = max(self._depth - 1, 0)
        if self._depth == 0 and self._timer:
            self._timer.cancel()


event.register("numba:compile", _Watch())
