"""`@kernel` and `@inline`: the one place that sets compile options."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from llvmlite.binding import Linkage
from numba.core import event, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

from fastgen.compiler.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Without the runtime there are no reference counts, which cost up to 20 times in a tree walk,
# and no allocation. NumPy's error model drops the test for zero before each division.
OPTIONS = {"nopython": True, "nogil": True, "_nrt": False, "error_model": "numpy"}


class _Kernel(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """One version for each type, where numba would compile one for each constant argument."""
        if self.typingctx.callstack.findfirst(self.py_func):  # recursion: that version is still being compiled
            return super().get_call_template(args, kws)
        return super().get_call_template(
            tuple(types.unliteral(kind) for kind in args), {name: types.unliteral(kind) for name, kind in kws.items()}
        )


class _InlineLibrary(JITCodeLibrary):
    """Holds LLVM code for callers to link. They optimise it and make the machine code, once."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        """Link nothing yet: each library would keep two copies of all that it calls."""
        self._finalized = True

    def _add_callees(self, found: dict[Any, None]) -> dict[Any, None]:
        for library in self._linking_libraries:
            if library not in found:
                found[library] = None
                if isinstance(library, _InlineLibrary):
                    library._add_callees(found)
        return found

    def _get_module_for_linking(self) -> Any:
        module, callees = self._final_module.clone(), self._add_callees({})
        for library in callees:
            if isinstance(library, _InlineLibrary):
                module.link_in(library._final_module, preserve=True)
        # The linker takes from these only what is called by then.
        for library in callees:
            if not isinstance(library, _InlineLibrary):
                module.link_in(library._get_module_for_linking(), preserve=True)
        for function in module.functions:
            if not function.is_declaration and function.linkage == Linkage.external:
                function.linkage = Linkage.linkonce_odr  # other callees of the same kernel may bring it too
        return module


class InlineCompiler(Compiler):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        flags = self.state.flags
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        self.state.library = _InlineLibrary(self.state.targetctx.codegen(), "inline")


class Inline(_Kernel):
    def __init__(self, function: Callable[..., Any], options: Any = OPTIONS, compiler: type = InlineCompiler) -> None:
        super().__init__(function, targetoptions={**options, "forceinline": True}, pipeline_class=compiler)

    def add_overload(self, cres: Any) -> None:
        # There is no machine code to enter; numba only needs the entry point as a key.
        cres = cres._replace(entry_point=object())
        self.targetctx.insert_user_function(cres.entry_point, cres.fndesc, [cres.library])
        self.overloads[tuple(cres.signature.args)] = cres

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} is @inline: only compiled code can call it")


def kernel(function: Function) -> Function:
    """Compile on first use and keep the result on disk. Python and other kernels can call it.

    A kernel runs without the GIL, cannot allocate, and checks no bounds.
    """
    # Left unset, `forceinline` would be inherited from whichever caller happens to be compiled first.
    compiled = _Kernel(function, targetoptions={**OPTIONS, "forceinline": False})
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """A part of a kernel: compiled into each caller, and not callable from Python."""
    return cast(Function, Inline(function))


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
