"""`@kernel` and `@inline`: the one place that sets compile options."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from llvmlite.binding import Linkage
from numba.core import event, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

Function = TypeVar("Function", bound=Callable[..., Any])

# Without the runtime there are no reference counts, which cost up to 20 times in a tree walk,
# and no allocation. NumPy's error model drops the test for zero before each division.
OPTIONS = {"nopython": True, "nogil": True, "_nrt": False, "error_model": "numpy"}


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < types.int64.bitwidth else kind


class Widening(CPUDispatcher):
    """Constants and small integers arrive as int64.

    numba would compile a version for each constant and each width, and a recursive call would not find its caller's.
    """

    def fold_argument_types(self, args: Any, kws: Any) -> Any:
        parameters, kinds = super().fold_argument_types(args, kws)
        return parameters, tuple(map(_widened, kinds))

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(self.fold_argument_types(args, kws)[1], {})

    def typeof_pyval(self, value: Any) -> Any:
        return _widened(super().typeof_pyval(value))


class _InlineLibrary(JITCodeLibrary):
    """Holds LLVM code for callers to link. They optimise it and make the machine code, once."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        """Link nothing yet: each library would keep two copies of all that it calls."""
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        module = self._final_module.clone()
        link_callees(module, self._linking_libraries)
        for function in module.functions:
            if not function.is_declaration and function.linkage == Linkage.external:
                function.linkage = Linkage.linkonce_odr  # other callees of the same kernel may bring it too
        return module


def _with_callees(libraries: Iterable[Any], found: dict[Any, None]) -> dict[Any, None]:
    for library in libraries:
        if library not in found:
            found[library] = None
            if isinstance(library, _InlineLibrary):
                _with_callees(library._linking_libraries, found)
    return found


def link_callees(module: Any, libraries: Iterable[Any]) -> None:
    """Add the LLVM code of these libraries and of all that they call, each once."""
    callees = _with_callees(libraries, {})
    for library in callees:
        if isinstance(library, _InlineLibrary):
            module.link_in(library._final_module, preserve=True)
    # The linker takes from these only what is called by then.
    for library in callees:
        if not isinstance(library, _InlineLibrary):
            module.link_in(library._get_module_for_linking(), preserve=True)


class InlineCompiler(Compiler):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        flags = self.state.flags
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        self.state.library = _InlineLibrary(self.state.targetctx.codegen(), "inline")


class Inline(Widening):
    """It has no machine code of its own. Unless its options say otherwise, it is compiled into each caller."""

    def __init__(self, function: Callable[..., Any], options: Any = OPTIONS, compiler: type = InlineCompiler) -> None:
        super().__init__(function, targetoptions={"forceinline": True, **options}, pipeline_class=compiler)

    def add_overload(self, cres: Any) -> None:
        # There is no machine code to enter; numba only needs the entry point as a key.
        cres = cres._replace(entry_point=object())
        self.targetctx.insert_user_function(cres.entry_point, cres.fndesc, [cres.library])
        self.overloads[tuple(cres.signature.args)] = cres

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} is @inline: only compiled code can call it")


_part_compiler: type[InlineCompiler] | None = None


def use_part_compiler(compiler: type[InlineCompiler]) -> None:
    """For the kernels that are defined from now on, which then get no machine code outside a part."""
    global _part_compiler
    _part_compiler = compiler


def kernel(function: Function) -> Function:
    """An entry point, or a function that is too large to copy into each caller. It may call itself.

    A kernel runs without the GIL, cannot allocate, and checks no bounds. In a part it is compiled once. Python can also
    call it directly, as tests and the GPU's simulator do: numba then compiles it in this process, and it is cached.
    """
    # Left unset, `forceinline` would be inherited from whichever caller happens to be compiled first.
    options = {**OPTIONS, "forceinline": False}
    if _part_compiler:
        return cast(Function, Inline(function, options, _part_compiler))
    from fastgen.compiler.cache import KernelCache  # late, so that it is no source of a part

    compiled = Widening(function, targetoptions=options)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """A piece of a kernel: compiled into each caller, and not callable from Python."""
    return cast(Function, Inline(function, OPTIONS, _part_compiler or InlineCompiler))


class _FirstCompile(event.Listener):
    def __init__(self, notify: Callable[[], None]) -> None:
        self._pending = [notify]

    def on_start(self, event: Any) -> None:
        if self._pending:
            self._pending.pop()()

    def on_end(self, event: Any) -> None:
        pass


@contextmanager
def on_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` once if the block has to compile anything, as that starts."""
    with event.install_listener("numba:compile", _FirstCompile(notify)):
        yield
